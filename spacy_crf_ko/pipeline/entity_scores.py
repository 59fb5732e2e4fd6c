"""Scores by character offsets. spaCy's own compare tokens, which hides a wrong boundary."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from spacy.scorer import PRFScore
from spacy.tokens import Doc, Span
from spacy.training import Example

from .user_data import COMPLETE_LABELS


def _offsets(entity: Span) -> tuple[int, int, str]:
    return entity.start_char, entity.end_char, entity.label_


def is_judged(gold: Doc, start: int, end: int, label: str) -> bool:
    """Whether the gold says enough about this entity's text to call it right or wrong."""
    if label in gold.user_data.get(COMPLETE_LABELS, ()):
        return True
    tokens = gold.char_span(start, end, alignment_mode="expand")
    return tokens is None or any(token.ent_iob for token in tokens)


def _judged_spans(example: Example) -> tuple[set[Any], set[Any]]:
    gold, found = example.reference, example.predicted.ents
    if not gold.has_annotation("ENT_IOB", require_complete=True):
        found = tuple(entity for entity in found if is_judged(gold, *_offsets(entity)))
    return set(map(_offsets, gold.ents)), set(map(_offsets, found))


def score_entities(examples: Iterable[Example], **_: Any) -> dict[str, Any]:
    return score_spans(map(_judged_spans, examples))


def score_spans(texts: Iterable[tuple[set[Any], set[Any]]]) -> dict[str, Any]:
    """Score each text's predicted (start, end, label) spans, which come second, against its gold ones."""
    per_type: dict[str, PRFScore] = defaultdict(PRFScore)
    for expected, predicted in texts:
        for entity in expected | predicted:
            score = per_type[entity[2]]
            score.tp += entity in expected and entity in predicted
            score.fp += entity not in expected
            score.fn += entity not in predicted
    if not per_type:
        return dict.fromkeys(("ents_p", "ents_r", "ents_f", "ents_macro_f", "ents_per_type"))
    total = sum(per_type.values(), PRFScore())
    in_gold = [score.fscore for score in per_type.values() if score.tp + score.fn]
    return {
        "ents_p": total.precision,
        "ents_r": total.recall,
        "ents_f": total.fscore,
        "ents_macro_f": sum(in_gold) / max(len(in_gold), 1),
        "ents_per_type": {label: per_type[label].to_dict() for label in sorted(per_type)},
    }
