"""The syllable lattice: each character takes a label that says what it adds to the morphemes."""

import numpy as np

from ..crf.flat import Loss
from ..features.table import Floats
from ..features.units import Units
from ..korean.analysis import Table
from ..korean.spelling import join_pieces
from .decoder import Decoder
from .inventory import AS_TYPED, CONTINUES, ENTRANCES, Inventory
from .nodes import LEFT_ROW, NO_LABEL, Edges, Ints, Nodes, list_nodes, score_gradients
from .syllable_words import SyllableWords
from .tokens import Reading, typed_form

# How far below a character's best a label stays in the lattice: by its own score, and by its path's.
_BEAMS, _WIDE_BEAMS = (7.0, 5.5), (14.0, 12.0)


class SyllableDecoder(Decoder):
    """Makes a lattice from an emitter's scores for each character."""

    slots = 1

    def __init__(self, inventory: Inventory) -> None:
        self._user_words = SyllableWords(inventory)
        super().__init__(inventory.tags, self._user_words.dictionary)
        self.inventory = inventory
        self._allowed = inventory.allowed_transitions()
        self._as_typed = np.append(inventory.table[:, AS_TYPED], 0)  # the last is for breaks and user words

    def set_transitions(self, scores: Floats, temperature: float) -> None:
        """The last row and column serve both for a break and for the text's edges."""
        table = np.where(self._allowed, scores, np.float32(-np.inf))
        self._trained = (table, table[-1], table[:, -1].copy())
        closed = table.copy()  # after a user word, which nothing may continue
        closed[:, CONTINUES:-1:ENTRANCES] = -np.inf
        both = np.vstack([table, table[-1:], closed])
        self._set_joins((both, table[-1], both[:, -1].copy()), temperature)

    def candidates(self, units: Units, scores: Floats, edges: Edges, is_wide: bool = False) -> Nodes:
        table, transitions = units.values, self._trained[0]
        matches = self.dictionary.match(table, units.offsets, edges) if self.dictionary.variants else None
        nodes = list_nodes(
            self.inventory, table, scores, transitions, edges, _WIDE_BEAMS if is_wide else _BEAMS
        )
        if matches is not None and len(matches):
            nodes = self._user_words.extend(nodes, matches, table, scores, transitions)
        labels, (tags, places) = (
            nodes.labels,
            np.divmod(nodes.columns[LEFT_ROW, : len(nodes.scores)], ENTRANCES),
        )
        plain_tags = np.where(self._as_typed[np.minimum(labels, len(self._as_typed) - 1)], tags, -1)
        marks = [(places == CONTINUES) & (labels != NO_LABEL), labels, labels, plain_tags]
        nodes = Nodes(np.array([*nodes.columns[:, : len(labels)], *marks], np.int32), nodes.scores)
        return nodes

    def spell_out(self, table: Table, text: str, run: list[list[int]]) -> Reading:
        parts, entity = [], ("", "")
        inventory = self.inventory.labels
        for start, end, _, _, index, *_ in run:
            if index < len(inventory):
                label = inventory[index]
            else:
                label, *entity = self.dictionary.variants[index - len(inventory)]  # type: ignore[assignment]
            pieces = (
                label.pieces if label.char else ((typed_form(text, table[start:end]), label.pieces[0][1]),)
            )
            parts.append((label.continues, pieces))
        return Reading.of(join_pieces(parts), *entity)

    def loss(self, units: Units, scores: Floats, gold: Ints, margin: float) -> Loss:
        """`gold` is (N,) labels, or -1 where unknown."""
        edges = np.zeros(len(units), np.uint8)
        nodes = list_nodes(self.inventory, units.values, scores, self._trained[0], edges, _WIDE_BEAMS, gold)
        wanted = gold[nodes.starts]
        allowed = (wanted < 0) | (wanted == nodes.labels)
        loss = nodes.lattice(units.offsets).loss(nodes.scores, *self._trained, allowed, margin)
        return loss._replace(d_scores=score_gradients(self.inventory, nodes, loss.d_scores, scores.shape))
