import unicodedata

import numpy as np
import pytest
import spacy
import torch
from spacy.training import Example
from thinc.api import Adam

import spacy_crf_ko
from spacy_crf_ko.emitters.alignment import NUM_FLAGS, per_unit
from spacy_crf_ko.emitters.architectures import make_piece_batcher, make_transformer
from spacy_crf_ko.emitters.pieces import windows
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.pipeline.docs import korean_units

transformers = pytest.importorskip("transformers")

SHARED = {"@architectures": "spacy_crf_ko.TransformerModel.v1", "learn_rate_factor": 0.1}
OURS = {"@architectures": "spacy_crf_ko.TransformerListener.v1"}
STOCK = {
    "@architectures": "spacy-transformers.TransformerListener.v1",
    "pooling": {"@layers": "reduce_mean.v1"},
}


def units_of(*texts):
    nlp = spacy_crf_ko.blank()
    return korean_units([nlp.make_doc(text) for text in texts], "mecab-python3")


def reader(encoder, **settings):
    return per_unit(make_transformer(encoder, **settings)).initialize(X=units_of("비"))


def module_of(model):
    return next(shim.module for node in model.walk() for shim in node.shims)


def last_layer(encoder, text):
    """Hugging Face's own vectors for the pieces, without the special ones, and its model."""
    model = transformers.AutoModel.from_pretrained(encoder)
    return model(**transformers.AutoTokenizer.from_pretrained(encoder)(text, return_tensors="pt"))[0][
        0, 1:-1
    ], model


def shared(encoder, listener, model=SHARED):
    nlp = spacy_crf_ko.blank()
    nlp.add_pipe("transformer", config={"model": model | {"name": encoder}})
    head = {"@architectures": "spacy_crf_ko.CNN.v1", "attributes": {"char": 512}, "width": 16, "depth": 1}
    nlp.add_pipe("crf_ner", config={"model": head | {"tok2vec": listener}})
    return nlp


