"""A string's short way to a Doc, against spaCy's own way through the tokenizer and each component."""

import gc
import pickle
import random
import sys

import pytest
from spacy.language import Language
from spacy.util import ignore_error

import spacy_crf_ko
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.korean import analysis
from spacy_crf_ko.pipeline import language

SENTENCE = "삼성전자는 3월 5일에 수원에서 신제품을 공개했다."
COLUMNS = ["ORTH", "SPACY", "TAG", "POS", "LEMMA", "SENT_START", "ENT_IOB", "ENT_TYPE", "ENT_ID", "ENT_KB_ID"]


def contents(docs):
    return [(doc.to_array(COLUMNS).tolist(), doc.user_data) for doc in docs]


def step_by_step(nlp, texts, **options):
    return contents(Language.pipe(nlp, texts, **options))


@pytest.fixture(scope="module")
def texts(sample, hard_texts):
    lines = (sample / "raw.txt").read_text(encoding="utf-8").splitlines()
    identifiers = ["김민수010-2345-6789로 a@b.co에 보내요", "서울 마포구 월드컵로 12 홍길동"]
    return [*lines, *identifiers, *hard_texts, " ".join(lines * 2), "".join("".join(lines * 4).split())]


@pytest.mark.parametrize(
    "disable", [[], ["crf_morph"], "crf_ner", ["crf_identifiers"], ["crf_ner", "crf_morph"]]
)
def test_the_docs_are_the_same(nlp, texts, disable):
    expected = step_by_step(nlp, texts, disable=disable)
    assert contents(nlp.pipe(texts, disable=disable)) == expected
    assert contents(nlp(text, disable=disable) for text in texts) == expected


def test_the_docs_are_the_same_with_user_words(texts):
    nlp, rng = spacy_crf_ko.load(), random.Random(0)
    for text in texts[:150] * 3:
        start = rng.randrange(len(text))
        if word := text[start : start + rng.randint(2, 7)].strip():
            nlp.get_pipe("crf_morph").add_word(word, label=rng.choice(["", "OG"]), id=rng.choice(["", "Q1"]))
    expected = step_by_step(nlp, texts)
    assert contents(nlp.pipe(texts)) == expected
    assert contents(map(nlp, texts)) == expected


def test_a_doc_is_built_once(nlp, monkeypatch):
    monkeypatch.setattr(language.MecabTokenizer, "__call__", None)
    assert nlp(SENTENCE).ents
    assert [context for _, context in nlp.pipe([(SENTENCE, 1), ("", 2)], as_tuples=True)] == [1, 2]


@pytest.mark.parametrize("place", [{"first": True}, {"before": "crf_morph"}, {"last": True}])
def test_other_components_run_in_their_place(place):
    nlp = spacy_crf_ko.load()
    nlp.enable_pipe("crf_spacer")
    ruler = nlp.add_pipe("entity_ruler", config={"overwrite_ents": True}, **place)
    ruler.add_patterns([{"label": "CITY", "pattern": [{"TEXT": "수원"}]}])
    expected = step_by_step(nlp, [SENTENCE])
    assert contents(nlp.pipe([SENTENCE])) == contents([nlp(SENTENCE)]) == expected
    assert "CITY" in [entity.label_ for entity in nlp(SENTENCE).ents]


def test_texts_and_docs_may_be_mixed(nlp):
    def given():
        return [SENTENCE, nlp.make_doc("수원에 갔다"), nlp.make_doc("내일").to_bytes(), "", SENTENCE]

    assert contents(nlp.pipe(given())) == step_by_step(nlp, given())
    docs, contexts = zip(*nlp.pipe(zip(given(), "abcde", strict=True), as_tuples=True), strict=True)
    assert (contents(docs), "".join(contexts)) == (step_by_step(nlp, given()), "abcde")


def test_a_pair_is_unpacked_as_it_arrives(nlp):
    def rows(row):
        for number in range(3):
            row[:] = SENTENCE, number
            yield row

    assert [context for _, context in nlp.pipe(rows([]), as_tuples=True)] == [0, 1, 2]
    assert next(nlp.pipe([{"text": SENTENCE, "id": 7}.values()], as_tuples=True))[1] == 7


def test_what_a_user_overrides_is_called():
    nlp = spacy_crf_ko.load(enable=["crf_ner"])
    ner = nlp.get_pipe("crf_ner")

    def nothing(*_):
        pass

    ner.set_annotations = nothing
    assert not nlp(SENTENCE).ents
    del ner.set_annotations
    nlp.make_doc = lambda text: nlp.tokenizer(text.replace("<b>", ""))
    assert nlp("<b>수원").text == next(nlp.pipe(["<b>수원"])).text == "수원"
    del nlp.make_doc
    assert nlp(SENTENCE).ents
    ner.__class__ = type("Quiet", (type(ner),), {"set_annotations": nothing})
    assert not nlp(SENTENCE).ents


def test_a_stream_is_read_a_batch_at_a_time(nlp):
    numbers = iter(range(sys.maxsize))
    assert next(nlp.pipe(map(str, numbers), batch_size=10)).text == "0"
    assert next(numbers) == 10


def test_the_garbage_collector_is_left_alone(monkeypatch):
    monkeypatch.setattr(gc, "freeze", None)
    nlp = spacy_crf_ko.load(exclude=["crf_ner"])  # spaCy itself pauses it to read a vocab
    for name in ("disable", "set_threshold"):
        monkeypatch.setattr(gc, name, None)
    assert next(nlp.pipe([SENTENCE])).text == SENTENCE


def test_bad_input_is_refused_as_in_spacy(nlp):
    with pytest.raises(InputError, match="Character 1 of"):
        list(nlp.pipe([SENTENCE, "가\ud800"]))
    for given, code in ((None, "E1041"), ("가" * (nlp.max_length + 1), "E088")):
        with pytest.raises(ValueError, match=code):
            list(nlp.pipe([SENTENCE, given]))


def test_an_error_handler_is_called():
    nlp = spacy_crf_ko.blank()
    nlp.add_pipe("crf_ner")
    with pytest.raises(ValueError, match="no weights"):
        list(nlp.pipe([SENTENCE]))
    nlp.get_pipe("crf_ner").set_error_handler(ignore_error)
    assert list(nlp.pipe([SENTENCE])) == []


def test_a_pipeline_is_still_korean_when_pickled_or_saved(tmp_path):
    pickle.loads(pickle.dumps(spacy_crf_ko.blank())).to_disk(tmp_path)
    nlp = spacy_crf_ko.bundled.open_pipeline(tmp_path)
    assert (type(nlp), nlp.lang, nlp.config["nlp"]["lang"]) == (language.OnePassKorean, "ko", "ko")


def test_a_batch_is_analysed_as_its_texts_are(texts):
    together, apart = analysis.analyse_all(texts), analysis.Analysis.join(list(map(analysis.analyse, texts)))
    for name in ("table", "offsets", "typed", "bases"):
        assert (getattr(together, name) == getattr(apart, name)).all()
