import json
import pickle
import random
import re
import zlib

import numpy as np
import pytest
import spacy
import srsly
from typer.testing import CliRunner

import spacy_crf_ko
from spacy_crf_ko.cli import app
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.korean.analysis import analyse_all
from spacy_crf_ko.morphology.matching import Spelling, Spellings

SPACED = [
    ("참좋은여행", "이번 휴가는 참좋은여행에서 예약했다."),
    ("배달의민족", "저녁은 배달의민족으로 시켰어요."),
    ("여기어때", "숙소는 여기어때에서 찾았다."),
    ("더큰내일센터", "동생은 더큰내일센터에 지원했다."),
    ("꿈을담은틀", "액자는 꿈을담은틀에 맡겼다."),
    ("잘풀리는집", "휴지는 잘풀리는집으로 주문했다."),
    ("청년 도약 계좌", "청년 도약 계좌는 이자가 높다."),
    ("한글", "중요한 글을 읽었다."),
]
PATTERNS = [
    {"label": "TECH", "pattern": "인공지능", "id": "ai"},
    {"label": "SCHOOL", "pattern": "서울대학교"},
]


@pytest.fixture(scope="module")
def taught():
    nlp = spacy_crf_ko.load()
    morph = nlp.get_pipe("crf_morph")
    for word in (*dict(SPACED), "푸른 바다 협동조합", "나의 작은 정원", "이 가방"):
        morph.add_word(word)
    morph.add_word(r"/[A-Z]{2}-\d{2,4}(?: Pro)?/", label="CODE")
    morph.add_word("/x*/")
    return nlp


@pytest.mark.parametrize(
    ("typed", "rest", "lemma"),
    [
        ("푸른바다협동조합", "에 가입했다.", "푸른 바다 협동조합"),
        ("푸른바다 협동조합", "에 가입했다.", "푸른 바다 협동조합"),
        ("푸른 바다  협동 조합", "에 가입했다.", "푸른 바다 협동조합"),
        ("청년도약계좌", "는 이자가 높다.", "청년 도약 계좌"),
        ("나의작은정원", "을 읽었다.", "나의 작은 정원"),
    ],
)
def test_an_entry_with_spaces_matches_any_spacing(taught, typed, rest, lemma):
    token = taught(typed + rest)[0]
    assert (token.text, token.lemma_, token.tag_) == (typed, lemma, "NNP")


@pytest.mark.parametrize("text", ["아이가 방에 있다.", "이가 방에 떨어졌다.", "여기 어때?"])
def test_other_words_are_not_joined(nlp, taught, text):
    assert [token.text for token in taught(text)] == [token.text for token in nlp(text)]


def test_matching_agrees_with_a_search_by_brute_force():
    chance = random.Random(0)

    def phrase(most):
        return " ".join("".join(chance.choices("가나다", k=chance.randint(1, 3))) for _ in range(most))

    listed = [Spelling(phrase(chance.randint(1, 3)), chance.random() < 0.5) for _ in range(60)]
    spellings = Spellings.none().extended(listed[:25]).extended(listed[25:])
    for text in (phrase(8) for _ in range(30)):
        analysis, expected = analyse_all([text]), set()
        for number, (entry, is_loose, _) in enumerate(listed):
            letters = entry.replace(" ", "")
            shapes = [entry.replace(" ", " ?" if is_loose else " ")]
            shapes += [r"(?<!\S)" + " ?".join(letters)] * (is_loose and len(letters) >= 4)
            expected |= {
                (*m.span(1), number) for shape in shapes for m in re.finditer(f"(?=({shape}))", text)
            }
        found = spellings.match(analysis.table, analysis.offsets, np.zeros(len(text), np.uint8))
        assert sorted(map(tuple, found.tolist())) == sorted(expected)


def test_a_regular_expression_makes_tokens_and_is_saved(taught, tmp_path, hard_texts):
    taught.to_disk(tmp_path)
    texts = ["모델 AB-123을 샀다", "ＣＤ-4567 Pro랑 XAB-12, EF-123456은 다르다", "AB", "-12"]
    for nlp in (taught, spacy.load(tmp_path)):
        codes = [[e.text for e in doc.ents if e.label_ == "CODE"] for doc in nlp.pipe(texts)]
        assert codes == [["AB-123"], ["ＣＤ-4567 Pro"], [], []]
    texts = [text + "AB-12 x" + text for text in hard_texts[::5]]
    assert [doc.text for doc in taught.pipe(texts)] == texts


@pytest.mark.parametrize(
    ("word", "tag", "cause"), [("/(a/", "", "not a regular"), ("/a+/", "VV", "conjugate")]
)
def test_a_bad_expression_is_refused(taught, word, tag, cause):
    with pytest.raises(InputError, match=cause):
        taught.get_pipe("crf_morph").add_word(word, tag)


