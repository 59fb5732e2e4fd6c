"""The CRF layer against pytorch-crf, side by side on one thread: python benchmarks/crf_core.py"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import torch
import torchcrf

from spacy_crf_ko.crf import CRF

SHAPES = [(1, 60, 13), (32, 100, 13), (32, 100, 50), (4, 2000, 13)]
LARGE = [(256, 128, 25), (1024, 128, 25), (64, 128, 400)]  # for a GPU


def wall_time() -> float:
    torch.cuda.synchronize()
    return time.perf_counter()


def seconds_each(calls: list[Callable[[], object]], rounds: int, clock: Callable[[], float]) -> list[float]:
    """The median time of each call, over rounds that take turns."""
    times: list[list[float]] = [[] for _ in calls]
    for call in calls:
        call()
    for _ in range(rounds):
        for call, taken in zip(calls, times, strict=True):
            start, repeats = clock(), 0
            while (elapsed := clock() - start) < 0.04:
                call()
                repeats += 1
            taken.append(elapsed / repeats)
    return [sorted(taken)[rounds // 2] for taken in times]


def loss_and_gradient(layer: torch.nn.Module, emissions: torch.Tensor, *gold: torch.Tensor) -> object:
    return torch.autograd.grad(layer(emissions, *gold), [emissions, *layer.parameters()])


@torch.no_grad()
def decode(layer: CRF, emissions: torch.Tensor, mask: torch.Tensor) -> object:
    return layer.decode(emissions, mask)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--padded", action="store_true", help="make rows from half to full length")
    parser.add_argument("--gpu", action="store_true", help="keep the layers and their inputs on a GPU")
    options = parser.parse_args()
    device = "cuda" if options.gpu else "cpu"
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print("| (B, T, K) | Work | pytorch-crf | Numba | Torch |\n|---|---|---|---|---|")
    for size, length, num_tags in SHAPES + LARGE * options.gpu:
        peer = torchcrf.CRF(num_tags, batch_first=True)
        layers = [peer, CRF(num_tags, backend="numba"), CRF(num_tags, backend="torch")]
        layers = [layer.to(device) for layer in layers]
        emissions = torch.randn(size, length, num_tags, requires_grad=True, device=device)
        tags = torch.randint(num_tags, (size, length), device=device)
        lengths = torch.linspace(length, length // 2 if options.padded else length, size)
        mask = (torch.arange(length) < lengths[:, None]).to(device)
        for layer in layers[1:]:
            layer.load_state_dict(peer.state_dict())
            torch.testing.assert_close(
                layer(emissions, tags, mask), peer(emissions, tags, mask), rtol=1e-4, atol=0
            )
        for work, calls in [
            (
                "loss and gradient",
                [partial(loss_and_gradient, layer, emissions, tags, mask) for layer in layers],
            ),
            ("Viterbi", [partial(decode, layer, emissions, mask) for layer in layers]),
        ]:
            theirs, *ours = seconds_each(
                calls, options.rounds, wall_time if options.gpu else time.process_time
            )
            cells = " | ".join(f"{seconds * 1e3:.3g} ms, {theirs / seconds:.1f}x" for seconds in ours)
            print(f"| {size, length, num_tags} | {work} | {theirs * 1e3:.3g} ms | {cells} |")


if __name__ == "__main__":
    main()
