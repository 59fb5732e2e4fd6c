"""`crf_ner`: named entities as BIOES tags on characters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy import attrs
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..crf.flat import Loss
from ..errors import InputError
from ..extensions import COMPLETE_LABELS
from ..features.table import Floats
from ..features.units import Units
from ..kernels.arrays import Ints
from ..kernels.compiling import kernel, lean_kernel
from ..korean.analysis import END, JOINED, KIND, START, Table
from ..korean.cleaning import BREAK
from .base import require_same_text
from .chain_pipe import ChainPipe
from .docs import analysis_of, marked_spans
from .draft import Draft, Mention
from .recut import ENT_IOB, bounds_of, read_tokens
from .scorers import is_judged

Probabilities = NDArray[np.float64]

# Tag 0 is "O"; label n has tags 4n + B, I, E and S.
B, I, E, S = range(1, 5)  # noqa: E741
_NO_PLATT = (0.0, 0.0)


class CrfEntityRecognizer(ChainPipe):
    """Finds entities by tagging characters, so that a name may begin or end inside a word."""

    cuts_tokens = True

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str = "crf_ner",
        *,
        scorer: Callable[..., Any] | None = None,
        margin: float = 0.0,
        objective: str = "likelihood",
        threshold: float = 0.0,
        keep_whole: bool = True,
    ) -> None:
        super().__init__(vocab, model, name, scorer, margin, objective)
        self.threshold = threshold
        self.keep_whole = keep_whole

    @property
    def tags(self) -> tuple[str, ...]:
        return ("O", *(f"{place}-{label}" for label in self.cfg["labels"] for place in "BIES"))

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
    ) -> None:
        self.learn_labels(get_examples, labels)
        # Until calibration: a margin widens the scores, and about this much narrows them again.
        self.cfg.update(temperature=1 + self.margin / 2, platt=None)
        self.initialize_chain(get_examples(), nlp)

    def constrained_scores(self, units: Units, taken: NDArray[np.bool_] | None = None) -> Floats:
        """(N, K) scores, -inf where a tag would cut a URL or touch one of the (N,) `taken` units."""
        scores = self.emit(units)
        taken = np.zeros(len(scores), np.bool_) if taken is None else taken
        _forbid_edges(scores, units.values, taken, self.keep_whole)
        return scores

    def _best_spans(self, units: Units, scores: Floats, platt: Sequence[float]) -> tuple[Ints, Probabilities]:
        tags, steps = self.chain().decode(scores, units.offsets, self.cfg["temperature"])
        spans, confidences = np.empty((len(tags), 4), np.int64), np.empty(len(tags))
        count = _spans(tags, steps, units.values, units.offsets, platt[0], platt[1], spans, confidences)
        return spans[:count], confidences[:count]

    def find(self, units: Units, scores: Floats) -> Iterator[tuple[int, Mention]]:
        """The entities on the best path, each with the number of its text."""
        spans, confidences = self._best_spans(units, scores, self.cfg.get("platt") or _NO_PLATT)
        labels, threshold = self.cfg["labels"], self.threshold
        for (text, start, end, label), confidence in zip(spans.tolist(), confidences.tolist()):  # noqa: B905
            if confidence >= threshold:
                yield text, Mention(start, end, labels[label], confidence, True)

    def _rivals(self, units: Units, scores: Floats, floor: float) -> Iterator[tuple[int, Mention]]:
        """Every span that is at least so likely, on the best path or not."""
        spans = self.posterior(units, scores).likely_spans(self.tags, floor)
        texts = units.offsets.searchsorted([span.start for span in spans], "right") - 1
        for text, (first, last, label, probability) in zip(texts.tolist(), spans, strict=True):
            start, end = int(units.values[first, START]), int(units.values[last - 1, END])
            yield text, Mention(start, end, label, probability, True)

    def annotate(self, draft: Draft) -> None:
        taken, entities = draft.taken(), draft.entities
        constrained = [given for given in entities if given]
        for first_text, first_unit, units in self.windows(draft.units):
            scores = self.constrained_scores(units, taken[first_unit : first_unit + len(units.values)])
            if draft.rival_floor:
                for text, rival in self._rivals(units, scores, draft.rival_floor):
                    draft.rivals.setdefault(first_text + text, []).append(rival)
            for text, entity in self.find(units, scores):
                entities[first_text + text].append(entity)
        for mixed in constrained:  # an entity that was a constraint counts as certain
            mixed[:] = sorted(e._replace(confidence=1.0) if e.confidence is None else e for e in mixed)
        draft.has_all_entities = True

    def judge(self, examples: Sequence[Example]) -> Callable[[], tuple[Probabilities, NDArray[np.bool_]]]:
        """A function for the entities' confidences at the present temperature, and which are right."""
        units = self.units([example.predicted for example in examples])
        scores = self.constrained_scores(units)
        spans, _ = self._best_spans(units, scores, _NO_PLATT)
        gold = {(i, *span) for i, example in enumerate(examples) for span in marked_spans(example.reference)}
        found = [(*where, self.labels[label]) for *where, label in spans.tolist()]
        judged = np.array([is_judged(examples[text].reference, *span) for text, *span in found], np.bool_)
        correct = np.array([entity in gold for entity in found], np.bool_)[judged]
        return lambda: (self._best_spans(units, scores, _NO_PLATT)[1][judged], correct)

    def add_costs(self, scores: Floats, allowed: NDArray[np.bool_]) -> Floats:
        """Missing an entity costs a second margin. Without it, unseen names are too often left out."""
        costed = scores.copy()
        costed[~allowed[:, 0], 0] += self.margin
        return costed

    def loss(self, examples: Sequence[Example], units: Units, scores: Floats) -> Loss:
        """A text's edge learns as one with "O", so a sentence scores the same alone and in a document."""
        loss = super().loss(examples, units, scores)
        loss.d_transitions[0] += loss.d_start
        loss.d_transitions[:, 0] += loss.d_end
        return loss._replace(d_start=loss.d_transitions[0], d_end=loss.d_transitions[:, 0])

    def gold_tags(self, examples: Sequence[Example], units: Units) -> NDArray[np.bool_]:
        labels = {label: 4 * index for index, label in enumerate(self.cfg["labels"])}
        allowed = np.zeros((len(units), len(self.tags)), np.bool_)
        allowed[:, 0] = True
        is_space = units.column("kind") <= BREAK
        for index, example in enumerate(examples):
            gold = example.reference
            require_same_text(example, analysis_of(example.predicted, self.cfg["binding"]).text)
            if not gold.has_annotation(attrs.ENT_IOB, require_complete=True):
                possible = np.ones(allowed.shape[1], np.bool_)
                for label in labels.keys() & gold.user_data.get(COMPLETE_LABELS, ()):
                    possible[labels[label] + B : labels[label] + S + 1] = False
                for start, end in _unknown_stretches(gold):
                    allowed[slice(*units.covering(index, start, end))] = possible
            for start, end, label in marked_spans(gold):
                first, last = units.covering(index, start, end)
                first, last = first + is_space[first], last - is_space[last - 1]
                if not label or first >= last:
                    continue
                if label not in labels:
                    raise InputError(f"{self.name} has no label {label!r}: call add_label({label!r}) first.")
                allowed[first:last] = False
                if last - first == 1:
                    allowed[first, labels[label] + S] = True
                else:
                    allowed[first, labels[label] + B] = allowed[last - 1, labels[label] + E] = True
                    allowed[first + 1 : last - 1, labels[label] + I] = True
        return allowed


