import numpy as np
import pytest


@pytest.fixture(scope="module")
def corpus():
    """Noisy sequences over 20 labels, so that attributes get both dense and sparse rows."""
    rng = np.random.default_rng(0)
    X, y = [], []
    for length in rng.integers(1, 8, 120):
        tags = np.cumsum(rng.integers(1, 4, length)) % 20
        words = np.where(
            rng.random(length) < 0.8,
            tags * 10 + rng.geometric(0.5, length) % 10,
            rng.integers(200, size=length),
        )
        X.append(
            [
                {"bias": 1.0, "word": f"말{w}", "odd": bool(w % 2), "size": w / 200, "near": [f"{w // 20}"]}
                for w in words.tolist()
            ]
        )
        y.append([f"T{tag}" for tag in tags])
    return X, y
