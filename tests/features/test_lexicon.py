import pickle
import random

import numpy as np
import pytest
import spacy
import srsly

import spacy_crf_ko
from spacy_crf_ko.emitters.features import BUNDLED, read_lexicon
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.features.lexicon import Lexicon
from spacy_crf_ko.features.units import KOREAN, Units
from spacy_crf_ko.korean.analysis import FIRST, LAST, ONLY, analyse

FORMS = {"수원": (700, 8, 9), "에서": (1, 2, 3)}
NAMES = {"서울": (1, 1), "서울 대학교": (2, 2), "대학교": (3, 3), "학교 병원": (4, 4), "홍길동": (5, 5)}
CITIES, PEOPLE = ["수원", "부산", "대구"], ["철수", "영희", "민수"]


def described(lexicon, *texts):
    return lexicon.describe(Units.stack((), KOREAN, [analyse(text).table for text in texts]))


def test_forms_and_heads_get_their_numbers():
    units = described(pickle.loads(pickle.dumps(Lexicon.of(FORMS, NAMES))), "수원에서 왔다")
    assert units.column("cluster").tolist() == [700, 700, 1, 1, 0, 0, 0]
    assert units.column("group").tolist() == [8, 8, 2, 2, 0, 0, 0]
    assert units.column("head_leaning").tolist() == [9, 9, 9, 9, 0, 0, 0]


def test_names_are_the_longest_matches_from_the_left():
    lexicon, chance = Lexicon.of(FORMS, NAMES), random.Random(0)
    pieces = ["서울", "대", "학교", "병원", " ", "\n", "홍길동", "이"]
    classes = {name.replace(" ", ""): values[0] for name, values in NAMES.items()}
    texts = ["".join(chance.choices(pieces, k=size)) for size in [*range(60), 5000]]
    expected = []
    for text in texts:
        units = described(lexicon, text)
        characters, places = "".join(map(chr, units.column("char"))), units.column("place")
        marks = [0] * len(characters)
        for first in np.flatnonzero(np.isin(places, [FIRST, ONLY])):
            for end in range(min(first + 12, len(marks)), first, -1):
                name = characters[first:end].replace(" ", "")
                may_end = characters[end - 1] != " " and (len(name) > 2 or places[end - 1] >= LAST)
                if name in classes and may_end and not marks[first]:
                    marks[first:end] = [classes[name]] * (end - first)
        expected += marks
    assert set(expected) == {0, 1, 2, 3, 4, 5}
    assert (described(lexicon, *texts).column("name") // 4).tolist() == expected


def test_a_model_finds_unseen_names_and_keeps_its_lexicon(tmp_path):
    names = dict.fromkeys(CITIES, (1, 1)) | dict.fromkeys(PEOPLE, (2, 2))
    srsly.write_msgpack(tmp_path / "lexicon", Lexicon.of({}, names).to_dict())
    nlp = spacy_crf_ko.blank()
    model = {"@architectures": "spacy_crf_ko.Features.v1", "templates": ["name"], "learn_rate": 0.5}
    nlp.add_pipe("crf_ner", config={"model": model | {"lexicon": str(tmp_path / "lexicon")}})
    seen = [(name, label) for label, group in (("LC", CITIES), ("PS", PEOPLE)) for name in group[:2]]
    examples = [spacy_crf_ko.make_example(nlp, f"{name} 좋다", [(0, 2, label)]) for name, label in seen]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(30):
        nlp.update(examples, sgd=optimizer)
    nlp.to_disk(tmp_path / "model")
    (tmp_path / "lexicon").unlink()
    sourced = spacy_crf_ko.blank()
    sourced.add_pipe("crf_ner", source=spacy.load(tmp_path / "model"))
    for copy in (sourced, pickle.loads(pickle.dumps(nlp))):
        assert [[e.label_ for e in copy(f"{name} 좋다").ents] for name in ("대구", "민수")] == [
            ["LC"],
            ["PS"],
        ]


def test_a_wrong_file_is_named(tmp_path):
    (tmp_path / "words.txt").write_text("수원\n", encoding="utf-8")
    for name in ("words.txt", "absent"):
        with pytest.raises(InputError, match=name):
            read_lexicon(str(tmp_path / name))


def test_the_bundled_lexicon_knows_cities_from_people():
    units = described(read_lexicon(BUNDLED), "부산", "대구", "이순신")
    busan, daegu, admiral = (units.column("leaning")[units.offsets[:-1]] // 10).tolist()
    assert busan == daegu != admiral
    assert units.column("name").all()
