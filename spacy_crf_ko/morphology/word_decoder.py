"""The word lattice: whole words from a word list compete, and the sentence decides between close rivals."""

from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from ..features.table import Floats
from ..features.units import Units
from ..kernels.compiling import kernel
from ..korean.analysis import Offsets, Table
from ..korean.conjugation import in_harmony
from ..korean.spelling import Label
from ..korean.tagset import conjugates
from .decoder import Decoder
from .dictionary import UserDictionary
from .nodes import END_ROW, HEAD_ROW, NODE_ROWS, START_ROW, TAIL_ROW, Edges, Ints, Nodes
from .tokens import Reading, typed_form
from .word_context import rescore
from .word_features import GATE_SLOTS
from .word_gold import POSSIBLE, RIGHT, UNKNOWN, WRONG, Gold, judge_nodes
from .word_letters import SLOTS, Letters, read_letters
from .word_list import ENTRY, FROM_CORPUS, FUSED, fused_index
from .word_model import WordModel
from .word_nodes import Batch, WordNodes, list_word_nodes
from .word_pruning import prune
from .word_tables import WordTables
from .word_weights import Features

_GATE_COSTS = np.array([1, 0, 0, 8], np.float32)  # of a mistake, by the node's verdict
_USER_COUNT = 20  # a user word is scored as one that training saw so often
_ANY_ENDING = "fused"  # the tag of a piece that is fused into a user's verb, which a tail then completes
_NODES_PER_UNIT, _SPARE_NODES = 2, 64  # room that nearly always suffices
_NO_MATCHES: Ints = np.empty((0, 3), np.int32)


class Judged(NamedTuple):
    """All M nodes of some texts, with the gate open."""

    nodes: WordNodes
    features: Features
    letters: Letters
    verdicts: Ints  # (M,) as from `judge_nodes`


