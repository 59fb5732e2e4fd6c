"""Spans in JSON that give no entity: those that an annotator threw out, and those in a form we don't know."""

import re
from typing import Any

# These hold offsets too, but of no gold entity.
_OTHER_KEYS = ("tokens", "sents", "sentences", "word", "words", "things", "outside", "predictions", "drafts")
_EDGE_KEY = re.compile(
    r"(?i:^(start|begin|end|stop|offset|pos|len|span|range|from$|to$)|_(start|begin|end))|Start|Begin|End"
)
_LIST_AS_TEXT = re.compile(r"\[ *[\[({][^\])}]{0,80}\d,")  # as pandas saves a column of lists
_LABEL_KEY = re.compile(r"label|tag|type", re.IGNORECASE)
_DIGITS = re.compile(r"[0-9]{1,7}")
_TAGS_KEY = re.compile(r"(ner?|bio|iob|entity)[_ ]?(tags?|labels?)")


def prodigy_answer(fields: dict[str, Any]) -> str | None:
    answer = str(fields.get("answer")).lower()
    return answer if answer in ("accept", "reject", "ignore") else None


def is_void(fields: dict[str, Any]) -> bool:
    """Tell whether an annotator skipped or rejected the task, or nobody has opened it."""
    return bool(
        fields.get("was_cancelled")
        or fields.get("skipped")
        or fields.get("annotation_id", "") is None
        or prodigy_answer(fields) in ("reject", "ignore")
    )


def _is_like_span(item: Any, length: int) -> bool:
    """Tell whether an item of a list is a tag such as B-PS, or has two offsets into a text so long."""
    if isinstance(item, str):
        return bool(re.fullmatch(r"B[-_][A-Z_]+", item))
    if isinstance(item, dict):
        edges = (value for key, value in item.items() if _EDGE_KEY.search(str(key)))
        parts = [part for edge in edges for part in (edge if isinstance(edge, list) else [edge])]
        item = [int(part) if isinstance(part, str) and _DIGITS.fullmatch(part) else part for part in parts]
    is_short = isinstance(item, list | tuple) and len(item) <= 5
    return is_short and sum(type(part) is int and 0 <= part <= length for part in item) >= 2


def unread_spans(fields: dict[str, Any], length: int) -> str | None:
    """Find the key under which a record holds what looks like spans, at any depth."""
    if "label" in fields and _is_like_span(fields, length):
        return "label"
    for key in (key for key in fields if key not in _OTHER_KEYS):
        pending = [fields[key]]
        while pending:
            if isinstance(value := pending.pop(), list | tuple):
                if (value and _TAGS_KEY.fullmatch(key)) or any(_is_like_span(item, length) for item in value):
                    return key
                pending += value
            elif isinstance(value, dict) and not is_void(value):
                if _is_like_span(value, length) and any(map(_LABEL_KEY.search, map(str, value))):
                    return key
                pending += value.values()
            elif isinstance(value, str) and key != "text" and _LIST_AS_TEXT.match(value):
                return key
    return None
