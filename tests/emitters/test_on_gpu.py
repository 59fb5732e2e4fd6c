import numpy as np
import pytest
import spacy
from thinc.api import get_current_ops
from thinc.compat import has_cupy_gpu

import spacy_crf_ko
from spacy_crf_ko.training.finishing import save_pipeline

pytestmark = pytest.mark.skipif(not has_cupy_gpu, reason="needs a GPU and CuPy")
CNN = {"@architectures": "spacy_crf_ko.CNN.v1", "attributes": {"char": 512}, "width": 16, "depth": 2}
FEATURES = {"@architectures": "spacy_crf_ko.Features.v1", "templates": ["char", "char+char[1]"]}


@pytest.fixture(autouse=True)
def on_gpu():
    spacy.require_gpu()
    yield
    spacy.require_cpu()


@pytest.mark.parametrize("kind", ["features", "cnn", "bilstm", "sum", "vectors", "transformer", "shared"])
def test_a_model_trained_on_a_gpu_scores_the_same_on_a_cpu(kind, encoder, train, sentences, tmp_path):
    own = {"@architectures": "spacy_crf_ko.Transformer.v1", "name": encoder, "mixed_precision": False}
    model = {
        "features": FEATURES,
        "cnn": CNN,
        "bilstm": CNN | {"@architectures": "spacy_crf_ko.BiLSTM.v1"},
        "sum": {"@architectures": "spacy_crf_ko.Sum.v1", "emitters": {"a": CNN, "b": FEATURES}},
        "vectors": CNN | {"include_static_vectors": True},
        "transformer": CNN | {"tok2vec": own},
        "shared": CNN | {"tok2vec": {"@architectures": "spacy_crf_ko.TransformerListener.v1"}},
    }[kind]
    nlp = spacy_crf_ko.blank()
    if kind == "vectors":
        nlp.vocab.set_vector("서울", get_current_ops().asarray1f([1, 0, 2]))
    if kind == "shared":
        shared = own | {"@architectures": "spacy_crf_ko.TransformerModel.v1"}
        nlp.add_pipe("transformer", config={"model": shared})
    nlp.add_pipe("crf_ner", config={"model": model})
    train(nlp, 60)
    texts = [text for text, _ in sentences]
    docs = list(nlp.pipe(["", *texts]))[1:]
    assert [[(e.start_char, e.end_char, e.label_) for e in doc.ents] for doc in docs] == [
        e for _, e in sentences
    ]

    save_pipeline(nlp, tmp_path / "model")
    spacy.require_cpu()
    confidences = [
        [ent._.confidence for doc in found for ent in doc.ents]
        for found in (docs, spacy.load(tmp_path / "model").pipe(texts))
    ]
    np.testing.assert_allclose(*confidences, atol=0.02)


def test_the_bundled_pipeline_is_the_same_after_require_gpu(sample):
    texts = (sample / "raw.txt").read_text("utf-8").splitlines()
    found = [doc.to_json() for doc in spacy_crf_ko.load().pipe(texts)]
    spacy.require_cpu()
    assert found == [doc.to_json() for doc in spacy_crf_ko.load().pipe(texts)]
