"""Entities as offsets: our JSONL, doccano, Label Studio, Prodigy and spaCy's lists of pairs."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats.records import Entity, Record, Word
from spacy_crf_ko.formats.spans import Problems

JSON_LINE = re.compile(r'\s*(\[\s*)*(\{\s*("[^"\n]*"\s*:|\})|"(\\.|[^"\\])*"\s*,\s*\{\s*")|\s*\[\s*\]\s*$')
PYTHON_LIST = re.compile(r"""['"]entities['"]\s*:""")

_BETWEEN_VALUES = re.compile(r"[\s,]*")
_TEXT_KEYS = ("text", "data", "sentence", "content")
_SPAN_KEYS = ("ents", "entities", "spans", "label", "labels", "ner")


def json_values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """Each value of a JSON array or of JSON lines, with the line on which it starts."""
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


def _python_values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """The items of the list literals in Python source, which is parsed and never run."""
    line = 1
    try:
        for statement in ast.parse(text.strip(" ")).body:
            value = getattr(statement, "value", None)
            for item in value.elts if isinstance(value, ast.List) else ():
                line = item.lineno
                yield line, ast.literal_eval(item)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        line = getattr(error, "lineno", None) or line
        raise InputError(f'{name}:{line}: not a plain list of (text, {{"entities": [...]}}) pairs') from None


def _fields(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"expected {what}, found {str(value)[:60]!r}")
    return {str(key).strip().lower(): item for key, item in value.items()}


def _items(fields: dict[str, Any], key: str) -> list[Any]:
    value = fields.get(key) or []
    if not isinstance(value, list | tuple):
        raise InputError(f'"{key}" should be a list, not {str(value)[:60]!r}')
    return list(value)


def _offset(value: Any) -> int:
    if not re.fullmatch(r"\s*-?\d{1,12}(\.0+)?\s*", str(value)):
        raise InputError(f"an offset should be a whole number, not {value!r}")
    return int(float(value))


def _same_words(quoted: str, covered: str) -> bool:
    # Label Studio quotes a line break as a backslash and an n.
    return quoted.replace("\\n", " ").split() == covered.replace("\\n", " ").split()


def _entity(span: Any, text: str) -> Entity:
    if isinstance(span, list | tuple) and len(span) == 3:
        span = dict(zip(("start", "end", "label"), span, strict=True))
    fields = _fields(span, "a span with a start, an end and a label")
    start = _offset(fields.get("start", fields.get("start_offset")))
    end = _offset(fields.get("end", fields.get("end_offset")))
    label = fields.get("label", fields.get("labels", fields.get("type")))
    label = label[0] if isinstance(label, list) and len(label) == 1 else label
    if not isinstance(label, str):
        raise InputError(f"span {start}-{end} needs one label by name, not {label!r}")
    quoted = fields.get("text")
    if isinstance(quoted, str) and not _same_words(quoted, text[start:end]):
        # Tools that run in a browser count an emoji as two.
        units = text.encode("utf-16-le", "surrogatepass")
        first, last = (len(units[: 2 * at].decode("utf-16-le", "replace")) for at in (start, end))
        if not _same_words(quoted, text[first:last]):
            raise InputError(f"{label} span {start}-{end} covers {text[start:end]!r} but quotes {quoted!r}")
        start, end = first, last
    return Entity(start, end, label)


def _word(token: dict[str, Any]) -> Word:
    pairs: list[Any] = [
        (m.get("form"), m.get("tag")) if isinstance(m, dict) else m for m in _items(token, "morphemes")
    ]
    if not all(isinstance(m, list | tuple) and [type(part) for part in m] == [str, str] for m in pairs):
        raise InputError(f"morphemes should be [form, tag] pairs, not {str(pairs)[:60]}")
    start, end = _offset(token.get("start")), _offset(token.get("end"))
    return Word(
        start,
        end,
        tuple((form, tag) for form, tag in pairs),
        str(token.get("tag") or ""),
        str(token.get("pos") or ""),
    )


def _read_task(record: Record, task: dict[str, Any]) -> None:
    """A Label Studio task. Predictions count only where annotations have no place, and as partial labels."""
    data = _fields(task["data"], "data")
    texts = [data["text"]] if "text" in data else [value for value in data.values() if isinstance(value, str)]
    if len(texts) != 1 or not isinstance(texts[0], str):
        raise InputError(f'cannot tell which of {list(data)} is the text; name it "text"')
    record.text = texts[0]
    key = next((key for key in ("annotations", "completions") if key in task), "predictions")
    passes = [_fields(item, "an annotation") for item in _items(task, key)]
    passes = [p for p in passes if p.get("ground_truth")] or [p for p in passes if not p.get("was_cancelled")]
    readings = set()
    for annotation in passes:
        results = [_fields(result, "a result") for result in _items(annotation, "result")]
        values = [_fields(result.get("value", {}), "a value") for result in results]
        readings.add(frozenset(_entity(value, record.text) for value in values if "labels" in value))
    if len(readings) > 1:
        raise InputError(f"{len(passes)} annotations disagree; mark one as ground truth")
    if readings:
        record.entities = sorted(readings.pop())
        record.complete_labels = () if key == "predictions" else None


