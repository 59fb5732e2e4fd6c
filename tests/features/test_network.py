import itertools
import pickle

import numpy as np
import pytest
import spacy
import torch
from add_network import add_network

import spacy_crf_ko
from spacy_crf_ko.emitters.features import feature_shims
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.features.admission import Admission
from spacy_crf_ko.features.network import Network, Settings
from spacy_crf_ko.features.table import WeightTable
from spacy_crf_ko.features.templates import Templates
from spacy_crf_ko.features.units import KOREAN
from spacy_crf_ko.formats import Entity, Record
from spacy_crf_ko.korean.analysis import analyse
from spacy_crf_ko.training.finishing import finish_pipeline
from spacy_crf_ko.training.loop import Loop, Stage
from spacy_crf_ko.training.trainer import Trainer

TEMPLATES = ["bias", "char[-1]", "char", "char[1]"]
VALUES = analyse("삼성전자는 3월 5일에 수원에서 신제품을 공개했다. " * 15).table
COMPILED = Templates(TEMPLATES, KOREAN)
# The middle letter is a name if its neighbours differ, which no sum of one weight a letter can learn.
PARITY = [
    Record(f"{left}x{right}", [Entity(1, 2, "X")] * (left != right))
    for left, right in itertools.product("가나", repeat=2)
]


def random_network(width, tags, dtype):
    rng, network = np.random.default_rng(0), Network.new(Settings(TEMPLATES, width, 0.0), tags)
    keys = np.unique(COMPILED.keys(VALUES, 0, len(VALUES)))[::2].copy()
    network.table = WeightTable(width, keys, rng.normal(0, 30, (len(keys), width)).astype(dtype), 0.01)
    return network, rng.normal(size=(len(VALUES), tags)).astype(np.float32)


@pytest.mark.parametrize(("width", "tags"), [(1, 2), (7, 5), (64, 25), (77, 37)])
@pytest.mark.parametrize("dtype", [np.int8, np.float32])
def test_it_adds_a_hidden_layers_scores_to_the_open_units_alone(width, tags, dtype):
    network, scores = random_network(width, tags, dtype)
    is_open = scores.argmax(axis=1) != 0
    hidden = network.table.rows(COMPILED.keys(VALUES, 0, len(VALUES))).sum(axis=0).clip(0)
    expected = scores + is_open[:, None] * (hidden @ network.outputs[:, :tags])
    learning = scores.copy()
    network.correct_to_learn(COMPILED, VALUES, learning, 0.0, Admission(0))
    pickle.loads(pickle.dumps(network)).correct(COMPILED, VALUES, scores)
    assert 0 < is_open.mean() < 1
    np.testing.assert_allclose([scores, learning], [expected, expected], atol=1e-4)


def test_its_gradients_are_torchs():
    network, scores = random_network(8, 5, np.float32)
    units, d_scores = network.open_units(scores), np.random.default_rng(1).normal(size=scores.shape)
    sums = torch.tensor(network.table.score(COMPILED.keys_at(VALUES, units)), requires_grad=True)
    outputs = torch.tensor(network.outputs[:, :5], requires_grad=True)
    (sums.clamp(min=0) @ outputs).backward(torch.tensor(d_scores[units]))
    network.correct_to_learn(COMPILED, VALUES, scores, 0.0, Admission(0))(d_scores.astype(np.float32))
    ((_, d_sums, d_outputs),) = network._pending
    np.testing.assert_allclose(d_sums, sums.grad, atol=1e-4)
    np.testing.assert_allclose(d_outputs, outputs.grad, atol=1e-4)


def trained(network, templates=TEMPLATES):
    np.random.seed(0)
    model = {"@architectures": "spacy_crf_ko.Features.v1", "templates": templates, "network": network}
    nlp = spacy_crf_ko.blank()
    nlp.add_pipe("crf_ner", config={"model": model}).initialize(list, nlp=nlp, labels=["X"])
    loop = Loop(nlp, "crf_ner", {"all": PARITY})
    loop.run(Stage({"all": 1}, 300, learn_rate=0.5, dropout=0.05))  # noise tells the two letters apart
    return loop


def test_it_learns_what_linear_weights_cannot_and_keeps_it_once_finished(tmp_path):
    assert trained(None).score(PARITY)["ents_f"] < 1
    loop = trained({"templates": TEMPLATES, "width": 16, "lead": 9, "features": 100})
    finish_pipeline(loop.nlp, [], loop.inputs(PARITY), 100)
    network = feature_shims(loop.pipe.model)[0].network
    saved = network.to_dict()
    assert saved["table"]["dtype"] == "i1"
    loop.run(Stage({"all": 1}))
    assert network.to_dict() == saved
    loop.nlp.to_disk(tmp_path)
    docs = spacy.load(tmp_path).pipe(record.text for record in PARITY)
    assert [len(doc.ents) for doc in docs] == [0, 1, 1, 0]
    units = loop.pipe.units([loop.nlp.make_doc("가x나")])
    before = loop.pipe.emit(units)
    loop.pipe.add_label("Y")
    np.testing.assert_allclose(loop.pipe.emit(units), np.pad(before, ((0, 0), (0, 4))), atol=1e-5)


def test_adapting_one_label_leaves_the_network_that_all_share():
    loop = trained({"templates": TEMPLATES, "width": 16, "lead": 1e9})
    loop.pipe.add_label("Y")
    network = feature_shims(loop.pipe.model)[0].network
    outputs = network.outputs.copy()
    Trainer(loop.nlp, max_epochs=2).train([Record("가x나", [Entity(0, 1, "Y")])], [])
    np.testing.assert_array_equal(network.outputs, outputs)


def test_a_network_that_learned_apart_is_added_and_saved(tmp_path):
    linear, donor = trained(None), trained({"templates": TEMPLATES, "width": 16, "lead": 1e9}, [])
    units = linear.pipe.units([linear.nlp.make_doc(record.text) for record in PARITY])
    scores, corrections = linear.pipe.emit(units), donor.pipe.emit(units)
    is_open = scores.argmax(axis=1) != 0
    assert 0 < is_open.mean() < 1
    linear.nlp.config["stages"], donor.nlp.config["stages"] = {}, {}
    add_network(linear.nlp, donor.nlp, 0.5, 0.0)
    linear.nlp.to_disk(tmp_path)
    joined = spacy.load(tmp_path).get_pipe("crf_ner").emit(units)
    np.testing.assert_allclose(joined, scores + 0.5 * is_open[:, None] * corrections, atol=1e-4)


@pytest.mark.parametrize("wrong", [{"width": 0}, {"templates": []}, {"depth": 2}, {"lead": "far"}])
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(InputError, match="network"):
        trained({"templates": TEMPLATES, "width": 16, "lead": 9, "features": 100} | wrong)
