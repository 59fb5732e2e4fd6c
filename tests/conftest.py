import os
import random
import sys
from pathlib import Path

import pytest

import spacy_crf_ko

os.environ.update(RAY_worker_niceness="0")  # or other tests starve Ray's workers

ROOT = Path(__file__).parent.parent
# Pieces that have each broken a Korean tokenizer.
AWKWARD = [
    *" \t\n\r\x0b\x0c\x00\x1f\x85\xa0\u200b\u200d\u2028\u3000\ufeff\u0301\ufe0f\U000e0067.,!?\"'()#@/+",
    *[
        "  ",
        "\r\n",
        "삼성전자는",
        "했다.",
        "수원",
        "3월 5일",
        "3.14",
        "1,000",
        "닼ㅋㅋ",
        "漢字",
        "\uf90a",
        "ＡＢ１",
    ],
    *[
        "\u1112\u1161\u11ab",
        "\u1100",
        "\u1161",
        "\u11a8",
        "👨‍👩‍👧",
        "👍🏽",
        "🇰🇷",
        "𠀀",
        "EOS",
        "a@b.co",
        "http://a.kr/b",
    ],
]


@pytest.fixture(scope="session")
def nlp():
    """The bundled pipeline. A test that changes it loads its own."""
    return spacy_crf_ko.load()


@pytest.fixture(scope="session")
def plain_python():
    """A Python with none of the extras, where PLAIN_PYTHON names one. It also starts seconds sooner."""
    return os.environ.get("PLAIN_PYTHON", sys.executable)


@pytest.fixture(scope="session")
def sample():
    return ROOT / "corpus"


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public corpora")
    return folder


@pytest.fixture(scope="session")
def hard_texts():
    """Seeded mixtures of awkward pieces and arbitrary code points."""
    rng = random.Random(0)

    def piece():
        code = rng.randrange(rng.choice([0x80, 0x3400, 0xD800, 0x110000]))
        return rng.choice(AWKWARD) if rng.random() < 0.8 or 0xD800 <= code < 0xE000 else chr(code)

    return ["", *AWKWARD, *("".join(piece() for _ in range(rng.randrange(1, 25))) for _ in range(600))]