def _unknown_stretches(gold: Doc) -> NDArray[np.int64]:
    """(S, 2) the characters of each run of tokens whose entity status is not given."""
    tokens = read_tokens(gold)
    edges = np.flatnonzero(np.diff(tokens[:, ENT_IOB] == 0, prepend=False, append=False))
    starts, ends = bounds_of(tokens)
    return np.stack([starts[edges[::2]], ends[edges[1::2] - 1]], axis=1)


@kernel
def platt_scaled(probabilities: Any, slope: float, shift: float) -> Any:
    """A straight line through the log odds, of one probability or an array."""
    return 1 / (1 + np.exp(-slope * log_odds(probabilities) - shift))


@kernel
def log_odds(probabilities: Any) -> Any:
    held = np.minimum(np.maximum(probabilities, 1e-6), 1 - 1e-6)  # single precision tells no more
    return np.log(held / (1 - held))


@lean_kernel
def _forbid_edges(scores: Floats, table: Table, taken: NDArray[np.bool_], keep_whole: bool) -> None:
    """No entity begins or ends on whitespace, or inside what stays whole."""
    size = len(table)
    for i in range(size):
        if taken[i]:
            for tag in range(1, scores.shape[1]):
                scores[i, tag] = -np.inf
        space = table[i, KIND] <= BREAK
        no_start = space or (keep_whole and table[i, JOINED] != 0)
        no_end = space or (keep_whole and i + 1 < size and table[i + 1, JOINED] != 0)
        if no_start or no_end:
            for label in range(0, scores.shape[1] - 1, 4):
                scores[i, label + S] = -np.inf
                if no_start:
                    scores[i, label + B] = -np.inf
                if no_end:
                    scores[i, label + E] = -np.inf


@lean_kernel
def _spans(
    tags: Ints,
    steps: NDArray[Any],
    table: Table,
    offsets: NDArray[np.int64],
    slope: float,
    shift: float,
    spans: Ints,
    confidences: Probabilities,
) -> int:
    """Write each entity's text, first character, end character and label, and its confidence.

    Returns their number. A slope of 0 leaves the probabilities as they are.
    """
    s = first = 0
    probability = 1.0
    for text in range(len(offsets) - 1):
        for i in range(offsets[text], offsets[text + 1]):
            if tags[i]:
                label, place = (tags[i] - 1) // 4, (tags[i] - 1) % 4 + 1
                if place == B or place == S:
                    first, probability = i, steps[i, 0]
                else:
                    probability *= steps[i, 1]
                if place >= E:
                    spans[s, 0], spans[s, 1], spans[s, 2], spans[s, 3] = (
                        text,
                        table[first, START],
                        table[i, END],
                        label,
                    )
                    confidences[s] = (
                        platt_scaled(probability, slope, shift) if slope else min(probability, 1.0)
                    )
                    s += 1
    return s
