"""Kernels against the same functions run by Python. These fail if Numba's private API moves."""

import sys
from itertools import product
from typing import NamedTuple

import numpy as np
import pytest

from spacy_crf_ko.kernels import cache
from spacy_crf_ko.kernels.arrays import offsets_of
from spacy_crf_ko.kernels.compiling import inner_kernel, kernel, lean_kernel


@pytest.fixture(autouse=True)
def nothing_cached(monkeypatch):
    monkeypatch.setattr(cache, "folders", list)


def shuffle_elements(values, flags, indices):
    for i in indices:
        values[i, -1, 1] += values[0, i, i] + flags[i]
        flags[i] = not flags[-1]
        values[i][0, 0] = i + 0.5


@pytest.mark.parametrize(
    ("dtype", "order", "indices"),
    [
        (np.float32, "C", np.array([2, -1, 0, -3], np.int8)),
        (np.int16, "C", np.array([2, 0, 1], np.uint32)),
        (np.float64, "F", np.array([1, -2])),
    ],
)
def test_elements_are_read_and_written_as_in_numpy(dtype, order, indices):
    results = []
    for function in (shuffle_elements, lean_kernel(shuffle_elements)):
        values, flags = np.arange(60).reshape(3, 4, 5).astype(dtype, order), np.array([True, False, False])
        function(values, flags, indices)
        results.append((values.tolist(), flags.tolist()))
    assert results[0] == results[1]


def allocate_and_compare(like, a, b):
    table = np.zeros((2, len(like)), like.dtype)
    extremes = np.empty(4, np.float64)
    extremes[0], extremes[1], extremes[2], extremes[3] = max(a, b), min(a, b), max(b, a), min(a, b, 0)
    return table, extremes, np.zeros(2), np.zeros(2, dtype=np.int8), np.zeros(max(*table.shape), np.bool_)


@pytest.mark.parametrize(("a", "b"), [(3, -1), (1.5, 2), (np.nan, 1.0)])
def test_arrays_and_extremes_are_as_in_python(a, b):
    compiled, like = kernel(allocate_and_compare), np.ones(3, np.int16)
    compiled(like, a, b)[0].fill(7)  # leaves memory that is not zero
    for found, expected in zip(compiled(like, a, b), allocate_and_compare(like, a, b), strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


class Pair(NamedTuple):
    values: np.ndarray
    factor: float


@kernel
def _scaled(pair, extra=1):
    if extra < 0:
        raise ValueError("negative")
    return np.array([value * pair.factor + extra for value in pair.values])


@kernel
def _nested(pair, extra):
    return _scaled(pair) + _scaled(pair, 2) + _scaled(pair, extra=extra)


def test_a_kernel_inside_another_takes_defaults_and_keywords_and_may_raise():
    pair = Pair(np.arange(3.0), 2.0)
    assert _nested(pair, 3).tolist() == [6, 12, 18]
    with pytest.raises(ValueError, match="negative"):
        _nested(pair, -1)
    assert not _scaled.signatures  # it got no machine code of its own
    assert _scaled(pair).tolist() == [1, 3, 5]


def test_references_to_arrays_are_neither_leaked_nor_lost():
    @kernel
    def second_row(nested):
        pair, again = nested[0], nested
        return _scaled(pair), again[1][1]

    table = np.arange(6.0).reshape(2, 3)
    before = sys.getrefcount(table)
    row = second_row((Pair(table[0], 2.0), table))[1]
    assert sys.getrefcount(table) == before + 1 and row.tolist() == [3, 4, 5]
    del row
    assert sys.getrefcount(table) == before


def loop_and_divide(values, start, stop, step):
    total = 0
    for i in range(start, stop, step):
        for j in range(len(values)):
            total += (values[j] + i) // 4 * 7 + (values[j] - i) % 8 + (values[j] in (3, -5, ord("가")))
    return total


@pytest.mark.parametrize("compiling", [kernel, inner_kernel])
def test_loops_and_arithmetic_are_as_in_python(compiling):
    values, compiled = np.array([3, -5, -4, 0, ord("가")], np.int32), compiling(loop_and_divide)
    for bounds in product((-7, 0, 9), (-7, 0, 9), (-3, -1, 1, 4)):
        assert compiled(values, *bounds) == loop_and_divide(values, *bounds)


def test_offsets_of_lengths_in_any_form():
    for lengths in ([2, 0, 3], np.array([2, 0, 3], np.int32), map(len, ["ab", "", "cde"])):
        offsets = offsets_of(lengths)
        assert (offsets.tolist(), offsets.dtype) == ([0, 2, 2, 5], np.int64)
    assert offsets_of([]).tolist() == [0]