class WordDecoder(Decoder):
    """Makes a lattice by finding a word list's spellings in the text."""

    slots = SLOTS

    def __init__(self, model: WordModel) -> None:
        self.model = model
        super().__init__(model.words.tags, UserDictionary({piece: {_ANY_ENDING} for piece in FUSED[1:]}))

    @cached_property
    def _tables(self) -> WordTables:
        return self.model.tables()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tables"}  # the model has them

    def refresh(self, temperature: float) -> None:
        """Take up the model's present weights."""
        vars(self).pop("_tables", None)
        table = self.model.transitions
        self._set_joins((table, table[0], table[:, 0].copy()), temperature)

    def _describe(self, label: Label) -> tuple[int, ...]:
        fused = fused_index(label.pieces[-1][0]) if label.pieces[-1][1] == _ANY_ENDING else 0
        morphemes = label.pieces[: 1 if fused else None]
        return self.model.words.describe(label.char, morphemes, fused, _USER_COUNT, FROM_CORPUS)

    def _with_user_words(self) -> WordTables:
        """Other threads may be decoding, so the arrays are replaced and never changed."""
        known, words = self._tables, self.model.words
        added = self.dictionary.variants[len(known.user_weights) :]
        if added:
            describe = cache(self._describe)
            rows = [describe(_outline(label)) for label, _, _ in added]
            entries = np.concatenate([known.entries, np.array(rows, ENTRY)])
            entries["as_typed"][len(words.entries) :] = 0  # its label and id must be read
            weights = np.array(self.dictionary.weights[: len(entries) - len(words.entries)], np.float32)
            known = self._tables = known._replace(entries=entries, user_weights=weights)
        return known

    def candidates(self, units: Units, edges: Edges, is_wide: bool = False) -> Nodes:
        table, matches, tables = units.values, _NO_MATCHES, self._tables
        if self.dictionary.variants:
            matches = self.dictionary.match(table, units.offsets, edges)
            tables = self._with_user_words()
        tables, count, room = tables.widened() if is_wide else tables, _NODES_PER_UNIT * len(table), -1
        while count > room:
            room = count + _SPARE_NODES
            columns, scores = np.empty((NODE_ROWS, room), np.int32), np.empty(room, np.float32)
            count = _find_nodes(tuple(tables), table, units.offsets, edges, matches, columns, scores)
        return Nodes(columns, scores[:count])

    def spell_out(self, table: Table, text: str, run: list[list[int]]) -> Reading:
        words, entity, (node,) = self.model.words, ("", ""), run
        head, tail = node[HEAD_ROW], node[TAIL_ROW]
        if head < len(words.entries):
            morphemes = words.morphemes_of(head)
        else:
            label, *entity = self.dictionary.variants[head - len(words.entries)]  # type: ignore[assignment]
            morphemes = label.pieces[: 1 if tail else None]
        form, tag = morphemes[0]
        if not form:
            form = typed_form(text, table[node[START_ROW] // SLOTS : node[END_ROW] // SLOTS])
            morphemes = ((form, tag), *morphemes[1:])
        if tail:
            (ending, ending_tag), *rest = words.morphemes_of(tail)
            morphemes = (morphemes[0], (in_harmony(ending, form), ending_tag), *rest)
        return Reading.of(morphemes, *entity)

    def judged(self, units: Units, gold: Gold) -> Judged:
        tables, edges = self.model.tables().widened(), np.zeros(len(units), np.uint8)
        letters = read_letters(tables, units.values, edges)
        nodes, features = list_word_nodes(tables, Batch(units.values, edges, letters, _NO_MATCHES))
        return Judged(nodes, features, letters, judge_nodes(tables.entries, units, nodes, gold))

    def learn(self, units: Units, gold: Gold, margin: float, dropout: float) -> float:
        """Gather the gradients of the gate and of both passes, each a CRF. Returns the second's loss."""
        model = self.model
        model.thaw()
        nodes, features, letters, verdicts = self.judged(units, gold)
        is_right, cut_verdicts = verdicts == RIGHT, np.full(len(units), WRONG)
        for verdict in (UNKNOWN, POSSIBLE, RIGHT):
            cut_verdicts[nodes["start"][verdicts == verdict] // SLOTS] = verdict
        model.gate.regress(features[:, :GATE_SLOTS], is_right, _GATE_COSTS[verdicts])
        model.gate.regress(letters.features, cut_verdicts == RIGHT, _GATE_COSTS[cut_verdicts])

        tables = model.tables().widened()
        kept = prune(tables, units.offsets, nodes, verdicts >= POSSIBLE)
        rescored = Nodes(np.empty((NODE_ROWS, len(kept)), np.int32), np.empty(len(kept), np.float32))
        seen, views = (
            rows[: len(kept)] for rows in rescore(tables, units.values, nodes, kept, rescored, True)
        )
        lattice = rescored.lattice(units.offsets * SLOTS)
        allowed = verdicts[kept] != WRONG
        loss = lattice.loss(nodes["score"][kept], *self._joins, allowed, margin)
        model.quick.add_gradient(features[kept], loss.d_scores)
        gradient = model.transition_learner.gradient
        gradient += loss.d_transitions
        gradient[0] += loss.d_start
        gradient[:, 0] += loss.d_end

        scores = rescored.scores
        if dropout:
            scores = scores - model.context.drop(seen, dropout)
        free = lattice.posterior(scores + np.float32(margin) * ~allowed, *self._joins)
        right = lattice.posterior(np.where(allowed, scores, -np.inf), *self._joins)
        d_scores: Any = free.marginals - right.marginals
        model.context.add_gradient(seen, d_scores)
        vectors = tables.entries["vector"][nodes["head"][kept]]
        model.leanings.add_row_gradient(vectors, d_scores, views)
        return float((free.log_partition - right.log_partition).sum())


@kernel
def _find_nodes(
    tables: tuple[Any, ...],
    table: Table,
    offsets: Offsets,
    edges: Edges,
    matches: Ints,
    columns: Ints,
    scores: Floats,
) -> int:
    """Return how many nodes the first pass keeps. If they fit, write them as the second scores them."""
    model = WordTables(*tables)  # given their names, Numba would read them all at every call
    nodes = list_word_nodes(model, Batch(table, edges, read_letters(model, table, edges), matches))[0]
    kept = prune(model, offsets, nodes, np.empty(0, np.bool_))
    if len(kept) <= len(scores):
        rescore(model, table, nodes, kept, Nodes(columns, scores), False)
    return len(kept)


def _outline(label: Label) -> Label:
    """What decides a user word's entry. Of a noun that is only its tag, so that a long list loads quickly."""
    tag = label.pieces[0][1]
    return Label(False, (("?", tag),), "?") if len(label.pieces) == 1 and not conjugates(tag) else label
