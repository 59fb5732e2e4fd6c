"""Entities for a job that would rather take too many than miss one."""

from collections.abc import Iterable, Iterator, Set
from itertools import pairwise

from spacy.language import Language

from ..batching import batches
from ..crf.chain import Span
from ..korean.analysis import CHAR, END, START, Table
from ..korean.hashing import to_text
from ..pipeline.route import draft_texts
from .identifiers import LABELS, find_identifiers
from .person_names import cued_names, name_odds
from .repeats import Marked

NAME = "PS"
_BATCH_CHARACTERS = 10_000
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
    for batch in batches(texts, _BATCH_CHARACTERS):
        draft = draft_texts(nlp, batch, rival_floor=threshold * _FLOOR)
        units, identifiers = draft.units, find_identifiers(draft.analysis)
        for index, (first, last) in enumerate(pairwise(units.offsets.tolist())):
            table = units.values[first:last]
            text = to_text(table[:, CHAR])
            found = [hit[:3] for hit in identifiers.get(index, ())]
            for start, end in cued_names(text, table):
                found.append((int(table[start, START]), int(table[end - 1, END]), NAME))
            rivals = []
            for rival in draft.rivals.get(index, ()):
                start, end = units.covering(index, rival.start, rival.end)
                rivals.append(Span(start - first, end - first, rival.label, rival.confidence or 0.0))
            found += [*_chosen(rivals, text, table, threshold), *(e[:3] for e in draft.entities[index])]
            yield [span for span in found if span[2] in labels]


def _chosen(spans: list[Span], text: str, table: Table, threshold: float) -> Iterator[Marked]:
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
