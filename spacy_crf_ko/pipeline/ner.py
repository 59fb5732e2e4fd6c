"""`crf_ner`: named entities as BIOES tags on characters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy import attrs
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..crf.chain_kernels import ALONE, GIVEN_PREVIOUS
from ..crf.flat import Loss
from ..errors import InputError
from ..features.table import Floats
from ..features.units import Units
from ..formats.records import Entity, Record
from ..kernels.arrays import Bools, Ints, Structs
from ..kernels.compiling import inner_kernel, kernel
from ..korean.analysis import CHAR_BACK, END, JOINED, KIND, LINE_END, START, Table
from ..korean.cleaning import BREAK, LOWER, SYLLABLE
from .base import require_same_text
from .chain_pipe import ChainPipe
from .consistency import agree
from .docs import analysis_of, marked_spans
from .draft import Draft, Mention
from .entity_scores import is_judged
from .recut import ENT_IOB, bounds_of, read_tokens
from .user_data import COMPLETE_LABELS

Probabilities = NDArray[np.float64]
_Path = tuple[Ints, NDArray[Any]]  # from `Chain.decode`: (N,) tags, and (N, 2) their probabilities

# Tag 0 is "O"; label n has tags 4n + B, I, E and S.
B, I, E, S = range(1, 5)  # noqa: E741
_NO_PLATT = (0.0, 0.0)
_CERTAIN = 0.995  # a word that is less surely outside may be a name that the text has elsewhere
_FOUND = np.dtype(
    [(name, "<i8") for name in ("text", "start", "end", "label")] + [("confidence", "<f8")], align=True
)
_NO_FLAGS = np.zeros(0, np.bool_)  # stands for flags that are all false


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
        consistent_labels: Sequence[str] = (),
        replace_guesses: bool = False,
    ) -> None:
        super().__init__(vocab, model, name, scorer, margin, objective)
        self.threshold = threshold
        self.keep_whole = keep_whole
        self.consistent_labels = frozenset(consistent_labels)
        self.replace_guesses = replace_guesses
        self.frozen_tags: list[int] = []  # columns that training leaves as they are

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
        self.cfg["within_lines"] = True  # until a gold entity runs over a line's end
        self.initialize_chain(get_examples(), nlp)

    def constrained_scores(self, units: Units, taken: Bools = _NO_FLAGS) -> Floats:
        """(N, K) scores, -inf where a tag would cut a URL, join lines or touch the (N,) `taken` units."""
        scores = self.emit(units)
        _forbid_edges(scores, units.values, taken, self.keep_whole, bool(self.cfg.get("within_lines")))
        return scores

    def _spans_on(self, path: _Path, units: Units, calibrates: bool = True) -> Structs:
        """The entities on a path, as _FOUND rows."""
        slope, shift = (calibrates and self.cfg.get("platt")) or _NO_PLATT
        found = np.empty(len(units.values), _FOUND)
        return found[: _spans(path, units.values, units.offsets, (slope, shift), found)]

    def _decode(self, units: Units, scores: Floats) -> _Path:
        return self.chain().decode(scores, units.offsets, self.cfg["temperature"])

    def find(self, units: Units, scores: Floats) -> Iterator[tuple[int, Mention]]:
        """The entities on the best path, each with the number of its text."""
        for text, start, end, label, confidence in self._spans_on(
            self._decode(units, scores), units
        ).tolist():
            if confidence >= self.threshold:
                yield text, Mention(start, end, self.cfg["labels"][label], confidence, True)

    def likely_spans(self, units: Units, scores: Floats, floor: float) -> Iterator[tuple[int, Mention]]:
        """Every span that is at least so likely, on the best path or not."""
        spans = self.posterior(units, scores).likely_spans(self.tags, floor)
        texts = units.offsets.searchsorted([span.start for span in spans], "right") - 1
        for text, (first, last, label, probability) in zip(texts.tolist(), spans, strict=True):
            start, end = int(units.values[first, START]), int(units.values[last - 1, END])
            yield text, Mention(start, end, label, probability, True)

    def annotate(self, draft: Draft) -> None:
        entities, earlier = draft.entities, {}
        if self.replace_guesses:
            for text, given in enumerate(entities):
                earlier[text] = [entity for entity in given if entity.guessed]
                given[:] = [entity for entity in given if not entity.guessed]
        labels, constrained = self.cfg["labels"], list(filter(None, entities))
        taken = draft.taken() if constrained else _NO_FLAGS
        # The guesses and the doubts of each text that has several sentences.
        documents: dict[int, tuple[list[Mention], list[int]]] = {}
        if self.consistent_labels:
            documents = {i: ([], []) for i, text in enumerate(draft.texts) if "\n" in text or ". " in text}
        for first_text, first_unit, units in self.windows(draft.units):
            scores = self.constrained_scores(units, taken[first_unit:])
            if draft.rival_floor:
                for text, rival in self.likely_spans(units, scores, draft.rival_floor):
                    draft.rivals.setdefault(first_text + text, []).append(rival)
            path = self._decode(units, scores)
            for text, start, end, label, confidence in self._spans_on(path, units).tolist():
                guess, text = Mention(start, end, labels[label], confidence, True), first_text + text
                if text in documents:
                    documents[text][0].append(guess)
                elif confidence >= self.threshold:
                    entities[text].append(guess)
            if not documents:
                continue
            for text, (first, last) in enumerate(pairwise(units.offsets.tolist()), first_text):
                if text in documents:
                    starts = np.empty(last - first, np.int64)
                    documents[text][1].extend(starts[: _doubts(path, units.values, first, starts)].tolist())
        for text, (guesses, doubts) in documents.items():
            agreed = agree(draft.texts[text], guesses, doubts, self.consistent_labels)
            draft.add_entities(text, [guess for guess in agreed if guess.confidence >= self.threshold])
        for mixed in constrained:  # an entity that was a constraint counts as certain
            mixed[:] = sorted(e._replace(confidence=1.0) if e.confidence is None else e for e in mixed)
        for text, guesses in earlier.items():
            draft.add_entities(text, guesses)
        draft.has_all_entities = True

    def judge(self, examples: Sequence[Example]) -> Callable[[], tuple[Probabilities, NDArray[np.bool_]]]:
        """A function for the entities' confidences at the present temperature, and which are right."""
        units = self.units([example.predicted for example in examples])
        scores = self.constrained_scores(units)
        spans = self._spans_on(self._decode(units, scores), units, False)
        gold = {(i, *span) for i, example in enumerate(examples) for span in marked_spans(example.reference)}
        found = [(*where, self.labels[label]) for *where, label, _ in spans.tolist()]
        judged = np.array([is_judged(examples[text].reference, *span) for text, *span in found], np.bool_)
        correct = np.array([entity in gold for entity in found], np.bool_)[judged]
        return lambda: (
            self._spans_on(self._decode(units, scores), units, False)["confidence"][judged],
            correct,
        )

    def loss(self, examples: Sequence[Example], units: Units, scores: Floats) -> Loss:
        return self._loss_against(self.gold_tags(examples, units), units, scores)

    def record_loss(self, records: Sequence[Record], units: Units, scores: Floats) -> Loss:
        return self._loss_against(self.allowed_tags(records, units), units, scores)

    def _loss_against(self, gold: Bools, units: Units, scores: Floats) -> Loss:
        """The loss against the (N, K) tags that are allowed.

        Missing an entity costs a second margin. Without it, unseen names are too often left out.
        """
        costed, inside = scores.copy(), ~gold[:, 0]
        costed[inside, 0] += self.margin
        if units.values[inside, LINE_END].any():
            self.cfg["within_lines"] = False
        return self.tied(self.chain().loss(costed, units.offsets, gold, self.margin))

    def tied(self, loss: Loss) -> Loss:
        """The loss without the gradients of frozen tags, and with a text's edges tied to the tag "O"."""
        if frozen := self.frozen_tags:
            loss.d_scores[:, frozen] = loss.d_transitions[np.ix_(frozen, frozen)] = 0
            loss.d_start[frozen] = loss.d_end[frozen] = 0
        # The tie makes a sentence score the same alone and in a document.
        loss.d_transitions[0] += loss.d_start
        loss.d_transitions[:, 0] += loss.d_end
        return loss._replace(d_start=loss.d_transitions[0], d_end=loss.d_transitions[:, 0])

    def gold_tags(self, examples: Sequence[Example], units: Units) -> Bools:
        for example in examples:
            require_same_text(example, analysis_of(example.predicted, self.binding).text)
        return self.allowed_tags([entity_record(example.reference) for example in examples], units)

    def allowed_tags(self, records: Sequence[Record], units: Units) -> Bools:
        """(N, K) the tags that the records allow on their units: all of them where nothing is known."""
        labels = {label: 4 * index for index, label in enumerate(self.cfg["labels"])}
        allowed = np.zeros((len(units), len(self.tags)), np.bool_)
        allowed[:, 0] = True
        is_space = units.column("kind") <= BREAK
        for index, record in enumerate(records):
            if record.entities is None or record.complete_labels is not None:
                possible = np.ones(allowed.shape[1], np.bool_)
                for label in labels.keys() & (record.complete_labels or ()):
                    possible[labels[label] + B : labels[label] + S + 1] = False
                allowed[units.offsets[index] : units.offsets[index + 1]] = possible
                for start, end in record.outside:
                    allowed[slice(*units.covering(index, start, end)), 1:] = False
            for start, end, label in record.entities or ():
                first, last = units.covering(index, start, end)
                first, last = first + is_space[first], last - is_space[last - 1]
                if first >= last:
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


