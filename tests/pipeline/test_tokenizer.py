import pickle

import numpy as np
import pytest
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

import spacy_crf_ko
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.pipeline.recut import cut_at


@pytest.mark.parametrize("binding", ["mecab-python3", "python-mecab-ko"])
def test_the_text_is_kept(binding, hard_texts):
    if binding == "python-mecab-ko":
        pytest.importorskip("_mecab")
    nlp = pickle.loads(pickle.dumps(spacy_crf_ko.blank(binding)))
    assert [token.text for token in nlp("삼성전자는  3.14\x00를 ")] == [
        "삼성전자",
        "는",
        " ",
        "3.14",
        "\x00",
        "를",
    ]
    assert nlp("가" + " " * 70_000 + "수원에")[-2].text == "수원"
    assert [token.text for token in nlp("키는 " + "x" * 40 + "이다")][2] == "x" * 40
    for text in hard_texts:
        assert nlp(text).text == text


def test_an_unknown_binding_is_named():
    with pytest.raises(InputError, match="natto"):
        spacy_crf_ko.blank("natto")


def test_a_cut_keeps_every_annotation():
    doc = Doc(
        Vocab(),
        ["삼성전자는", "수원에", "있다"],
        tags=["A", "B", "C"],
        lemmas=["x", "y", "z"],
        morphs=["Case=Nom", "", "Mood=Ind"],
        heads=[2, 2, 2],
        deps=["nsubj", "obl", "ROOT"],
        ents=["B-OG", "O", "O"],
    )
    doc.cats, doc.user_data["note"], doc.user_hooks["vector"] = {"news": 1.0}, 7, len
    doc.tensor = np.arange(3, dtype=np.float32)[:, None]
    doc.spans["found"] = [Span(doc, 1, 3, "PLACE", kb_id="Q1", span_id="s")]
    doc.spans["found"].attrs["scores"] = [0.5]

    cut_at(doc, doc.text, [4, 5, 8])

    assert doc.text == "삼성전자는 수원에 있다 "
    assert [(t.text, t.tag_, t.lemma_, t.head.i, t.dep_, t.ent_iob_) for t in doc] == [
        ("삼성전자", "A", "삼성전자", 4, "nsubj", "B"),
        ("는", "A", "는", 0, "dep", "I"),
        ("수원", "B", "수원", 4, "obl", "O"),
        ("에", "B", "에", 2, "dep", "O"),
        ("있다", "C", "z", 4, "ROOT", "O"),
    ]
    assert (doc.cats, doc.user_data["note"], doc.vector, str(doc[4].morph)) == (
        {"news": 1.0},
        7,
        5,
        "Mood=Ind",
    )
    assert doc.tensor.ravel().tolist() == [0, 0, 1, 1, 2]
    (span,) = doc.spans["found"]
    assert (span.text, span.label_, span.kb_id_, span.id_) == ("수원에 있다", "PLACE", "Q1", "s")
    assert doc.spans["found"].attrs == {"scores": [0.5]}
    assert len(list(doc.sents)) == 1