def test_each_character_gets_its_pieces_vector_and_gives_it_its_gradient(encoder):
    text, piece_of_character = "김민수는 쀍뾳 서울에서", [0, 0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 3]
    model = reader(
        encoder, transformer_config={"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    )
    vectors, backprop = model.begin_update(units_of("비가 온다 비가 온다 비가 온다", "", text))
    expected, reference = last_layer(encoder, text)
    expected = expected[piece_of_character]
    np.testing.assert_allclose(vectors[-12:, :-NUM_FLAGS], expected.detach(), atol=1e-4)
    starts, ends, outside = (np.flatnonzero(flag).tolist() for flag in vectors[-12:, -NUM_FLAGS:].T)
    assert (starts, ends, outside) == ([0, 2, 5, 8], [1, 3, 6, 11], [4, 7])

    gradient = np.zeros_like(vectors)
    gradient[-12:] = np.random.randn(12, vectors.shape[1])
    backprop(gradient)
    expected.backward(torch.from_numpy(gradient[-12:, :-NUM_FLAGS]))
    ours, theirs = (module.get_input_embeddings().weight.grad for module in (module_of(model), reference))
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-3)


def test_decomposed_hangul_and_odd_spaces_read_as_plain_text(encoder):
    model = reader(encoder)
    odd = unicodedata.normalize("NFD", "김민수는\u3000\u200b 서울에서")
    np.testing.assert_array_equal(model.predict(units_of(odd)), model.predict(units_of("김민수는 서울에서")))


def test_the_end_of_a_text_past_the_encoders_limit_is_read_in_a_full_window(encoder):
    words = np.random.choice(["비가", "온다", "한국"], 100).tolist()
    vectors = reader(encoder).predict(units_of(" ".join(words)))
    expected, _ = last_layer(encoder, " ".join(words[-14:]))
    np.testing.assert_allclose(vectors[-1, :-NUM_FLAGS], expected[-1].detach(), atol=1e-4)


@pytest.mark.parametrize("size", [1, 7, 16, 126])
def test_windows_keep_each_piece_once_and_stay_in_their_sequence(size):
    lengths = np.random.randint(0, 300, 40)
    sequence = np.repeat(np.arange(40), lengths)
    kept = []
    for start, stop, keep_start, keep_stop in windows(lengths, size):
        assert start <= keep_start < keep_stop <= stop <= start + size
        assert sequence[start] == sequence[stop - 1]
        kept.extend(range(keep_start, keep_stop))
    assert kept == list(range(len(sequence)))


@pytest.mark.parametrize("mixed_precision", [False, True])
def test_frozen_parts_stay_and_the_rest_learns(encoder, mixed_precision):
    model = reader(encoder, freeze_embeddings=True, frozen_layers=1, mixed_precision=mixed_precision)
    before = {name: weight.clone() for name, weight in module_of(model).named_parameters()}
    vectors, backprop = model.begin_update(units_of("비가 온다"))
    assert vectors.dtype == np.float32
    backprop(np.random.randn(*vectors.shape).astype(np.float32))
    model.finish_update(Adam(0.1))
    changed = {name for name, weight in module_of(model).named_parameters() if not weight.equal(before[name])}
    assert changed == {name for name in before if name.startswith("encoder.layer.1.")}


def test_mixed_precision_is_close_to_full(encoder):
    full, mixed = (reader(encoder, mixed_precision=on).predict(units_of("비가 온다")) for on in (False, True))
    np.testing.assert_allclose(mixed, full, atol=0.15)


@pytest.mark.parametrize(
    ("settings", "message"), [({"frozen_layers": 3}, "the encoder has 2"), ({"window": 2}, "leaves no room")]
)
def test_bad_settings_are_named(encoder, settings, message):
    with pytest.raises(InputError, match=message):
        reader(encoder, **settings)


def test_a_stock_tagger_shares_the_encoder_after_tokens_were_cut(encoder):
    nlp = shared(encoder, OURS)
    nlp.add_pipe("tagger", config={"model": {"@architectures": "spacy.Tagger.v2", "tok2vec": STOCK}})
    example = spacy_crf_ko.make_example(nlp, "한국 은행 비가 온다", [(3, 4, "OG")])
    for token in example.reference:
        token.tag_ = "AB"[token.idx > 2]
    nlp.initialize(lambda: [example])
    matrix = module_of(nlp.get_pipe("transformer").model).encoder.layer[0].output.dense.weight
    before, optimizer = matrix.clone(), Adam(0.01)
    for _ in range(80):
        nlp.update([example], sgd=optimizer)
    assert not matrix.equal(before)
    doc = nlp(example.text)
    assert [ent.text for ent in doc.ents] == ["은"]
    assert [(token.text, token.tag_) for token in doc[:3]] == [("한국", "A"), ("은", "B"), ("행", "B")]


def test_a_listener_can_be_replaced_by_its_own_copy(encoder, train, tmp_path):
    nlp = train(shared(encoder, OURS), 30)
    expected = [(ent.text, ent._.confidence) for ent in nlp("김민수는 서울에서 일한다.").ents]
    assert expected
    nlp.replace_listeners("transformer", "crf_ner", ["model.tok2vec"])
    nlp.remove_pipe("transformer")
    nlp.to_disk(tmp_path)
    assert [
        (ent.text, ent._.confidence) for ent in spacy.load(tmp_path)("김민수는 서울에서 일한다.").ents
    ] == expected


def test_the_stock_encoder_is_read_by_tokens(encoder, train, sentences):
    nlp = train(
        shared(encoder, STOCK, {"@architectures": "spacy-transformers.TransformerModel.v3"}),
        60,
        learn_rate=0.003,
    )
    assert [ent.text for ent in nlp(sentences[0][0]).ents] == ["김민수", "서울"]


def test_a_listener_without_its_encoder_says_so(encoder, train):
    nlp = train(shared(encoder, OURS), 0)
    with pytest.raises(InputError, match="Run a `transformer` component before"):
        nlp("비가 온다", disable=["transformer"])


def test_batches_hold_every_example_once_within_their_size(encoder):
    nlp = spacy.blank("en")
    texts = [" ".join(["비가"] * count) for count in range(30)]
    batches = list(make_piece_batcher(encoder, 40, 12)(Example(nlp(text), nlp(text)) for text in texts))
    assert sorted(example.text for batch in batches for example in batch) == texts
    assert all(len(batch) * (max(map(len, batch)) + 2) <= 40 for batch in batches)
    assert len(batches) < len(texts)
