import pickle

import pytest
import spacy
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import fix_random_seed, load_config, load_model_from_config
from thinc.api import Adam

from spacy_crf_ko.errors import InputError
from spacy_crf_ko.features.token_units import token_units
from spacy_crf_ko.korean.hashing import hash_text
from spacy_crf_ko.registry import CONFIGS

GOLD = {
    "Ann can visit New York": {
        "tags": ["NNP", "MD", "VB", "NNP", "NNP"],
        "pos": ["PROPN", "AUX", "VERB", "PROPN", "PROPN"],
        "entities": [(0, 3, "PER"), (14, 22, "LOC")],
    },
    "the can fell": {"tags": ["DT", "NN", "VBD"], "pos": ["DET", "NOUN", "VERB"], "entities": []},
}
READ = {
    "tag": ("tags", "tag_acc", lambda doc: [token.tag_ for token in doc]),
    "pos": ("pos", "pos_acc", lambda doc: [token.pos_ for token in doc]),
    "ents": ("entities", "ents_f", lambda doc: [(e.start_char, e.end_char, e.label_) for e in doc.ents]),
}


def examples_of(nlp, gold=GOLD):
    return [Example.from_dict(nlp.make_doc(text), annotations) for text, annotations in gold.items()]


def train(nlp, gold=GOLD):
    fix_random_seed(0)
    nlp.initialize(lambda: examples_of(nlp, gold))
    optimizer = Adam(0.003)
    for _ in range(20):
        nlp.update(examples_of(nlp, gold), sgd=optimizer)
    return nlp


def tagger(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("crf_tagger", config=config)
    return nlp


@pytest.mark.parametrize("attribute", READ)
@pytest.mark.parametrize("config", ["tagger.cfg", "tagger_tok2vec.cfg"])
def test_overfits_saves_and_loads(config, attribute, tmp_path):
    overrides = {"components.crf_tagger.attribute": attribute}
    nlp = train(load_model_from_config(load_config(CONFIGS / config, overrides), auto_fill=True))
    key, score, read = READ[attribute]
    assert nlp.evaluate(examples_of(nlp))[score] == 1
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    for copy in (nlp, loaded, pickle.loads(pickle.dumps(loaded))):
        assert [read(doc) for doc in copy.pipe([*GOLD, ""])] == [*(gold[key] for gold in GOLD.values()), []]
        assert read(copy("")) == []


def test_a_given_tag_stays_and_steers_its_neighbour():
    nlp = tagger(model={"@architectures": "spacy_crf_ko.Features.v1", "templates": ["form"]})
    train(nlp, {"a x": {"tags": ["A", "AFTER_A"]}, "b x": {"tags": ["B", "AFTER_B"]}})
    for given, expected in [("A", "AFTER_A"), ("B", "AFTER_B")]:
        doc = nlp(Doc(nlp.vocab, ["new", "x"], tags=[given, ""]))
        assert [token.tag_ for token in doc] == [given, expected]
    assert nlp(Doc(nlp.vocab, ["a", "x"], tags=["FOREIGN", ""]))[0].tag_ == "FOREIGN"


def test_given_entities_and_tokens_stay():
    nlp = train(tagger(attribute="ents"))
    doc = nlp.make_doc("Ann can visit New York")
    doc.set_ents([Span(doc, 0, 2, "BAND")], default="unmodified")
    doc = nlp(doc)
    assert [(ent.text, ent.label_) for ent in doc.ents] == [("Ann can", "BAND"), ("New York", "LOC")]
    assert 0.5 < doc.ents[1]._.confidence < 1
    assert len(doc) == 5


def test_a_missing_tag_is_unknown_and_costs_nothing():
    nlp = train(tagger(margin=0.0))
    unlabelled = examples_of(nlp, {"the can fell": {}})
    assert nlp.update(unlabelled, sgd=False)["crf_tagger"] == pytest.approx(0, abs=1e-4)


def test_a_new_tag_needs_add_label():
    nlp = train(tagger())
    examples = examples_of(nlp, {"wow": {"tags": ["UH"]}})
    with pytest.raises(InputError, match="no tag 'UH'"):
        nlp.update(examples)
    nlp.get_pipe("crf_tagger").add_label("UH")
    for _ in range(5):
        nlp.update(examples)
    assert nlp("wow")[0].tag_ == "UH"


def test_bad_setups_are_named():
    with pytest.raises(InputError, match="attribute is 'lemma'"):
        tagger(attribute="lemma")
    with pytest.raises(InputError, match="no 'pos' to learn from"):
        train(tagger(attribute="pos"), {"wow": {"tags": ["UH"]}})


def test_spellings_are_those_of_the_tokens():
    docs = list(spacy.blank("en").pipe(["Naïve 😀 cats,  a", "", "x"]))
    units, words = token_units(docs), [token.text for doc in docs for token in doc]
    for name, part in {"form": slice(None), "prefix3": slice(3), "suffix2": slice(-2, None)}.items():
        assert units.column(name).tolist() == [hash_text(word[part]) for word in words]
