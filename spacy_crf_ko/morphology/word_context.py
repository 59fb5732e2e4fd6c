"""The second pass: score the nodes that still have rivals against the rest of their sentence.

A node's sentence is the first pass's best path through that node. Its neighbours and the content words
further off are features. Word vectors carry what is known of one word over to the words that are like it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..features.table import Floats
from ..kernels.arrays import Struct
from ..kernels.compiling import inner_kernel, int64, kernel
from ..kernels.simd import CACHE_LINE, prefetch
from ..kernels.tuple_hash import hashed
from ..korean.analysis import FORM, GLYPH, PLACE, READING, TAG, WORD, Table
from .nodes import (
    CONTINUING_ROW,
    END_ROW,
    HEAD_ROW,
    LABEL_ROW,
    LEFT_ROW,
    PLAIN_TAG_ROW,
    RIGHT_ROW,
    START_ROW,
    TAIL_ROW,
    Ints,
    Nodes,
)
from .word_letters import SLOTS
from .word_list import NO_ENTRY, UNLISTED, Entries
from .word_nodes import WordNodes
from .word_tables import WordTables
from .word_weights import Features, summed

CONTEXT_SLOTS = 72
VIEWS = 2  # of a sentence's vectors: the nearest content word before a node, and all around it
_CONTENT_WORDS = (7, 5)  # before and after a node
_TURNS = 2  # rows of `Evidence` that are reused
_FARTHEST = 24  # nodes
_SPELLED = 6  # characters of an unlisted word
_UNIT = 127  # the length of a stored vector
_LIKENESS_STEP = _UNIT * _UNIT // 10


class Evidence(NamedTuple):
    """What the second pass saw: a row for each node in training, and otherwise two that take turns."""

    features: Features  # (rows, CONTEXT_SLOTS)
    views: Floats  # (rows, VIEWS * D)


@kernel
def rescore(
    model: WordTables, table: Table, nodes: WordNodes, kept: Ints, found: Nodes, learns: bool
) -> Evidence:
    """Fill `found` with the `kept` nodes and both passes' scores. A label is an index into `nodes`."""
    rows = _TURNS + len(kept) * learns
    evidence = Evidence(
        np.zeros((rows, CONTEXT_SLOTS), np.uint32), np.zeros((rows, model.leanings.shape[1]), np.float32)
    )
    _copy_nodes(model, nodes, kept, found)
    _add_context(model, table, nodes, kept, evidence, found.scores)
    return evidence


@inner_kernel
def _copy_nodes(model: WordTables, nodes: WordNodes, kept: Ints, found: Nodes) -> None:
    columns, scores = found
    for k in range(len(kept)):
        node = nodes[kept[k]]
        head = model.entries[node.head]
        columns[START_ROW, k], columns[END_ROW, k], columns[LABEL_ROW, k] = node.start, node.end, kept[k]
        columns[LEFT_ROW, k], columns[RIGHT_ROW, k], scores[k] = node.left, node.right, node.score
        columns[CONTINUING_ROW, k], columns[HEAD_ROW, k], columns[TAIL_ROW, k] = 0, node.head, node.tail
        is_plain = head.as_typed and not (node.faults or node.start % SLOTS)
        columns[PLAIN_TAG_ROW, k] = int64(head.tag) if is_plain else -1
        prefetch(model.vectors, int64(head.vector) * model.vectors.shape[1])


@inner_kernel
def _add_context(
    model: WordTables, table: Table, nodes: WordNodes, kept: Ints, evidence: Evidence, scores: Floats
) -> None:
    # A node's weights are summed one turn late, which gives them time to arrive from memory.
    covered = waiting = waiting_row = waiting_count = 0
    features, weights, width = evidence.features, model.context, model.leanings.shape[1]
    for k in range(len(kept)):
        node, row = nodes[kept[k]], k if len(features) > _TURNS else 1 - waiting_row
        if covered > node.start or (k + 1 < len(kept) and nodes[kept[k + 1]].start == node.start):
            vector = int64(model.entries[node.head].vector)
            leans = 0 < vector < len(model.leanings)
            for d in range(0, width * leans + 1, CACHE_LINE):
                prefetch(model.leanings, vector * width + d)
            count = _describe_neighbours(model.entries, table, nodes, node, features, row)
            if vector:
                count = _describe_sentence(model, nodes, node, evidence, row, count)
            for slot in range(count):
                prefetch(weights, int64(features[row, slot]) & len(weights) - 1)
            scores[waiting] += summed(weights, features, waiting_row, waiting_count) * model.context_scale
            waiting, waiting_row, waiting_count = k, row, count
            if leans:
                leaning = np.float32(0)
                for d in range(width):
                    leaning += np.float32(model.leanings[vector, d]) * evidence.views[row, d]
                scores[k] += leaning * model.leaning_scale
        covered = max(covered, node.end)
    if waiting_count:
        scores[waiting] += summed(weights, features, waiting_row, waiting_count) * model.context_scale


@inner_kernel
def _word_start(nodes: WordNodes, index: int) -> int:
    """The first node of the spaced word that this one is in."""
    for _ in range(_SPELLED):
        index = int64(nodes[index].before) if nodes[index].head and nodes[index].left % 2 == 0 else index
    return index


@inner_kernel
def _word_end(nodes: WordNodes, index: int) -> int:
    for _ in range(_SPELLED):
        after = nodes[nodes[index].after]
        index = (
            int64(nodes[index].after) if nodes[index].head and after.head and after.left % 2 == 0 else index
        )
    return index


