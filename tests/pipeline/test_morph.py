import pickle
import re

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch

import spacy_crf_ko
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats import Record, Word, read_records
from spacy_crf_ko.training.examples import record_example


def spelled(doc):
    return " ".join(f"{form}/{tag}" for token in doc for form, tag in token._.morphemes)


def train(records, epochs):
    fix_random_seed(0)
    nlp = spacy_crf_ko.blank()
    nlp.add_pipe("crf_morph")
    examples = [record_example(nlp, record) for record in records]
    nlp.initialize(lambda: examples)
    for batch in minibatch(examples * epochs, 8):
        nlp.update(batch)
    return nlp


def score(nlp, records):
    return nlp.evaluate([record_example(nlp, record) for record in records])


def test_it_overfits_and_survives_saving(sample, tmp_path):
    records = read_records(sample / "morph-train.tsv")
    nlp = train(records, 8)
    nlp.to_disk(tmp_path)
    for copy in (nlp, spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        scores = score(copy, records)
        assert min(scores["morpheme_f"], scores["word_acc"], scores["segmentation_f"]) > 0.98


def test_it_learns_another_tag_set(data):
    records = read_records(data / "ud-korean-kaist/dev.conllu")
    nlp = train(records[:400], 2)
    assert score(nlp, records[400:500])["morpheme_f"] > 0.8
    assert [(t.tag_, t.pos_, t.lemma_) for t in nlp("책을 읽었다.")][1:3] == [
        ("jco", "ADP", "을"),
        ("pvg", "VERB", "읽다"),
    ]


def test_it_reads_gold_as_spacy_convert_stores_it():
    nlp = spacy_crf_ko.blank()
    nlp.add_pipe("crf_morph")
    gold = Doc(
        nlp.vocab,
        ["A+를", "흘렸다"],
        [True, False],
        tags=["SL+SW+JKO", "VV+EP+EF"],
        lemmas=["A+++를", "흘리+었+다"],
    )
    examples = [Example(nlp.make_doc(gold.text), gold)]
    nlp.initialize(lambda: examples)
    for _ in range(10):
        nlp.update(examples)
    assert spelled(nlp(gold.text)) == "A/SL +/SW 를/JKO 흘리/VV 었/EP 다/EF"


def test_any_gold_has_a_path(hard_texts):
    def record(text):
        words = [Word(*match.span(), ((match[0], "NNG"),)) for match in re.finditer(r"\S+", text)]
        return Record(text, words=words)

    nlp = train(list(map(record, hard_texts)), 1)
    assert spelled(nlp("삼성전자는 수원")) == "삼성전자는/NNG 수원/NNG"


def test_the_gold_path_survives_pruning_where_gold_is_unknown(sample):
    nlp = train(read_records(sample / "morph-train.tsv"), 0)
    pipe, rng = nlp.get_pipe("crf_morph"), np.random.default_rng(0)
    examples = [record_example(nlp, record) for record in read_records(sample / "morph-train.tsv")]
    units = pipe.units([example.predicted for example in examples])
    gold = np.where(rng.random(len(units)) < 0.3, -1, pipe._gold(examples, units)).astype(np.int32)
    wild = rng.normal(0, 30, pipe.emit(units).shape).astype(np.float32)
    assert 0 < pipe.decoder.loss(units, wild, gold, 0).loss < np.inf


def test_a_coarser_tag_is_unknown_and_a_foreign_one_is_refused():
    nlp = train([Record("새 새", words=[Word(0, 1, (("새", "MMA"),)), Word(2, 3, (("새", "NNG"),))])], 0)

    def gold(tag):
        example = record_example(nlp, Record("새", words=[Word(0, 1, (("새", tag),))]))
        return pipe._gold([example], pipe.units([example.predicted])).tolist()

    pipe = nlp.get_pipe("crf_morph")
    assert gold("MM") == [-1] != gold("NNG")
    with pytest.raises(InputError, match="ncn"):
        gold("ncn")


def test_data_without_morphemes_is_refused():
    nlp = spacy_crf_ko.blank()
    nlp.add_pipe("crf_morph")
    with pytest.raises(InputError, match="no morphemes"):
        nlp.initialize(lambda: [spacy_crf_ko.make_example(nlp, "가나", [])])


def test_annotations(nlp):
    doc = nlp("그는 눈물을 흘렸다고 공개했다.")
    stored = DocBin(store_user_data=True, docs=[doc]).to_bytes()
    for copy in (
        doc,
        next(DocBin(store_user_data=True).from_bytes(stored).get_docs(spacy_crf_ko.blank().vocab)),
    ):
        assert [(t.text, t.tag_, t.pos_, t.lemma_, t._.morphemes) for t in copy[2:8]] == [
            ("눈물", "NNG", "NOUN", "눈물", [("눈물", "NNG")]),
            ("을", "JKO", "ADP", "을", [("을", "JKO")]),
            ("흘렸", "VV+EP", "VERB", "흘리다", [("흘리", "VV"), ("었", "EP")]),
            ("다고", "EC", "SCONJ", "다고", [("다고", "EC")]),
            ("공개", "NNG", "NOUN", "공개", [("공개", "NNG")]),
            ("했", "XSV+EP", "VERB", "하다", [("하", "XSV"), ("였", "EP")]),
        ]
        assert all(0.5 < token._.confidence <= 1 for token in copy)


def test_remembered_readings_are_not_mixed_up(nlp):
    stems = "가오보하되들먹입찾읽살주타남놀울자쓰신끊"
    texts = [f"나는 그것을 {stem}고 싶다" for stem in stems]
    assert ["".join(form for t in doc for form, _ in t._.morphemes) for doc in nlp.pipe(texts)] == [
        text.replace(" ", "") for text in texts
    ]


def test_laughter_comes_off_and_typed_forms_stay(nlp):
    assert "ㅂ니다/EF ㅋㅋ/" in spelled(nlp("감사합니닼ㅋㅋ"))
    assert "ＩＢＭ/SL 의/JKG １２/SN" in spelled(nlp("ＩＢＭ의 １２번"))


def test_whole_tokens(nlp):
    whole = ["https://a.co.kr/b?c=1", "hong@mail.co.kr", "#삼성전자", "@some_one", "👨‍👩‍👧", "3.14", "1,000"]
    doc = nlp(
        "여기 https://a.co.kr/b?c=1에서 hong@mail.co.kr로 #삼성전자 @some_one 👨‍👩‍👧 값은 3.14이고 1,000원"
    )
    assert [token.text for token in doc if token.text in whole] == whole
    assert [token._.morphemes[0][0] for token in doc if token.text in whole] == whole


@pytest.mark.parametrize(
    "sentences",
    [
        ["비가 왔다.", "우산이 없었다."],
        ["정말 재밌어요", "배우들 연기도 좋았습니다ㅋㅋ", "꼭 보세요"],
        ['그는 "비가 왔다. 우산은 없었다."라고 말했다.', "끝이다."],
        ["제목", "2015. 3. 5. 기준으로 3.5%가 올랐다!!", "왜일까?"],
    ],
)
def test_sentences(nlp, sentences):
    text = " ".join(sentences).replace("제목 ", "제목\n")
    assert [sentence.text.strip() for sentence in nlp(text).sents] == sentences


def test_both_halves_of_a_token_that_an_entity_cuts_are_tagged(nlp):
    from spacy_crf_ko.pipeline.docs import add_entities

    doc = nlp.get_pipe("crf_morph")(nlp.make_doc("우리는 불고기를 먹었다"))
    assert doc[2].text == "불고기"
    add_entities(doc, doc.text, [(5, 7, "FOOD", 1.0)])
    assert [(t.text, t.pos_, t.lemma_, t.ent_type_) for t in doc[2:4]] == [
        ("불", "NOUN", "불", ""),
        ("고기", "NOUN", "고기", "FOOD"),
    ]
    assert doc[3]._.morphemes == [("고기", doc[3].tag_)]


def test_morphemes_follow_later_merges(nlp):
    doc = nlp("눈물을 흘렸다")
    expected = spelled(doc)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:3])
    assert spelled(doc) == expected


def test_a_parse_keeps_its_tokens_and_sentences(nlp):
    doc = Doc(
        nlp.vocab,
        ["삼성", "전자는", "왔다", "갔다"],
        [False, True, True, False],
        heads=[1, 3, 3, 3],
        deps=["a", "b", "c", "ROOT"],
    )
    doc = nlp.get_pipe("crf_morph")(doc)
    assert [t.text for t in doc[:3]] == ["삼성", "전자", "는"]
    assert (doc[0].head.text, doc[1].head.text, len(list(doc.sents))) == ("전자", "갔", 1)
