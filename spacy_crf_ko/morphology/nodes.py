"""The lattice of a batch: for each character, the labels that its scores leave in the running."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..features.table import Floats
from ..jit import kernel
from ..korean.analysis import CHAR, FIRST, JOINED, KIND, ONLY, WORD_PLACE, Table
from ..korean.cleaning import BREAK, SPACE
from .inventory import CONTINUES, FIRST_PART, KINDS_FROM, LAST_PART, LEFT, RIGHT, SPELLING_PART, Inventory

Ints = NDArray[np.int32]
Edges = NDArray[np.uint8]  # (N,) where a token must begin
FREE, GUESSED_EDGE, FIXED_EDGE = range(3)  # a user word may lie across a guessed edge
NO_LABEL = -1  # of a break, and of a character without gold


class Nodes(NamedTuple):
    """M nodes, sorted by start. One covers a character or all of a URL or number, and the space after."""

    starts: Ints
    ends: Ints
    left: Ints
    right: Ints
    labels: Ints
    scores: Floats  # relative to the character's best


def list_nodes(
    inventory: Inventory, table: Table, scores: Floats, edges: Edges, beam: float, gold: Ints | None = None
) -> Nodes:
    """Keep labels within `beam` of a character's best, and the (N,) `gold` ones."""
    gold = np.empty(0, np.int32) if gold is None else gold
    lists = (inventory.table, inventory.candidate_offsets, inventory.candidates, len(inventory.tags))
    room = (24 if len(gold) else 4) * len(table) + 256
    while True:
        columns, node_scores = np.empty((5, room), np.int32), np.empty(room, np.float32)
        count = _list_nodes(table, scores, edges, gold, *lists, beam, columns, node_scores)
        if count >= 0:
            return Nodes(*columns[:, :count], node_scores[:count])
        room *= 4


@kernel
def node_end(table: Table, end: int) -> int:
    """A node takes in the space after it, so that transitions reach from word to word."""
    return end + 1 if end < len(table) and table[end, KIND] == SPACE else end


@kernel
def opens_word(table: Table, unit: int) -> bool:
    return table[unit, WORD_PLACE] == FIRST or table[unit, WORD_PLACE] == ONLY


@kernel
def _list_nodes(
    table: Table,
    scores: Floats,
    edges: Edges,
    gold: Ints,
    labels: Ints,
    offsets: Ints,
    candidates: Ints,
    tags: int,
    beam: float,
    nodes: Ints,
    node_scores: Floats,
) -> int:
    """Returns the number of nodes, or -1 if they don't fit. Gold that can't be reached becomes unknown."""
    size = len(table)
    found = np.empty(len(labels) + 1, np.float32)
    count = i = 0
    while i < size:
        if table[i, KIND] <= BREAK:
            if count == len(node_scores):
                return -1
            nodes[0, count], nodes[1, count], nodes[2, count], nodes[3, count] = i, i + 1, 3 * tags, 2 * tags
            nodes[4, count], node_scores[count] = NO_LABEL, 0
            count += 1
            i += 1
            continue
        end = i + 1
        while end < size and table[end, JOINED] and edges[end] == FREE:
            end += 1
        opens = opens_word(table, i)
        must_begin = opens or edges[i] != FREE or end > i + 1 or table[i - 1, JOINED] != 0
        end = node_end(table, end)

        code = np.int64(table[i, CHAR])
        if code >= KINDS_FROM or offsets[code] == offsets[code + 1]:
            code = KINDS_FROM + table[i, KIND]
        first, listed = np.uint64(offsets[code]), np.uint64(offsets[code + 1] - offsets[code])
        if count + listed >= len(node_scores):
            return -1
        row = scores[i]
        best = best_beginning = np.float32(-np.inf)
        for c in range(listed):
            label = np.uint32(candidates[first + c])
            score = row[np.uint32(labels[label, FIRST_PART])] + row[np.uint32(labels[label, LAST_PART])]
            score += row[np.uint32(labels[label, SPELLING_PART])]
            begins = np.uint32(labels[label, LEFT]) % np.uint32(3) != CONTINUES
            found[c] = score = score if begins or not must_begin else np.float32(-np.inf)
            best = max(best, score)
            best_beginning = max(best_beginning, score if begins else np.float32(-np.inf))

        wanted = gold[i] if len(gold) else NO_LABEL
        if wanted >= 0 and labels[wanted, LEFT] % 3 == CONTINUES and (must_begin or gold[i - 1] < 0):
            gold[i] = wanted = NO_LABEL
        has_gold = wanted < 0
        floor = best - beam
        for c in range(listed):
            # The best beginning can follow anything, so keeping it keeps a path.
            if (
                found[c] >= floor
                or found[c] == best_beginning
                or (not has_gold and candidates[first + c] == wanted)
            ):
                label = np.uint32(candidates[first + c])
                nodes[0, count], nodes[1, count], nodes[4, count] = i, end, label
                nodes[2, count], nodes[3, count] = labels[label, LEFT] + opens, labels[label, RIGHT]
                node_scores[count] = found[c] - best
                has_gold |= label == wanted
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
