"""User dictionaries: a word a line with optional columns, or the files of mecab-ko, Kiwi and KOMORAN."""

import json
import math
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..korean.hangul import TYPED_LETTERS
from .records import Morpheme
from .rows import best_separator, split_row
from .text import read_text

_COLUMNS = ("word", "tag", "label", "id", "weight")
_HEADINGS = {name: name for name in _COLUMNS} | {
    "단어": "word",
    "품사": "tag",
    "pos": "tag",
    "score": "weight",
}
_COMMENT = re.compile(r'"?#(?:[#\s]|$)|```')
_JSON_OBJECT, _JSON_ARRAY = re.compile(r'\s*\{\s*"'), re.compile(r"\s*\[\s*\{")
_TAG = re.compile(r"(?i)(?:.+/)?[A-Z]{1,4}(?:\+[A-Z]{2,4})*(?:-[IR])?|")
_COMMON_TAG = re.compile(r"(?i)NN[GPB]|V[VA](?:-[IR])?|MAG")
# Kiwi's 사귀/VV + 었/EP. A form may hold spaces, slashes and a homograph's number.
_KIWI_MORPHEME = re.compile(r"(.+?)(?:__\d+)?/([A-Za-z][\w-]*)(?: *\+ *|$)")
_KIWI_REMARK = re.compile(r"#.*|<.+>|\.\d+")  # after the score: a comment, a dialect or a sense
_ESCAPE_OR_SET = re.compile(r"\\.|\[\^?\]?(?:\\.|[^]\\])*\]")
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+(?:[eE][+-]?\d+)?")
# For each Sejong tag, the tags of mecab-ko, Kiwi and KOMORAN that stand for it.
_OTHER_NAMES = {
    "NNB": "NNBC",
    "NNG": "NF NA UN",
    "NNP": "USER0 USER1 USER2 USER3 USER4",
    "MMA": "MM",
    "MM": "MMA MMD MMN",
    "XSA": "XSM",
    "SL": "W_URL W_EMAIL W_HASHTAG W_MENTION",
    "SN": "W_SERIAL",
    "SP": "SC",
    "SS": "SSO SSC",
    "SW": "SY SB W_EMOJI",
}
_SEJONG_TAGS = {other: tag for tag, others in _OTHER_NAMES.items() for other in others.split()}


class UserWord(NamedTuple):
    """One entry of a user dictionary. Only the word is required."""

    word: str
    tag: str = ""  # empty: a proper noun
    label: str = ""
    id: str = ""
    weight: float = 0.0
    morphemes: tuple[Morpheme, ...] = ()  # where they are not just the word itself
    is_literal: bool = False  # as in a model of format 1, where spaces and slashes meant nothing more

    def pattern(self) -> re.Pattern[str] | None:
        """The regular expression that the word is, if it stands between slashes."""
        is_pattern = len(self.word) > 2 and self.word[0] == self.word[-1] == "/" and not self.is_literal
        return re.compile(_ESCAPE_OR_SET.sub(_korean_boundary, self.word[1:-1])) if is_pattern else None

    @property
    def is_loose(self) -> bool:
        """Whether it has spaces, and so matches however a text spaces it."""
        return " " in self.word and not self.is_literal and not self.pattern()


def _korean_boundary(part: re.Match[str]) -> str:
    """To Python, a code and its particle are one word. So a word boundary also holds where ASCII ends."""
    return r"(?:\b|(?a:\b))" if part[0] == r"\b" else part[0]


def model_tag(tag: str, tags: Sequence[str]) -> str:
    """The one of a model's tags that a dictionary's tag means, or the tag itself if none does."""
    plain = re.sub("-[IR]$", "", tag.upper())  # Kiwi marks irregular stems; we let the text decide
    forms = (tag, plain, tag.lower(), _SEJONG_TAGS.get(plain, tag))
    return next((form for form in forms if form in tags), tag)


def phrase_words(patterns: Iterable[tuple[int, Any]], place: str) -> list[tuple[int, UserWord]]:
    """The numbered phrase patterns of spaCy's `entity_ruler` as entries. `place` goes before a number."""
    entries, skipped = [], []
    for number, item in patterns:
        fields = item if isinstance(item, Mapping) else {}
        pattern, label = fields.get("pattern"), fields.get("label")
        if not isinstance(pattern, str | list) or not isinstance(label, str) or not label:
            raise InputError(
                f'{place}{number}: a pattern has the form {{"label": "OG", "pattern": "한국은행"}}'
            )
        if isinstance(pattern, list):
            skipped.append(number)
        else:
            if pattern[:1] == pattern[-1:] == "/":  # a phrase is never a regular expression
                pattern = f"/{re.escape(pattern)}/"
            entries.append((number, UserWord(pattern, label=label, id=str(fields.get("id") or ""))))
    if skipped:
        advice = "leave those to the entity_ruler"
        warnings.warn(
            f"{place}{skipped[0]}: {len(skipped)} token patterns are skipped; {advice}", stacklevel=3
        )
    return entries


def _json_line(path: str | Path, number: int, line: str) -> tuple[int, Any]:
    try:
        return number, json.loads(line)
    except ValueError as error:
        raise InputError(f"{path}:{number}: not JSON ({error})") from None


