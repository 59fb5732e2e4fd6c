"""Text in which the entity model should find no name: ordinary words, also where names often stand."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from known_names import lines

from spacy_crf_ko.formats import Entity, Record
from spacy_crf_ko.korean.mecab import DEFAULT_BINDING, parser
from spacy_crf_ko.training.swapping import swap_names

NAME_LABELS = ("PS", "LC", "OG")
MORPHEME = re.compile(r"(?m)^(\S+)\t(\w+)")
# Names that are spelled like common words: the people of the dictionary's examples, surnames and religions.
NAMED = re.compile(
    r"지수|민준|유민|승규|영수|수미|민수|철수|영희|\b[김박최정강조윤임황송홍허노]\b|(?:불|독|주|례|유|신|람)교"
    r"|\b\w (?:씨|군|양|모|여사|선생|교수|박사|사장|회장|[과부차팀]장|대리|의원|감독|기자|형사|선수)"
)
SUFFIXES = "일 자 비 감 력 성 처 명 료 란 용 품 서 인 원 값 량 률"


class Nouns:
    """The dictionary's common nouns, but for those that KLUE-NER often marks, such as 경찰."""

    def __init__(self, data: Path, gold: list[Record], seed: int = 0) -> None:
        self.random = random.Random(seed)
        names = Counter(
            r.text[e.start : e.end] for r in gold for e in r.entities or () if e.label in NAME_LABELS
        )
        marked = {name for name, count in names.items() if count >= 3 and len(name) > 1}
        self.parse = parser(DEFAULT_BINDING)
        rows = [line.split("\t") for line in lines(data / "krdict/words.tsv.gz")[1:]]
        proper = re.compile("나라|도시|수도|[섬산강도시]\\.$|왕|학자|장군")
        self.words = {row[0] for row in rows} - {row[0] for row in rows if proper.search(row[-1])} - marked
        self.nouns = sorted({row[0] for row in rows if row[1] == "명사" and len(row[0]) > 1} & self.words)
        self.actions = [noun for noun in self.nouns if noun + "하다" in self.words and len(noun) == 2]

    def draw(self) -> str:
        """A noun, or one that is made up as forms and shops do: 접수일, 착용감."""
        if self.random.random() < 0.7:
            return self.random.choice(self.nouns)
        return self.random.choice(self.actions) + self.random.choice(SUFFIXES.split())

    def without_names(self, texts: Iterable[str]) -> Iterator[Record]:
        """Those whose nouns are all common, as records that leave only dates, times and quantities open."""
        for text in texts:
            morphemes = MORPHEME.findall(parsed := self.parse(text))
            nouns = (form for form, tag in morphemes if tag in ("NNG", "NNP", "SL", "SH", "UNKNOWN"))
            if self.words.issuperset(nouns) and not NAMED.search(text) and ",지명," not in parsed:
                yield Record(text, [], complete_labels=NAME_LABELS)

    def slots(self, record: Record) -> Iterator[Entity]:
        """The common nouns that touch no entity, with an empty label."""
        end = 0
        for form, tag in MORPHEME.findall(self.parse(record.text)):
            start = record.text.index(form, end)
            end = start + len(form)
            is_free = all(end < entity.start or start > entity.end for entity in record.entities or ())
            if tag == "NNG" and len(form) > 1 and is_free:
                yield Entity(start, end, "")

    def swapped(self, records: Iterable[Record]) -> Iterator[Record]:
        """The records with other nouns in the places of some of their nouns."""
        for record in records:
            slots = [slot for slot in self.slots(record) if self.random.random() < 0.35]
            marked = replace(record, entities=[*(record.entities or ()), *slots])
            new = swap_names(marked, lambda name, entity: name if entity.label else self.draw())
            yield replace(new, entities=[entity for entity in new.entities or () if entity.label])
