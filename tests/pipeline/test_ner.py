import pickle

import numpy as np
import pytest
import spacy
import srsly
import torch
from spacy.tokens import DocBin
from spacy.training import Example
from spacy.util import fix_random_seed, registry
from thinc.api import Model, PyTorchWrapper

import spacy_crf_ko
from spacy_crf_ko import make_example
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.pipeline.entity_scores import score_entities

DATA = [
    ("삼성전자는 3월 5일에 수원에서 신제품을 공개했다.", [(0, 4, "OG"), (6, 11, "DT"), (13, 15, "LC")]),
    ("한일전이 부산에서 열렸다.", [(0, 1, "LC"), (1, 2, "LC"), (5, 7, "LC")]),
    ("오늘은 비가 온다.", []),
]
SPACE_TOKENIZER = {"nlp": {"tokenizer": {"@tokenizers": "spacy.Tokenizer.v1"}}}


def offsets(doc):
    return [(e.start_char, e.end_char, e.label_) for e in doc.ents]


def confident(doc):
    return [(e.text, e.label_, round(e._.confidence, 5)) for e in doc.ents]


def train(nlp, config=None, steps=30):
    fix_random_seed(0)
    nlp.add_pipe("crf_ner", config=config or {})
    examples = [make_example(nlp, *item) for item in DATA]
    optimizer = nlp.initialize(lambda: examples)
    optimizer.learn_rate = 0.1
    for _ in range(steps):
        nlp.update(examples, sgd=optimizer, drop=0.1)
    return nlp


@pytest.fixture(scope="module")
def trained():
    return train(spacy_crf_ko.blank())


@registry.architectures("test.CharacterPairs.v1")
def character_pairs():
    """The least that an emitter can be: a Torch layer over each character and its word."""

    def initialize(model, X, Y=None):
        model.layers.append(PyTorchWrapper(torch.nn.Linear(997, model.get_dim("nO"))))

    def forward(model, units, is_train):
        chars = units.column("char").astype("int64")
        pairs = chars * 31 + units.column("word")
        return model.layers[0](np.eye(997, dtype="f")[pairs % 997], is_train)

    return Model("pairs", forward, init=initialize, dims={"nO": None})


def test_it_overfits_after_any_tokenizer_and_with_any_emitter(trained):
    torch_emitter = {"model": {"@architectures": "test.CharacterPairs.v1"}}
    others = [
        train(spacy.blank("ko", config=SPACE_TOKENIZER)),
        train(spacy_crf_ko.blank(), torch_emitter, 80),
    ]
    for nlp in [trained, *others]:
        for text, entities in DATA:
            assert (nlp(text).text, offsets(nlp(text))) == (text, entities)


def test_the_same_seed_gives_the_same_model(trained):
    assert (
        train(spacy_crf_ko.blank()).get_pipe("crf_ner").to_bytes() == trained.get_pipe("crf_ner").to_bytes()
    )


def test_every_way_of_saving_gives_the_same_entities(trained, tmp_path):
    text = "부산에서 삼성전자는 3월 7일에 공개했다."
    trained.to_disk(tmp_path)
    from_bytes, sourced = spacy_crf_ko.blank(), spacy_crf_ko.blank()
    from_bytes.add_pipe("crf_ner")
    sourced.add_pipe("crf_ner", source=spacy.load(tmp_path))
    expected = confident(trained(text))
    assert expected
    for nlp in [
        spacy.load(tmp_path),
        from_bytes.from_bytes(trained.to_bytes()),
        sourced,
        pickle.loads(pickle.dumps(trained)),
    ]:
        assert confident(nlp(text)) == expected
    stored = DocBin(store_user_data=True, docs=[trained(text)]).to_bytes()
    assert (
        confident(next(DocBin(store_user_data=True).from_bytes(stored).get_docs(sourced.vocab))) == expected
    )


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("model", lambda data: data[: len(data) // 2], "truncated"),
        ("cfg", lambda data: data[:50], "truncated"),
        ("cfg", lambda data: srsly.json_dumps(srsly.json_loads(data) | {"format": 99}).encode(), "format 99"),
        (
            "cfg",
            lambda data: srsly.json_dumps(srsly.json_loads(data) | {"dictionary": "1.6"}).encode(),
            "dic 1.6",
        ),
    ],
)
def test_a_model_that_cannot_be_used_says_why(trained, tmp_path, file, damage, message):
    trained.to_disk(tmp_path)
    path = tmp_path / "crf_ner" / file
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        spacy.load(tmp_path)


