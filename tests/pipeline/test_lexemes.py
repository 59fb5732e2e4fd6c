import pickle
import random

import pytest
import spacy
from spacy import attrs
from spacy.lang.norm_exceptions import BASE_NORMS
from spacy.tokens import Doc
from spacy.vocab import create_vocab

import spacy_crf_ko

KOREAN = spacy.util.get_lang_class("ko").Defaults
OUR_OWN = {attrs.IS_STOP, attrs.LIKE_NUM, attrs.LIKE_URL}


def words():
    rng = random.Random(0)
    alphabets = ["가나힣한글", "가aZ1.", "aB@.-_", "ㅋ漢é😀 \n", "“”'`(]$₩…"]
    mixed = ["".join(rng.choices(letters, k=rng.randint(1, 7))) for letters in alphabets for _ in range(300)]
    return [*map(chr, range(1, 0x3200)), *mixed, *BASE_NORMS, "가" * 99, "가" * 100, "a@b.kr"]


def reloaded(nlp, folder):
    nlp.to_disk(folder)
    return spacy.load(folder)


@pytest.mark.parametrize(
    "copy", [lambda nlp, _: nlp, lambda nlp, _: pickle.loads(pickle.dumps(nlp)), reloaded]
)
def test_attributes_equal_spacys(copy, tmp_path):
    ours, theirs = copy(spacy_crf_ko.blank(), tmp_path).vocab, create_vocab("ko", KOREAN)
    shared = sorted(theirs.lex_attr_getters.keys() - OUR_OWN)
    assert ours.lex_attr_getters.keys() == theirs.lex_attr_getters.keys()
    assert (Doc(ours, words()).to_array(shared) == Doc(theirs, words()).to_array(shared)).all()
    assert ours.lang == "ko"
    assert not ours["사람"].like_num
    assert theirs["사람"].like_num, "spaCy's defaults must stay as they are"


def test_a_table_of_norms_still_applies(tmp_path):
    nlp = spacy_crf_ko.blank()
    nlp.vocab.lookups.add_table("lexeme_norm", {"넘": "너무"})
    assert reloaded(nlp, tmp_path).vocab["넘"].norm_ == "너무"


@pytest.mark.parametrize(
    ("attribute", "yes", "no"),
    [
        (
            "like_num",
            "3 1,000 3.5 -2 1/2 ３ 3만 하나 두 스물다섯 삼십 백만 억 수천",
            "사람 이 일 만 천사 오늘 구조 . -",
        ),
        (
            "like_url",
            "https://a.kr/한글 www.example.com example.co.kr/a ｗｗｗ．ａ．ｋｒ",
            "3.5 a@b.kr 좋다.정말 www",
        ),
        ("is_stop", "은 를 에서 습니다 했 그리고 것", "학교 말 원 점 서울"),
    ],
)
def test_our_own_attributes(attribute, yes, no):
    vocab = spacy_crf_ko.blank().vocab
    assert [word for word in f"{yes} {no}".split() if getattr(vocab[word], attribute)] == yes.split()


def chunks(analysis, ents=None):
    forms, tags = zip(*(item.split("/") for item in analysis.split()), strict=True)
    doc = Doc(spacy_crf_ko.blank().vocab, list(forms), tags=list(tags), ents=ents)
    return [chunk.text for chunk in doc.noun_chunks]


def test_noun_chunks():
    assert chunks("이/MMD 새/MMA 비/XPN 대면/NNG 수업/NNG 을/JKO 학생/NNG 들/XSN 이/JKS") == [
        "이 새 비 대면 수업",
        "학생 들",
    ]
    assert chunks("한국어/NNG 공부/NNG 할/XSV+ETM 수/NNB 있/VA") == ["한국어"]
    ents = ["B-DT", "I-DT", "B-OG", "O"]
    assert chunks("지난/VV+ETM 주/NNG LG/SL 주가/NNG", ents) == ["지난 주", "LG 주가"]


def test_noun_chunks_need_tags():
    nlp = spacy_crf_ko.blank()
    assert list(nlp("").noun_chunks) == []
    with pytest.raises(ValueError, match="crf_morph"):
        list(nlp("학교").noun_chunks)
