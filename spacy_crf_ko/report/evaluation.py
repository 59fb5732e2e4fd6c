"""A pipeline's scores on annotated records, with the errors behind them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.training import Example

from ..errors import InputError
from ..extensions import span_confidence
from ..formats import Entity, Record
from ..pipeline.scorers import is_judged, score_entities
from ..training.calibration import calibration_error
from ..training.examples import record_doc
from ..training.trainer import MORPHEMES

KINDS = ("boundary", "type", "missed", "spurious")
NONE = "(none)"
_CONTEXT = 30
_BINS = 10
_THRESHOLDS = [step / 20 for step in range(20)]


@dataclass
class Mistake:
    """A wrong prediction, a gold entity that none touches, or one of each that overlap."""

    kind: str
    confidence: float | None
    origin: str
    context: str
    offset: int  # of the context in its text
    gold: Entity | None
    predicted: Entity | None


def _mistakes(record: Record, predicted: dict[Entity, float | None]) -> Iterator[Mistake]:
    """The spans of each side are sorted and disjoint, so one sweep pairs them."""
    unfound = [entity for entity in record.entities or () if entity not in predicted]
    expected, touched, at = set(record.entities or ()), set(), 0
    pairs: list[tuple[Entity | None, Entity | None]] = []
    for guess in (entity for entity in predicted if entity not in expected):
        while at < len(unfound) and unfound[at].end <= guess.start:
            at += 1
        stop = at
        while stop < len(unfound) and unfound[stop].start < guess.end:
            stop += 1
        touched.update(unfound[at:stop])
        pairs += [(entity, guess) for entity in unfound[at:stop]] or [(None, guess)]
    pairs += [(entity, None) for entity in unfound if entity not in touched]
    for gold, found in pairs:
        if gold and found:
            kind = "boundary" if gold.label == found.label else "type"
        else:
            kind = "missed" if gold else "spurious"
        edges = [edge for entity in (gold, found) if entity for edge in entity[:2]]
        start = max(min(edges) - _CONTEXT, 0)
        context = record.text[start : max(edges) + _CONTEXT]
        yield Mistake(kind, predicted[found] if found else None, record.origin, context, start, gold, found)


def _character_f1(texts: Sequence[str], gold: Sequence[Any], predicted: Sequence[Any]) -> float:
    """Average, as KLUE does, the F1 of O and of the B and I tags of the data's labels. Spaces don't count."""
    pairs: Counter[tuple[str, str]] = Counter()
    for text, *sides in zip(texts, gold, predicted, strict=True):
        tags = np.full((2, len(text)), "O", object)
        for side, entities in enumerate(sides):
            for start, end, label in entities:
                tags[side, start], tags[side, start + 1 : end] = f"B-{label}", f"I-{label}"
        pairs.update(zip(*tags[:, ~np.char.isspace(list(text))].tolist(), strict=True))
    totals: Counter[str] = Counter()
    for (one, other), count in pairs.items():
        totals[one] += count
        totals[other] += count
    labels = {"", *(entity.label for entities in gold for entity in entities)}
    return fmean(2 * pairs[tag, tag] / total for tag, total in totals.items() if tag[2:] in labels)


def _confidence_tables(outcomes: list[tuple[float, bool]], gold: int) -> dict[str, Any]:
    confidences, correct = np.array(outcomes).T
    bins = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
    curve = []
    for here in (bins == i for i in np.unique(bins)):
        stated, actual = float(confidences[here].mean()), float(correct[here].mean())
        curve.append({"confidence": stated, "accuracy": actual, "count": int(here.sum())})
    rows = []
    for threshold in _THRESHOLDS:
        kept = correct[confidences >= threshold]
        right = int(kept.sum())
        if len(kept):
            score = PRFScore(tp=right, fp=len(kept) - right, fn=gold - right)
            rows.append({"threshold": threshold, **score.to_dict()})
    error = calibration_error(confidences, correct)
    return {"calibration_error": error, "calibration": curve, "thresholds": rows}


def _entity_report(records: Sequence[Record], examples: Sequence[Example]) -> dict[str, Any]:
    scores = score_entities(examples)
    if scores["ents_f"] is None:
        return {}
    predictions = [
        {
            entity: span_confidence(span)
            for span in example.predicted.ents
            if is_judged(example.reference, *(entity := Entity(span.start_char, span.end_char, span.label_)))
        }
        for example in examples
    ]
    golds = [record.entities or [] for record in records]
    support = Counter(entity.label for entities in golds for entity in entities)
    confusions: dict[str, Counter[str]] = defaultdict(Counter)
    mistakes: list[Mistake] = []
    outcomes = []
    for record, gold, predicted in zip(records, map(set, golds), predictions, strict=True):
        mistakes += _mistakes(record, predicted)
        outcomes += [(confidence, e in gold) for e, confidence in predicted.items() if confidence is not None]
        for entity in gold & predicted.keys():
            confusions[entity.label][entity.label] += 1
    for mistake in mistakes:
        if mistake.kind != "boundary":
            row, column = (entity.label if entity else NONE for entity in (mistake.gold, mistake.predicted))
            confusions[row][column] += 1
    mistakes.sort(key=lambda mistake: (KINDS.index(mistake.kind), -(mistake.confidence or 0)))
    return {
        "texts": len(records),
        **{key: scores[f"ents_{key}"] for key in ("p", "r", "f", "macro_f")},
        "character_f": _character_f1([record.text for record in records], golds, predictions),
        "support": support.total(),
        "per_type": {
            label: {**prf, "support": support[label]} for label, prf in scores["ents_per_type"].items()
        },
        "confusions": {label: dict(sorted(row.items())) for label, row in sorted(confusions.items())},
        "error_counts": {kind: sum(mistake.kind == kind for mistake in mistakes) for kind in KINDS},
        **(_confidence_tables(outcomes, support.total()) if outcomes else {}),
        "errors": [
            asdict(m)
            | {side: e and e._asdict() for side, e in (("gold", m.gold), ("predicted", m.predicted))}
            for m in mistakes
        ],
    }


def _examples(nlp: Language, records: Sequence[Record]) -> list[Example]:
    examples = []
    for record, doc in zip(records, nlp.pipe(record.text for record in records), strict=True):
        if doc.text != record.text:
            raise InputError(
                f"{record.origin}: the pipeline changes this text, so offsets cannot be compared"
            )
        examples.append(Example(doc, record_doc(nlp.vocab, record)))
    return examples


def evaluate(nlp: Language, records: Sequence[Record]) -> dict[str, Any]:
    """A report that JSON can hold, with "entities" and "morphemes" where data and pipeline both have them."""
    report: dict[str, Any] = {}
    records = [record for record in records if record.text.strip()]
    marked = [record for record in records if record.entities is not None]
    sets_entities = any("doc.ents" in nlp.get_pipe_meta(name).assigns for name in nlp.pipe_names)
    if marked and sets_entities and (entities := _entity_report(marked, _examples(nlp, marked))):
        report["entities"] = entities
    analysed = [record for record in records if any(word.morphemes for word in record.words or ())]
    if analysed and MORPHEMES.component in nlp.pipe_names:
        component: Any = nlp.get_pipe(MORPHEMES.component)
        scores = component.score(_examples(nlp, analysed))
        report["morphemes"] = {name: value for name, value in scores.items() if isinstance(value, float)}
    if not report:
        has = " and ".join(name for name, part in (("entities", marked), ("morphemes", analysed)) if part)
        raise InputError(
            f"Nothing to score: the data has {has or 'no annotations'}, and the pipeline has "
            f"{', '.join(nlp.pipe_names) or 'no components'}."
        )
    return report
