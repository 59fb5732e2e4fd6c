"""A batch's lattice as arrays, and the nodes of the syllable lattice: each character's likely labels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..crf.lattice import Lattice
from ..features.table import Floats
from ..kernels.compiling import kernel, lean_kernel
from ..korean.analysis import CHAR, CHAR_BACK, FIRST, JOINED, KIND, ONLY, WORD_PLACE, Table
from ..korean.cleaning import BREAK, SPACE
from .inventory import (
    CONTINUES,
    ENTRANCES,
    FIRST_PART,
    KINDS_FROM,
    LAST_PART,
    LEFT,
    RIGHT,
    SPELLING_PART,
    Inventory,
)

Ints = NDArray[np.integer[Any]]  # int32
Edges = NDArray[np.uint8]  # (N,) where a token must begin
FREE, GUESSED_EDGE, FIXED_EDGE = range(3)  # a user word may lie across a guessed edge
AT_USER_WORD = 4  # a flag beside those: a word's node will join here, so the path so far may be another
IN_NAME = 8  # another: the unit is part of a person's name, each word of which is one proper noun
NO_LABEL = -1  # of a break, and of a character without gold
START_ROW, END_ROW, LEFT_ROW, RIGHT_ROW, LABEL_ROW = range(5)  # of `Nodes.columns`
# More rows, for reading tokens: whether a node continues the token before it; two numbers that are equal for
# equal morphemes; and its tag if its one form and its lemma are the text itself, or else -1.
CONTINUING_ROW, HEAD_ROW, TAIL_ROW, PLAIN_TAG_ROW, NODE_ROWS = range(5, 10)
MATCH_START, MATCH_END, MATCH_VARIANT = range(3)  # columns of a user dictionary's matches
_NO_GOLD = np.empty(0, np.int32)


class Nodes(NamedTuple):
    """M nodes, sorted by start. Each takes in the space after it."""

    columns: Ints  # (5 or NODE_ROWS, M or more): start, end, left state, right state, label and so on
    scores: Floats  # (M,)

    def lattice(self, offsets: Ints) -> Lattice:
        starts, ends, left, right = self.columns[:LABEL_ROW, : len(self.scores)]
        return Lattice(starts, ends, left, right, offsets)

    @property
    def starts(self) -> Ints:
        return self.columns[START_ROW, : len(self.scores)]

    @property
    def labels(self) -> Ints:
        return self.columns[LABEL_ROW, : len(self.scores)]


def list_nodes(
    inventory: Inventory,
    table: Table,
    scores: Floats,
    transitions: Floats,
    edges: Edges,
    beams: tuple[float, float],
    gold: Ints = _NO_GOLD,
) -> Nodes:
    """The nodes of the (N,) `gold` labels, and of the labels that are within the `beams` of the best.

    A node covers a character, or all of a URL or number. Its score is relative to that character's best.
    """
    lists = (inventory.table, inventory.candidate_offsets, inventory.candidates, len(inventory.tags))
    room = 12 * len(table) + 256
    while True:
        nodes, node_scores = np.empty((5, room), np.int32), np.empty(room, np.float32)
        count = _list_nodes(table, scores, transitions, edges, gold, *lists, *beams, nodes, node_scores)
        if count >= 0:
            return Nodes(nodes, node_scores[:count])
        room *= 4


@lean_kernel
def node_end(table: Table, end: int) -> int:
    """A node takes in the space after it, so that transitions reach from word to word."""
    return end + 1 if end < len(table) and table[end, KIND] == SPACE else end


@lean_kernel
def opens_word(table: Table, unit: int) -> bool:
    return table[unit, WORD_PLACE] == FIRST or table[unit, WORD_PLACE] == ONLY


@kernel
def _list_nodes(
    table: Table,
    scores: Floats,
    transitions: Floats,
    edges: Edges,
    gold: Ints,
    labels: Ints,
    offsets: Ints,
    candidates: Ints,
    tags: int,
    beam: float,
    path_beam: float,
    nodes: Ints,
    node_scores: Floats,
) -> int:
    """Returns the number of nodes, or -1 if they don't fit. Gold that can't be reached becomes unknown."""
    size = len(table)
    found, reach = np.empty(len(labels), np.float32), np.empty(len(labels), np.float32)
    near = np.empty(len(labels), np.int64)
    # The right states of the last character's nodes, and the scores of the best paths up to them.
    states, paths = np.empty(len(labels) + 1, np.int64), np.empty(len(labels) + 1, np.float32)
    count = i = before = 0
    while i < size:
        if table[i, KIND] <= BREAK:
            if count == len(node_scores):
                return -1
            (
                nodes[START_ROW, count],
                nodes[END_ROW, count],
                nodes[LEFT_ROW, count],
                nodes[RIGHT_ROW, count],
            ) = i, i + 1, ENTRANCES * tags, 2 * tags
            nodes[LABEL_ROW, count], node_scores[count] = NO_LABEL, 0
            if len(gold):
                gold[i] = NO_LABEL
            count += 1
            i += 1
            continue
        end = i + 1
        while end < size and table[end, JOINED] and edges[end] % AT_USER_WORD == FREE:
            end += 1
        opens = opens_word(table, i)
        must_begin = opens or edges[i] % AT_USER_WORD != FREE or end > i + 1 or table[i - 1, JOINED] != 0
        end = node_end(table, end)

        code = np.int64(table[i, CHAR])
        if code >= KINDS_FROM or offsets[code] == offsets[code + 1]:
            code = KINDS_FROM + table[i, KIND]
        first, listed = np.uint64(offsets[code]), np.uint64(offsets[code + 1] - offsets[code])
        if count + listed >= len(node_scores):
            return -1
        best = best_beginning = np.float32(-np.inf)
        for c in range(listed):
            label = np.uint32(candidates[first + c])
            score = (
                scores[i, np.uint32(labels[label, FIRST_PART])]
                + scores[i, np.uint32(labels[label, LAST_PART])]
            )
            score += scores[i, np.uint32(labels[label, SPELLING_PART])]
            begins = np.uint32(labels[label, LEFT]) % np.uint32(ENTRANCES) != CONTINUES
            found[c] = score = score if begins or not must_begin else np.float32(-np.inf)
            best = max(best, score)
            best_beginning = max(best_beginning, score if begins else np.float32(-np.inf))

        wanted = gold[i] if len(gold) else NO_LABEL
        if wanted >= 0 and labels[wanted, LEFT] % ENTRANCES == CONTINUES and (must_begin or gold[i - 1] < 0):
            gold[i] = wanted = NO_LABEL
        if table[i, CHAR_BACK] == 0:
            states[0], paths[0], before = 2 * tags, 0, 1

        # The best beginning can follow anything, so trying it keeps a path.
        tried, floor = 0, best - np.float32(beam)
        for c in range(listed):
            near[tried] = c
            tried += (found[c] >= floor) | (found[c] == best_beginning) | (candidates[first + c] == wanted)
        farthest = np.float32(-np.inf)
        for k in range(tried):
            left = np.uint64(labels[np.uint32(candidates[first + np.uint64(near[k])]), LEFT] + opens)
            way = np.float32(-np.inf)
            for p in range(before):
                way = max(way, paths[p] + transitions[np.uint64(states[p]), left])
            reach[k] = way + found[near[k]]
            farthest = max(farthest, reach[k])

        before, has_gold = 0, wanted < 0
        floor = farthest - np.float32(2 * path_beam if edges[i] & AT_USER_WORD else path_beam)
        for k in range(tried):
            label = candidates[first + np.uint64(near[k])]
            # A user word needs a way on, and so does the gold path where its next label is unknown.
            way_on = (len(gold) > 0 or edges[i] & AT_USER_WORD != 0) and found[near[k]] == best_beginning
            if reach[k] >= floor or label == wanted or way_on:
                nodes[START_ROW, count], nodes[END_ROW, count], nodes[LABEL_ROW, count] = i, end, label
                nodes[LEFT_ROW, count], nodes[RIGHT_ROW, count] = (
                    labels[label, LEFT] + opens,
                    labels[label, RIGHT],
                )
                node_scores[count] = found[near[k]] - best
                states[before], paths[before] = labels[label, RIGHT], reach[k] - farthest
                has_gold |= label == wanted
                before += 1
                count += 1
        if not has_gold:
            gold[i] = NO_LABEL
        i = end
    return count


def score_gradients(inventory: Inventory, nodes: Nodes, d_nodes: Floats, shape: tuple[int, ...]) -> Floats:
    """The (N, K) gradient of the emitter's scores, from the (M,) one of the nodes'."""
    d_scores = np.zeros(shape, np.float32)
    _scatter(nodes.starts, nodes.labels, inventory.table, d_nodes, d_scores)
    return d_scores


@kernel
def _scatter(starts: Ints, node_labels: Ints, labels: Ints, d_nodes: Floats, d_scores: Floats) -> None:
    for m in range(len(starts)):
        if node_labels[m] != NO_LABEL:
            for part in (FIRST_PART, LAST_PART, SPELLING_PART):
                d_scores[starts[m], labels[node_labels[m], part]] += d_nodes[m]
