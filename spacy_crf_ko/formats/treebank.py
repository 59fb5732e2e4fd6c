"""Words with their morphemes: CoNLL-U and KLUE-DP."""

import re

from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats.records import Morpheme, Record, Word

_PLUS_ITEM = re.compile(r"(\+|[^+]+)(?:\+|$)")


def _pair(forms: list[str], tags: list[str]) -> tuple[Morpheme, ...]:
    return tuple(zip(forms, tags, strict=True)) if len(forms) == len(tags) else ()


def read_treebank(text: str, name: str) -> list[Record]:
    records = []
    sentence, words, first = "", [], 0  # type: ignore
    for number, line in enumerate([*text.split("\n"), ""], 1):
        if not line.strip():
            if words:
                records.append(Record(sentence.rstrip(), words=words, origin=f"{name}:{first}"))
            sentence, words = "", []
        elif not line.startswith("#"):
            row = line.split("\t")
            if len(row) not in (6, 10):
                raise InputError(f"{name}:{number}: expected 6 or 10 columns, found {len(row)}")
            if not row[0].isdigit():
                continue
            first = first if words else number
            if len(row) == 6:
                forms, tag, pos, misc = row[2].split(), row[3], "", {}
            else:
                misc = dict(item.partition("=")[::2] for item in row[9].split("|"))
                forms = _PLUS_ITEM.findall(misc.get("OrigLemma", row[2]))
                tag, pos = row[4].strip("_"), row[3].strip("_")
            morphemes = _pair(forms, [t for t in tag.split("+") if t])
            words.append(Word(len(sentence), len(sentence) + len(row[1]), morphemes, tag, pos))
            sentence += row[1] + ("" if misc.get("SpaceAfter") == "No" else " ")
    return records
