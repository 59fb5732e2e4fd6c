"""The 32-bit string hash behind every attribute. Saved models depend on it."""

import codecs  # called directly, as looking a codec up takes longer than a sentence does

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiling import int64, kernel

Codes = NDArray[np.uint32]  # (N,) code points
EMPTY_HASH = 0x811C9DC5


def to_codes(text: str) -> Codes:
    return np.frombuffer(bytearray(codecs.utf_32_le_encode(text)[0]), np.uint32)


def to_text(codes: Codes) -> str:
    return codecs.utf_32_le_decode(codes.tobytes(), "strict", True)[0]


@kernel
def mixed(value: int, code: int) -> int:
    """The hash of a string with one more character."""
    value = ((int64(value) ^ int64(code)) * 0x5BD1E995) & 0xFFFFFFFF
    return value ^ value >> 15


@kernel
def hash_codes(codes: Codes, start: int, end: int) -> int:
    value = EMPTY_HASH
    for i in range(start, end):
        value = mixed(value, codes[i])
    return value


def hash_text(text: str) -> int:
    return hash_codes(to_codes(text), 0, len(text))
