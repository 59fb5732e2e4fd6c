"""The `._.` attributes: getters over compact data in `doc.user_data`, which survives DocBin."""

from spacy.tokens import Span

CONFIDENCES = "crf_confidences"  # {span_key: probability}
COMPLETE_LABELS = "crf_complete_labels"  # of a gold Doc: labels that its unknown tokens can't have
GOLD_WORDS = "crf_gold_words"  # of a gold Doc: [(start, end, [(form, tag), ...]), ...]


def span_key(start: int, end: int, label: str) -> str:
    return f"{start}:{end}:{label}"


def _span_confidence(span: Span) -> float | None:
    return span.doc.user_data.get(CONFIDENCES, {}).get(span_key(span.start_char, span.end_char, span.label_))


def register_extensions() -> None:
    Span.set_extension("confidence", getter=_span_confidence, force=True)
