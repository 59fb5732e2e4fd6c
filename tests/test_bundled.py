import multiprocessing
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from spacy import displacy

import spacy_crf_ko
from spacy_crf_ko.bundled import MODEL
from spacy_crf_ko.formats import read_records
from spacy_crf_ko.korean.analysis import WINDOW
from spacy_crf_ko.training.examples import record_example

NAMES = ("PS", "LC", "OG")
SENTENCE = "삼성전자는 3월 5일에 수원에서 신제품을 공개했다."


def everything(doc):
    tokens = [(t.idx, t.text, t.tag_, t.lemma_, t.is_sent_start, t._.morphemes, t._.confidence) for t in doc]
    return tokens, [(e.start_char, e.end_char, e.label_, e._.confidence) for e in doc.ents]


@pytest.fixture(scope="module")
def lines(sample):
    return (sample / "raw.txt").read_text(encoding="utf-8").splitlines()


def test_the_first_example(nlp):
    doc = nlp(SENTENCE)
    assert [(e.text, e.label_) for e in doc.ents] == [("삼성전자", "OG"), ("3월 5일", "DT"), ("수원", "LC")]
    assert all(0.5 < entity._.confidence <= 1 for entity in doc.ents)
    assert displacy.render(doc, style="ent").count("<mark") == 3


def test_it_is_small_and_credited():
    assert sum(file.stat().st_size for file in MODEL.rglob("*")) < 40e6
    assert "KLUE" in (MODEL / "LICENSES_SOURCES").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("corpus", "score", "least"),
    [("klue-ner/dev.tsv", "ents_macro_f", 0.873), ("klue-dp/dev.tsv", "morpheme_f", 0.93)],
)
def test_accuracy(nlp, data, corpus, score, least):
    assert nlp.evaluate([record_example(nlp, r) for r in read_records(data / corpus)])[score] >= least


@pytest.mark.parametrize(
    ("corpus", "score", "least"),
    [
        ("ner-train.tsv", "ents_f", 0.92),
        ("names-dev.txt", "ents_f", 0.91),
        ("headlines-dev.txt", "ents_f", 0.95),
        ("morph-train.tsv", "morpheme_f", 0.95),
    ],
)
def test_accuracy_on_the_sample(nlp, sample, corpus, score, least):
    """The bundled models learned from none of these files."""
    assert nlp.evaluate([record_example(nlp, r) for r in read_records(sample / corpus)])[score] >= least


def test_names_that_training_never_had(nlp, sample):
    for record in read_records(sample / "names-cases.txt"):
        found = [(e.start_char, e.end_char, e.label_) for e in nlp(record.text).ents]
        assert [e for e in found if e[2] in NAMES] == [e for e in record.entities if e.label in NAMES], (
            record.text
        )


def test_everyday_words_are_not_names(nlp):
    doc = nlp("가성비 좋고 배송지 변경도 쉬워요. 상담사가 신청일을 물었다.")
    assert not doc.ents


def test_hanja_is_a_name_only_where_it_stands_for_one(nlp):
    def names(text):
        return [e.text for e in nlp(text).ents if e.label_ in NAMES]

    assert names("美·中 갈등에 韓 반도체 비상…靑 대책 회의") == ["美", "中", "韓", "靑"]
    assert names("드라마 촬영 中 부상") == names("前 대표 구속") == []


def test_a_sure_name_settles_its_other_mentions(nlp):
    sure, unsure = "누리온(대표 김철수)는 신제품을 내놓았다.", "누리온 때문에 난리다."
    assert "OG" not in [e.label_ for e in nlp(unsure).ents]
    assert [e.label_ for e in nlp(f"{unsure}\n{sure}").ents if e.text == "누리온"] == ["OG", "OG"]


def test_hard_text_is_kept_and_does_not_depend_on_its_neighbours(nlp, hard_texts):
    for text, doc in zip(hard_texts, nlp.pipe(hard_texts, batch_size=97), strict=True):
        assert doc.text == text
        assert all(text[t.idx : t.idx + len(t)] == t.text and t.tag_ and t.lemma_ for t in doc)
        assert all(e.text == e.text.strip() and 0 < e._.confidence <= 1 for e in doc.ents)
        assert everything(doc) == everything(nlp(text))