def test_earlier_entities_are_constraints(trained):
    nlp = spacy_crf_ko.blank()
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "MONTH", "pattern": "3월", "id": "march"}])
    nlp.add_pipe("crf_ner", source=trained)
    doc = nlp(DATA[0][0])
    assert {(0, 4, "OG"), (6, 8, "MONTH"), (13, 15, "LC")} <= set(offsets(doc))
    assert (doc.ents[1].id_, doc.ents[1]._.confidence) == ("march", 1.0)


@pytest.mark.parametrize("gap", ["\n", "\r\n", " \n\n"])
def test_an_entity_joins_lines_only_if_one_in_training_did(gap):
    nlp = train(spacy_crf_ko.blank(), steps=1)
    ner, text = nlp.get_pipe("crf_ner"), f"수원{gap}부산"
    ner.transitions.scores[:, ner.tags.index("I-LC")] = 50
    ner.refresh()
    assert [entity.text for entity in nlp("수원 부산").ents] == ["수원 부산"]
    assert not any(entity.start_char < 2 < entity.end_char for entity in nlp(text).ents)
    nlp.update([make_example(nlp, text, [(0, len(text), "LC")])])
    nlp.from_bytes(nlp.to_bytes())
    assert offsets(nlp(text)) == [(0, len(text), "LC")]


def test_a_stock_listener_works_after_a_recut():
    nlp = spacy.blank("ko", config=SPACE_TOKENIZER)
    nlp.add_pipe("tok2vec")
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 96, "upstream": "*"}
    nlp.add_pipe("tagger", config={"model": {"@architectures": "spacy.Tagger.v2", "tok2vec": listener}})
    example = Example.from_dict(nlp.make_doc(DATA[1][0]), {"tags": ["N", "P", "V", "S"]})
    optimizer = nlp.initialize(lambda: [example])
    for _ in range(30):
        nlp.update([example], sgd=optimizer)
    nlp.add_pipe("crf_ner", source=train(spacy.blank("ko", config=SPACE_TOKENIZER)), before="tagger")
    tagged = [f"{token.text}/{token.tag_}" for token in nlp(DATA[1][0])]
    assert tagged == ["한/N", "일/N", "전이/N", "부산/P", "에서/P", "열렸다/V", "./S"]


def test_context_and_processes(trained):
    texts = [text for text, _ in DATA]
    results = list(trained.pipe(zip(texts, range(3), strict=True), as_tuples=True, n_process=2, batch_size=1))
    assert [(confident(doc), n) for doc, n in results] == [
        (confident(trained(t)), n) for n, t in enumerate(texts)
    ]


def test_an_entity_that_from_dict_dropped_is_unknown_not_outside(trained):
    pipe, doc = trained.get_pipe("crf_ner"), trained.make_doc("삼성전자는 갔다")
    with pytest.warns(UserWarning, match="W030"):
        example = Example.from_dict(doc, {"entities": [(0, 2, "OG")]})
    assert pipe.gold_tags([example], pipe.units([doc])).sum(axis=1).tolist() == [13] * 4 + [1] * 4


@pytest.mark.parametrize("entities", [[(0, 9, "X")], [(0, 2, "X"), (1, 3, "Y")], [(2, 3, "X")]])
def test_impossible_gold_is_refused(entities):
    with pytest.raises(InputError, match="entit"):
        make_example(spacy_crf_ko.blank(), "가나 다", entities)


def test_scores_count_characters():
    nlp = spacy.blank("ko", config=SPACE_TOKENIZER)
    gold = make_example(nlp, "삼성전자는 수원", [(0, 4, "OG"), (6, 8, "LC")]).reference
    found = make_example(nlp, "삼성전자는 수원", [(0, 5, "OG"), (6, 8, "LC")]).reference
    scores = score_entities([Example(found, gold)])
    assert (scores["ents_f"], scores["ents_per_type"]["OG"]["f"]) == (pytest.approx(0.5), 0)
