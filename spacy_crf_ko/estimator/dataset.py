"""Training data as arrays, and the features that it gives."""

from collections.abc import Iterable, Sequence
from itertools import chain, compress, repeat
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Bools, Floats, Ints, offsets_of, ranges
from ..kernels.compiling import kernel
from .layout import Layout, add_gradient
from .vocabulary import Items


class Gold(NamedTuple):
    """Item t may have the labels choices[rows[t]]. The first K rows of `choices` are the single labels."""

    rows: Ints  # (N,)
    choices: Bools  # (K or more, K)
    weights: Floats  # (B,) one a sequence


class Dataset:
    """Sequences of items with their gold labels, checked and numbered."""

    def __init__(
        self, items: Items, y: Iterable[Iterable[Any]], sample_weight: Any, labels: Sequence[str]
    ) -> None:
        ys, lengths = list(map(list, y)), np.diff(items.offsets)
        if len(ys) != len(lengths):
            raise InputError(f"X has {len(lengths)} sequences and y has {len(ys)}.")
        for row in np.flatnonzero(lengths != list(map(len, ys)))[:1]:
            raise InputError(f"X[{row}] has {lengths[row]} items and y[{row}] has {len(ys[row])} labels.")
        self.items = items
        self.weights: Floats = (
            np.ones(len(ys)) if sample_weight is None else np.asarray(sample_weight, np.float64)
        )
        if self.weights.shape != lengths.shape or not (np.isfinite(self.weights) & (self.weights >= 0)).all():
            raise InputError(f"sample_weight must be {len(ys)} numbers, one a sequence, and none negative.")
        self.item_weights = np.repeat(self.weights, lengths).astype(np.float32)
        given = list(chain.from_iterable(ys))
        try:
            set(given)
        except TypeError:
            given = [frozenset(label) if isinstance(label, set | list) else label for label in given]
        distinct = dict.fromkeys(compress(given, (self.item_weights > 0).tolist()))
        sets = {label: _members(label) for label in distinct}
        self.labels = list(dict.fromkeys([*labels, *chain.from_iterable(sets.values())]))
        if not self.labels or not self.item_weights.any():
            raise InputError("There is nothing to learn from: y holds no label, or every weight is 0.")
        rows = [*self.labels, *(label for label in sets if not isinstance(label, str))]
        choices = np.eye(len(rows), len(self.labels), dtype=np.bool_)
        for row in range(len(self.labels), len(rows)):
            choices[row] = np.isin(self.labels, sets[rows[row]]) | (rows[row] is None)
        row_of = {label: row for row, label in enumerate(rows)}
        chosen = np.fromiter(map(row_of.get, given, repeat(0)), np.int32, len(given))  # 0 at weight 0
        self.gold = Gold(chosen, choices, self.weights)

    def add_loss(
        self,
        layout: Layout,
        table: Floats,
        objective: str,
        sequences: Ints,
        into: Floats,
        active: Floats,
        scale: float = 1.0,
        rate: float = 1.0,
    ) -> float:
        """Return the loss of those sequences under the weights scale * table.

        Adds rate times its gradient to the table `into`. `active` is as in `add_gradient`.
        """
        firsts = self.items.offsets[sequences]
        lengths = self.items.offsets[sequences + 1] - firsts
        positions, offsets = ranges(firsts, lengths), offsets_of(lengths)
        scores, weights = layout.scores(table, self.items, positions), self.weights[sequences]
        if scale != 1:
            scores *= np.float32(scale)
        rows, choices = self.gold.rows[positions], self.gold.choices
        allowed = choices[rows] if len(choices) > len(self.labels) else rows
        weighted = bool((weights != 1).any())
        losses, d_scores, d_transitions, _, _ = layout.chain(table, objective, scale).losses(
            scores, offsets, allowed, apart=weighted
        )
        if weighted or rate != 1:
            d_scores *= self.item_weights[positions, None] * np.float32(rate)
        d_transitions = rate * (np.tensordot(weights, d_transitions, 1) if weighted else d_transitions[0])
        layout.transitions(into)[:] += (
            d_transitions * layout.transitions(active) if len(active) else d_transitions
        )
        add_gradient(into, layout.cells, self.items, positions, d_scores, active)
        return float(losses @ weights)

    def features(self, num_attributes: int, min_freq: float, all_states: bool, all_transitions: bool) -> Ints:
        """Choose the features as CRFsuite does: those that occur at least `min_freq` times.

        An item counts for its label or each of its set, and for none if its label is unknown.
        """
        (gold, choices, _), labels = self.gold, len(self.labels)
        candidates = choices & ~choices.all(1, keepdims=True)
        candidates[:labels] = choices[:labels]
        follows = np.ones(len(gold) + 1, np.bool_)
        follows[self.items.offsets] = False
        later, rows = np.flatnonzero(follows), len(candidates)
        pairs = np.bincount(
            gold[later - 1].astype(np.int64) * rows + gold[later], self.item_weights[later], rows * rows
        )
        moves = (candidates.T @ pairs.reshape(rows, rows) @ candidates).ravel()
        transitions = np.flatnonzero(((moves > 0) | all_transitions) & (moves >= min_freq)) - labels * labels
        if all_states and min_freq <= 0:
            return np.concatenate([transitions, np.arange(num_attributes * labels)])
        seen = np.zeros((num_attributes, -(-labels // 8)), np.uint8)
        _mark_states(self.items, gold, self.item_weights, np.packbits(candidates, 1), seen)
        states = _set_bits(seen, labels)
        if min_freq > 0:
            layout = Layout(states, labels, np.zeros(num_attributes, np.int64))
            totals, shares = layout.table(), candidates[gold] * self.item_weights[:, None]
            bounds, attributes, values, offsets = self.items
            items = Items(bounds, layout.renumbered[attributes], np.abs(values), offsets)
            add_gradient(totals, layout.cells, items, np.arange(len(shares)), shares, totals[:0])
            states = np.sort(states[layout.placement[totals[layout.slots] >= min_freq]])
        return np.concatenate([transitions, states])

    def renumber(self, layout: Layout) -> None:
        """Give the attributes the layout's numbers, and drop the entries that can't score."""
        bounds, attributes, values, offsets = self.items
        kept = _compact(bounds, attributes, values, layout.renumbered)
        self.items = Items(bounds, attributes[:kept], values[:kept], offsets)


def _members(label: Any) -> list[str]:
    if label is None:
        return []
    members = label if isinstance(label, frozenset | tuple) else [label]
    if not members or not all(isinstance(member, str) for member in members):
        raise InputError(
            f"A label is a string, a set of allowed strings, or None for unknown; not {label!r}."
        )
    return sorted(map(str, members))


@kernel
def _mark_states(items: Items, gold: Ints, weights: Floats, label_bits: Ints, seen: Ints) -> None:
    """Set, in each attribute's row of `seen`, the bits of the labels that it occurs with."""
    bounds, attributes = items.bounds, items.attributes
    for t in range(len(gold)):
        for byte in range(seen.shape[1]):
            if weights[t] > 0 and label_bits[gold[t], byte]:
                for entry in range(bounds[t], bounds[t + 1]):
                    seen[attributes[entry], byte] |= label_bits[gold[t], byte]


def _set_bits(seen: Any, labels: int) -> Ints:
    """Return row * labels + bit for each set bit, in order, without unpacking the bytes that are 0."""
    cells = np.flatnonzero(seen)
    which, bit = np.divmod(np.flatnonzero(np.unpackbits(seen.ravel()[cells])), 8)
    row, byte = np.divmod(cells[which], seen.shape[1])
    return row * labels + byte * 8 + bit


@kernel
def _compact(bounds: Ints, attributes: Ints, values: Floats, renumbered: Ints) -> int:
    """Do `Dataset.renumber` in place, and return the number of entries that are kept."""
    kept = first = 0
    for t in range(1, len(bounds)):
        for entry in range(first, bounds[t]):
            attributes[kept], values[kept] = renumbered[attributes[entry]], values[entry]
            kept += attributes[kept] >= 0 and values[kept] != 0
        first, bounds[t] = bounds[t], kept
    return kept
