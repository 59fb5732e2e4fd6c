"""The names that configs use for neural emitters. Torch's modules and transformers load only when used."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from spacy.util import registry
from thinc.api import Model

from ..errors import require_extra


def _network(name: str, body: str) -> Callable[..., Model]:
    @registry.architectures(name)
    def make_network(
        attributes: dict[str, int],
        width: int,
        depth: int,
        include_static_vectors: bool = False,
        tok2vec: Model | None = None,
        learn_rate_factor: float = 1.0,
        mixed_precision: bool = False,
    ) -> Model:
        require_extra(name, "torch", "torch")
        from . import networks, neural

        return neural.build_network_emitter(
            getattr(networks, body),
            attributes,
            width,
            depth,
            include_static_vectors,
            tok2vec,
            learn_rate_factor,
            mixed_precision,
        )

    return make_network


make_cnn = _network("spacy_crf_ko.CNN.v1", "CNN")
make_bilstm = _network("spacy_crf_ko.BiLSTM.v1", "BiLSTM")


@registry.architectures("spacy_crf_ko.Linear.v1")
def make_linear(tok2vec: Model, learn_rate_factor: float = 1.0) -> Model:
    require_extra("spacy_crf_ko.Linear.v1", "torch", "torch")
    from .neural import build_linear_emitter

    return build_linear_emitter(tok2vec, learn_rate_factor)


@registry.architectures("spacy_crf_ko.Sum.v1")
def make_sum(emitters: dict[str, Any], weights: dict[str, float] | None = None) -> Model:
    from .summed import build_sum

    return build_sum(emitters, weights or {})


def _transformers() -> ModuleType:
    require_extra("A transformer encoder", "spacy_transformers", "transformers")
    from . import transformer

    return transformer


def _encoder(architecture: str, builder: str) -> Callable[..., Model]:
    @registry.architectures(architecture)
    def make_encoder(
        name: str,
        window: int = 128,
        freeze_embeddings: bool = False,
        frozen_layers: int = 0,
        learn_rate_factor: float = 1.0,
        mixed_precision: bool = False,
        tokenizer_config: dict | None = None,
        transformer_config: dict | None = None,
    ) -> Model:
        settings = {key: value for key, value in locals().items() if key != "builder"}
        return getattr(_transformers(), builder)(**settings)

    return make_encoder


make_transformer = _encoder("spacy_crf_ko.Transformer.v1", "build_transformer")
make_transformer_model = _encoder("spacy_crf_ko.TransformerModel.v1", "build_transformer_model")


@registry.architectures("spacy_crf_ko.TransformerListener.v1")
def make_transformer_listener(upstream: str = "*") -> Model:
    return _transformers().build_transformer_listener(upstream)


@registry.batchers("spacy_crf_ko.batch_by_pieces.v1")
def make_piece_batcher(name: str, size: int, buffer: int) -> Callable[..., Any]:
    return partial(_transformers().batch_by_pieces, name, size, buffer)