def entity_record(gold: Doc) -> Record:
    """What a gold Doc says of entities, by character offsets."""
    record = Record(gold.text, [Entity(*span) for span in marked_spans(gold) if span[2]])
    if not gold.has_annotation(attrs.ENT_IOB, require_complete=True):
        tokens = read_tokens(gold)
        starts, ends = bounds_of(tokens)
        is_outside = (tokens[:, ENT_IOB] != 0) & (gold.to_array(attrs.ENT_TYPE) == 0)
        edges = np.flatnonzero(np.diff(is_outside, prepend=False, append=False))
        record.outside = tuple(zip(starts[edges[::2]].tolist(), ends[edges[1::2] - 1].tolist(), strict=True))
        record.complete_labels = tuple(gold.user_data.get(COMPLETE_LABELS, ()))
    return record


@kernel
def platt_scaled(probabilities: Any, slope: float, shift: float) -> Any:
    """A straight line through the log odds, of one probability or an array."""
    return 1 / (1 + np.exp(-slope * log_odds(probabilities) - shift))


@kernel
def log_odds(probabilities: Any) -> Any:
    held = np.minimum(np.maximum(probabilities, 1e-6), 1 - 1e-6)  # single precision tells no more
    return np.log(held / (1 - held))


@inner_kernel
def _forbid_edges(scores: Floats, table: Table, taken: Bools, keep_whole: bool, within_lines: bool) -> None:
    """No entity begins or ends on whitespace, or inside what stays whole."""
    size = len(table)
    for i in range(size):
        if (len(taken) and taken[i]) or (within_lines and table[i, LINE_END]):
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


