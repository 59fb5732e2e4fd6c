"""Which nodes of a word lattice lie on a path that spells the gold morphemes."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..features.units import Units
from ..kernels.arrays import Struct
from ..kernels.compiling import int64, kernel
from ..korean.analysis import START
from ..korean.tagset import Morpheme
from .nodes import Ints
from .word_letters import SLOTS
from .word_list import NO_ENTRY, Entries, morpheme_key
from .word_nodes import WordNodes

Gold = Sequence[Iterable[tuple[Any, ...]]]  # each text's words, as (start, end, morphemes, ...)
ANYTHING = ("", "")  # in gold morphemes, it stands for one or more that are unknown
# A node is UNKNOWN in a spaced word whose gold no path spells, and POSSIBLE where it stands for ANYTHING.
WRONG, UNKNOWN, POSSIBLE, RIGHT = range(4)
_ANY_KEY = 0
_MOST_MORPHEMES = 62  # in a spaced word, which then fit the bits of a number


@lru_cache(maxsize=1 << 17)
def _key(morpheme: Morpheme) -> int:
    return _ANY_KEY if morpheme == ANYTHING else morpheme_key(morpheme)


def judge_nodes(entries: Entries, units: Units, nodes: WordNodes, gold: Gold) -> Ints:
    """(M,) WRONG, UNKNOWN, POSSIBLE or RIGHT."""
    keys, places = list[int](), list[int]()
    for text, words in enumerate(gold):
        for word in words:
            morphemes = word[2] or (ANYTHING,)
            keys += map(_key, morphemes)
            places += [text << 32 | word[0]] * len(morphemes)
    texts = np.repeat(np.arange(len(gold)), np.diff(units.offsets))
    key_units = (texts << 32 | units.values[:, START]).searchsorted(places, "right") - 1
    verdicts = np.zeros(len(nodes), np.int8)
    states = np.zeros((2, len(units.values) * SLOTS + 1), np.int64)
    _judge(entries, nodes, np.array(keys, np.uint32), key_units, states, verdicts)
    return verdicts


@kernel
def _advanced(entries: Entries, node: Struct, keys: NDArray[np.uint32], state: int) -> int:
    """Bits for how many of a word's `keys` may have been read after the node, if `state` were before it."""
    if state == len(keys):
        return 0
    if keys[state] == _ANY_KEY:
        return 3 << state
    if node.word != keys[state]:
        return 0
    end = state + int64(entries[node.head].count) + (int64(entries[node.tail].count) if node.tail else 0)
    if end > state + 1 and state + 1 < len(keys) and keys[state + 1] == _ANY_KEY:
        return 3 << state + 1
    if (
        end > len(keys)
        or node.last != keys[end - 1]
        or (node.tail and entries[node.tail].word != keys[state + 1])
    ):
        return 0
    return 1 << end


@kernel
def _judge(
    entries: Entries,
    nodes: WordNodes,
    keys: NDArray[np.uint32],
    key_units: Ints,
    states: Ints,
    verdicts: Ints,
) -> None:
    """`states` is zeros. By position it holds bits for the numbers of keys read before, and left to read."""
    low, key = 1, 0
    while low < len(nodes):
        high, opening, closing = low, nodes[low].start, nodes[low].end
        while high < len(nodes) and (nodes[high].start == opening or nodes[high].left % 2 == 0):
            if nodes[high].start > opening and (nodes[high].head == NO_ENTRY or nodes[low].head == NO_ENTRY):
                break
            closing = max(closing, nodes[high].end)
            high += 1
        first = key
        while key < len(keys) and key_units[key] * SLOTS < closing:
            key += 1
        own = keys[first : min(key, first + _MOST_MORPHEMES)]
        states[0, opening], states[1, opening] = 1, 0
        for index in range(low, high):
            node = nodes[index]
            for state in range(len(own)):
                if states[0, node.start] >> state & 1:
                    states[0, node.end] |= _advanced(entries, node, own, state)
        states[1, closing] = states[0, closing] & 1 << len(own)
        for index in range(high - 1, low - 1, -1):
            node = nodes[index]
            verdicts[index] = WRONG if states[1, closing] else UNKNOWN
            for state in range(len(own)):
                if (
                    states[0, node.start] >> state & 1
                    and _advanced(entries, node, own, state) & states[1, node.end]
                ):
                    states[1, node.start] |= 1 << state
                    verdicts[index] = POSSIBLE if own[state] == _ANY_KEY else RIGHT
        low = high
