"""One analysed record as a terminal table, as CoNLL-U or as HTML."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import Any

from ..formats.records import Entity
from ..formats.tables.batches import Row
from ..formats.terminal import printable, table_lines
from ..formats.treebank import ConlluWord, conllu_sentence
from ..korean.glossary import ENTITIES
from .analyses import VALUE_FIELDS, EntityRecord, TextAnalysis, TokenRecord, flat_value

PAGE_START = """<!doctype html>
<html lang="ko">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Analysis</title>
<style>
:root { color-scheme: light dark; }
body { font: 17px/2 system-ui, "Apple SD Gothic Neo", "Malgun Gothic", sans-serif; max-width: 60rem;
  margin: 1rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
article { padding: 1rem 0; border-bottom: 1px solid #8884; content-visibility: auto; }
p { margin: 0 0 .5rem; white-space: pre-wrap; }
header, dd { font-size: .8rem; opacity: .75; }
mark { color: inherit; background: hsl(var(--hue) 85% 55% / .28); border-radius: 4px; padding: 2px 4px; }
mark small { font-size: .65em; font-weight: 600; margin-left: .4em; white-space: nowrap; }
dl { display: flex; flex-wrap: wrap; gap: .5rem 1.25rem; margin: 0; line-height: 1.4; font-size: .9rem; }
dd { margin: 0; }
</style>
</head>
<body>
"""
PAGE_END = "</body>\n</html>\n"


class Analysed(TextAnalysis):
    """One record of the input, with its analysis."""

    number: int
    text: str
    others: dict[str, str]  # the record's other columns


def spelled(tokens: Sequence[TokenRecord], separator: str = " + ") -> str:
    """Write the morphemes as form/TAG. A token that has none stands as it is."""
    return separator.join([separator.join(map("/".join, token.morphemes)) or token.text for token in tokens])


def _words(record: Analysed) -> Iterator[tuple[str, str]]:
    """Yield each stretch between spaces, with its morphemes."""
    tokens, first = record.tokens, 0
    for i, token in enumerate(tokens, 1):
        if i == len(tokens) or tokens[i].start > token.end:
            yield record.text[tokens[first].start : token.end], spelled(tokens[first:i])
            first = i


def _confidence(entity: EntityRecord) -> str:
    return "" if entity.confidence is None else f"{entity.confidence:.2f}"


def _caption(record: Analysed) -> str:
    return " · ".join(f"{name}: {value}" for name, value in record.others.items())


def _value(parts: Iterable[Any]) -> str:
    """Write the parts of a flat value as in "100,000 KRW ~ 200,000"."""
    return " ".join(
        "~ " * name.startswith("until") + (part if isinstance(part, str) else f"{part:,}")
        for name, part in zip(VALUE_FIELDS, parts, strict=True)
        if part is not None
    )


def as_table(record: Analysed) -> str:
    lines = [printable(line) for line in (_caption(record), record.text) if line]
    if record.ents:
        rows = [("entity", "label", "confidence", "value")]
        for e in record.ents:
            label = f"{e.label} {ENTITIES.get(e.label, '')}".rstrip()
            rows.append((e.text, label, _confidence(e), _value(flat_value(e.value))))
        width = 4 if any(entity.value for entity in record.ents) else 3
        lines += ["", *table_lines([row[:width] for row in rows], rule=True)]
    kind = "morphemes" if any(token.morphemes for token in record.tokens) else "tokens"
    lines += ["", *table_lines([("word", kind), *_words(record)], rule=True)]
    return "\n" * (record.number > 1) + "\n".join(lines) + "\n"


def as_entity_table(entities: Sequence[Row]) -> str:
    """Show the columns of `entity_rows` that fit a terminal."""
    rows = [["record", "entity", "name", "label", "kind", "value"]]
    for row in entities:
        cells = [row[f"entity_{name}"] or "" for name in ("name", "label", "kind")]
        rows.append(
            [str(row["record"]), row["entity"], *cells, _value(row[f"value_{n}"] for n in VALUE_FIELDS)]
        )
    return "\n".join(table_lines(rows, rule=True)) + "\n" if entities else ""


def as_conllu(record: Analysed) -> str:
    comments = [f"newdoc id = {record.number}", *(f"meta::{name} = {v}" for name, v in record.others.items())]
    blocks = [f"# {' '.join(comment.split())}\n" for comment in comments]
    starts, entity_starts = [token.start for token in record.tokens], [entity.start for entity in record.ents]
    for number, sentence in enumerate(record.sents, 1):
        first, last = bisect_left(starts, sentence.start), bisect_left(starts, sentence.end)
        words = []
        for i, t in enumerate(record.tokens[first:last], first):
            head = "" if t.head is None else "0" if t.head == i else str(t.head - first + 1)
            relation = "root" if head == "0" else t.dep or ""
            words.append(ConlluWord(t.start, t.end, t.morphemes, t.tag, t.pos, t.lemma, head, relation))
        own = record.ents[
            bisect_left(entity_starts, sentence.start) : bisect_left(entity_starts, sentence.end)
        ]
        entities = [Entity(entity.start, entity.end, entity.label) for entity in own]
        blocks.append(conllu_sentence(f"{record.number}-{number}", record.text, words, entities))
    return "".join(blocks)


def as_html(record: Analysed) -> str:
    parts, at = [f"<article><header>{escape(_caption(record))}</header><p>"], 0
    for entity in record.ents:
        hue = 47 * sum(entity.label.encode()) % 360
        title = f"{ENTITIES.get(entity.label, '')} {_value(flat_value(entity.value))}".strip()
        parts.append(
            f'{escape(record.text[at : entity.start])}<mark style="--hue:{hue}" title="{escape(title)}">'
            f"{escape(entity.text)}<small>{escape(entity.label)} {_confidence(entity)}</small></mark>"
        )
        at = entity.end
    parts.append(f"{escape(record.text[at:])}</p><dl>")
    parts += [f"<div><dt>{escape(word)}</dt><dd>{escape(split)}</dd></div>" for word, split in _words(record)]
    return "".join(parts) + "</dl></article>\n"
