"""Names to draw at random, by kind, and the swapping of them into KLUE-NER's sentences."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from fill_chat_templates import CORPUS, Filler, held_out_names
from known_names import articles, common_words, lines, listed_companies

from spacy_crf_ko.formats import Entity, Record, read_records
from spacy_crf_ko.training.swapping import swap_names

USABLE = re.compile(r"[가-힣A-Za-z][가-힣A-Za-z0-9&. -]{0,13}[가-힣A-Za-z]")
SURNAMES = "김이박최정강조윤장임한오서신권황안송전홍유고문양손배백허남심노하곽성차주우구민류나진지엄채원천방"
KOREAN_NAME = re.compile(f"[{SURNAMES}][가-힣]{{2}}")
# What may stand in the place of a name of each of konec's subclasses. A kind may be repeated for weight.
STAND_INS = {
    ("OG", "OGG_ECONOMY"): "company company company listed listed brand legal",
    ("OG", "OGG_MEDIA"): "media media company",
    ("OG", "OGG_SPORTS"): "team",
    ("OG", "OGG_EDUCATION"): "school",
    ("OG", "OGG_POLITICS"): "office office body company listed",
    ("OG", "OGG_OTHERS"): "body body office company",
    ("OG", "OGG_MEDICINE"): "body company",
    ("OG", "OGG_SCIENCE"): "body company",
    ("OG", "OGG_ART"): "company body",
    ("OG", "LCP_COUNTRY"): "country",
    ("LC", "LCP_COUNTRY"): "country",
    ("LC", "LCP_CITY"): "place korean_place",
    ("LC", "LCP_CAPITALCITY"): "place korean_place",
    ("LC", "LCP_PROVINCE"): "place korean_place",
    ("LC", "LCP_COUNTY"): "korean_place",
    ("LC", "LC_OTHERS"): "station",
    ("LC", "AF_BUILDING"): "station",
}
LEGAL_FORMS = ("(주){}", "(주){}", "㈜{}", "{}(주)", "{}㈜", "주식회사 {}", "{} 주식회사")


def validation_names() -> set[str]:
    """The names that the model is measured on. They are never drawn."""
    records = [record for path in CORPUS.glob("names-cases.txt") for record in read_records(path)]
    return held_out_names() | {r.text[e.start : e.end] for r in records for e in r.entities or ()}


class NamePools:
    """Draws a name of a kind: one of `known_names.NOUNS` or a few more. Well-known ones come oftener."""

    def __init__(self, data: Path, seed: int = 0) -> None:
        self.random = random.Random(seed)
        self.common = common_words(data)
        unused = validation_names()
        self.invented = Filler(seed, unused)
        pools: dict[str, list[str]] = defaultdict(list)
        for name, _, sentence, kind in articles(data):
            if kind == "person":
                kind = "korean" if KOREAN_NAME.fullmatch(name) else "foreign" if " " in name else "stage_name"
                if kind == "foreign" and name.count(" ") == 1:
                    pools["surname"].append(name.split()[-1])
            elif kind == "place" and re.search("대한민국|광역시|특별시|[경강충전]..?[남북기원]도", sentence):
                kind = "korean_place"
                pools[kind].append(name[:-1] if name[-1] in "시군" else name)
            elif kind == "team" and "대표팀" in name:
                continue
            pools[kind].append(name)
        pools["listed"] = listed_companies(data)[::-1]
        self.pools = {
            kind: [
                name
                for name in dict.fromkeys(names)
                if USABLE.fullmatch(name)
                and name not in unused
                and (kind == "country" or name not in self.common)
            ]
            for kind, names in pools.items()
        }
        self._weights = {
            kind: list(accumulate((rank + len(names) / 30) ** -0.7 for rank in range(len(names))))
            for kind, names in self.pools.items()
        }

    def draw(self, kinds: str) -> str:
        """A name of one of the kinds, which are parted by spaces."""
        kind = self.random.choice(kinds.split())
        if kind == "legal":
            return self.random.choice(LEGAL_FORMS).format(self.draw("listed company"))
        if kind == "invented":
            return self.invented.word("F")
        return self.random.choices(self.pools[kind], cum_weights=self._weights[kind])[0]


def subclasses(data: Path) -> dict[str, list[str]]:
    """konec's subclass at each character of each training sentence; empty where it is not known."""
    found = {}
    for block in "\n".join(lines(data / "konec/train.tsv.gz")).split("\n\n"):
        rows = [line.split("\t") for line in block.split("\n") if line and not line.startswith("## ")]
        found["".join(char for char, _ in rows)] = [tag[2:] for _, tag in rows]
    return found


def _kinds(name: str, label: str, subclass: str, pools: NamePools) -> str:
    """The kinds that can take this name's place, if any can."""
    if label == "PS":
        if KOREAN_NAME.fullmatch(name):
            return "korean korean korean invented invented stage_name"
        if len(name) < 2 or re.match(r"\S |.*[A-Za-z]|.모$", name):  # 김 씨, A, 김모
            return ""
        return "foreign" if " " in name else "surname surname stage_name band character"
    if len(name) < 2 or (name in pools.common and subclass != "LCP_COUNTRY"):  # 경찰, 정부
        return ""
    return "" if " " in name and subclass.startswith("LCP") else STAND_INS.get((label, subclass), "")


def swapped(records: Sequence[Record], pools: NamePools, konec: dict[str, list[str]]) -> Iterator[Record]:
    """Each of the records that has a name to swap, with most of its names swapped."""
    for record in records:
        classes = konec.get(record.text) or [""] * len(record.text)

        def choose(name: str, entity: Entity, classes: list[str] = classes) -> str:
            kinds = _kinds(name, entity.label, classes[entity.start], pools)
            return pools.draw(kinds) if kinds and pools.random.random() < 0.8 else name

        if (new := swap_names(record, choose)).text != record.text:
            yield new
