"""Sentences with names as headlines write them, in one Hanja: 美 for 미국. In Wikipedia, Hanja are people."""

import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from spacy_crf_ko.formats import Entity, Record
from spacy_crf_ko.korean.particles import respell_particle

# Each Hanja, its reading, and the name that it stands for. The commonest come first.
COUNTRIES = (
    "美미미국 中중중국 日일일본 北북북한 韓한한국 英영영국 獨독독일 佛불프랑스 露러러시아 伊이이탈리아"
    " 印인인도 加가캐나다 濠호호주 臺대대만 越월베트남 泰태태국 亞아아시아"
)
OFFICES = "靑청청와대 檢검검찰 警경경찰"
DURING = re.compile(r"(?<=[가-힣] )중(?=\b|[이인에])")
_COUNTRIES = {word[2:]: word[:2] for word in COUNTRIES.split()}
_OFFICES = {word[2:]: word[:2] for word in OFFICES.split()}


def in_hanja(records: Iterable[Record], chance: random.Random) -> Iterator[Record]:
    """Those of the records that name such a country or office, with Hanja for it or for another country."""
    countries = list(_COUNTRIES.values())
    weights = [1 / (rank + 2) for rank in range(len(countries))]
    for record in records:
        old = sorted(record.entities or ())
        starts = [entity.start for entity in old] + [len(record.text)]
        text, entities = record.text[: starts[0]], []
        for (start, end, label), next_start in zip(old, starts[1:], strict=True):
            name, after = record.text[start:end], record.text[end:next_start]
            if short := chance.choices(countries, weights)[0] if name in _COUNTRIES else _OFFICES.get(name):
                name, after = short[0], respell_particle(after, name, short[1])
                if chance.random() < 0.4:  # 美증시, 中서
                    after = re.sub("^(?: (?=[가-힣]{2})|에(?=서 ))", "", after)
            entities.append(Entity(len(text), len(text) + len(name), label))
            text += name + after
        if text != record.text:
            yield replace(record, text=text, entities=entities)


def with_plain_hanja(records: Iterable[Record]) -> Iterator[Record]:
    """Those that have 중 for "during" or "among" outside their entities, with 中 for it: it is no China."""
    for record in records:
        letters = list(record.text)
        for place in (match.start() for match in DURING.finditer(record.text)):
            if not any(start <= place < end for start, end, _ in record.entities or ()):
                letters[place] = "中"
        if (text := "".join(letters)) != record.text:
            yield replace(record, text=text)
