"""Every emitter's config overfits, and the result survives each way of saving it."""

import pickle

import pytest
import spacy

MODEL = "components.crf_ner.model"
SMALL = {f"{MODEL}.width": 32}
CONFIGS = {
    "ner_cnn.cfg": SMALL,
    "ner_cnn.cfg as a BiLSTM": SMALL
    | {f"{MODEL}.@architectures": "spacy_crf_ko.BiLSTM.v1", f"{MODEL}.depth": 1},
    "ner_sum.cfg": {},
    "ner_transformer.cfg": SMALL | {f"{MODEL}.tok2vec.frozen_layers": 1},
    "ner_shared_transformer.cfg": SMALL | {"components.transformer.model.frozen_layers": 1},
}


def found(nlp, texts):
    return [
        [(ent.start_char, ent.end_char, ent.label_, ent._.confidence) for ent in doc.ents]
        for doc in nlp.pipe(texts)
    ]


@pytest.mark.parametrize("name", CONFIGS)
def test_overfits_saves_and_loads(name, from_config, train, sentences, request, tmp_path):
    name, overrides = name.split()[0], CONFIGS[name]
    if "transformer" in name:
        overrides = overrides | {"paths.encoder": request.getfixturevalue("encoder")}
    nlp = train(from_config(name, overrides), 25, [*sentences, ("", [])])
    texts = [*(text for text, _ in sentences), "", " \n"]
    expected = found(nlp, texts)
    assert [[entity[:3] for entity in doc] for doc in expected] == [*(gold for _, gold in sentences), [], []]
    assert not nlp("").ents

    nlp.to_disk(tmp_path)
    elsewhere = {"paths.encoder": "not/needed"} if "transformer" in name else {}
    loaded = spacy.load(tmp_path, config=elsewhere)
    assert found(loaded, texts) == expected
    assert found(from_config(name, overrides).from_bytes(nlp.to_bytes()), texts) == expected
    assert found(pickle.loads(pickle.dumps(loaded)), texts) == expected
