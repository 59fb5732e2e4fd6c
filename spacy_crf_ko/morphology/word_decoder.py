"""The word lattice: whole words from a word list compete, and the sentence decides between close rivals."""

from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from ..features.table import Floats
from ..features.units import Units
from ..kernels.arrays import Bools
from ..korean.analysis import Table
from ..korean.conjugation import in_harmony
from ..korean.spelling import Label
from ..korean.tagset import conjugates
from .decoder import Decoder
from .dictionary import UserDictionary
from .nodes import LABEL_ROW, Edges, Ints, Nodes
from .tokens import Candidates, Reading, typed_form
from .word_context import Evidence, SecondPass, rescore
from .word_features import GATE_SLOTS
from .word_gold import POSSIBLE, RIGHT, UNKNOWN, WRONG, Gold, judge_nodes
from .word_letters import SLOTS, Letters, read_letters
from .word_list import ENTRY, FROM_CORPUS, FUSED, Entries, Tables, fused_index
from .word_model import WordModel
from .word_nodes import UserMatches, WordNodes, list_word_nodes
from .word_pruning import Beams, Joining, prune
from .word_weights import Features, FirstPass

_BEAMS, _WIDE_BEAMS = Beams(6.5, 5.5), Beams(11.0, 9.0)
_GATE_FLOOR, _OPEN = -4.0, -np.inf
_GATE_COSTS = np.array([1, 0, 0, 8], np.float32)  # of a mistake, by the node's verdict
_USER_COUNT = 20  # a user word is scored as one that training saw so often
_ANY_ENDING = "fused"  # the tag of a piece that is fused into a user's verb, which a tail then completes
_NO_MATCHES: Ints = np.empty((0, 3), np.int32)
_NO_GOLD = np.zeros(0, np.bool_)


class _Known(NamedTuple):
    """The listed words and the user's."""

    entries: Entries
    user_weights: Floats


class Judged(NamedTuple):
    """All M nodes of some texts, with the gate open."""

    nodes: WordNodes
    features: Features
    letters: Letters
    verdicts: Ints  # (M,) as from `judge_nodes`


