"""The first pass over a word lattice: keep the nodes whose best path is near the best of all."""

import numpy as np

from ..kernels.arrays import Bools
from ..kernels.compiling import inner_kernel, int64, kernel
from .nodes import Ints
from .word_letters import SLOTS
from .word_list import NO_ENTRY
from .word_nodes import NO_NODE, WordNodes
from .word_tables import WordTables

_ENDING, _STARTING = range(2)
_MOST_SURVIVORS = 64  # of the nodes that end at one position
# By a user word's length, up to 5: how far it may trail the best path to its end, and its bonus for each
# character. A short word is often part of another, so it must be plausible where it stands.
_ALLOWANCE, _BONUS = (0.0, 0.0, 2.0, 14.0, 28.0, 1000.0), (0.0, 0.5, 2.0, 2.0, 2.0, 2.0)
# A further bonus, which the second pass can't undo, for a long word and for one that only changes the tag.
_PREVAILS, _LONG = 4.0, 4


@kernel
def prune(model: WordTables, offsets: Ints, nodes: WordNodes, gold: Bools) -> Ints:
    """Link each node to its best neighbours, and return the indices of those to keep.

    In training, `gold` is (M,) flags of the nodes that must be kept. Otherwise it is empty.
    """
    lists = np.zeros((2, offsets[len(offsets) - 1] * SLOTS + 1), np.int32)
    survivors, kept = np.empty(_MOST_SURVIVORS, np.int64), np.empty(len(nodes), np.int32)
    return kept[_prune(model, offsets, nodes, gold, lists, survivors, kept) :]


@inner_kernel
def _best_ending(model: WordTables, nodes: WordNodes, index: int) -> float:
    """The best score among the list of nodes from `index` on, once the user's words have had their help."""
    first_user = len(model.entries) - len(model.user_weights)
    best, listed, leader, has_users = -np.inf, index, index, False
    while index != NO_NODE:
        has_users |= nodes[index].head >= first_user
        leader = index if nodes[index].forward > best else leader
        best = max(best, nodes[index].forward)
        index = nodes[index].rival
    unhelped, rival = best, nodes[leader]
    while has_users and listed != NO_NODE:
        node = nodes[listed]
        if node.head >= first_user:
            size = node.stop - node.start // SLOTS
            length = min(size, len(_BONUS) - 1)
            family, rival_family = model.families[node.left // 2], model.families[rival.left // 2]
            is_akin = size > 1 and rival.start == node.start and family == rival_family
            lift = (
                min(unhelped - node.forward, np.inf if is_akin else _ALLOWANCE[length])
                + _BONUS[length] * size
            )
            lift += _PREVAILS if is_akin or size >= _LONG else 0
            lift += model.user_weights[node.head - first_user]
            node.score += lift
            node.forward += lift
            best = max(best, node.forward)
        listed = node.rival
    return best


@inner_kernel
def _prune(
    model: WordTables, offsets: Ints, nodes: WordNodes, gold: Bools, lists: Ints, survivors: Ints, kept: Ints
) -> int:
    """Fills `kept` from its end, and returns where it begins.

    `lists` is zeros. By position, it holds the latest node to end there, and the first kept one to start.
    """
    transitions, learns = model.transitions, len(gold) > 0
    filled, high = len(kept), len(nodes)
    nodes[NO_NODE].forward = nodes[NO_NODE].backward = 0
    for text in range(len(offsets) - 2, -1, -1):
        opening, closing = offsets[text] * SLOTS, offsets[text + 1] * SLOTS
        low = high
        while low > 1 and nodes[low - 1].start >= opening:
            low -= 1
        position, alive, survivors[0] = opening, 1, NO_NODE
        for index in range(low, high):
            node = nodes[index]
            if node.start != position:
                position, alive, other = node.start, 0, int64(lists[_ENDING, node.start])
                floor = _best_ending(model, nodes, other) - model.position_beam
                while other != NO_NODE:
                    if nodes[other].forward >= floor or (learns and gold[other]):
                        survivors[alive] = other
                        alive = min(alive + 1, _MOST_SURVIVORS - 1)
                        nodes[other].backward = 0
                    other = int64(nodes[other].rival)
            best, before = -np.inf, NO_NODE
            for s in range(alive):
                rival = nodes[survivors[s]]
                score = rival.forward + transitions[rival.right, node.left]
                before = survivors[s] if score > best else before
                best = max(best, score)
            node.forward, node.before, node.backward = best + node.score, before, -np.inf
            node.rival, lists[_ENDING, node.end] = lists[_ENDING, node.end], index

        total, other = -np.inf, int64(lists[_ENDING, closing]) if low < high else NO_NODE
        _best_ending(model, nodes, other)
        while other != NO_NODE:
            nodes[other].backward = transitions[nodes[other].right, 0]
            total = max(total, nodes[other].forward + nodes[other].backward)
            other = int64(nodes[other].rival)
        for index in range(high - 1, low - 1, -1):
            node = nodes[index]
            if node.backward == -np.inf:
                continue
            if node.end != closing:
                node.backward, other = -np.inf, int64(lists[_STARTING, node.end])
                while other != NO_NODE:
                    rival = nodes[other]
                    score = transitions[node.right, rival.left] + rival.score + rival.backward
                    if score > node.backward:
                        node.backward, node.after = score, other
                    other = int64(rival.rival)
            if node.forward + node.backward >= total - model.path_beam or (learns and gold[index]):
                node.rival, lists[_STARTING, node.start] = lists[_STARTING, node.start], index
                if node.head == NO_ENTRY:  # no context reaches across a break
                    node.before = node.after = NO_NODE
                filled -= 1
                kept[filled] = index
        high = low
    return filled
