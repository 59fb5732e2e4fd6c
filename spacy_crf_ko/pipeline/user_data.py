"""The keys under which this package keeps compact data in `doc.user_data`, which survives a DocBin."""

CONFIDENCES = "crf_confidences"  # {span_key: probability} of entities that rules or users set
GUESSES = "crf_guesses"  # the same, of those that a model found: a user word may replace them
# Int64 (2, T) bounds, float32 (T,) confidences, and each token's morphemes, where "" is its own text.
TOKENS = "crf_tokens"
SPACED_TEXT = "crf_spaced_text"
DATE = "crf_date"  # in ISO form, as msgpack has no dates
COMPLETE_LABELS = "crf_complete_labels"  # of a gold Doc: labels that its unknown tokens can't have
GOLD_WORDS = "crf_gold_words"  # of a gold Doc: [(start, end, [(form, tag), ...]), ...]


def span_key(start: int, end: int, label: str) -> str:
    return f"{start}:{end}:{label}"