def _read_value(record: Record, value: Any) -> None:
    if isinstance(value, list | tuple) and len(value) == 2:
        value = {**_fields(value[1], '{"entities": [...]} after the text'), "text": value[0]}
    fields = _fields(value, "a record with a text")
    if isinstance(fields.get("data"), dict):
        return _read_task(record, fields)
    text = next((fields[key] for key in _TEXT_KEYS if key in fields), None)
    if not isinstance(text, str):
        raise InputError(f'no "text" string among the keys {list(fields)[:10]}')
    record.text = text
    if str(fields.get("answer", "accept")).lower() != "accept":  # Prodigy: rejected or skipped
        return None
    # Prodigy and Label Studio's short export leave out the list when a text has no entities.
    if "answer" in fields or "annotation_id" in fields or any(fields.get(k) is not None for k in _SPAN_KEYS):
        keys = ("spans",) if "answer" in fields else _SPAN_KEYS
        record.entities = [_entity(span, text) for key in keys for span in _items(fields, key)]
    tokens = [_fields(token, "a token") for token in _items(fields, "tokens") if not isinstance(token, str)]
    if any(token.get("morphemes") or token.get("tag") or token.get("pos") for token in tokens):
        record.words = [_word(token) for token in tokens]
    if fields.get("complete_labels") is not None:
        record.complete_labels = tuple(map(str, _items(fields, "complete_labels")))
    if stretches := _items(fields, "outside"):
        if not all(isinstance(stretch, list) and len(stretch) == 2 for stretch in stretches):
            raise InputError('"outside" should be a list of [start, end] pairs')
        record.outside = tuple((_offset(start), _offset(end)) for start, end in stretches)
    return None


def _unwrapped(value: Any) -> list[Any]:
    """The records of a wrapper such as {"classes": [...], "annotations": [...]}, or the record itself."""
    if isinstance(value, dict) and all(
        isinstance(item, list) for key, item in _fields(value, "").items() if key in _TEXT_KEYS
    ):
        lists = [v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], list | dict)]
        if len(lists) == 1 and not _fields(value, "").keys() & set(_SPAN_KEYS):
            return lists[0]
    return [value]


def _read(values: Iterable[tuple[int, Any]], name: str, problems: Problems) -> list[Record]:
    records = []
    for line, value in values:
        for item in _unwrapped(value):
            record = Record("", origin=f"{name}:{line}")
            records.append(record)
            try:
                _read_value(record, item)
            except InputError as error:
                problems.add(record, str(error))
    if len(records) > len({record.origin for record in records}):
        for number, record in enumerate(records, 1):
            record.origin += f" (record {number})"
    return records


def read_json(text: str, name: str, problems: Problems) -> list[Record]:
    return _read(json_values(text, name), name, problems)


def read_python(text: str, name: str, problems: Problems) -> list[Record]:
    return _read(_python_values(text, name), name, problems)


def _spans(record: Record) -> list[dict[str, Any]]:
    return [{**e._asdict(), "text": record.text[e.start : e.end]} for e in record.entities or ()]


def as_ours(record: Record) -> dict[str, Any]:
    value: dict[str, Any] = {"text": record.text}
    if record.entities is not None:
        value["ents"] = _spans(record)
    if record.words is not None:
        value["tokens"] = [{"text": record.text[w.start : w.end], **w._asdict()} for w in record.words]
    if record.complete_labels is not None:
        value["complete_labels"] = record.complete_labels
    if record.outside:
        value["outside"] = record.outside
    return value


def as_doccano(record: Record) -> dict[str, Any]:
    return {"text": record.text, "label": record.entities or []}


def as_prodigy(record: Record) -> dict[str, Any]:
    return {"text": record.text, "spans": _spans(record)}


def as_pair(record: Record) -> list[Any]:
    return [record.text, {"entities": record.entities or []}]


def as_label_studio(record: Record) -> dict[str, Any]:
    """Partial labels become predictions, which Label Studio offers for correction."""
    task: dict[str, Any] = {"data": {"text": record.text}}
    if record.entities is not None:
        values = [{"labels": [span.pop("label")], **span} for span in _spans(record)]
        result = [{"from_name": "label", "to_name": "text", "type": "labels", "value": v} for v in values]
        task["annotations" if record.complete_labels is None else "predictions"] = [{"result": result}]
    return task


def write_lines(shape: Callable[[Record], Any], records: Iterable[Record]) -> Iterator[str]:
    return (json.dumps(shape(record), ensure_ascii=False) + "\n" for record in records)


def write_array(shape: Callable[[Record], Any], records: Iterable[Record]) -> Iterator[str]:
    yield "[\n" + ",\n".join(line.rstrip("\n") for line in write_lines(shape, records)) + "\n]\n"
