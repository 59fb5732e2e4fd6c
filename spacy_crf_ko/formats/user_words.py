"""User dictionaries: a word a line with optional columns, or mecab-ko's CSV."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .records import Morpheme
from .rows import split_row
from .text import read_text

_COLUMNS = ("word", "tag", "label", "id", "weight")
_HEADINGS = {name: name for name in _COLUMNS} | {
    "단어": "word",
    "품사": "tag",
    "pos": "tag",
    "score": "weight",
}
_COMMENT = re.compile(r'"?#(?:[#\s]|$)|```')  # #맛집 is a word
_TAG = re.compile(r"(?i)[A-Z]{1,4}(?:\+[A-Z]{2,4})*|")
_COMMON_TAG = re.compile(r"(?i)NN[GPB]|V[VA]|MAG")
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+(?:[eE][+-]?\d+)?")
_MECAB_TAGS = {"NNBC": "NNB", "MM": "MMA", "SY": "SW", "SC": "SP", "SSO": "SS", "SSC": "SS"}


class UserWord(NamedTuple):
    word: str
    tag: str = ""  # empty: a proper noun
    label: str = ""
    id: str = ""
    weight: float = 0.0
    morphemes: tuple[Morpheme, ...] = ()  # of a word that is several, as mecab-ko's CSV can say


def read_user_words(path: str | Path) -> list[tuple[int, UserWord]]:
    """(line number, entry) for each entry of a file."""
    numbered = enumerate(read_text(path).split("\n"), 1)
    lines = [(number, line) for number, line in numbered if line.strip(" \t,;|") and not _COMMENT.match(line)]
    separator = _separator([line for _, line in lines[:1000]])
    rows = [(number, _split(line, separator)) for number, line in lines]
    columns: Sequence[str] = _COLUMNS
    for index, (_, fields) in enumerate(rows[:3]):
        if _is_heading(fields):
            columns, rows = [_HEADINGS.get(field.lower(), "") for field in fields], rows[index + 1 :]
            break
    if not rows:
        raise InputError(f"{path}: holds no words")
    entries = []
    for number, fields in rows:
        try:
            entries.append((number, _mecab_entry(fields) if _is_mecab(fields) else _entry(fields, columns)))
        except ValueError as error:
            raise InputError(f"{path}:{number}: {error}") from None
    return entries


def _separator(lines: list[str]) -> str:
    """Words may hold commas and spaces, so these separate only where tags or headings follow them."""
    tabbed = sum("\t" in line.strip() for line in lines)
    for separator in ",;|":
        rows = [fields for line in lines if len(fields := split_row(line, separator)) > 1]
        fitting = sum(bool(_TAG.fullmatch(row[1])) or _is_mecab(row) for row in rows)
        if len(rows) >= tabbed and (
            2 * fitting > len(rows)
            or any(map(_is_heading, rows[:3]))
            or (not rows and all(line.rstrip().endswith(separator) for line in lines))
        ):
            return separator
    spaced_tag = any(_COMMON_TAG.fullmatch(field) for line in lines for field in line.split()[1:])
    return " " if spaced_tag and not tabbed else "\t"


def _split(line: str, separator: str) -> list[str]:
    fields = split_row(line, separator)
    if separator != " ":
        return fields
    tag = next((i for i in range(1, len(fields)) if _COMMON_TAG.fullmatch(fields[i])), None)
    tag = tag or (len(fields) - 1 if len(fields) > 1 and _TAG.fullmatch(fields[-1]) else len(fields))
    return [" ".join(fields[:tag]), *fields[tag:]]


def _is_heading(fields: list[str]) -> bool:
    names = [_HEADINGS.get(field.lower()) for field in fields]
    return "word" in names and len(names) - names.count(None) > 1


def _is_mecab(fields: list[str]) -> bool:
    return (
        len(fields) >= 5
        and all(re.fullmatch(r"-?\d*|\*", field) for field in fields[1:4])
        and fields[4][:1].isalpha()
    )


def _mecab_entry(fields: list[str]) -> UserWord:
    """surface, left id, right id, cost, tag, class, final, reading, type, first tag, last tag, expression"""
    word, tag = fields[0], fields[4].upper()
    if "+" not in tag:
        return UserWord(word, _MECAB_TAGS.get(tag, tag))
    parts = re.findall(r"([^/+]+)/(\w+)/[^+]*", fields[11]) if len(fields) > 11 else []
    if not parts:
        raise ValueError(f"the tag {tag} needs an expression, such as 흘리/VV/*+었/EP/*, in column 12")
    morphemes = tuple((form, _MECAB_TAGS.get(tag, tag)) for form, tag in parts)
    return UserWord(word, morphemes[0][1], morphemes=morphemes)


def _entry(fields: list[str], columns: Sequence[str]) -> UserWord:
    if any(field.startswith('"') and field.count('"') == 1 for field in fields):
        raise ValueError("a quotation mark is not closed; a field can't hold a line break")
    if len(fields) > len(columns):
        raise ValueError(f"{len(fields)} columns, but there are only {', '.join(columns)}")
    values = dict(zip(columns, fields, strict=False))
    if columns is _COLUMNS and len(fields) == 3 and _NUMBER.fullmatch(fields[2]):
        values["weight"] = values.pop("label")  # word, tag, score, as in Kiwi's files
    written = values.pop("weight", "") or "0"
    weight = float(written.replace(",", ".")) if _NUMBER.fullmatch(written) else math.nan
    if not math.isfinite(weight):
        raise ValueError(f"the weight {written!r} is not a number")
    word, tag, label, id = (values.get(name, "") for name in _COLUMNS[:4])
    return UserWord(word, tag, label, id, weight)
