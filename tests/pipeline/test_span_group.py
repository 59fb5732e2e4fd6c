import pytest
import spacy
from spacy.tokens import DocBin

import spacy_crf_ko
from spacy_crf_ko import make_example
from spacy_crf_ko.formats import Entity, read_records

TEXT = "서울올림픽이 열린 뒤 서울은 달라졌다."


def spans(group):
    return [(span.text, span.label_) for span in group]


@pytest.fixture(scope="module", params=["span group", "entities"])
def trained(request):
    nlp = spacy_crf_ko.blank()
    nlp.add_pipe("crf_ner", "events", config={"spans_key": "events"})
    example = make_example(nlp, TEXT, [(0, 5, "EV")])
    if request.param == "span group":
        gold = example.reference
        gold.spans["events"], gold.ents = list(gold.ents), [gold.char_span(12, 14, "LC")]
    optimizer = nlp.initialize(lambda: [example])
    for _ in range(10):
        nlp.update([example], sgd=optimizer)
    return nlp, example


def test_it_learns_a_span_group_and_leaves_the_entities_alone(trained):
    nlp, example = trained
    doc = nlp(TEXT)
    assert nlp.get_pipe("events").labels == ("EV",)
    assert spans(doc.spans["events"]) == [("서울올림픽", "EV")]
    assert not doc.has_annotation("ENT_IOB")
    scores = nlp.evaluate([example])
    assert scores["spans_events_f"] == 1 and "ents_f" not in scores


def test_its_spans_overlap_entities_and_survive_saving(trained, tmp_path):
    trained[0].to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "LC", "pattern": "서울"}])
    doc = nlp(TEXT)
    packed = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (again,) = DocBin(store_user_data=True).from_bytes(packed).get_docs(nlp.vocab)
    assert [entity.start_char for entity in again.ents] == [0, 12]
    assert spans(again.spans["events"]) == [("서울올림픽", "EV")]
    assert 0.5 < again.spans["events"][0]._.confidence <= 1


def test_an_underscore_is_an_unknown_tag(tmp_path):
    rows = zip("수원 시 끝", ["B-LC", "I-LC", "O", "_", "O", "O"], strict=True)
    (tmp_path / "a.tsv").write_text("".join(f"{char}\t{tag}\n" for char, tag in rows), encoding="utf-8")
    (record,) = read_records(tmp_path / "a.tsv")
    assert record.entities == [Entity(0, 2, "LC")]
    assert (record.complete_labels, record.outside) == ((), ((2, 3), (4, 6)))