def read_user_words(path: str | Path) -> list[tuple[int, UserWord]]:
    """Read a file's entries, each with the number of its line."""
    if Path(path).suffix.lower() in (".xlsx", ".xls"):
        raise InputError(f"{path}: a user dictionary is a text file; save this one as CSV.")
    numbered = enumerate(read_text(path).split("\n"), 1)
    lines = [(number, line) for number, line in numbered if line.strip(" \t,;|") and not _COMMENT.match(line)]
    if _JSON_ARRAY.match(text := "\n".join(line for _, line in lines)):
        return phrase_words(enumerate(_json_line(path, lines[0][0], text)[1], 1), f"{path}: pattern ")
    if any(_JSON_OBJECT.match(line) for _, line in lines[:10]):
        return phrase_words((_json_line(path, *numbered_line) for numbered_line in lines), f"{path}:")
    separator = _separator([line for _, line in lines[:1000] if not line.startswith("#")] or ["\t"])
    rows = [(number, fields) for number, line in lines if (fields := _split(line, separator))]
    all_tagged = all(len(fields) > 1 for _, fields in rows if not fields[0].startswith("#"))
    rows = [(number, fields) for number, fields in rows if not _is_comment(fields, all_tagged)]
    columns: Sequence[str] = _COLUMNS
    for index, (_, fields) in enumerate(rows[:3]):
        if _is_heading(fields):
            columns, rows = [_HEADINGS.get(field.lower(), "") for field in fields], rows[index + 1 :]
            break
    if not rows:
        raise InputError(f"{path}: holds no words")
    entries = []
    for number, fields in rows:
        if fields[0].endswith("$") and "/" in "".join(fields[1:2]):
            warnings.warn(
                f"{path}:{number}: Kiwi's rule {fields[0]} is no word, and is skipped", stacklevel=2
            )
            continue
        try:
            entries.append((number, _mecab_entry(fields) if _is_mecab(fields) else _entry(fields, columns)))
        except ValueError as error:
            raise InputError(f"{path}:{number}: {error}") from None
    return entries


def _separator(lines: list[str]) -> str:
    """Words may hold commas and spaces, so these separate only where tags or headings follow them."""
    tabbed = sum("\t" in line.strip() for line in lines)
    fitting, separator = best_separator(lines, _is_entry, ",;|")
    ends = {line.rstrip()[-1:] for line in lines}
    if is_padded := not fitting and len(ends) == 1 and ends < set(",;|"):  # a spreadsheet's lone column
        (separator,) = ends
    rows = [fields for line in lines if len(fields := split_row(line, separator)) > 1]
    is_padded = is_padded and not rows
    if len(rows) >= tabbed and (2 * fitting > len(rows) or any(map(_is_heading, rows[:3])) or is_padded):
        return separator
    spaced_tag = any(_COMMON_TAG.fullmatch(field) for line in lines for field in line.split()[1:])
    return " " if spaced_tag and not tabbed else "\t"


def _is_entry(fields: list[str]) -> bool:
    return len(fields) > 1 and (bool(_TAG.fullmatch(fields[1])) or _is_mecab(fields) or _is_heading(fields))


def _split(line: str, separator: str) -> list[str]:
    fields = split_row(line, separator)
    if separator != " ":
        return fields
    tag = next((i for i in range(1, len(fields)) if _COMMON_TAG.fullmatch(fields[i])), None)
    tag = tag or (len(fields) - 1 if len(fields) > 1 and _TAG.fullmatch(fields[-1]) else len(fields))
    return [" ".join(fields[:tag]), *fields[tag:]]


def _is_comment(fields: list[str], others_have_tags: bool) -> bool:
    """A hashtag such as #맛집 is a word, but only where it is written as the file's other words are."""
    return fields[0].startswith("#") and (
        " " in fields[0] or _has_kiwi_score(fields) or (others_have_tags and len(fields) == 1)
    )


def _has_kiwi_score(fields: list[str]) -> bool:
    return (
        len(fields) > 2
        and bool(_NUMBER.fullmatch(fields[2]))
        and all(map(_KIWI_REMARK.fullmatch, fields[3:]))
    )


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
        return UserWord(word, tag)
    parts = re.findall(r"([^/+]+)/(\w+)/[^+]*", fields[11]) if len(fields) > 11 else []
    if not parts:
        raise ValueError(f"the tag {tag} needs an expression, such as 흘리/VV/*+었/EP/*, in column 12")
    return UserWord(word, parts[0][1], morphemes=tuple(parts))


def _entry(fields: list[str], columns: Sequence[str]) -> UserWord:
    if any(field.startswith('"') and field.count('"') == 1 for field in fields):
        raise ValueError("a quotation mark is not closed; a field can't hold a line break")
    if columns is _COLUMNS and _has_kiwi_score(fields):
        fields, columns = fields[:3], ("word", "tag", "weight")
    elif columns is _COLUMNS and len(fields) == 3 and fields[2].startswith("#"):
        fields = fields[:2]
    if len(fields) > len(columns):
        raise ValueError(f"{len(fields)} columns, but there are only {', '.join(columns)}")
    values = dict(zip(columns, fields, strict=False))
    written = values.pop("weight", "") or "0"
    weight = float(written.replace(",", ".")) if _NUMBER.fullmatch(written) else math.nan
    if not math.isfinite(weight):
        raise ValueError(f"the weight {written!r} is not a number")
    word, tag, label, id = (values.get(name, "") for name in _COLUMNS[:4])
    if "/" not in tag or _KIWI_MORPHEME.sub("", tag):
        return UserWord(word, tag, label, id, weight)
    morphemes = tuple((form.translate(TYPED_LETTERS), tag) for form, tag in _KIWI_MORPHEME.findall(tag))
    return UserWord(word, morphemes[0][1], label, id, weight, morphemes)
