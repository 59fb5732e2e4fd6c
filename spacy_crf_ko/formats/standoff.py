"""Entities as offsets: our JSONL, doccano, Label Studio, Prodigy and spaCy's lists of pairs."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from ..errors import InputError
from .json_fields import Utf16, entities_of, fields_of, first_of, items_of, json_values, offset_of, place_of
from .nikl import nikl_sentences, read_sentence
from .records import Record, Word
from .spans import Problems
from .unread import is_void, prodigy_answer, unread_spans

JSON_LINE = re.compile(r'\s*(\[\s*)*(\{\s*("[^"\n]*"\s*:|\})|"(\\.|[^"\\])*"\s*,\s*\{\s*")|\s*\[\s*\]\s*$')
PYTHON_LIST = re.compile(r"""['"]entities['"]\s*:""")

_TEXT_KEYS = ("text", "data", "sentence", "content")
_SPAN_KEYS = ("ents", "entities", "spans", "label", "labels", "ner", "annotations")
_OUR_KEYS = ("text", "ents", "tokens", "complete_labels", "outside")


def _python_values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """Yield the items of the list literals in Python source, which is parsed and never run."""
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


def _word(token: dict[str, Any]) -> Word:
    pairs: list[Any] = [
        (m.get("form"), m.get("tag")) if isinstance(m, dict) else m for m in items_of(token, "morphemes")
    ]
    if not all(isinstance(m, list | tuple) and [type(part) for part in m] == [str, str] for m in pairs):
        raise InputError(f"morphemes should be [form, tag] pairs, not {str(pairs)[:60]}")
    morphemes = tuple((form, tag) for form, tag in pairs)
    return Word(*place_of(token), morphemes, str(token.get("tag") or ""), str(token.get("pos") or ""))


def _merge(record: Record, readings: list[Record]) -> None:
    """Give a record what several annotations of its text say. Partial ones add up; whole ones must agree."""
    readings = [reading for reading in readings if reading.entities is not None]
    whole = [frozenset(r.entities or ()) for r in readings if r.complete_labels is None]
    entities = {entity for reading in readings for entity in reading.entities or ()}
    if any(marked != entities for marked in whole):
        raise InputError(f"{len(readings)} annotations disagree; mark one as ground truth, or keep only one")
    if readings:
        record.entities, record.complete_labels = sorted(entities), None if whole else ()


def _read_task(record: Record, task: dict[str, Any]) -> None:
    """Read a task of Label Studio. Predictions count only if it has no annotations key, and are partial."""
    data = fields_of(task["data"], "data")
    texts = [data["text"]] if "text" in data else [value for value in data.values() if isinstance(value, str)]
    if len(texts) != 1 or not isinstance(texts[0], str):
        raise InputError(f'cannot tell which of {list(data)} is the text; name it "text"')
    record.text = texts[0]
    key = next((key for key in ("annotations", "completions") if key in task), "predictions")
    passes = [fields_of(item, "an annotation") for item in items_of(task, key)]
    passes = [p for p in passes if p.get("ground_truth")] or [p for p in passes if not is_void(p)]
    readings = []
    for annotation in passes:
        results = [fields_of(result, "a result") for result in items_of(annotation, "result")]
        values = [fields_of(result.get("value", {}), "a value") for result in results]
        entities = entities_of([value for value in values if "labels" in value], record.text)
        readings.append(Record(record.text, entities, None, () if key == "predictions" else None))
    _merge(record, readings)


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | tuple | dict) or (isinstance(value, str) and value.startswith(("[", "{")))


def _spans_of(fields: dict[str, Any]) -> list[Any] | None:
    """List a record's spans, or return None if it is not annotated."""
    # A plain label is the class of the whole text.
    keys = [key for key in _SPAN_KEYS if _is_nested(fields.get(key))]
    spans = [span for key in keys for span in items_of(fields, key)]
    # Label Studio's short export and Prodigy leave out the list when a text has no entities.
    if "annotation_id" in fields:  # the project chooses the key
        others = [value for key, value in fields.items() if key not in keys and isinstance(value, list)]
        return spans + [span for span in chain(*others) if isinstance(span, dict) and "labels" in span]
    if prodigy_answer(fields) and fields.get("_view_id") not in ("classification", "choice", "text"):
        return spans
    return spans if keys else None


def _own_fields(item: Any) -> dict[str, Any]:
    """Return a record's fields. Beside our "ents", other columns are the user's, and mean nothing here."""
    if isinstance(item, list | tuple) and len(item) == 2:
        item = {**fields_of(item[1], '{"entities": [...]} after the text'), "text": item[0]}
    fields = fields_of(item, "a record with a text")
    is_ours = "text" in fields and (fields.get("ents") or {"ents", "sents"} <= fields.keys())
    return {key: fields[key] for key in _OUR_KEYS if key in fields} if is_ours else fields


