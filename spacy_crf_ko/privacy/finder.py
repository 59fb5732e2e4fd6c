"""Find all that is to be masked in some texts: by rule, by cue word, by the judge and by a pipeline."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..korean.analysis import CHAR, END, START, Layout, Table, analyse_all
from ..korean.hashing import to_text
from ..pipeline.draft import Draft, Mention
from . import cued_values, identifiers, person_names
from .cue_words import NAME
from .headings import birth_beside

if TYPE_CHECKING:
    from spacy.language import Language

RULE_LABELS = (NAME, *identifiers.LABELS, *cued_values.LABELS)  # they need no pipeline
DEFAULT_THRESHOLD = 0.07
LONGEST_TEXT = 1_000_000
_IMPERSONAL = ("LC", "OG", "DT", "TI", "QT")  # the bundled model's other labels
_PERSON_LABELS = ("PER", "PERSON")  # what other corpora call PS
_RIVAL_FLOOR = 0.5  # of the threshold: a pipeline's less likely spans are ignored


@cache
def _bundled() -> "Language":
    from ..bundled import load

    return load(exclude=["crf_morph", "crf_spacer", "crf_things"])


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
            draft = Draft(texts, layout=Layout.LINES)
        else:
            from ..pipeline.route import draft_texts  # it imports spaCy

            draft = draft_texts(self._nlp, texts, self.threshold * _RIVAL_FLOOR)
        # The rules must see every line's end, which a pipeline may have taken for a wrap.
        analysis = analyse_all(texts, draft.binding) if draft.analysis.wraps else draft.analysis
        by_rule = identifiers.find_identifiers(analysis)
        found = []
        for number, (first, last) in enumerate(pairwise(analysis.offsets.tolist())):
            mentions = [
                Mention(*hit) for hit in (*by_rule.get(number, ()), *person_names.speakers(texts[number]))
            ]
            guesses = []
            if self._nlp is not None:
                rivals = draft.rivals.get(number, [])
                guesses = [rival for rival in rivals if rival.label == NAME]
                mentions += [rival for rival in rivals if rival.label != NAME]
                for entity in (*draft.entities[number], *_ruler_matches(self._nlp, texts[number])):
                    if not (entity.guessed and entity.label == NAME):
                        mentions.append(entity._replace(confidence=entity.confidence or 1.0))
            if first < last:
                mentions += self._by_context(analysis.table[first:last], mentions, guesses)
            found.append([mention for mention in mentions if mention.label in self.labels])
        return found

    def _by_context(self, table: Table, by_rule: list[Mention], guesses: list[Mention]) -> list[Mention]:
        """The cued values and the names in one text's units. `guesses` are a pipeline's names."""
        codes, starts, ends = np.ascontiguousarray(table[:, CHAR]), table[:, START], table[:, END]
        text = to_text(codes)  # a character for each unit
        hits = list(cued_values.find_cued_values(text))
        cued = [hit[0] for hit in hits if hit[2] == NAME]
        hits = [*(hit for hit in hits if hit[2] != NAME), *person_names.names_by_layout(text, cued)]
        opinions = person_names.judged(text, table, codes, cued)
        for guess in guesses:
            span = bisect_right(starts, guess.start) - 1, bisect_left(starts, guess.end)
            person_names.add_second_opinion(opinions, text, span, guess.confidence or 0.0)
        signs = [
            *(hit[0] for hit in hits),
            *cued,
            *(bisect_left(starts, mention.start) for mention in by_rule),
        ]
        names = person_names.likely_names(text, opinions, signs)
        people = [end for _, end, _, probability in names if probability >= self.threshold]
        hits += filter(None, (person_names.hanja_beside(text, end) for end in people))
        people += [bisect_left(starts, mention.end) for mention in by_rule if mention.label == "PHONE"]
        hits += filter(None, (birth_beside(text, end) for end in people))
        return [
            Mention(starts.item(start), ends.item(end - 1), label, confidence, guessed)
            for spans, guessed in ((hits, False), (names, True))
            for start, end, label, confidence in spans
        ]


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
