"""Spells out the attributes of feature dicts, as CRFsuite names them, into flat arrays.

Walking the dicts is most of the cost of a prediction. So they are encoded as MessagePack, which takes a
fifth of the time of the quickest loop in Python, and a kernel reads that.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ..kernels.arrays import Floats, Ints
from ..kernels.compiling import int64, lean_kernel

_DEEPEST = 32  # containers within containers
_LARGEST = 3e38  # in float32
_NUMPY_NUMBERS = {np.float32, np.float64, np.int32, np.int64, np.bool_}
_DONE, _FULL, _INVALID = range(3)
_DICT, _LIST, _TEXT, _UNSIGNED, _SIGNED, _FLOAT, _OTHER = range(7)
# The columns of the stack of open containers. A prefix is the name that a container's keys continue.
_KIND, _ENTRIES_LEFT, _PREFIX_START, _PREFIX_LENGTH = range(4)


def _first_bytes() -> tuple[Ints, Ints, Ints]:
    """Return, by a value's first byte: its kind, and its number or size, or how many bytes hold that."""
    kinds, numbers, widths = np.full(256, _OTHER), np.zeros(256, np.int64), np.zeros(256, np.int64)
    short = [
        (_UNSIGNED, 0x00, 128),
        (_DICT, 0x80, 16),
        (_LIST, 0x90, 16),
        (_TEXT, 0xA0, 32),
        (_UNSIGNED, 0xC2, 2),
    ]
    for kind, first, count in short:
        kinds[first : first + count], numbers[first : first + count] = kind, range(count)
    kinds[0xE0:], numbers[0xE0:] = _SIGNED, range(-32, 0)
    for kind, first, sizes in [
        (_TEXT, 0xC4, [1, 2, 4]),
        (_FLOAT, 0xCB, [8]),
        (_UNSIGNED, 0xCC, [1, 2, 4, 8]),
        (_SIGNED, 0xD0, [1, 2, 4, 8]),
        (_TEXT, 0xD9, [1, 2, 4]),
        (_LIST, 0xDC, [2, 4]),
        (_DICT, 0xDE, [2, 4]),
    ]:
        kinds[first : first + len(sizes)], widths[first : first + len(sizes)] = kind, sizes
    return kinds, numbers, widths


_KINDS, _NUMBERS, _WIDTHS = _first_bytes()


class Names(NamedTuple):
    """Name n is text[bounds[n]:bounds[n + 1]], in UTF-8."""

    text: Ints
    bounds: Ints


class Spelled(NamedTuple):
    """The attributes of some items, one item after another."""

    names: Names
    values: Floats  # one a name
    counts: Ints  # how many names each item has


def _plain(value: Any) -> Any:
    """Convert what MessagePack doesn't know, such as NumPy's scalars."""
    if type(value) in _NUMPY_NUMBERS:  # first, as word vectors make these the common case
        return float(value)
    if isinstance(value, Mapping):
        return dict(value)
    return str(value) if isinstance(value, str) else float(value)


_ENCODER = msgspec.msgpack.Encoder(enc_hook=_plain, decimal_format="number")


def spell(items: list[Any]) -> Spelled | None:
    """Spell out dicts and lists of names. Returns None if anything in them is not a feature."""
    try:
        packed = np.frombuffer(_ENCODER.encode(items), np.uint8)
    except (TypeError, ValueError, OverflowError, RecursionError):
        return None
    stack, room = np.empty((_DEEPEST, 4), np.int64), len(packed)
    bounds, values = np.empty(room + 1, np.int64), np.empty(room, np.float32)
    while True:
        spelled = Spelled(Names(np.empty(room, np.uint8), bounds), values, np.empty(len(items), np.int64))
        status, count = _spell(packed, stack, spelled)
        if status == _DONE:
            return Spelled(Names(spelled.names.text, bounds[: count + 1]), values[:count], spelled.counts)
        if status == _INVALID:
            return None
        room *= 4  # nested names repeat their prefix, and so can outgrow their encoding


@lean_kernel
def _header(packed: Ints, at: int) -> tuple[int, int, int]:
    """Return the kind of the value that starts here, its number or size, and where its header ends."""
    first = packed[at]
    number, end = _NUMBERS[first], at + 1 + _WIDTHS[first]
    if _KINDS[first] == _SIGNED and end > at + 1:
        number = -int64(packed[at + 1] >= 0x80)
    for byte in range(at + 1, end):
        number = number << 8 | int64(packed[byte])
    return _KINDS[first], number, end


@lean_kernel
def _append(source: Ints, start: int, length: int, text: Ints, end: int) -> int:
    for i in range(length):
        text[np.uint64(end + i)] = source[np.uint64(start + i)]
    return end + length


@lean_kernel
def _spell(packed: Ints, stack: Ints, spelled: Spelled) -> tuple[int, int]:
    """Fill `spelled` from an encoded list of items. Returns why it stopped, and the number of names."""
    (text, bounds), values, counts = spelled
    name = bounds[0] = 0
    at = _header(packed, 0)[2]
    for item in range(len(counts)):
        before, depth = name, 0
        stack[0, _KIND], stack[0, _ENTRIES_LEFT], at = _header(packed, at)
        stack[0, _PREFIX_START] = stack[0, _PREFIX_LENGTH] = 0
        if stack[0, _KIND] != _DICT and stack[0, _KIND] != _LIST:
            return _INVALID, name
        while depth >= 0:
            if stack[depth, _ENTRIES_LEFT] == 0:
                depth -= 1
                continue
            stack[depth, _ENTRIES_LEFT] -= 1
            kind, key_length, key = _header(packed, at)
            if kind != _TEXT:
                return _INVALID, name
            kind, number, at = _UNSIGNED, 1, key + key_length  # as the names in a list have no values
            if stack[depth, _KIND] == _DICT:
                kind, number, at = _header(packed, at)
            first, prefix_length = bounds[name], stack[depth, _PREFIX_LENGTH]
            if first + prefix_length + key_length + (number if kind == _TEXT else 0) >= len(text):
                return _FULL, name
            end = _append(text, stack[depth, _PREFIX_START], prefix_length, text, first)
            end = _append(packed, key, key_length, text, end)
            text[end], value = ord(":"), 1.0
            if kind == _TEXT:
                end, at = _append(packed, at, number, text, end + 1), at + number
            elif kind == _DICT or kind == _LIST:
                depth += 1
                if depth == len(stack):
                    return _INVALID, name
                stack[depth, _KIND], stack[depth, _ENTRIES_LEFT] = kind, number
                stack[depth, _PREFIX_START], stack[depth, _PREFIX_LENGTH] = first, end + 1 - first
                continue
            elif kind == _FLOAT:
                value = np.int64(number).view(np.float64)
            else:
                value = float(np.uint64(number)) if kind == _UNSIGNED else float(number)
            if kind == _OTHER or not abs(value) < _LARGEST:
                return _INVALID, name
            values[name], bounds[name + 1] = value, end
            name += 1
        counts[item] = name - before
    return _DONE, name
