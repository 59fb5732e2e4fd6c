"""Find all that is to be masked in some texts: by rule, by cue word, by model and by a pipeline."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..features.units import Units
from ..korean.analysis import CHAR, END, START, Analysis, Table, analyse_all
from ..korean.hashing import Codes, to_text
from ..pipeline.draft import Mention
from . import cued_values, identifiers, person_names
from .cue_words import NAME
from .id_numbers import SHAPED
from .name_evidence import CUED, ENDS, HOLDS, OTHER, SIGN, STARTS, Chances, bundled_scales, evidence
from .name_judge import Spans
from .stray_values import stray_values

if TYPE_CHECKING:
    from spacy.language import Language

RULE_LABELS = (NAME, *identifiers.LABELS, *cued_values.LABELS)  # they need no pipeline
DEFAULT_THRESHOLD = 0.05
LONGEST_TEXT = 1_000_000
_IMPERSONAL = ("LC", "OG", "DT", "TI", "QT")  # the bundled model's other labels
_PERSON_LABELS = ("PER", "PERSON")  # what other corpora call PS
_RIVAL_FLOOR = 0.5  # of the threshold: a pipeline's less likely spans are ignored


@cache
def _bundled() -> "Language":
    from ..bundled import load

    return load(exclude=["crf_morph", "crf_spacer", "crf_things"])


@cache
def _entity_model() -> tuple[Any, Chances]:
    """The bundled one, and the (K, 4) matrix that sums its tags' probabilities to `Chances`."""
    model: Any = _bundled().get_pipe("crf_ner")
    sums = np.zeros((len(model.tags), 4), np.float32)
    for row, tag in zip(sums, model.tags, strict=True):
        place, _, label = tag.partition("-")
        row[[HOLDS, STARTS, ENDS]] = np.array([True, place in "BS", place in "ES"]) & (label == NAME)
        row[OTHER] = label in ("LC", "OG")
    return model, sums


def name_chances(analysis: Analysis) -> Chances:
    """What the bundled entity model thinks of each unit."""
    model, sums = _entity_model()
    chances = np.empty((len(analysis.table), 4), np.float32)
    for _, first, units in model.windows(Units.of(analysis, ())) if len(chances) else ():
        marginals = model.posterior(units, model.constrained_scores(units)).marginals
        np.dot(marginals, sums, chances[first : first + len(marginals)])
    return chances


