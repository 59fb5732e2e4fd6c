"""JSON values with their lines, and their fields with a clear error where one has the wrong type."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from .records import Entity

_BETWEEN_VALUES = re.compile(r"[\s,]*")
_STARTS, _ENDS = ("start", "start_offset", "begin"), ("end", "end_offset")


def json_values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """Yield each value of a JSON array or of JSON lines, with the line on which it starts."""
    opening = re.match(r'\s*\[(?!\s*")', text)
    at = opening.end() if opening else 0
    decoder, line, counted = json.JSONDecoder(), 1, 0
    while (at := _BETWEEN_VALUES.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        if opening and text[at] == "]" and not text[at + 1 :].strip():
            return
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            shown = text[error.pos : error.pos + 30].partition("\n")[0]
            raise InputError(f"{name}:{error.lineno}: not JSON at {shown!r}: {error.msg}") from None
        except (RecursionError, ValueError):
            raise InputError(f"{name}:{line}: a value is nested too deeply or a number too long") from None
        yield line, value
    if opening:
        raise InputError(f"{name}:{line}: the list is never closed; the file may have been cut short")


def fields_of(value: Any, what: str) -> dict[str, Any]:
    """Return an object's fields by their keys in lower case. `what` is what the error says was expected."""
    if not isinstance(value, dict):
        raise InputError(f"expected {what}, found {str(value)[:60]!r}")
    return {str(key).strip().lower(): item for key, item in value.items()}


def first_of(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((fields[key] for key in keys if key in fields), None)


def items_of(fields: dict[str, Any], key: str) -> list[Any]:
    value = fields.get(key) or []
    if not isinstance(value, list | tuple):
        raise InputError(f'"{key}" should be a list, not {str(value)[:60]!r}')
    return list(value)


def offset_of(value: Any) -> int:
    if type(value) is not int and not re.fullmatch(r"\s*-?\d{1,12}(\.0+)?\s*", str(value)):
        raise InputError(f"an offset should be a whole number, not {value!r}")
    return value if type(value) is int else int(float(value))


def place_of(fields: dict[str, Any]) -> tuple[int, int]:
    return offset_of(first_of(fields, _STARTS)), offset_of(first_of(fields, _ENDS))


class Utf16:
    """Converts a text's offsets to and from those of a browser, which counts an emoji as two."""

    def __init__(self, text: str) -> None:
        self._wide = [match.start() for match in re.finditer("[^\0-\uffff]", text)]
        self._wide_units = [at + count for count, at in enumerate(self._wide)]

    def to_units(self, at: int) -> int:
        return at + bisect_left(self._wide, at)

    def from_units(self, at: int) -> int:
        return at - bisect_left(self._wide_units, at)


def _same_words(quoted: str, covered: str) -> bool:
    # Label Studio quotes a line break as a backslash and an n.
    return quoted.replace("\\n", " ").split() == covered.replace("\\n", " ").split()


def entities_of(spans: list[Any], text: str, in_utf16: bool = False) -> list[Entity]:
    """Read spans that are objects or [start, end, label]. A quoted text overrules `in_utf16`."""
    entities, units = [], Utf16(text)
    for span in spans:
        if isinstance(span, list | tuple) and len(span) == 3:
            span = dict(zip(("start", "end", "label"), span, strict=True))
        fields = fields_of(span, "a span with a start, an end and a label")
        start, end = place_of(fields)
        label = first_of(fields, ("label", "labels", "type"))
        label = label[0] if isinstance(label, list) and len(label) == 1 else label
        if not isinstance(label, str):
            raise InputError(f"span {start}-{end} needs one label by name, not {label!r}")
        places = [(start, end), (units.from_units(start), units.from_units(end))][:: -1 if in_utf16 else 1]
        if isinstance(quoted := first_of(fields, ("text", "form")), str):
            places = [place for place in places if _same_words(quoted, text[slice(*place)])]
        if not places:
            raise InputError(f"{label} span {start}-{end} covers {text[start:end]!r} but quotes {quoted!r}")
        entities.append(Entity(*places[0], label))
    return entities
