"""Train the model behind `ent._.kind` on konec's spans, and on listed words and names."""

import argparse
import random
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from known_names import listed_companies, well_known
from konec import read_konec, settled, standard_examples
from scipy.special import softmax
from spacy.language import Language
from spacy.util import minibatch
from thinc.api import fix_random_seed
from thing_pools import DESCRIBED_AS, PLACES_AND_BODIES, dictionary_things, listed_things, titles

import spacy_crf_ko
from spacy_crf_ko.crf.flat import Loss
from spacy_crf_ko.emitters.features import build_features, feature_shims
from spacy_crf_ko.features.units import Units
from spacy_crf_ko.formats import Record, read_records
from spacy_crf_ko.korean.glossary import KINDS, label_of
from spacy_crf_ko.pipeline.base import CrfPipe
from spacy_crf_ko.pipeline.kinds import SPANS, WEIGHTS, Place, kinds_of, possible_kinds, span_units
from spacy_crf_ko.training.loop import Loop, Stage
from spacy_crf_ko.training.readers import split_off

TEMPLATES = """
    label label+text text suffix1 suffix2 suffix3 prefix1 prefix2 first_word last_word unit unit1
    unit+number label+length label+suffix1+length prefix1+suffix1 prefix2+unit unit+after1 unit+word_after
    unit+word_before label+char_before+after1 label+word_before label+word_before2 label+after2
    label+word_after label+word_after2 text+word_after text+word_before number+char_before first_form
    last_form label+first_tag+first_sense label+last_tag+last_sense+suffix1 first_cluster last_cluster
    label+first_group label+last_group first_name last_name label+first_name_type+last_name_type
    first_name+last_name+suffix1
"""
STAGE = Stage({"konec": 1, "listed": 0.5}, epochs=8, batch_characters=300, dropout=0.35, decay=True)
LEARN_RATE, FEATURES, STEP = 0.4, 80_000, 0.04
VALIDATION, TITLES_OF_A_KIND, MOST_TITLES = 1000, 200, 1000
PLENTIFUL = ("AFA_VIDEO", "LCP_CITY", "LCP_PROVINCE", "LCP_COUNTY")
DIVISION = re.compile("[가-힣]{2,}[시군주현성]")  # often written without its last syllable
# The kind of most of the well-known names of each sort.
KNOWN = {"company": "OGG_ECONOMY", "media": "OGG_MEDIA", "team": "OGG_SPORTS"}
UNITS = {
    "QT_PRICE": "원 달러 유로 엔 위안 루블 바트 센트 홍콩달러",
    "QT_PERCENTAGE": "% %p %포인트 퍼센트 배 ppm bp",
    "QT_LENGTH": "km m cm mm ㎞ ㎝ ㎜ 미터 킬로미터 센티미터 인치 피트 마일 야드 nm 광년",
    "QT_SIZE": "㎡ ㎢ m² ha ㏊ 평 제곱미터 헥타르 에이커",
    "QT_WEIGHT": "kg g mg t ㎏ 톤 그램 킬로그램 근 온스 캐럿",
    "QT_VOLUME": "L ℓ mL ㎖ ㎥ cc 리터 배럴 갤런 세제곱미터",
    "QT_SPEED": "km/h ㎞/h m/s 노트 Mbps Gbps",
    "QT_TEMPERATURE": "℃ °C ℉",
}
INTRODUCED = {
    "AFA_VIDEO": "영화 드라마 예능 다큐멘터리 애니메이션",
    "AFA_DOCUMENT": "소설 장편소설 책 저서 시집 웹툰 에세이 보고서",
    "AFA_MUSIC": "노래 신곡 타이틀곡 앨범 싱글",
    "AFA_PERFORMANCE": "뮤지컬 연극 오페라 발레",
    "AFW_OTHER_PRODUCTS": "신제품 스마트폰 게임",
}
QUOTES = ("''", "‘’", "<>", "《》", "『』", ("", ""))
NUMERALS = ("3", "12", "85", "450", "2.5", "0.25", "1,200", "3만", "1만2천", "5000만 ", "7억")
NUMBERS = {kind: number for number, kind in enumerate(KINDS)}


class Case(NamedTuple):
    """A span with its right kind."""

    place: Place
    kind: str


class Row(NamedTuple):
    """A case as the loop sees it."""

    text: str
    values: Any  # its row of `span_units`
    label: str
    kind: int


def corpus_cases(records: Sequence[Record], klue: dict[str, Record]) -> Iterator[Case]:
    """Each span has the label that KLUE gives it, as the pipeline would, or else its kind's."""
    for record in records:
        given = {entity[:2]: entity.label for entity in klue.get(record.text, Record("")).entities or ()}
        marked = {entity[:2] for entity in record.entities or ()}
        for (start, end), label in given.items():
            # Of bare numbers the corpus has few but ages, in brackets. Others mostly number a sequel.
            if (
                label == "QT"
                and (start, end) not in marked
                and re.fullmatch(r"[^(]\d+", record.text[start - 1 : end])
            ):
                yield Case((record.text, start, end, label), "QT_ORDER" if end - start == 1 else "QT_OTHERS")
        starts = {(end, label): start for (start, end), label in given.items() if label in ("LC", "OG")}
        for start, end, kind in record.entities or ():
            if (longer := starts.get((end, label_of(kind)), start)) < start:  # KLUE has 영국 런던 as one
                yield Case((record.text, longer, end, label_of(kind)), kind)
            label = given.get((start, end), label_of(kind))
            is_possible = possible_kinds(label)[NUMBERS[kind]]
            yield Case((record.text, start, end, label if is_possible else label_of(kind)), kind)