@inner_kernel
def _spans(path: _Path, table: Table, offsets: Ints, platt: tuple[float, float], found: Structs) -> int:
    """Write the _FOUND rows of a path, and return their number. A slope of 0 is no calibration."""
    (tags, steps), (slope, shift) = path, platt
    count = first = 0
    probability = 1.0
    for text in range(len(offsets) - 1):
        for i in range(offsets[text], offsets[text + 1]):
            row, label, place = found[count], (tags[i] - 1) // 4, (tags[i] - 1) % 4 + 1
            if tags[i] == 0:
                continue
            if place == B or place == S:
                first, probability = i, steps[i, ALONE]
            else:
                probability *= steps[i, GIVEN_PREVIOUS]
            if place >= E:
                row.text, row.start, row.end, row.label = text, table[first, START], table[i, END], label
                row.confidence = platt_scaled(probability, slope, shift) if slope else min(probability, 1.0)
                count += 1
    return count


@inner_kernel
def _doubts(path: _Path, table: Table, first: int, starts: Ints) -> int:
    """Write the start of each word that is outside every entity, but not certainly so. Returns how many.

    It looks at as many units from `first` on as there is room in `starts`.
    """
    (tags, steps), count = path, 0
    for i in range(first, first + len(starts)):
        if steps[i, ALONE] < _CERTAIN and tags[i] == 0:
            starts[count] = table[i, START]
            count += not (table[i, CHAR_BACK] and SYLLABLE <= table[i - 1, KIND] <= LOWER)
    return count