class WordDecoder(Decoder):
    """Makes a lattice by finding a word list's spellings in the text."""

    def __init__(self, model: WordModel) -> None:
        self.model = model
        self._known = _Known(model.words.entries, np.zeros(0, np.float32))
        self._families = np.array([ord(name[:1] or " ") for name in model.words.left_classes], np.int32)
        super().__init__(model.words.tags, UserDictionary({piece: {_ANY_ENDING} for piece in FUSED[1:]}))

    def set_temperature(self, temperature: float) -> None:
        table = self.model.transitions
        self._set_joins((table, table[0], table[:, 0].copy()), temperature)

    def _describe(self, label: Label) -> tuple[int, ...]:
        fused = fused_index(label.pieces[-1][0]) if label.pieces[-1][1] == _ANY_ENDING else 0
        morphemes = label.pieces[: 1 if fused else None]
        return self.model.words.describe(label.char, morphemes, fused, _USER_COUNT, FROM_CORPUS)

    def _with_user_words(self) -> _Known:
        """Other threads may be decoding, so the arrays are replaced and never changed."""
        known, words = self._known, self.model.words
        added = self.dictionary.variants[len(known.user_weights) :]
        if added:
            describe = cache(self._describe)
            rows = [describe(_outline(label)) for label, _, _ in added]
            entries = np.concatenate([known.entries, np.array(rows, ENTRY)])
            entries["as_typed"][len(words.entries) :] = 0  # its label and id must be read
            weights = np.array(self.dictionary.weights[: len(entries) - len(words.entries)], np.float32)
            known = self._known = _Known(entries, weights)
        return known

    def _nodes(
        self, known: _Known, table: Table, edges: Edges, matches: Ints, gate_floor: float
    ) -> tuple[WordNodes, Features, Letters]:
        words, gate, quick = self.model.words, self.model.gate, self.model.quick
        tables = Tables(words.index.slots, words.branches, known.entries, words.open_tags)
        first = FirstPass(gate.values, gate.scale, gate_floor, quick.values, quick.scale)
        users = UserMatches(matches, len(words.entries))
        letters = read_letters(words, first, table, edges)
        return *list_word_nodes(tables, first, table, edges, letters, users), letters

    def _lattice(
        self, known: _Known, units: Units, nodes: WordNodes, beams: Beams, gold: Bools = _NO_GOLD
    ) -> tuple[Nodes, Ints, Evidence]:
        """The nodes that the first pass keeps, as the second scores them; their marks; and what it saw."""
        model, context, leanings = self.model, self.model.context, self.model.leanings
        joining = Joining(model.transitions, len(model.words.entries), known.user_weights, self._families)
        kept = prune(joining, units.offsets, nodes, beams, gold)
        weights = context.values, context.scale, leanings.values, leanings.scale
        second = SecondPass(known.entries, model.words.vectors, *weights)
        evidence = Evidence.room(len(kept) if len(gold) else 0, second)
        lattice, marks = rescore(second, units.values, nodes, kept, evidence)
        return lattice, marks, Evidence(evidence.features[: len(kept)], evidence.views[: len(kept)])

    def candidates(self, units: Units, edges: Edges, is_wide: bool = False) -> Candidates:
        table, matches, known = units.values, _NO_MATCHES, self._known
        if self.dictionary.variants:
            matches = self.dictionary.match(table, units.offsets, edges)
            known = self._with_user_words()
        nodes, _, _ = self._nodes(known, table, edges, matches, _OPEN if is_wide else _GATE_FLOOR)
        lattice, marks, _ = self._lattice(known, units, nodes, _WIDE_BEAMS if is_wide else _BEAMS)
        return Candidates(
            lattice, marks, SLOTS, partial(self._spell_out, table, nodes, lattice.columns[LABEL_ROW])
        )

    def _spell_out(self, table: Table, nodes: WordNodes, kept: Ints, text: str, run: list[int]) -> Reading:
        words, entity = self.model.words, ("", "")
        start, _, stop, head, tail = nodes.item(kept[run[0]])[:5]
        if head < len(words.entries):
            morphemes = words.morphemes_of(head)
        else:
            label, *entity = self.dictionary.variants[head - len(words.entries)]  # type: ignore[assignment]
            morphemes = label.pieces[: 1 if tail else None]
        (form, tag), *rest = morphemes
        form = form or typed_form(text, table[start // SLOTS : stop])
        if tail:
            (ending, ending_tag), *rest = words.morphemes_of(tail)
            rest.insert(0, (in_harmony(ending, form), ending_tag))
        return Reading.of(((form, tag), *rest), *entity)

    def judged(self, units: Units, gold: Gold) -> Judged:
        nodes, features, letters = self._nodes(
            self._known, units.values, np.zeros(len(units), np.uint8), _NO_MATCHES, _OPEN
        )
        return Judged(nodes, features, letters, judge_nodes(self._known.entries, units, nodes, gold))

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

        rescored, _, evidence = self._lattice(self._known, units, nodes, _WIDE_BEAMS, verdicts >= POSSIBLE)
        lattice, kept = rescored.lattice(units.offsets * SLOTS), rescored.labels
        allowed = verdicts[kept] != WRONG
        loss = lattice.loss(nodes["score"][kept], *self._joins, allowed, margin)
        model.quick.add_gradient(features[kept], loss.d_scores)
        gradient = model.transition_learner.gradient
        gradient += loss.d_transitions
        gradient[0] += loss.d_start
        gradient[:, 0] += loss.d_end

        scores = rescored.scores
        if dropout:
            scores = scores - model.context.drop(evidence.features, dropout)
        free = lattice.posterior(scores + np.float32(margin) * ~allowed, *self._joins)
        right = lattice.posterior(np.where(allowed, scores, -np.inf), *self._joins)
        d_scores: Any = free.marginals - right.marginals
        model.context.add_gradient(evidence.features, d_scores)
        vectors = self._known.entries["vector"][nodes["head"][kept]]
        model.leanings.add_row_gradient(vectors, d_scores, evidence.views)
        return float((free.log_partition - right.log_partition).sum())


def _outline(label: Label) -> Label:
    """What decides a user word's entry. Of a noun that is only its tag, so that a long list loads quickly."""
    tag = label.pieces[0][1]
    return Label(False, (("?", tag),), "?") if len(label.pieces) == 1 and not conjugates(tag) else label
