import pytest
import torch
from spacy.util import fix_random_seed, load_config, load_model_from_config
from thinc.api import Adam

import spacy_crf_ko
from spacy_crf_ko.registry import CONFIGS

# 서울 ends inside the piece 서울에서, and the encoder's vocabulary lacks 쀍 and 뾳.
SENTENCES = [
    ("김민수는 서울에서 일한다.", [(0, 3, "PS"), (5, 7, "LC")]),
    ("한국 은행이 쀍뾳을 뽑았다", [(0, 5, "OG"), (7, 9, "PS")]),
    ("비가 온다", []),
]
PIECES = ["김민", "##수는", "서울에서", "일한다", ".", "한국", "은행", "##이", "뽑았다", "비가", "온다"]


@pytest.fixture(autouse=True)
def seeded():
    fix_random_seed(0)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The folder of a tiny BERT with random weights, which takes 18 positions."""
    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("encoder")
    vocab = {piece: i for i, piece in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *PIECES])}
    transformers.BertTokenizer(vocab, do_lower_case=False).save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(vocab),
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=18,
        initializer_range=0.3,
    )
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def from_config():
    def build(name, overrides=None):
        return load_model_from_config(load_config(CONFIGS / name, overrides or {}), auto_fill=True)

    return build


@pytest.fixture
def train():
    def run(nlp, steps, sentences=SENTENCES, initialize=True, learn_rate=0.01):
        examples = [spacy_crf_ko.make_example(nlp, text, entities) for text, entities in sentences]
        if initialize:
            nlp.initialize(lambda: examples)
        optimizer = Adam(learn_rate)
        for _ in range(steps):
            nlp.update(examples, sgd=optimizer, drop=0.05)
        return nlp

    return run


@pytest.fixture
def sentences():
    return SENTENCES


@pytest.fixture
def scores():
    """The emitter's (N, K) scores for some texts."""

    def emit(nlp, *texts):
        pipe = nlp.get_pipe("crf_ner")
        return pipe.emit(pipe.units([nlp.make_doc(text) for text in texts]))

    return emit
