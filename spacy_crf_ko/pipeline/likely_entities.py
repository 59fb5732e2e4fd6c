"""Entities for a job that would rather take too many than miss one."""

from collections.abc import Iterable, Iterator, Set
from itertools import groupby
from operator import itemgetter

from spacy.language import Language
from spacy.tokens import Doc

from ..crf.chain import Span
from ..korean.analysis import CHAR, END, START, Analysis, Table
from ..korean.hashing import to_text
from ..korean.mecab import DEFAULT_BINDING
from ..privacy.identifiers import LABELS, find_identifiers
from ..privacy.person_names import cued_names, name_odds
from ..privacy.repeats import Marked
from .base import batches
from .entities import Found, marked_spans
from .ner import CrfEntityRecognizer, taken_units
from .tokenizer import analysis_of

NAME = "PS"
_BATCH_TOKENS = 5000
_FLOOR = 0.2  # of the threshold: rival spans this likely add up
_RIVAL = 0.3  # of the likeliest span's probability: a rival this likely is masked with it


def entity_labels(nlp: Language) -> list[str]:
    """The rules' labels, and those of the components that set entities."""
    labels = [
        label
        for name, component in nlp.pipeline
        if "doc.ents" in nlp.get_pipe_meta(name).assigns
        and "token.tag" not in nlp.get_pipe_meta(name).assigns
        for label in getattr(component, "labels", ())
    ]
    return list(dict.fromkeys([*labels, *LABELS]))


def likely_entities(
    nlp: Language, texts: Iterable[str], labels: Set[str], threshold: float
) -> Iterator[list[Marked]]:
    """Each text's identifiers, entities and names that are likely or cued. They may overlap."""
    binding = getattr(nlp.tokenizer, "binding", DEFAULT_BINDING)
    for docs in batches(map(nlp.make_doc, texts), _BATCH_TOKENS):
        found = [_by_rule(analysis_of(doc, binding)) for doc in docs]
        for _, component in nlp.pipeline:
            if isinstance(component, CrfEntityRecognizer):
                _recognise(component, docs, threshold, found)
            else:
                docs = list(component.pipe(docs) if hasattr(component, "pipe") else map(component, docs))
        for doc, spans in zip(docs, found, strict=True):
            yield [span for span in spans + marked_spans(doc) if span[2] in labels]


def _by_rule(analysis: Analysis) -> list[Marked]:
    table = analysis.table
    names = cued_names(to_text(table[:, CHAR]), table)
    return [hit[:3] for hit in find_identifiers(analysis).get(0, ())] + [
        (int(table[start, START]), int(table[end - 1, END]), NAME) for start, end in names
    ]


def _recognise(
    ner: CrfEntityRecognizer, docs: list[Doc], threshold: float, found: list[list[Marked]]
) -> None:
    """Run the component, and add to `found` the spans that are likely but not on its best path."""
    best: list[list[Found]] = [[] for _ in docs]
    whole = ner.units(docs)
    for first_doc, units, scores in ner.scored_windows(whole, taken_units(whole)):
        spans = ner.posterior(units, scores).likely_spans(ner.tags, threshold * _FLOOR)
        texts = units.offsets.searchsorted([span.start for span in spans], "right") - 1
        for index, group in groupby(zip(texts.tolist(), spans, strict=True), itemgetter(0)):
            first, last = units.offsets[index : index + 2].tolist()
            own = [span._replace(start=span.start - first, end=span.end - first) for _, span in group]
            found[first_doc + index] += _chosen(own, units.values[first:last], threshold)
        for index, entities in enumerate(ner.find(units, scores), first_doc):
            best[index] += entities
    ner.set_annotations(docs, best)


def _chosen(spans: list[Span], table: Table, threshold: float) -> Iterator[Marked]:
    text = to_text(table[:, CHAR])
    for rivals in _overlapping([_reweighed(span, text, table) for span in spans]):
        if sum(span.probability for span in rivals) >= threshold:
            for start, end, label, probability in rivals:
                if probability >= _RIVAL * rivals[0].probability:
                    yield int(table[start, START]), int(table[end - 1, END]), label


def _reweighed(span: Span, text: str, table: Table) -> Span:
    if span.label != NAME:
        return span
    weighed = span.probability * name_odds(text, table, span.start, span.end)
    return span._replace(probability=weighed / (weighed + 1 - span.probability))


def _overlapping(spans: list[Span]) -> list[list[Span]]:
    """Groups of spans with one label that share a character with their first and likeliest."""
    groups: list[list[Span]] = []
    owners: dict[tuple[int, str], list[Span]] = {}
    for span in sorted(spans, key=lambda span: -span.probability):
        places = [(unit, span.label) for unit in range(span.start, span.end)]
        group = next((owners[place] for place in places if place in owners), None)
        if group is None:
            groups.append(group := [])
            owners.update(dict.fromkeys(places, group))
        group.append(span)
    return groups
