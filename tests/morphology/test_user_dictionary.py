import pickle

import pytest
import spacy

import spacy_crf_ko
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats.user_words import UserWord, read_user_words


@pytest.fixture(scope="module")
def taught():
    nlp = spacy_crf_ko.load()
    nlp("먼저 한 번 돌린다")
    morph = nlp.get_pipe("crf_morph")
    for word in ["아이폰", "바람과 함께 사라지다", "배달의민족", "가", "대학", "사과", "이는"]:
        morph.add_word(word)
    morph.add_word("카카오뱅크", "NNP", label="BANK", id="kakaobank")
    morph.add_word("뽀짝거리다", "VV")
    morph.add_word("킹받", "VV")
    morph.add_word("뽀시랍다", "VA")
    return nlp


def words(doc):
    return "/".join(token.text for token in doc)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("아이폰케이스를", "아이폰/케이스/를"),
        ("바람과 함께 사라지다를 봤다", "바람과 함께 사라지다/를/봤/다"),
        ("배달의민족에서 시켰다", "배달의민족/에서/시켰/다"),
    ],
)
def test_words_take_part_in_decoding(taught, text, tokens):
    assert words(taught(text)) == tokens
    assert taught(text)[0].tag_ == "NNP"


@pytest.mark.parametrize(
    "text", ["가방이 가볍고 친구가 가수를 만났다.", "아이는 대학교에 간다.", "회사과장이 보이는 곳"]
)
def test_short_words_leave_others_alone(nlp, taught, text):
    assert [(t.text, t.tag_) for t in taught(text)] == [(t.text, t.tag_) for t in nlp(text)]


@pytest.mark.parametrize(
    ("text", "lemma", "forms"),
    [
        ("고양이가 뽀짝거렸다.", "뽀짝거리다", "뽀짝거리 었 다 ."),
        ("고양이가 뽀짝거립니다.", "뽀짝거리다", "뽀짝거리 ㅂ니다 ."),
        ("고양이가 뽀짝거려서 좋다", "뽀짝거리다", "뽀짝거리 어서 좋 다"),
        ("고양이가 킹받았다.", "킹받다", "킹받 았 다 ."),
        ("고양이가 뽀시라운 날", "뽀시랍다", "뽀시랍 ㄴ 날"),
    ],
)
def test_an_added_verb_conjugates(taught, text, lemma, forms):
    doc = taught(text)[2:]
    assert (doc[0].lemma_, " ".join(form for token in doc for form, _ in token._.morphemes)) == (lemma, forms)


def test_a_labelled_word_is_an_entity_and_is_saved(taught, tmp_path):
    taught.to_disk(tmp_path)
    for nlp in (taught, spacy.load(tmp_path), pickle.loads(pickle.dumps(taught))):
        entity = nlp("카카오뱅크는 수원에 없다.").ents[0]
        assert (entity.text, entity.label_, entity.id_) == ("카카오뱅크", "BANK", "kakaobank")
        assert entity._.confidence > 0.5


def test_a_word_replaces_a_guessed_entity_that_would_cut_it():
    nlp = spacy_crf_ko.load()
    text = "어제 수원 왕갈비를 먹었다."
    assert [entity.text for entity in nlp(text).ents] == ["어제", "수원"]
    nlp.get_pipe("crf_morph").add_word("수원 왕갈비")
    assert (nlp(text)[1].text, [entity.text for entity in nlp(text).ents]) == ("수원 왕갈비", ["어제"])


def test_a_word_does_not_reach_across_texts_or_into_a_rule(taught):
    assert [doc.text for doc in taught.pipe(["카카오", "뱅크"])] == ["카카오", "뱅크"]
    doc = taught.make_doc("카카오 뱅크 아이폰")
    doc.ents = [doc.char_span(0, len(doc.text), "RULE")]
    assert [entity.label_ for entity in taught(doc).ents] == ["RULE"]


def test_a_weight_decides_and_a_new_entry_replaces_the_old():
    nlp = spacy_crf_ko.load()
    nlp.get_pipe("crf_morph").add_word("대학", weight=50)
    assert nlp("대학교에 간다")[0].text == "대학"
    nlp.get_pipe("crf_morph").add_word("대학", weight=-50)
    assert nlp("대학교에 간다")[0].text == "대학교"


