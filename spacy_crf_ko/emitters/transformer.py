"""Transformer encoders for the emitters: owned, or shared through spacy-transformers' component.

That library's own model keeps no character offsets and cuts off pieces beyond the encoder's limit.
This one can take its place in the `transformer` component, and serves the stock listeners too.
"""

import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from spacy_transformers.data_classes import TransformerData, WordpieceBatch
from spacy_transformers.layers import TransformerListener, split_trf_batch
from thinc.api import Model, chain, get_array_module
from thinc.types import Floats2d, Floats3d, Ragged
from transformers import AutoTokenizer
from transformers.utils.generic import ModelOutput

from ..errors import InputError
from ..kernels.arrays import ranges
from .alignment import Segments, overlaps, token_spans
from .encoder_shim import EncoderShim
from .networks import similar_lengths
from .pieces import Pieces, split_pieces


class EncodedBatch:
    """What the `transformer` component needs of a batch. A Doc is one sequence, its windows joined."""

    def __init__(self, doc_data: list[TransformerData]) -> None:
        self.doc_data = doc_data

    def unsplit_by_doc(self, gradients: list[list[Floats3d]]) -> Floats2d:
        """(1, P, width) for each Doc that has pieces -> (all P, width)"""
        return get_array_module(gradients[0][0]).concatenate([arrays[0][0] for arrays in gradients])


def build_transformer_model(
    name: str, tokenizer_config: dict | None, transformer_config: dict | None, **settings: Any
) -> Model[list[Doc], EncodedBatch]:
    return Model(
        "transformer",
        _encode,
        init=_init_encoder,
        dims={"nO": None},
        shims=[EncoderShim(**settings)],
        attrs={
            "name": name,
            "tokenizer_config": tokenizer_config or {},
            "transformer_config": transformer_config or {},
            "replace_listener": _split_by_doc,
            "replace_listener_cfg": _owned_config,
        },
    )


def _init_encoder(model: Model, X: Any = None, Y: Any = None) -> None:
    shim: Any = model.shims[0]
    if not shim.is_built:
        shim.load_pretrained(
            *(model.attrs[key] for key in ("name", "tokenizer_config", "transformer_config"))
        )
    model.set_dim("nO", shim.module.config.hidden_size)


def _encode(model: Model, docs: list[Doc], is_train: bool) -> tuple[EncodedBatch, Callable]:
    shim: Any = model.shims[0]
    tokenizer = shim.objects.tokenizer
    pieces = split_pieces(tokenizer, [doc.text for doc in docs])
    vectors, backprop = shim.run(lambda: shim.encode(pieces), is_train)
    by_doc = model.ops.xp.split(vectors, np.cumsum([len(text.ids) for text in pieces])[:-1].tolist())
    return EncodedBatch(
        [_doc_data(tokenizer, *parts) for parts in zip(docs, pieces, by_doc, strict=True)]
    ), backprop


def _doc_data(tokenizer: Any, doc: Doc, pieces: Pieces, vectors: Any) -> TransformerData:
    if not len(doc):
        return TransformerData.empty()
    first, counts = overlaps(pieces.spans, token_spans(doc))
    wordpieces = WordpieceBatch(
        strings=[tokenizer.convert_ids_to_tokens(pieces.ids.tolist())],
        input_ids=pieces.ids[None],  # type: ignore[arg-type]
        attention_mask=np.ones((1, len(pieces.ids)), dtype=np.float32),  # type: ignore[arg-type]
        lengths=[len(pieces.ids)],
        token_type_ids=None,
    )
    return TransformerData(
        wordpieces=wordpieces,
        model_output=ModelOutput(last_hidden_state=vectors[None], piece_spans=pieces.spans),
        align=Ragged(ranges(first, counts).astype(np.int32), counts.astype(np.int32)),  # type: ignore[arg-type]
    )


def build_transformer(**settings: Any) -> Model[list[Doc], list[Segments]]:
    return _as_segments(_split_by_doc(build_transformer_model(**settings)))


def build_transformer_listener(upstream: str) -> Model[list[Doc], list[Segments]]:
    return _as_segments(TransformerListener(upstream_name=upstream))


def _split_by_doc(encoder: Model) -> Model[list[Doc], list[TransformerData]]:
    return chain(encoder, split_trf_batch())


def _owned_config(encoder_config: dict, listener_config: dict) -> dict:
    if listener_config["@architectures"] != "spacy_crf_ko.TransformerListener.v1":
        raise InputError(
            "Only a spacy_crf_ko.TransformerListener.v1 can be replaced by a copy of this encoder."
        )
    return {**encoder_config, "@architectures": "spacy_crf_ko.Transformer.v1"}


def _as_segments(source: Model[list[Doc], list[TransformerData]]) -> Model[list[Doc], list[Segments]]:
    return Model("piece_segments", _segments, init=_init_segments, layers=[source], dims={"nO": None})


def _init_segments(model: Model, X: Any = None, Y: Any = None) -> None:
    source = model.layers[0]
    encoder = source if isinstance(source, TransformerListener) else source.layers[0]
    encoder.initialize()
    if not encoder.has_dim("nO"):
        raise InputError("The transformer listener needs a `transformer` component earlier in the pipeline.")
    model.set_dim("nO", encoder.get_dim("nO"))


def _segments(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[Segments], Callable]:
    doc_data, backprop_source = model.layers[0](docs, is_train)
    segments = []
    for doc, data in zip(docs, doc_data, strict=True):
        if not len(doc):
            segments.append(Segments(token_spans(doc), model.ops.alloc2f(0, model.get_dim("nO"))))
        elif "piece_spans" in data.model_output:
            output = data.model_output
            segments.append(Segments(output["piece_spans"], output["last_hidden_state"][0]))
        else:
            raise InputError(
                "The transformer listener got no pieces with offsets. Run a `transformer` component before "
                'it, whose model is "spacy_crf_ko.TransformerModel.v1"; to read any other model by tokens, '
                'use "spacy-transformers.TransformerListener.v1".'
            )

    def backprop(d_vectors: list[Any]) -> None:
        backprop_source(
            [
                TransformerData(data.wordpieces, ModelOutput(last_hidden_state=d_doc[None]), data.align)
                for data, d_doc in zip(doc_data, d_vectors, strict=True)
                if len(d_doc)
            ]
        )

    return segments, backprop


def batch_by_pieces(
    name: str, size: int, buffer: int, examples: Iterable[Example]
) -> Iterator[list[Example]]:
    """Batches of about `size` pieces with next to no padding, in random order.

    Sorting by tokens, as spaCy's batchers do, leaves much padding: pieces follow tokens only loosely.
    """
    tokenizer = AutoTokenizer.from_pretrained(name)
    for pool in minibatch(examples, buffer):
        lengths = np.array([len(text.ids) for text in split_pieces(tokenizer, [eg.text for eg in pool])])
        groups = list(similar_lengths(lengths + tokenizer.num_special_tokens_to_add(), size))
        random.shuffle(groups)
        for group in groups:
            yield [pool[index] for index in group]