def test_decomposed_text_is_analysed_alike(nlp, lines):
    def analysis(text):
        doc = nlp(text)
        return [(unicodedata.normalize("NFC", e.text), e.label_) for e in doc.ents], [
            t._.morphemes for t in doc
        ]

    for line in lines:
        assert analysis(unicodedata.normalize("NFD", line)) == analysis(line)


def test_a_long_document_is_analysed_as_its_lines_are(nlp, lines, monkeypatch):
    monkeypatch.setattr(nlp.get_pipe("crf_ner"), "consistent_labels", frozenset())
    lines = lines * 5
    whole, parts = nlp("\n\n".join(lines)), list(nlp.pipe(lines))
    assert len(whole.text) > 2 * WINDOW
    found, expected = [e.text for e in whole.ents], [e.text for doc in parts for e in doc.ents]
    assert found == expected
    assert [m for t in whole for m in t._.morphemes] == [
        m for doc in parts for t in doc for m in t._.morphemes
    ]
    assert [s.text.strip() for s in whole.sents] == [s.text for doc in parts for s in doc.sents]


@pytest.mark.parametrize("unit", ["가", "a", "1", ".", "😀", "ㅋ", "1.", "#a", " ", "\u0301", '"', "가 "])
def test_long_runs(nlp, unit):
    text = unit * (5 * WINDOW)
    assert nlp(text).text == text


def test_text_past_the_limit_is_refused(nlp):
    with pytest.raises(ValueError, match="E088"):
        nlp("가" * (nlp.max_length + 1))


def test_threads_agree_with_one_thread(nlp, lines):
    fresh = spacy_crf_ko.load()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda line: everything(fresh(line)), lines * 3))
    assert results == [everything(nlp(line)) for line in lines] * 3


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_processes(nlp, lines, method, monkeypatch):
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context(method))
    docs = nlp.pipe(lines[:8], n_process=2, batch_size=2)
    assert list(map(everything, docs)) == [everything(nlp(line)) for line in lines[:8]]


def test_a_memory_zone_leaves_nothing_behind(nlp, lines):
    fresh = spacy_crf_ko.load()
    sizes = len(fresh.vocab), len(fresh.vocab.strings)
    expected = [everything(doc) for doc in nlp.pipe(lines)]
    for _ in range(2):
        with fresh.memory_zone():
            assert [everything(doc) for doc in fresh.pipe(lines)] == expected
        assert len(fresh.vocab.strings) == sizes[1]
    assert [everything(doc) for doc in fresh.pipe(lines)] == expected


def test_a_list_of_names_keeps_each_to_its_line(sample):
    records = read_records(sample / "genres-dev.txt")
    names = [record.text[start:end] for record in records for start, end, _ in record.entities]
    doc = spacy_crf_ko.load(exclude=["crf_morph"], enable=["crf_ner", "crf_things"])("\n\n".join(names))
    assert len(doc.ents) > 0.7 * len(names)
    assert [span for span in [*doc.ents, *doc.spans["things"]] if "\n" in span.text] == []


def test_a_label_that_is_added_is_not_found_until_it_is_learned(sample):
    nlp = spacy_crf_ko.load(exclude=["crf_morph"])
    nlp.get_pipe("crf_ner").add_label("FOOD")
    texts = [record.text for record in read_records(sample / "genres-dev.txt")]
    assert not any(entity.label_ == "FOOD" for doc in nlp.pipe(texts) for entity in doc.ents)
    optimizer = nlp.resume_training()
    example = spacy_crf_ko.make_example(nlp, "비빔밥을 먹었다.", [(0, 3, "FOOD")], complete_labels=["FOOD"])
    for _ in range(20):
        nlp.update([example], sgd=optimizer)
    assert [(entity.text, entity.label_) for entity in nlp(example.text).ents] == [("비빔밥", "FOOD")]