def test_hard_text_with_words(taught, hard_texts):
    texts = [text + "카카오뱅크" + text for text in hard_texts[::3]]
    assert [doc.text for doc in taught.pipe(texts)] == texts


FULL = [UserWord("아이폰", "NNP", "PRODUCT", "p1", 1.5), UserWord("바람과 함께", "NNG")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("아이폰\tNNP\tPRODUCT\tp1\t1.5\n바람과 함께\tNNG\n", FULL),
        ("\ufeff# 사전\r\n\r\n아이폰,NNP,PRODUCT,p1,1.5\r\n,,,,\r\n바람과 함께,NNG,,,\r\n", FULL),
        ("내 사전\nTag;Word;Weight;Label;ID\nNNP;아이폰;1,5;PRODUCT;p1\nNNG;바람과 함께\n", FULL),
        (
            "```\nword,tag,label,id,weight,메모\n아이폰,NNP,PRODUCT,p1,1.5E+00,a\tb\n바람과 함께,NNG\n```\n",
            FULL,
        ),
        ("아이폰 NNP PRODUCT p1 1.5\n바람과 함께 NNG\n", FULL),
        ("안녕, 친구\n#맛집\nSK ON\n", [UserWord("안녕, 친구"), UserWord("#맛집"), UserWord("SK ON")]),
        ("아이폰\tNNP\t2\n", [UserWord("아이폰", "NNP", weight=2)]),
        (
            "#자주 쓰는 말\n#제품\n#옛말\tNNG\t0\n아이폰\tNNP\t2\t# 애플\n",
            [UserWord("아이폰", "NNP", weight=2)],
        ),
        ("#자주 쓰는 말\n아이폰\n", [UserWord("아이폰")]),
        ("#맛집\tNNG\n아이폰\tNNP\n", [UserWord("#맛집", "NNG"), UserWord("아이폰", "NNP")]),
        (
            "간댔\t가/VV + \u11ab다/EC\t-1\n",
            [UserWord("간댔", "VV", weight=-1, morphemes=(("가", "VV"), ("ㄴ다", "EC")))],
        ),
        (
            "대우,,,,NNP,*,F,대우,*,*,*,*\n개,1,2,-3,NNBC,*,F,개,*,*,*,*\n",
            [UserWord("대우", "NNP"), UserWord("개", "NNBC")],
        ),
        (
            "쩐,,,,VV+ETM,*,T,쩐,Inflect,VV,ETM,쩔/VV/*+ㄴ/ETM/*\n",
            [UserWord("쩐", "VV", morphemes=(("쩔", "VV"), ("ㄴ", "ETM")))],
        ),
    ],
)
def test_files(tmp_path, content, expected):
    (tmp_path / "words").write_bytes(content.encode())
    assert [entry for _, entry in read_user_words(tmp_path / "words")] == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("갤럭시\tNNX", "words:2: .*NNX"),
        ("갤럭시\tNNP\t\t\tmany", "words:2: .*many"),
        ("\tNNP", "words:2: a word has"),
    ],
)
def test_a_bad_file_adds_nothing(taught, tmp_path, line, message):
    morph = taught.get_pipe("crf_morph")
    before = morph.user_words
    (tmp_path / "words").write_text(f"새말\tNNG\n{line}\n", encoding="utf-8")
    with pytest.raises(InputError, match=message):
        morph.add_words(tmp_path / "words")
    assert morph.user_words == before


def test_the_files_of_kiwi_and_komoran_are_taken_as_they_are(tmp_path):
    nlp = spacy_crf_ko.load(exclude=["crf_ner", "crf_spacer"])
    lines = ["뽀짝스럽\tVA-I\t0", "뽀짜기\t뽀짝이/NNG\t-2", "별별\tMM\t0", "뷁개\tNNBC", "요$\t용/EF\t-5"]
    (tmp_path / "user.dict").write_text("\n".join(lines), encoding="utf-8")
    with pytest.warns(UserWarning, match="user.dict:5"):
        assert nlp.get_pipe("crf_morph").add_words(tmp_path / "user.dict") == 4
    found = [morpheme for token in nlp("별별 뽀짜기가 뽀짝스러워요") for morpheme in token._.morphemes]
    assert {("별별", "MMA"), ("뽀짝이", "NNG"), ("뽀짝스럽", "VA")} <= set(found)