def listed_cases(data: Path, corpus: Sequence[Case]) -> Iterator[Case]:
    """Words of known kinds, each put in the place of some span of the corpus that has its label."""
    rng = random.Random(0)
    pools = titles(data, DESCRIBED_AS | PLACES_AND_BODIES)
    words = [*standard_examples(data), *((kind, word) for word, kind in dictionary_things(data).items())]
    words += [(kind, name) for kind, names in pools.items() for name in names[:TITLES_OF_A_KIND]]
    words += [(kind, name) for kind in PLENTIFUL for name in pools[kind][TITLES_OF_A_KIND:MOST_TITLES]]
    words += [(kind, name[:-1]) for kind, name in words if kind in PLENTIFUL and DIVISION.fullmatch(name)]
    words += [("OGG_ECONOMY", name) for name in rng.sample(listed_companies(data), 3 * TITLES_OF_A_KIND)]
    words += [
        (kind, rng.choice(NUMERALS) + unit) for kind, units in UNITS.items() for unit in units.split() * 6
    ]
    words += [
        (kind, name) for kind, names in listed_things("recent-things.txt").items() for name in names
    ] * 2
    words += [(KNOWN[sort], name) for sort, names in well_known().items() if sort in KNOWN for name in names]
    seen = {text[start:end] for (text, start, end, _), _ in corpus}
    places: dict[str, list[Place]] = {}
    for place, kind in corpus:
        places.setdefault(label_of(kind), []).append(place)
        places.setdefault(kind, []).append(place)
    for kind, word in words:
        if word not in seen:
            text, start, end, _ = rng.choice(places.get(kind) or places[label_of(kind)])
            before, after = text[:start], text[end:]
            if kind in INTRODUCED and rng.random() < 0.5:
                opening, closing = rng.choice(QUOTES)
                before = f"{before}{rng.choice(INTRODUCED[kind].split())} {opening}"
                after = closing + after
            yield Case((before + word + after, len(before), len(before + word), label_of(kind)), kind)
    for _ in range(TITLES_OF_A_KIND // 2):
        text, start, end, _ = rng.choice(places["QT_LENGTH"])
        before, length = text[:start] + rng.choice(("시속 ", "초속 ")), text[start:end]
        first = rng.choice((start, len(before)))
        yield Case((before + text[start:], first, len(before + length), "QT"), "QT_SPEED")


def rows(cases: Sequence[Case]) -> list[Row]:
    tables = [span_units([case.place for case in batch]).values for batch in minibatch(cases, 2000)]
    return [
        Row(text[start:end], values, label, NUMBERS[kind])
        for ((text, start, end, label), kind), values in zip(cases, np.concatenate(tables), strict=True)
    ]


def as_units(batch: Sequence[Row]) -> Units:
    return Units((), SPANS, np.array([row.values for row in batch]), np.arange(len(batch) + 1))


def kind_loss(batch: Sequence[Row], _: Units, scores: Any) -> Loss:
    """A CRF of one step: the softmax over the kinds that each span's label allows."""
    gradients = softmax(np.where([possible_kinds(row.label) for row in batch], scores, -np.inf), axis=1)
    right = np.arange(len(batch)), [row.kind for row in batch]
    loss = -float(np.log(gradients[right]).sum())
    gradients[right] -= 1
    return Loss(loss, gradients, np.zeros((0, 0)), np.zeros(0), np.zeros(0))


class KindLoop(Loop):
    def learn(self, batch: list[Row], dropout: float) -> float:
        return self.pipe.learn(as_units(batch), partial(kind_loss, batch), dropout)


@Language.factory("kinds")
def make_kinds(nlp: Language, name: str) -> CrfPipe:
    model = build_features(TEMPLATES.split(), LEARN_RATE)
    model.set_dim("nO", len(KINDS))
    return CrfPipe(nlp.vocab, model.initialize(), name, None)


def train(corpora: dict[str, list[Row]]) -> Any:
    fix_random_seed(0)
    nlp = spacy_crf_ko.blank()
    (weights,) = feature_shims(nlp.add_pipe("kinds").model)
    KindLoop(nlp, "kinds", corpora).run(STAGE)
    weights.compact(map(as_units, corpora.values()), FEATURES, STEP)
    return weights


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    options.add_argument("--output", type=Path, default=WEIGHTS)
    args = options.parse_args()

    klue = {record.text: record for record in read_records(args.data / "klue-ner/train.tsv")}
    parts = split_off(list(settled(read_konec(args.data, "train"))), VALIDATION)
    corpus, validation = (list(corpus_cases(records, klue)) for records in parts)
    weights = train({"konec": rows(corpus), "listed": rows(list(listed_cases(args.data, corpus)))})
    args.output.write_bytes(weights.to_bytes())
    found = kinds_of([case.place for case in validation], weights)
    right = sum(case.kind == kind for case, kind in zip(validation, found, strict=True))
    print(f"Right in validation: {100 * right / len(found):.1f}%")


if __name__ == "__main__":
    main()
