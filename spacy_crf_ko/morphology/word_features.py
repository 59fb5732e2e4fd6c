"""What the first pass sees of a node: its entry, the characters on either side, and MeCab's reading there."""

import numpy as np

from ..kernels.arrays import Struct
from ..kernels.compiling import inner_kernel
from ..kernels.tuple_hash import hashed
from ..korean.analysis import (
    CHAR_AHEAD,
    CHAR_BACK,
    GLYPH,
    LENGTH,
    PART,
    PART_TAG,
    PLACE,
    READING,
    SENSE,
    TAG,
    Table,
)
from .word_letters import SLOTS
from .word_list import UNLISTED, Entries
from .word_weights import Features

GATE_SLOTS, QUICK_SLOTS = 5, 12  # the gate sees only the first features
FAULT_BITS = 16
_LONGEST, _LONGEST_NAME = 6, 7  # lengths that are told apart


@inner_kernel
def _closes_word(table: Table, node: Struct) -> bool:
    return (node.end // SLOTS > node.stop) | (table[node.stop - 1, CHAR_AHEAD] == 0)


@inner_kernel
def describe_for_gate(entries: Entries, table: Table, node: Struct, features: Features, row: int) -> None:
    """Write a node's first features. Each starts with its own number, on which saved models depend."""
    head, first, last = entries[node.head], np.uint64(node.start // SLOTS), np.uint64(node.stop - 1)
    length, is_listed = min(node.stop - node.start // SLOTS, _LONGEST), head.standing != UNLISTED
    before = table[first - np.uint64(table[first, CHAR_BACK]), GLYPH] * table[first, CHAR_BACK]
    after = table[last + np.uint64(table[last, CHAR_AHEAD]), GLYPH] * table[last, CHAR_AHEAD]
    mecab = hashed(
        (table[first, TAG], table[first, PLACE], table[last, PLACE], table[first, LENGTH] == length)
    )
    is_faulty = node.faults != 0
    features[row, 0] = hashed(
        (1, head.standing, head.tag, length, node.left & 1, _closes_word(table, node), is_faulty)
    )
    features[row, 1] = hashed((2, head.tag, is_listed, mecab, table[first, SENSE], is_faulty))
    features[row, 2] = hashed((4, node.right, after))
    features[row, 3] = hashed((5, node.left, before))
    if is_listed:
        features[row, 4] = hashed((7, node.word, table[first, TAG], table[first, READING], is_faulty))
    else:
        features[row, 4] = hashed((9, head.tag, table[last, GLYPH], min(length, 3)))


@inner_kernel
def describe_fully(entries: Entries, table: Table, node: Struct, features: Features, row: int) -> None:
    """Write the rest of its features."""
    head, tail, first, last = entries[node.head], entries[node.tail], node.start // SLOTS, node.stop - 1
    is_listed, count = head.standing != UNLISTED, GATE_SLOTS
    parts = table[first, PART_TAG], table[last, PART_TAG]
    features[row, count] = hashed((3, head.tag, is_listed, table[last, TAG], parts[0], parts[1]))
    if is_listed:
        features[row, count + 1] = hashed((6, node.word, head.last))
    else:
        features[row, count + 1] = hashed((8, head.tag, table[first, GLYPH], min(node.stop - first, 4)))
    count += 2
    if not is_listed and last > first:  # which has no tail and no faults, so their slots are free
        length = min(node.stop - first, _LONGEST_NAME)
        features[row, count] = hashed((17, head.tag, table[last, PART], table[last, LENGTH] == length))
        features[row, count + 1] = hashed((18, head.tag, table[first, GLYPH], table[first + 1, GLYPH]))
        features[row, count + 2] = hashed((19, head.tag, table[last - 1, GLYPH], table[last, GLYPH]))
        features[row, count + 3] = hashed(
            (20, head.tag, table[first, SENSE], table[first, LENGTH], table[last, TAG], length)
        )
    if node.tail:
        features[row, count] = hashed((10, head.right, tail.left))
        features[row, count + 1] = hashed((11, tail.word, tail.last, _closes_word(table, node)))
        count += 2
    if node.faults:
        features[row, count] = hashed((12, node.faults % (1 << FAULT_BITS)))
        features[row, count + 1] = hashed((12, node.faults >> FAULT_BITS))
        features[row, count + 2] = hashed((13, node.word, node.faults))
