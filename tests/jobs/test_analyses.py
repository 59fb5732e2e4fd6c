"""The records of a draft against spaCy's Token API."""

import msgspec
import pytest
from spacy.tokens import Doc, DocBin

import spacy_crf_ko
from spacy_crf_ko.jobs import drafter
from spacy_crf_ko.jobs.analyses import text_analyses
from spacy_crf_ko.pipeline.docs import read_results
from spacy_crf_ko.pipeline.route import draft_texts


def near(confidence):
    return None if confidence is None else pytest.approx(confidence, abs=0.00051)


def expected(doc):
    def place(first, last):
        return {"start": first.idx, "end": last.idx + len(last)}

    spans = doc.sents if doc.has_annotation("SENT_START") else [doc]
    sentences = [[token for token in span if not token.is_space] for span in spans]
    return {
        "ents": [
            place(e[0], e[-1])
            | {"label": e.label_, "text": e.text, "confidence": near(e._.confidence)}
            | ({"id": e.kb_id_ or e.id_} if e.kb_id_ or e.id_ else {})
            | ({"value": e._.value} if e._.value else {})
            for e in doc.ents
        ],
        "sents": [place(tokens[0], tokens[-1]) for tokens in sentences if tokens],
        "tokens": [
            place(t, t)
            | {"text": t.text, "lemma": t.lemma_, "tag": t.tag_, "pos": t.pos_}
            | {"morphemes": list(map(list, t._.morphemes)), "confidence": near(t._.confidence)}
            for t in doc
            if not t.is_space
        ],
    }


def parsed(analyses):
    return msgspec.json.decode(msgspec.json.encode(analyses))


def encode(docs):
    return parsed(text_analyses(read_results(docs, "mecab-python3")))


@pytest.fixture(scope="module")
def texts(sentences, hard_texts):
    return [*hard_texts[:150], *sentences[:60], "\n".join(sentences[60:]), "\n"]


@pytest.mark.parametrize("disabled", [[], ["crf_morph"], ["crf_ner"], ["crf_morph", "crf_ner"]])
def test_json_is_what_the_token_api_says(nlp, texts, disabled):
    texts = [*texts, "김민수 010-2345-6789 서울 a@b.co 내일", "서울 마포구\n월드컵로 12. 2024. 3. 5.에 간다"]
    with nlp.select_pipes(disable=disabled):
        for part in ([], [""], ["\n"], texts[:2], texts):
            docs = list(nlp.pipe(part))
            assert parsed(text_analyses(draft_texts(nlp, part))) == encode(docs) == list(map(expected, docs))


def test_analysing_keeps_no_strings(nlp):
    before = len(nlp.vocab.strings)
    assert text_analyses(draft_texts(nlp, ["뚫훍송은 010-9182-7364"]))[0].tokens
    assert len(nlp.vocab.strings) == before


def test_tokens_that_a_later_component_changed(nlp):
    merged, retagged, plain = nlp.pipe(["삼성전자는 3월 5일에 수원에서 신제품을 공개했다."] * 3)
    with merged.retokenize() as retokenizer:
        retokenizer.merge(merged[0:2])
    retagged[0].tag_, retagged[1].lemma_, retagged[2].pos_ = "NEW", "other", "X"
    stored = DocBin(docs=[plain], store_user_data=True).get_docs(nlp.vocab)
    docs = [plain, merged, retagged, *stored]
    assert encode(docs) == list(map(expected, docs))


def test_heads_count_tokens_without_whitespace():
    words, deps = ["나", "\n", "밥", "먹다"], ["nsubj", "dep", "obj", "ROOT"]
    doc = Doc(spacy_crf_ko.blank().vocab, words, heads=[3, 3, 1, 3], deps=deps)
    tokens = encode([doc])[0]["tokens"]
    assert [(token["head"], token["dep"]) for token in tokens] == [(2, "nsubj"), (2, "obj"), (2, "ROOT")]


def test_memory_zones_bound_the_vocab_and_change_nothing(nlp, sentences, monkeypatch):
    monkeypatch.setattr(drafter, "_WORDS_A_ZONE", 100)
    zoned, sizes = drafter.Drafter(), []
    zoned._nlp.add_pipe("attribute_ruler").add([[{"TEXT": "없는말"}]], {"LEMMA": "없다"})  # it needs Docs
    for first in range(0, 150, 5):
        texts = [f"{text} {first}{i:04}" for i, text in enumerate(sentences[first : first + 5])]
        assert parsed(text_analyses(zoned.draft(texts))) == list(map(expected, nlp.pipe(texts)))
        sizes.append(len(zoned._nlp.vocab.strings))
    assert sizes != sorted(sizes)
    assert max(sizes[15:]) < max(sizes[:15]) + 150
