"""A pipeline's scores on annotated records, with the errors behind them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.training import Example

from ..batching import batches
from ..errors import InputError
from ..formats import Entity, Record
from ..pipeline.entity_scores import is_judged, score_spans
from ..pipeline.route import draft_texts
from ..training.calibration import calibration_error
from ..training.examples import record_doc

KINDS = ("boundary", "type", "missed", "spurious")
NONE = "(none)"
_CONTEXT = 30
_BINS = 10
_BATCH_CHARACTERS = 50_000
_THRESHOLDS = [step / 20 for step in range(20)]


def _mistakes(record: Record, predicted: dict[Entity, float | None]) -> Iterator[dict[str, Any]]:
    """Yield one text's errors: a wrong prediction, a gold entity that none touches, or two that overlap.

    An error's `offset` is that of its context in the text. Each side is sorted, so one sweep pairs them.
    """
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
        yield {
            "kind": kind,
            "confidence": predicted[found] if found else None,
            "origin": record.origin,
            "context": record.text[start : max(edges) + _CONTEXT],
            "offset": start,
            "gold": gold and gold._asdict(),
            "predicted": found and found._asdict(),
        }


def _character_tags(text: str, entities: Iterable[Entity]) -> dict[int, str]:
    return {
        at: f"{'I' if at > start else 'B'}-{label}"
        for start, end, label in entities
        for at in range(start, end)
        if not text[at].isspace()
    }


def _character_f1(texts: Sequence[str], gold: Sequence[Any], predicted: Sequence[Any]) -> float:
    """Average, as KLUE does, the F1 of O and of the B and I tags of the data's labels. Spaces don't count."""
    totals: Counter[str] = Counter()  # on both sides together
    agreed: Counter[str] = Counter()
    for text, *sides in zip(texts, gold, predicted, strict=True):
        wanted, given = (_character_tags(text, entities) for entities in sides)
        size = len("".join(text.split()))
        totals.update([*wanted.values(), *given.values()])
        totals["O"] += 2 * size - len(wanted) - len(given)
        agreed.update([tag for _, tag in wanted.items() & given.items()])
        agreed["O"] += size - len(wanted.keys() | given.keys())
    labels = {"", *(entity.label for entities in gold for entity in entities)}
    return fmean(2 * agreed[tag] / total for tag, total in totals.items() if total and tag[2:] in labels)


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


def _predictions(nlp: Language, records: Sequence[Record]) -> Iterator[dict[Entity, float | None]]:
    """Yield each text's entities with their confidences, but not those that partial labels leave open."""
    for batch in batches(records, _BATCH_CHARACTERS, length=lambda record: len(record.text)):
        draft = draft_texts(nlp, [record.text for record in batch])
        for record, text, mentions in zip(batch, draft.texts, draft.entities, strict=True):
            _require_same_text(record, text)
            found = {Entity(*mention[:3]): mention.confidence for mention in mentions if mention.label}
            complete = record.complete_labels
            if complete is not None and any(entity.label not in complete for entity in found):
                gold = record_doc(nlp.vocab, record)
                found = {entity: found[entity] for entity in found if is_judged(gold, *entity)}
            yield found


def _entity_report(nlp: Language, records: Sequence[Record]) -> dict[str, Any]:
    golds, predictions = [record.entities or [] for record in records], list(_predictions(nlp, records))
    scores = score_spans(zip(map(set, golds), map(set, predictions), strict=True))
    if scores["ents_f"] is None:
        return {}
    support = Counter(entity.label for entities in golds for entity in entities)
    confusions: dict[str, Counter[str]] = defaultdict(Counter)
    mistakes: list[dict[str, Any]] = []
    outcomes = []
    for record, gold, predicted in zip(records, map(set, golds), predictions, strict=True):
        mistakes += _mistakes(record, predicted)
        outcomes += [(confidence, e in gold) for e, confidence in predicted.items() if confidence is not None]
        for entity in gold & predicted.keys():
            confusions[entity.label][entity.label] += 1
    for mistake in mistakes:
        if mistake["kind"] != "boundary":
            row, column = (e["label"] if (e := mistake[side]) else NONE for side in ("gold", "predicted"))
            confusions[row][column] += 1
    mistakes.sort(key=lambda mistake: (KINDS.index(mistake["kind"]), -(mistake["confidence"] or 0)))
    return {
        "texts": len(records),
        **{key: scores[f"ents_{key}"] for key in ("p", "r", "f", "macro_f")},
        "character_f": _character_f1([record.text for record in records], golds, predictions),
        "support": support.total(),
        "per_type": {
            label: {**prf, "support": support[label]} for label, prf in scores["ents_per_type"].items()
        },
        "confusions": {label: dict(sorted(row.items())) for label, row in sorted(confusions.items())},
        "error_counts": {kind: sum(mistake["kind"] == kind for mistake in mistakes) for kind in KINDS},
        **(_confidence_tables(outcomes, support.total()) if outcomes else {}),
        "errors": mistakes,
    }


def _require_same_text(record: Record, text: str) -> None:
    if text != record.text:
        raise InputError(f"{record.origin}: the pipeline changes this text, so offsets cannot be compared")


def _examples(nlp: Language, records: Sequence[Record]) -> Iterator[Example]:
    for record, doc in zip(records, nlp.pipe(record.text for record in records), strict=True):
        _require_same_text(record, doc.text)
        yield Example(doc, record_doc(nlp.vocab, record))


def evaluate(nlp: Language, records: Sequence[Record]) -> dict[str, Any]:
    """Make a report that JSON can hold. It has "entities" and "morphemes" if data and pipeline both do."""
    report: dict[str, Any] = {}
    records = [record for record in records if record.text.strip()]
    marked = [record for record in records if record.entities is not None]
    sets_entities = any("doc.ents" in nlp.get_pipe_meta(name).assigns for name in nlp.pipe_names)
    if marked and sets_entities and (entities := _entity_report(nlp, marked)):
        report["entities"] = entities
    analysed = [record for record in records if any(word.morphemes for word in record.words or ())]
    if analysed and "crf_morph" in nlp.pipe_names:
        component: Any = nlp.get_pipe("crf_morph")
        scores = component.score(_examples(nlp, analysed))
        report["morphemes"] = {name: value for name, value in scores.items() if isinstance(value, float)}
    if not report:
        has = " and ".join(name for name, part in (("entities", marked), ("morphemes", analysed)) if part)
        raise InputError(
            f"Nothing to score: the data has {has or 'no annotations'}, and the pipeline has "
            f"{', '.join(nlp.pipe_names) or 'no components'}."
        )
    return report
