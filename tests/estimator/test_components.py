"""The objectives and CRF++ templates, as the spaCy components offer them."""

import pytest
import spacy
from spacy.training import Example

import spacy_crf_ko
from spacy_crf_ko.errors import InputError

TEXT = "삼성전자는 수원에 있다."


def train(nlp, example):
    optimizer = nlp.initialize(lambda: [example])
    return [nlp.update([example], sgd=optimizer)[nlp.pipe_names[0]] for _ in range(10)]


def test_each_objective_trains_crf_ner_and_is_saved(tmp_path):
    first_losses = set()
    for objective in ("likelihood", "local", "softmax", "hinge"):
        nlp = spacy_crf_ko.blank()
        nlp.add_pipe("crf_ner", config={"objective": objective})
        first_losses.add(train(nlp, spacy_crf_ko.make_example(nlp, TEXT, [(0, 4, "OG"), (6, 8, "LC")]))[0])
        nlp.to_disk(tmp_path)
        loaded = spacy.load(tmp_path)
        assert loaded.get_pipe("crf_ner").chain().objective == objective
        assert [(ent.text, ent.label_) for ent in loaded(TEXT).ents] == [("삼성전자", "OG"), ("수원", "LC")]
    assert len(first_losses) == 4
    with pytest.raises(InputError, match="objective must be one of"):
        spacy_crf_ko.blank().add_pipe("crf_ner", config={"objective": "svm"})


def test_crf_tagger_takes_a_crfpp_template_file(tmp_path):
    template = tmp_path / "template"
    template.write_text("U00:%x[-1,0]\nU01:%x[0,1]\nB\n")
    nlp = spacy.blank("en")
    model = {
        "@architectures": "spacy_crf_ko.CrfppFeatures.v1",
        "path": str(template),
        "columns": ["lower", "suffix2"],
    }
    nlp.add_pipe("crf_tagger", config={"model": model, "objective": "hinge"})
    train(nlp, Example.from_dict(nlp.make_doc("The dog barked"), {"tags": ["DT", "NN", "VBD"]}))
    nlp.to_disk(tmp_path / "model")
    template.unlink()
    assert [token.tag_ for token in spacy.load(tmp_path / "model")("the cat purred")] == ["DT", "NN", "VBD"]