def _read_fields(record: Record, fields: dict[str, Any], in_utf16: bool | None) -> None:
    if isinstance(fields.get("data"), dict):
        return _read_task(record, fields)
    text = first_of(fields, _TEXT_KEYS)
    if text is None and isinstance(fields.get("form"), str):
        return read_sentence(record, fields)
    if not isinstance(text, str):
        raise InputError(f'no "text" string among the keys {list(fields)[:10]}')
    record.text = text
    if is_void(fields):
        return None
    if (spans := _spans_of(fields)) is not None:
        if in_utf16 is None:  # doccano's exports have an id, and spans in one of these two shapes
            are_triples = bool(fields.keys() & {"label", "labels"})
            in_utf16 = "id" in fields and any(
                "start_offset" in span if isinstance(span, dict) else are_triples for span in spans
            )
        record.entities = entities_of(spans, text, in_utf16)
    tokens = [
        fields_of(token, "a token") for token in items_of(fields, "tokens") if not isinstance(token, str)
    ]
    if any(token.get("morphemes") or token.get("tag") or token.get("pos") for token in tokens):
        record.words = [_word(token) for token in tokens]
    if fields.get("complete_labels") is not None or fields.get("_view_id") == "ner":  # Prodigy's yes or no
        record.complete_labels = tuple(map(str, items_of(fields, "complete_labels")))
    if stretches := items_of(fields, "outside"):
        if not all(isinstance(stretch, list) and len(stretch) == 2 for stretch in stretches):
            raise InputError('"outside" should be a list of [start, end] pairs')
        record.outside = tuple((offset_of(start), offset_of(end)) for start, end in stretches)
    return None


def _unwrapped(value: Any) -> Iterable[Any]:
    """Return the records of a wrapper such as {"classes": [...], "annotations": [...]}, or the record."""
    fields = fields_of(value, "") if isinstance(value, dict) else {}
    if any(not isinstance(fields.get(key, []), list) for key in (*_TEXT_KEYS, "form")):
        return [value]
    if isinstance(fields.get("document"), list):
        return nikl_sentences(fields)
    lists = [v for v in fields.values() if isinstance(v, list) and v and isinstance(v[0], list | dict)]
    is_record = fields.keys() & (set(_SPAN_KEYS) - {"annotations"})
    return lists[0] if len(lists) == 1 and not is_record else [value]


def _read(
    values: Iterable[tuple[int, Any]], name: str, problems: Problems, in_utf16: bool | None = None
) -> list[Record]:
    records, unread, has_gold = [], "", False
    tasks: dict[tuple[str, str], list[Record]] = {}  # Prodigy and short exports give each annotation a record
    for line, value in values:
        try:
            items = list(_unwrapped(value))
        except InputError as error:
            raise InputError(f"{name}:{line}: {error}") from None
        for item in items:
            records.append(record := Record("", origin=f"{name}:{line}"))
            try:
                _read_fields(record, fields := _own_fields(item), in_utf16)
            except InputError as error:
                problems.add(record, str(error))
                continue
            if prodigy_answer(fields) or "annotation_id" in fields:
                task = str(fields.get("id")) if "annotation_id" in fields else ""
                tasks.setdefault((task, record.text), []).append(record)
            has_gold = has_gold or bool(record.entities or record.words)
            is_suspect = not (has_gold or unread or is_void(fields))
            if is_suspect and (key := unread_spans(fields, len(record.text))):
                unread = f'{record.origin}: "{key}" holds spans in an unknown form: {str(fields[key])[:80]}'
    if unread and not has_gold:
        advice = 'Write them as "ents": [{"start": 0, "end": 2, "label": "LC"}], or remove the key.'
        raise InputError(f"{unread}. {advice}")
    if len(records) > len({record.origin for record in records}):
        for number, record in enumerate(records, 1):
            record.origin += f" (record {number})"
    repeats = {id(record) for readings in tasks.values() for record in readings[1:]}
    for readings in (readings for readings in tasks.values() if len(readings) > 1):
        try:
            _merge(readings[0], readings)
        except InputError as error:
            problems.add(readings[0], str(error))
    return [record for record in records if id(record) not in repeats]


def read_json(text: str, name: str, problems: Problems, in_utf16: bool | None = None) -> list[Record]:
    """Read any JSON format. By default, offsets count UTF-16 units only in what doccano exported."""
    return _read(json_values(text, name), name, problems, in_utf16)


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


def write_doccano(records: Iterable[Record]) -> Iterator[str]:
    for number, record in enumerate(records, 1):
        units = Utf16(record.text).to_units
        spans = [(units(start), units(end), label) for start, end, label in record.entities or ()]
        yield json.dumps({"id": number, "text": record.text, "label": spans}, ensure_ascii=False) + "\n"


def as_prodigy(record: Record) -> dict[str, Any]:
    return {"text": record.text, "spans": _spans(record)}


def as_pair(record: Record) -> list[Any]:
    return [record.text, {"entities": record.entities or []}]


def as_label_studio(record: Record) -> dict[str, Any]:
    """Make a task. Partial labels become predictions, which Label Studio offers for correction."""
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
