"""Spells out the attributes of feature dicts, as CRFsuite names them, into flat arrays.

Walking the dicts is most of the cost of a prediction, and even Python's built-in iterators take as long
over it as CRFsuite does in all. So a kernel reads them through CPython's stable C interface. It holds the
GIL and enters only built-in types, so that no Python code can run and change them meanwhile.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from spacy_crf_ko.errors import InputError
from spacy_crf_ko.kernels.arrays import Floats, Ints
from spacy_crf_ko.kernels.compiling import kernel
from spacy_crf_ko.kernels.simd import intrinsic

Codes = NDArray[np.uint32]

_DEEPEST = 8  # containers within containers; Python flattens deeper ones
_DONE, _FULL, _FOREIGN = range(3)
_NUMBERS = (float, bool, int, np.float64, np.float32, np.int64, np.int32, np.bool_)
_TYPES = np.array([id(kind) for kind in (str, dict, list, tuple, *_NUMBERS)], np.intp)
_STR, _DICT, _LIST, _TUPLE, _NUMBER = range(5)
_TYPE_OFFSET = object.__basicsize__ - np.dtype(np.intp).itemsize  # an object's header ends with its type


def _c_function(name: str, arguments: int, result: Any = types.intp) -> Any:
    return types.ExternalFunction(name, result(*[types.intp] * arguments))


_take_gil = _c_function("PyGILState_Ensure", 0, types.intc)
_release_gil = types.ExternalFunction("PyGILState_Release", types.void(types.intc))
_dict_next = _c_function("PyDict_Next", 4, types.intc)
_list_size, _list_item = _c_function("PyList_Size", 1), _c_function("PyList_GetItem", 2)
_tuple_size, _tuple_item = _c_function("PyTuple_Size", 1), _c_function("PyTuple_GetItem", 2)
_text_length, _copy_text = _c_function("PyUnicode_GetLength", 1), _c_function("PyUnicode_AsUCS4", 4)
_as_float = _c_function("PyFloat_AsDouble", 1, types.float64)
_error_is_set, _clear_error = _c_function("PyErr_Occurred", 0), _c_function("PyErr_Clear", 0, types.void)


@intrinsic
def _word_at(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], arguments[0].type.as_pointer()))

    return types.intp(types.intp), emit


@kernel
def _spell(
    items: int,
    item: int,
    known: Ints,
    stack: Ints,
    prefix: Codes,
    codes: Codes,
    bounds: Ints,
    values: Floats,
    counts: Ints,
) -> tuple[int, int, int]:
    """Spells the list at address `items` from `item` on. Returns why it stopped, where, and how many names.

    Name n is codes[bounds[n]:bounds[n + 1]]. A row of `stack` is a container, the place in it, the length
    of its `prefix`, and room for a key and a value. `prefix` is as long as `codes`.
    """
    state = _take_gil()
    status, done, text, rows = _DONE, 0, np.intp(codes.ctypes.data), np.intp(stack.ctypes.data)
    bounds[0] = 0
    while status == _DONE and item < len(counts):
        name, depth = done, 0
        stack[0, 0], stack[0, 1], stack[0, 2] = _list_item(items, item), 0, 0
        while depth >= 0:
            container, place, row = stack[depth, 0], stack[depth, 1], rows + depth * stack.strides[0]
            kind, word = _word_at(container + _TYPE_OFFSET), stack.itemsize
            key = value = 0
            if kind == known[_DICT]:
                if _dict_next(container, row + word, row + 3 * word, row + 4 * word):
                    key, value = stack[depth, 3], stack[depth, 4]
            elif kind == known[_LIST]:
                key, stack[depth, 1] = (
                    _list_item(container, place) if place < _list_size(container) else 0,
                    place + 1,
                )
            elif kind == known[_TUPLE]:
                key, stack[depth, 1] = (
                    _tuple_item(container, place) if place < _tuple_size(container) else 0,
                    place + 1,
                )
            else:
                status = _FOREIGN
                break
            if key == 0:
                depth -= 1
                continue
            if _word_at(key + _TYPE_OFFSET) != known[_STR]:
                status = _FOREIGN
                break
            kind = _word_at(value + _TYPE_OFFSET) if value else 0
            key_length, value_length = _text_length(key), _text_length(value) if kind == known[_STR] else 0
            first = bounds[name]
            end = first + stack[depth, 2] + key_length
            if end + 1 + value_length >= len(codes) or name >= len(values):
                status = _FULL
                break
            for i in range(stack[depth, 2]):
                codes[first + i] = prefix[i]
            _copy_text(key, text + 4 * (end - key_length), key_length, 0)
            codes[end], values[name] = ord(":"), 1.0
            if kind == known[_STR]:
                _copy_text(value, text + 4 * (end + 1), value_length, 0)
                end += 1 + value_length
            elif value:
                number = _NUMBER
                while number < len(known) and known[number] != kind:
                    number += 1
                if number == len(known):
                    depth += 1
                    if depth == len(stack):
                        status = _FOREIGN
                        break
                    for i in range(end + 1 - first):
                        prefix[i] = codes[first + i]
                    stack[depth, 0], stack[depth, 1], stack[depth, 2] = value, 0, end + 1 - first
                    continue
                values[name] = _as_float(value)
                if not abs(values[name]) < np.inf or (values[name] == -1 and _error_is_set()):
                    _clear_error()
                    status = _FOREIGN
                    break
            name += 1
            bounds[name] = end
        if status == _DONE:
            counts[item], done = name - done, name
            item += 1
    _release_gil(state)
    return status, item, done


def attributes_of(item: Any, prefix: str = "") -> Iterator[tuple[str, float]]:
    """The names and values of one item: the definition, and the way for types that the kernel leaves."""
    if isinstance(item, str | bytes) or not hasattr(item, "__iter__"):
        raise InputError(f"expected a dict of features or a list of their names, not {item!r:.60}")
    for key, value in item.items() if isinstance(item, Mapping) else ((key, 1.0) for key in item):
        name = prefix + _text(key)
        if isinstance(value, str | bytes):
            yield f"{name}:{_text(value)}", 1.0
        elif isinstance(value, Mapping | list | tuple | set | frozenset):
            yield from attributes_of(value, f"{name}:")
        else:
            try:
                number = float(value)
            except (TypeError, OverflowError):
                number = np.nan
            if not abs(number) < 3e38:
                raise InputError(
                    f"the value of {name!r} is {value!r:.60}, not text, a finite number, a list or a dict"
                )
            yield name, number


def _text(value: Any) -> str:
    if not isinstance(value, str | bytes):
        raise InputError(f"a feature's name must be text, not {value!r:.60}")
    return value.decode() if isinstance(value, bytes) else value


def spell(
    items: list[Any], offsets: Ints, first_sequence: int, counts: Ints
) -> Iterator[tuple[Codes, Ints, Floats]]:
    """Yields the names' codes, their bounds and their values, in pieces that the next one overwrites.

    Fills `counts` with the number of names of each item. Items of other types are replaced in the list.
    """
    item, room = 0, min(32 * len(items), 4096)
    stack, buffers = np.empty((_DEEPEST, 5), np.intp), _buffers(room)
    while item < len(items):
        status, stop, names = _spell(id(items), item, _TYPES, stack, *buffers, counts)
        _, codes, bounds, values = buffers
        if names:
            yield codes, bounds[: names + 1], values[:names]
        if status == _FOREIGN:
            _simplify(items, stop, offsets, first_sequence)
        elif stop == item:
            room *= 4
            buffers = _buffers(room)
        item = stop


def _buffers(names: int) -> tuple[Codes, Codes, Ints, Floats]:
    return (
        np.empty(24 * names, np.uint32),
        np.empty(24 * names, np.uint32),
        np.empty(names + 1, np.int64),
        np.empty(names, np.float32),
    )


def _simplify(items: list[Any], first: int, offsets: Ints, first_sequence: int) -> None:
    """Makes plain dicts of that item and the rest of its sequence, which is likely to be alike."""
    sequence = int(np.searchsorted(offsets, first, "right")) - 1
    for index in range(first, offsets[sequence + 1]):
        plain: dict[str, float] = {}
        try:
            for name, value in attributes_of(items[index]):
                plain[name] = plain.get(name, 0.0) + value
            if not all(abs(value) < 3e38 for value in plain.values()):
                raise InputError("the values of a repeated name add up to too much")
        except InputError as error:
            raise InputError(
                f"X[{first_sequence + sequence}][{index - offsets[sequence]}]: {error}."
            ) from None
        items[index] = plain
