"""`value`, `kind`, `name` and `crf_things` in the bundled pipeline."""

import subprocess
from datetime import date, datetime

import pytest
import spacy
from spacy.tokens import DocBin, Span

import spacy_crf_ko
from spacy_crf_ko.emitters.features import feature_shims
from spacy_crf_ko.korean.glossary import KINDS, THINGS, label_of
from spacy_crf_ko.pipeline.kinds import LABELS, kinds_of, possible_kinds
from spacy_crf_ko.pipeline.route import draft_texts

TEXTS = [
    "금융감독원(이하 금감원)은 어제 부산에서 과징금 45억원을 부과했다. 금감원은 말을 아꼈다.",
    "봉준호 감독의 영화 '기생충'이 칸 영화제에서 상을 받았다.",
    "",
]


@pytest.fixture(scope="module")
def everything():
    nlp = spacy_crf_ko.load()
    nlp.enable_pipe("crf_things")
    return nlp


def meanings(doc):
    spans = (*doc.ents, *doc.spans["things"])
    return [(s.text, s.label_, s._.kind, s._.name, s._.value, round(s._.confidence, 3)) for s in spans]


def test_entities_have_kinds_names_and_values(nlp):
    doc = nlp(TEXTS[0])
    by_text = {entity.text: entity for entity in doc.ents}
    assert by_text["어제"]._.value is None
    doc._.date = datetime(2024, 3, 1, 9)
    assert doc._.date == date(2024, 3, 1)
    assert by_text["어제"]._.value == {"date": "2024-02-29"}
    assert by_text["45억원"]._.value == {"number": 4_500_000_000, "unit": "KRW"}
    assert by_text["금감원"]._.name == "금융감독원"
    assert [by_text[text]._.kind for text in ("부산", "45억원", "어제")] == ["LCP_CITY", "QT_PRICE", "DT_DAY"]
    assert (doc[:2]._.kind, doc[:2]._.value, doc[:2]._.name) == (None, None, doc[:2].text)
    with pytest.raises(ValueError, match="not a date"):
        doc._.date = "March"


def test_a_user_words_id_is_the_name_of_its_abbreviation_too():
    nlp = spacy_crf_ko.load()
    nlp.get_pipe("crf_morph").add_word("현대자동차", "NNP", label="OG", id="005380")
    assert [entity._.name for entity in nlp("현대자동차가 발표했다. 현대차는 웃었다.").ents] == ["005380"] * 2


def test_things_leave_the_entities_as_they_are(nlp, everything):
    doc = everything(TEXTS[1])
    things = {(thing.text, thing.label_, thing._.kind) for thing in doc.spans["things"]}
    assert {("기생충", "AF", "AFA_VIDEO"), ("칸 영화제", "EV", "EV_FESTIVAL")} <= things
    assert [entity.text for entity in doc.ents] == [entity.text for entity in nlp(TEXTS[1]).ents]
    assert "things" not in nlp(TEXTS[1]).spans


def test_every_route_gives_the_same(everything):
    docs = list(everything.pipe(TEXTS))
    expected = list(map(meanings, docs))
    assert list(map(meanings, everything.pipe(TEXTS, n_process=2, batch_size=1))) == expected
    assert [meanings(everything(everything.make_doc(text))) for text in TEXTS] == expected
    things = draft_texts(everything, TEXTS).spans["things"][1]
    assert [TEXTS[1][thing.start : thing.end] for thing in things] == [
        s.text for s in docs[1].spans["things"]
    ]
    docs[0]._.date = "2024-03-01"
    saved = DocBin(store_user_data=True).from_bytes(DocBin(docs=docs, store_user_data=True).to_bytes())
    assert (
        list(map(meanings, saved.get_docs(spacy_crf_ko.blank().vocab)))
        == list(map(meanings, docs))
        != expected
    )


def test_a_thing_does_not_cut_a_user_word():
    nlp = spacy_crf_ko.load(enable=["crf_things", "crf_morph"])
    text = "대통령과 장관이 만났다."
    doc = nlp(text)
    assert [thing.text for thing in doc.spans["things"]] == ["대통령", "장관"]
    nlp.get_pipe("crf_morph").add_word("대통령과", "NNP", weight=100)
    for doc in (nlp(text), nlp(nlp.make_doc(text))):
        assert (doc[0].text, [thing.text for thing in doc.spans["things"]]) == ("대통령과", ["장관"])


def test_awkward_texts_give_whole_spans_and_allowed_kinds(everything, hard_texts):
    docs = list(everything.pipe(hard_texts[:200]))
    assert all(
        isinstance(thing, Span) and thing.label_ in THINGS for d in docs for thing in d.spans["things"]
    )
    places = [(text, 0, len(text), LABELS[i % len(LABELS)]) for i, text in enumerate(hard_texts)]
    for (*_, label), kind in zip(places, kinds_of(places), strict=True):
        assert possible_kinds(label)[list(KINDS).index(kind)]


def test_the_lexicon_is_shared_but_a_saved_copy_holds_its_own(everything, tmp_path):
    pipe = everything.get_pipe("crf_things")
    pipe.to_disk(tmp_path)
    bundled = spacy_crf_ko.bundled.MODEL / "crf_things" / "model"
    assert (tmp_path / "model").stat().st_size > bundled.stat().st_size + 2_000_000
    things, entities = (feature_shims(p.model)[0] for p in (pipe, everything.get_pipe("crf_ner")))
    assert things.lexicon is entities.lexicon is not None


def test_every_label_and_kind_is_explained(everything):
    labels = {label for labels in everything.pipe_labels.values() for label in labels}
    assert all(spacy.explain(term) for term in (*labels, *KINDS))
    assert spacy.explain("DT") == "determiner; in Korean, date"
    assert len(KINDS) == 150 and set(map(label_of, KINDS)) == set(LABELS)


def test_nothing_is_loaded_until_it_is_read(plain_python):
    program = """
import sys, spacy_crf_ko
nlp = spacy_crf_ko.load()
nlp("3월에 5명이 왔다.")
assert nlp.get_pipe("crf_things")._unread
assert not [name for name in sys.modules if name.endswith(("korean.values", "full_names", "pipeline.kinds"))]
"""
    subprocess.run([plain_python, "-c", program], check=True)


def test_a_kind_never_contradicts_the_value():
    text = "대금(₩70,000,000)과 900 USD를 20일 이내에 내고, 20일에 만난다."
    marked = [("70,000,000", "QT"), ("900 USD", "QT"), ("20일", "DT")]
    places = [(text, text.index(own), text.index(own) + len(own), label) for own, label in marked]
    places.append((text, text.rindex("20일"), text.rindex("20일") + 3, "DT"))
    assert kinds_of(places) == ["QT_PRICE", "QT_PRICE", "DT_DURATION", "DT_DAY"]
