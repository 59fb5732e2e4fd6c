"""Names to draw at random, by kind, and the swapping of them into KLUE-NER's sentences."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from fill_chat_templates import Filler, held_out_names
from known_names import CORPUS, articles, common_words, lines, listed_companies, well_known

from spacy_crf_ko.formats import Entity, Record, read_records
from spacy_crf_ko.korean.mecab import DEFAULT_BINDING, parser
from spacy_crf_ko.training.swapping import invent_name, swap_names

USABLE = re.compile(r"[가-힣A-Za-z][가-힣A-Za-z0-9&. -]{0,13}[가-힣A-Za-z]")
SURNAMES = "김이박최정강조윤장임한오서신권황안송전홍유고문양손배백허남심노하곽성차주우구민류나진지엄채원천방"
KOREAN_NAME = re.compile(f"[{SURNAMES}][가-힣]{{2}}")
# What may stand in the place of a name of each of konec's subclasses. A kind may be repeated for weight.
STAND_INS = {
    (
        "OG",
        "OGG_ECONOMY",
    ): "company company listed listed famous famous famous brand new_company new_foreign wordy legal",
    ("OG", "OGG_MEDIA"): "media media company",
    ("OG", "OGG_SPORTS"): "team team team new_foreign",
    ("OG", "OGG_EDUCATION"): "school",
    ("OG", "OGG_POLITICS"): "office office office body company famous",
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
SUBCLASSES = {  # of the names in lists, for sentences that konec lacks
    "company": "OGG_ECONOMY",
    "media": "OGG_MEDIA",
    "team": "OGG_SPORTS",
    "office": "OGG_POLITICS",
    "body": "OGG_OTHERS",
    "school": "OGG_EDUCATION",
    "korean_place": "LCP_COUNTY",
    "place": "LCP_CITY",
    "station": "LC_OTHERS",
    "country": "LCP_COUNTRY",
}
WORDY_OPENINGS = "한 두 세 네 새 참 온 늘 첫 더 큰 푸른 좋은 우리 모두"
LEGAL_FORMS = ("(주){}", "(주){}", "㈜{}", "{}(주)", "{}㈜", "주식회사 {}", "{} 주식회사")


def validation_names() -> set[str]:
    """The names that the model is measured on. They are never drawn."""
    records = read_records(CORPUS / "names-cases.txt")
    return held_out_names() | {r.text[e.start : e.end] for r in records for e in r.entities or ()}


class NamePools:
    """Draws a name of a kind: one of `known_names.NOUNS` or a few more. Well-known ones come oftener."""

    def __init__(self, data: Path, seed: int = 0) -> None:
        self.random = random.Random(seed)
        self.common = common_words(data)
        self.short_words = sorted(word for word in self.common if re.fullmatch("[가-힣]{2}", word))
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
        self.subclasses = {name: SUBCLASSES[kind] for kind in SUBCLASSES for name in self.pools[kind]}
        self.subclasses |= dict.fromkeys(self.pools["listed"], "OGG_ECONOMY")
        for kind, names in well_known().items():
            self.subclasses |= dict.fromkeys(names, SUBCLASSES.get(kind, ""))
            if kind == "company":
                self.pools["famous"] = names
            else:
                self.pools["surname" if kind == "person" else kind][:0] = names
        parse = parser(DEFAULT_BINDING)
        # Companies that bear their founder's name, as Ford does, look like people to all but the lexicon.
        companies = self.pools["famous"] + self.pools["company"]
        self.pools["namesake"] = [name for name in companies if ",인명," in parse(name)]
        self._weights = {
            kind: list(accumulate((rank + len(names) / 30) ** -0.7 for rank in range(len(names))))
            for kind, names in self.pools.items()
        }

    def draw(self, kinds: str) -> str:
        """A name of one of the kinds, which are parted by spaces."""
        kind = self.random.choice(kinds.split())
        if kind == "legal":
            return self.random.choice(LEGAL_FORMS).format(self.draw("listed new_company"))
        if kind == "new_company":
            return invent_name(self.pools["listed"], self.random)
        if kind == "new_foreign":
            return invent_name(self.pools["company"], self.random)
        if kind == "wordy":  # companies name themselves with everyday words too
            return self.random.choice(WORDY_OPENINGS.split()) + self.random.choice(self.short_words)
        if kind == "like_particle":
            return self.draw("korean")[:2] + self.random.choice("의의은이도만가로")
        if kind == "famous":
            return self.random.choice(self.pools[kind])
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
            return "korean korean korean korean invented invented invented stage_name like_particle"
        if len(name) < 2 or re.match(r"\S |.*[A-Za-z]|.모$", name):  # 김 씨, A, 김모
            return ""
        return "foreign" if " " in name else "surname surname stage_name band character"
    if len(name) < 2 or (name in pools.common and subclass not in ("LCP_COUNTRY", "OGG_ECONOMY")):  # 경찰
        return ""
    return "" if " " in name and subclass.startswith("LCP") else STAND_INS.get((label, subclass), "")


def swapped(records: Sequence[Record], pools: NamePools, konec: dict[str, list[str]]) -> Iterator[Record]:
    """Each of the records that has a name to swap, with most of its names swapped."""
    for record in records:
        classes = konec.get(record.text) or [""] * len(record.text)

        def choose(name: str, entity: Entity, classes: list[str] = classes) -> str:
            kinds = _kinds(name, entity.label, classes[entity.start] or pools.subclasses.get(name, ""), pools)
            return pools.draw(kinds) if kinds and pools.random.random() < 0.8 else name

        if (new := swap_names(record, choose)).text != record.text:
            yield new
