"""Entities marked in the text, a sentence a line: `<홍길동:PER>은 학생이다.`"""

import re
from collections.abc import Iterable, Iterator

from .records import Entity, Record
from .rows import one_line
from .spans import Problems

# Spaces around the label are allowed only for capitals: <미션: 임파서블> is a title, not markup.
MARKUP = re.compile(r"<([^<>\n]+):(?:([^\W\d][\w.-]*)| *([A-Z][A-Z_-]*) *)>")
# <PS>홍길동</PS>, [홍길동](PS), [홍길동:PS] and 홍길동/B-PS
OTHER_MARKUP = re.compile(
    r"<([A-Z_]{2,20})>[^<\n]{1,80}</\1>|\[[^][\n]{1,80}(?:\]\([A-Z_]{2,20}\)|[:/][A-Z_]{2,20}\])"
    r"|\S/B[-_][A-Z_]{2,20}\b"
)


def parse_markup(line: str) -> tuple[str, list[Entity]]:
    """Return a line's text without its markup, and the entities that were marked."""
    entities, removed = [], 0
    for match in MARKUP.finditer(line):
        start = match.start() - removed
        entities.append(Entity(start, start + len(match[1]), match[2] or match[3]))
        removed += len(match[0]) - len(match[1])
    return MARKUP.sub(r"\1", line), entities


def mark_up(record: Record) -> str:
    text, parts, at = one_line(record.text), [], 0
    for start, end, label in record.entities or ():
        parts.append(f"{text[at:start]}<{text[start:end]}:{label}>")
        at = end
    return "".join(parts) + text[at:]


def read_plain(text: str, name: str, problems: Problems) -> list[Record]:
    lines = enumerate(text.split("\n"), 1)
    return [Record(line.strip(), origin=f"{name}:{number}") for number, line in lines if line.strip()]


def read_inline(text: str, name: str, problems: Problems) -> list[Record]:
    records = read_plain(text, name, problems)
    for record in records:
        record.text, record.entities = parse_markup(record.text)
    labels = "|".join({re.escape(e.label) for record in records for e in record.entities or ()})
    broken = re.compile(rf"[:：] *(?:{labels}) *>|<[^<>]{{1,80}}[:：](?:{labels})(?![A-Za-z])", re.IGNORECASE)
    for record in records:
        if labels and (match := broken.search(record.text)):
            problems.add(record, f"unclosed or nested markup at {match[0]!r}")
    return records


def write_inline(records: Iterable[Record]) -> Iterator[str]:
    return (mark_up(record) + "\n" for record in records)


def write_plain(records: Iterable[Record]) -> Iterator[str]:
    return (one_line(record.text) + "\n" for record in records)