@inner_kernel
def _describe_neighbours(
    entries: Entries, table: Table, nodes: WordNodes, node: Struct, features: Features, row: int
) -> int:
    """Write the features of the nodes and the spaced words beside a node, and return how many there are."""
    head, word, last, opens = entries[node.head], node.word, node.last, node.left % 2
    before, after = nodes[node.before], nodes[node.after]
    earlier, later = nodes[before.before], nodes[after.after]
    # Of the spaced words before and after: the first node, and the last.
    closer = node.before if opens else nodes[_word_start(nodes, int64(node.before))].before
    previous_end, previous = nodes[closer], nodes[_word_start(nodes, int64(closer))]
    opener = nodes[_word_end(nodes, int64(node.after))].after if after.left % 2 == 0 else node.after
    following, following_end = nodes[opener], nodes[_word_end(nodes, int64(opener))]
    first, tag, spaced = node.start // SLOTS, head.tag, after.left % 2
    length, before_head, after_head = (
        min(node.stop - first, _SPELLED),
        entries[before.head],
        entries[after.head],
    )
    shape = hashed((tag, head.standing == UNLISTED, length))

    features[row, 0] = hashed((1, word, last, node.faults != 0, opens, spaced))
    features[row, 1] = hashed((2, before.last, word, opens))
    features[row, 2] = hashed((3, last, after.word, spaced))
    features[row, 3] = hashed((4, before.word, node.left))
    features[row, 4] = hashed((5, node.right, after.word, spaced))
    features[row, 5] = hashed((6, word, before_head.last_tag, opens))
    features[row, 6] = hashed((7, word, after_head.tag, spaced))
    features[row, 7] = hashed((8, earlier.right, before.right, node.left))
    features[row, 8] = hashed((9, node.right, after.left, later.left))
    features[row, 9] = hashed((10, before.right, word, last, after.left))
    features[row, 10] = hashed((11, earlier.word, before.last, word))
    features[row, 11] = hashed((12, last, after.last, later.word))
    features[row, 12] = hashed((13, word, last, table[first, WORD], opens))
    features[row, 13] = hashed((14, word, last, table[first, FORM], table[first, TAG], table[first, READING]))
    features[row, 14] = hashed((15, word, previous.word, previous_end.last))
    features[row, 15] = hashed((16, word, previous_end.right))
    features[row, 16] = hashed((17, word, nodes[previous.before].right, previous_end.right))
    features[row, 17] = hashed((18, last, following.word))
    features[row, 18] = hashed((19, node.right, following.left, following_end.right))
    features[row, 19] = hashed((20, node.right, following_end.right, nodes[following_end.after].left))
    features[row, 20] = hashed((21, shape, head.standing, before_head.tag, before_head.standing, opens))
    features[row, 21] = hashed(
        (22, shape, after_head.tag, after_head.standing, after.stop - node.stop if after.head else 0, spaced)
    )
    features[row, 22] = hashed((23, shape, following.word))
    features[row, 23] = hashed((24, shape, previous.word))
    features[row, 24] = hashed(
        (25, node.right, table[node.stop - 1, TAG], table[node.stop - 1, PLACE], head.count)
    )
    features[row, 25] = hashed(
        (
            26,
            node.faults != 0,
            before.faults != 0,
            earlier.faults != 0,
            previous.faults != 0,
            after.faults != 0,
            following.faults != 0,
        )
    )
    count = 26
    if head.standing == UNLISTED:
        for unit in range(first, first + length):
            pair = table[unit + 1, GLYPH] if unit + 1 < node.stop else 0
            features[row, count] = hashed((27, tag, table[unit, GLYPH], pair))
            features[row, count + 1] = hashed((28, tag, table[unit, GLYPH], unit == first, length == 3))
            features[row, count + 2] = hashed((29, tag, table[unit, TAG], table[unit, PLACE], unit == first))
            count += 3
    return count


@inner_kernel
def _add_vector(
    vector: NDArray[np.int8], share: np.float32, total: Floats, other: NDArray[np.int8]
) -> np.float32:
    """Add a share of the vector to `total`, and return its dot product with the `other`."""
    product = np.float32(0)
    for d in range(len(vector)):
        total[d] += share * np.float32(vector[d])
        product += np.float32(vector[d]) * np.float32(other[d])
    return product


@inner_kernel
def _describe_sentence(
    model: WordTables, nodes: WordNodes, node: Struct, evidence: Evidence, row: int, count: int
) -> int:
    """Add the features of the content words around a node, and write the views of their vectors."""
    features, views, vectors = evidence.features, evidence.views[row], model.vectors
    head, width = model.entries[node.head], model.vectors.shape[1]
    own, nearest, around = vectors[head.vector], views[:width], views[width:]
    for d in range(len(views)):
        views[d] = 0
    for side in range(2):
        other, rank = node, 0
        for _ in range(_FARTHEST):
            nearer = other  # before the node, that is a content word's particle or ending
            other = nodes[other.after if side else other.before]
            vector = model.entries[other.head].vector
            if other.head == NO_ENTRY or rank == _CONTENT_WORDS[side]:
                break
            if vector == 0:
                continue
            share = np.float32(1 / _UNIT / (1.5 + rank / 3))
            likeness = _add_vector(vectors[vector], share, around, own)
            if side + rank == 0:
                _add_vector(vectors[vector], np.float32(1 / _UNIT), nearest, own)
            features[row, count] = hashed((30, node.word, other.word))
            features[row, count + 1] = hashed(
                (31, head.tag, side, min(rank, 2), int64(likeness) // _LIKENESS_STEP)
            )
            features[row, count + 2] = hashed((32, node.word, nearer.right, side, min(rank, 1)))
            count += 3
            rank += 1
    return count