@pytest.mark.parametrize("form", ["list", "lines", "array"])
def test_phrase_patterns_match_by_characters(form, tmp_path):
    nlp = spacy_crf_ko.load(exclude=["crf_ner", "crf_spacer"])
    source = [*PATTERNS, {"label": "X", "pattern": [{"LOWER": "ai"}]}]
    if form != "list":
        content = (
            json.dumps(source, indent=1) if form == "array" else "\r\n\r\n".join(map(json.dumps, source))
        )
        (source := tmp_path / "patterns.jsonl").write_text("\ufeff" + content, encoding="utf-8")
    with pytest.warns(UserWarning, match="token patterns"):
        assert nlp.get_pipe("crf_morph").add_words(source) == 2
    found = [(e.text, e.label_, e.id_) for e in nlp("서울대학교병원이 인공지능을 쓴다.").ents]
    assert found == [("서울대학교", "SCHOOL", ""), ("인공지능", "TECH", "ai")]


def test_a_bad_pattern_is_named_and_adds_nothing(taught, tmp_path):
    morph = taught.get_pipe("crf_morph")
    before = morph.user_words
    with pytest.raises(InputError, match="pattern 3: "):
        morph.add_words([*PATTERNS, {"pattern": "한국은행"}])
    (tmp_path / "patterns.jsonl").write_text(json.dumps(PATTERNS[0]) + '\n{"label"\n')
    with pytest.raises(InputError, match=r"patterns\.jsonl:2: not JSON"):
        morph.add_words(tmp_path / "patterns.jsonl")
    assert morph.user_words == before


@pytest.mark.parametrize("text", dict(SPACED).values())
def test_the_spacer_keeps_user_words_whole(taught, text):
    spacer = taught.get_pipe("crf_spacer")
    assert spacer.space([text.replace(" ", ""), text]) == [text, text]
    assert spacer.space([" ".join(text.replace(" ", "")[:-1]) + "."], trust_spaces=False) == [text]


def test_the_spacer_has_the_words_after_pickling_and_from_a_file(tmp_path):
    word, text = SPACED[1]
    (tmp_path / "words.txt").write_text(word, encoding="utf-8")
    nlp = spacy_crf_ko.load(enable=["crf_spacer"], exclude=["crf_ner"])
    assert nlp(text.replace(" ", ""))._.spaced_text != text
    nlp.get_pipe("crf_morph").add_word(word)
    assert pickle.loads(pickle.dumps(nlp))(text.replace(" ", ""))._.spaced_text == text
    result = CliRunner().invoke(app, ["space", text.replace(" ", ""), "--words", str(tmp_path / "words.txt")])
    assert result.stdout == text + "\n"


def test_the_words_of_format_1_match_only_as_written():
    nlp = spacy_crf_ko.load(exclude=["crf_ner", "crf_spacer"])
    saved = [(word, "NNP", "X", "", 0.0, ()) for word in ("청년 도약 계좌", "/a+/")]
    nlp.get_pipe("crf_morph").loaded_parts()["words"](zlib.compress(srsly.msgpack_dumps(saved)))
    assert [e.text for e in nlp("청년도약계좌와 청년 도약 계좌, aa와 /a+/").ents] == [
        "청년 도약 계좌",
        "/a+/",
    ]


def test_a_name_of_one_letter_is_found_but_not_its_homonyms():
    nlp = spacy_crf_ko.load()
    nlp.get_pipe("crf_morph").add_words([{"label": "X", "pattern": name, "id": name} for name in "A이"])
    doc = nlp("A씨와 이 대표가 만났고, 책이 많은 이 방에서 잤다.")
    assert [(e.start_char, e.id_) for e in doc.ents if e.label_ == "X"] == [(0, "A"), (4, "이")]


def test_a_word_boundary_holds_before_a_particle_and_a_rulers_phrase_is_literal():
    nlp, ruler = spacy_crf_ko.load(), spacy.blank("xx").add_pipe("entity_ruler")
    ruler.add_patterns([{"label": "MINE", "pattern": "/usr/"}])
    nlp.get_pipe("crf_morph").add_words(ruler)
    nlp.get_pipe("crf_morph").add_word(r"/\bQ[\b\d]{3}\b/", label="MINE")
    doc = nlp("Q123은 /usr/ 안에 있고 usr 안의 제품Q124는 Q1255와 다르다.")
    assert [entity.text for entity in doc.ents if entity.label_ == "MINE"] == ["Q123", "/usr/", "Q124"]
