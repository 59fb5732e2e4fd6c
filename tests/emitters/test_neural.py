import numpy as np
import pytest
import spacy
from spacy.util import fix_random_seed
from typer.testing import CliRunner

import spacy_crf_ko
from spacy_crf_ko.cli import app
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.training.combining import combine_pipelines
from spacy_crf_ko.training.finishing import save_pipeline

CNN = {"@architectures": "spacy_crf_ko.CNN.v1", "attributes": {"char": 512}, "width": 16, "depth": 2}
BILSTM = CNN | {"@architectures": "spacy_crf_ko.BiLSTM.v1"}
FEATURES = {"@architectures": "spacy_crf_ko.Features.v1", "templates": ["char", "char+char[1]"]}
VECTORS_ONLY = CNN | {"attributes": {}, "include_static_vectors": True}


def pipeline(model, vectors=None):
    nlp = spacy_crf_ko.blank()
    for word, vector in (vectors or {}).items():
        nlp.vocab.set_vector(word, np.array(vector, np.float32))
    nlp.add_pipe("crf_ner", config={"model": model})
    return nlp


@pytest.mark.parametrize("model", [CNN, BILSTM])
def test_a_sentence_scores_the_same_alone_in_a_batch_and_in_a_paragraph(model, train, scores):
    nlp = train(pipeline(model), 2)
    first, second = "비가 왔다.", "김민수는 서울에 산다"
    alone = scores(nlp, second)
    np.testing.assert_allclose(scores(nlp, first, "", second)[-len(second) :], alone, atol=1e-5)
    np.testing.assert_allclose(scores(nlp, f"{first} {second}")[-len(second) :], alone, atol=1e-5)


def test_same_seed_same_model(train, scores):
    runs = []
    for _ in range(2):
        fix_random_seed(3)
        runs.append(scores(train(pipeline(BILSTM), 3), "서울에서"))
    np.testing.assert_array_equal(*runs)


def test_vectors_carry_a_label_to_a_word_never_seen(train, tmp_path):
    vectors = {"서울": [1, 0, 0], "부산": [9, 0.1, 0], "학교": [0, 1, 0], "회사": [0, 2, 0.1]}
    nlp = train(pipeline(VECTORS_ONLY, vectors), 30, [("서울에 간다", [(0, 2, "LC")]), ("학교에 간다", [])])
    save_pipeline(nlp, tmp_path / "model")
    loaded = spacy.load(tmp_path / "model")
    assert [ent.text for ent in loaded("부산에 간다").ents] == ["부산"]
    assert not loaded("회사에 간다").ents
    with pytest.raises(InputError, match="trained with word vectors"):
        spacy.load(tmp_path / "model", exclude=["vocab"])("부산에 간다")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (VECTORS_ONLY, "no table of word vectors"),
        (CNN | {"attributes": {"chra": 8}}, "No attribute 'chra'"),
        (CNN | {"attributes": {}}, "nothing to read"),
        (CNN | {"depth": 0}, "'depth' is too small"),
        (
            {"@architectures": "spacy_crf_ko.Sum.v1", "emitters": {"a": CNN}, "weights": {"b": 1}},
            "weight for 'b'",
        ),
    ],
)
def test_bad_settings_are_named(model, message, train):
    with pytest.raises(InputError, match=message):
        train(pipeline(model), 0)


def test_a_trained_sum_takes_a_new_label(train, scores):
    nlp = train(pipeline({"@architectures": "spacy_crf_ko.Sum.v1", "emitters": {"a": CNN, "b": FEATURES}}), 3)
    before = scores(nlp, "서울에서")
    nlp.get_pipe("crf_ner").add_label("WEATHER")
    np.testing.assert_allclose(scores(nlp, "서울에서")[:, :-4], before, atol=1e-5)
    train(nlp, 15, [("비가 온다", [(0, 1, "WEATHER")])], initialize=False)
    assert [ent.label_ for ent in nlp("비가 온다").ents] == ["WEATHER"]


def test_combine_weighs_scores_and_transitions(train, scores, tmp_path):
    parts = [train(pipeline(FEATURES), 3), train(pipeline(VECTORS_ONLY, {"서울": [1, 2]}), 3)]
    folders = [str(tmp_path / name) for name in ("features", "cnn")]
    for part, folder in zip(parts, folders, strict=True):
        part.to_disk(folder)
    options = ["--weight", "0.25", "--weight", "2", "--output", str(tmp_path / "sum")]
    CliRunner().invoke(app, ["combine", *folders, *options], catch_exceptions=False)
    combined = spacy.load(tmp_path / "sum")
    for read in (lambda nlp: scores(nlp, "서울에서"), lambda nlp: nlp.get_pipe("crf_ner").transitions.scores):
        np.testing.assert_allclose(read(combined), 0.25 * read(parts[0]) + 2 * read(parts[1]), atol=1e-5)


def test_combine_refuses_other_labels_and_wrong_weights(train, sentences):
    sources = {"all": train(pipeline(FEATURES), 0), "few": train(pipeline(FEATURES), 0, sentences[:1])}
    with pytest.raises(InputError, match="few: its component or labels differ"):
        combine_pipelines(sources)
    with pytest.raises(InputError, match="weight for each of the 2"):
        combine_pipelines(sources, [1.0])
