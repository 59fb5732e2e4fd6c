"""One analysed record as a terminal table, as CoNLL-U or as HTML."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any, NamedTuple

from ..formats.terminal import printable, table_lines

Fields = dict[str, Any]

_MEANINGS = {
    "PS": "person",
    "LC": "location",
    "OG": "organisation",
    "DT": "date",
    "TI": "time",
    "QT": "quantity",
}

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


class Analysed(NamedTuple):
    number: int
    text: str
    others: dict[str, str]  # the record's other columns
    ents: list[Fields]
    sents: list[Fields]
    tokens: list[Fields]


def spelled(tokens: Sequence[Fields], separator: str = " + ") -> str:
    """The morphemes as form/TAG. A token that has none stands as it is."""
    return separator.join(
        separator.join(map("/".join, token["morphemes"])) or token["text"] for token in tokens
    )


def _words(record: Analysed) -> Iterator[tuple[str, str]]:
    """Each stretch between spaces, with its morphemes."""
    tokens, first = record.tokens, 0
    for i, token in enumerate(tokens, 1):
        if i == len(tokens) or tokens[i]["start"] > token["end"]:
            yield record.text[tokens[first]["start"] : token["end"]], spelled(tokens[first:i])
            first = i


def _confidence(entity: Fields) -> str:
    return "" if entity["confidence"] is None else f"{entity['confidence']:.2f}"


def _caption(record: Analysed) -> str:
    return " · ".join(f"{name}: {value}" for name, value in record.others.items())


def as_table(record: Analysed) -> str:
    lines = [printable(line) for line in (_caption(record), record.text) if line]
    if record.ents:
        rows = [
            (e["text"], f"{e['label']} {_MEANINGS.get(e['label'], '')}".rstrip(), _confidence(e))
            for e in record.ents
        ]
        lines += ["", *table_lines([("entity", "label", "confidence"), *rows], rule=True)]
    kind = "morphemes" if any(token["morphemes"] for token in record.tokens) else "tokens"
    lines += ["", *table_lines([("word", kind), *_words(record)], rule=True)]
    return "\n" * (record.number > 1) + "\n".join(lines) + "\n"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def as_conllu(record: Analysed) -> str:
    tokens, text = record.tokens, record.text
    ends = [token["end"] for token in tokens]
    marks: dict[int, str] = {}
    for entity in record.ents:
        first, last = bisect_right(ends, entity["start"]), bisect_right(ends, entity["end"])
        marks |= {i: f"NER={'I' if i > first else 'B'}-{entity['label']}" for i in range(first, last)}
    lines = [f"# newdoc id = {record.number}"]
    lines += [_one_line(f"# meta::{name} = {value}") for name, value in record.others.items()]
    for number, sentence in enumerate(record.sents, 1):
        first, last = bisect_right(ends, sentence["start"]), bisect_right(ends, sentence["end"])
        lines.append(f"# sent_id = {record.number}-{number}")
        lines.append(f"# text = {_one_line(text[sentence['start'] : sentence['end']])}")
        for i in range(first, last):
            token = tokens[i]
            misc = [marks[i]] if i in marks else []
            forms = "+".join(form for form, _ in token["morphemes"])
            if forms and forms != token["lemma"] and "|" not in forms:
                misc.append(f"OrigLemma={forms}")
            if text[token["end"] : token["end"] + 1].strip():
                misc.append("SpaceAfter=No")
            head = str(0 if token["head"] == i else token["head"] - first + 1) if "head" in token else ""
            relation = "root" if head == "0" else token.get("dep", "")
            fields = [token[key] for key in ("text", "lemma", "pos", "tag")]
            fields += ["", head, relation, "", "|".join(misc)]
            lines.append("\t".join([str(i - first + 1), *(_one_line(field) or "_" for field in fields)]))
        lines.append("")
    return "\n".join(lines) + "\n"


def as_html(record: Analysed) -> str:
    parts, at = [f"<article><header>{escape(_caption(record))}</header><p>"], 0
    for entity in record.ents:
        label = entity["label"]
        hue = 47 * sum(label.encode()) % 360
        parts.append(
            f'{escape(record.text[at : entity["start"]])}<mark style="--hue:{hue}" '
            f'title="{_MEANINGS.get(label, "")}">{escape(entity["text"])}'
            f"<small>{escape(label)} {_confidence(entity)}</small></mark>"
        )
        at = entity["end"]
    parts.append(f"{escape(record.text[at:])}</p><dl>")
    parts += [f"<div><dt>{escape(word)}</dt><dd>{escape(split)}</dd></div>" for word, split in _words(record)]
    return "".join(parts) + "</dl></article>\n"