class Finder:
    """Finds the spans with some labels. It keeps nothing of the texts that it reads."""

    def __init__(
        self,
        labels: Iterable[str] | None = None,
        threshold: float = DEFAULT_THRESHOLD,
        nlp: "Language | None" = None,
    ) -> None:
        if not 0 < threshold <= 1:
            raise InputError(f"The threshold is a probability above 0 and at most 1, not {threshold}.")
        modelled, listed = _pipeline_labels(nlp) if nlp else (_IMPERSONAL, ())
        self.available = {label.upper(): label for label in (*RULE_LABELS, *modelled, *listed)}
        if labels is None:
            own = [label for label in listed if label not in _IMPERSONAL]
            self.labels = {*RULE_LABELS, *own, *(label for label in modelled if label in _PERSON_LABELS)}
        else:
            self.labels = self._chosen([labels] if isinstance(labels, str) else labels)
        self.threshold = threshold
        self._nlp = nlp or (None if self.labels.isdisjoint(_IMPERSONAL) else _bundled())

    def _chosen(self, labels: Iterable[str]) -> set[str]:
        wanted = {label.strip().upper() for label in labels}
        if not wanted or not wanted <= self.available.keys():
            missing = ", ".join(sorted(wanted - self.available.keys())) or "an empty list of types"
            raise InputError(
                f"Can't mask {missing}: this pipeline finds {', '.join(self.available.values())}."
            )
        return {self.available[label] for label in wanted}

    def is_masked(self, mention: Mention) -> bool:
        return not mention.guessed or (mention.confidence or 0.0) >= self.threshold

    def __call__(self, texts: Sequence[str]) -> list[list[Mention]]:
        """Each text's spans, which may overlap. Guessed ones are listed even if they miss the threshold."""
        if self._nlp is None:
            analysis = analyse_all(texts)
        else:
            from ..pipeline.route import draft_texts  # it imports spaCy

            draft = draft_texts(self._nlp, texts, self.threshold * _RIVAL_FLOOR)
            # The rules must see every line's end, which a pipeline may have taken for a wrap.
            analysis = analyse_all(texts, draft.binding) if draft.analysis.wraps else draft.analysis
        flags, chances, found = identifiers.scanned(analysis), name_chances(analysis), []
        for number, (first, last) in enumerate(pairwise(analysis.offsets.tolist())):
            table, mentions = analysis.table[first:last], person_names.speakers(texts[number])
            if self._nlp is not None:
                rivals = draft.rivals.get(number, [])
                _add_names(chances[first:last], table, rivals)
                mentions += [rival for rival in rivals if rival.label != NAME]
                for entity in (*draft.entities[number], *_ruler_matches(self._nlp, texts[number])):
                    if not (entity.guessed and entity.label == NAME):
                        mentions.append(entity._replace(confidence=entity.confidence or 1.0))
            found.append([mention for mention in mentions if mention.label in self.labels])
            if first < last:
                found[-1] += self._in_units(table, chances[first:last], flags[number], mentions)
        return found

    def weighed(
        self, table: Table, codes: Codes, chances: Chances, marks: NDArray[np.uint8]
    ) -> tuple[Spans, NDArray[np.float32]]:
        """The spans of one text's units that could be names, and their log odds."""
        scales = bundled_scales()
        spans, rows = evidence(table, codes, chances, marks, scales.topics)
        return spans[:, ::2], rows.dot(scales.weights)

    def _in_units(self, table: Table, chances: Chances, flags: int, given: list[Mention]) -> list[Mention]:
        """The identifiers, cued values and names in one text, which has the `given` spans too."""
        codes, starts, ends = table[:, CHAR].copy(), table[:, START].tolist(), table[:, END].tolist()
        text = to_text(codes)  # a character for each unit
        hits, cued = identifiers.identifiers_in(text, table, flags), set()
        for hit in cued_values.find_cued_values(text, {hit[0] for hit in hits}):
            if hit[2] == NAME:
                cued.add(hit[0])
            else:
                hits.append(hit)
        hits += person_names.names_by_layout(text, cued)
        found = hits + [
            (bisect_left(starts, m.start), bisect_left(starts, m.end), m.label, SHAPED)
            for m in given
            if self.is_masked(m)
        ]
        marks = bytearray(len(table) + 1)
        for hit in found:
            marks[hit[0]] = SIGN
        for unit in cued:
            marks[unit] = CUED
        weighed = self.weighed(table, codes, chances, np.frombuffer(marks, np.uint8))
        names = person_names.likely_names(text, *weighed, chances)
        hits += stray_values(text, found + [name for name in names if name[3] >= self.threshold])
        return [
            Mention(starts[start], ends[end - 1], label, confidence, guessed)
            for spans, guessed in ((hits, False), (names, True))
            for start, end, label, confidence in spans
            if label in self.labels
        ]


def _add_names(chances: Chances, table: Table, guesses: list[Mention]) -> None:
    """Raise one text's chances to those of the names that another pipeline guesses."""
    for guess in guesses:
        first, last = bisect_right(table[:, START], guess.start) - 1, bisect_left(table[:, START], guess.end)
        if guess.label == NAME and (guess.confidence or 0.0) > chances[first:last, HOLDS].min():
            chances[first:last] = 0
            chances[first:last, HOLDS] = chances[first, STARTS] = chances[last - 1, ENDS] = guess.confidence


def _pipeline_labels(nlp: "Language") -> tuple[list[str], list[str]]:
    """The labels of the pipeline's entity models, and those of its rulers."""
    modelled: list[str] = []
    listed: list[str] = []
    for name, component in nlp.pipeline:
        meta = nlp.get_pipe_meta(name)
        if meta.factory in ("entity_ruler", "span_ruler"):
            listed += component.labels  # type: ignore[attr-defined]
        elif "doc.ents" in meta.assigns and "token.tag" not in meta.assigns:
            modelled += getattr(component, "labels", ())
    return modelled, listed


def _ruler_matches(nlp: "Language", text: str) -> Iterator[Mention]:
    """A ruler leaves out what overlaps a model's entity, and that must be masked all the same."""
    for name, component in nlp.pipeline:
        if nlp.get_pipe_meta(name).factory in ("entity_ruler", "span_ruler"):
            doc = component(nlp.make_doc(text))
            for span in (*doc.ents, *(span for group in doc.spans.values() for span in group)):
                yield Mention(span.start_char, span.end_char, span.label_, 1.0)
