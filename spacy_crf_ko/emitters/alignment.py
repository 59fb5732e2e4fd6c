"""From an encoder's vectors, one a token or word piece, to one a unit, by character offsets."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IDX, LENGTH
from spacy.tokens import Doc
from thinc.api import Model
from thinc.types import Floats2d

from ..features.units import Units
from ..kernels.arrays import ranges

Spans = NDArray[np.int64]  # (S, 2): start and end, in characters, in order

# Beside its vector, a unit learns whether it starts a segment, ends one, or lies in none.
NUM_FLAGS = 3


@dataclass
class Segments:
    """What an encoder made of one Doc."""

    spans: Spans
    vectors: Floats2d  # (S, width)


def token_spans(doc: Doc) -> Spans:
    return doc.to_array([IDX, LENGTH]).astype(np.int64).cumsum(axis=1)


def overlaps(segments: Spans, targets: Spans) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each target, the first segment that ends after its start, and how many segments overlap it."""
    first = np.searchsorted(segments[:, 1], targets[:, 0], side="right")
    stop = np.searchsorted(segments[:, 0], targets[:, 1], side="left")
    return first, np.maximum(stop - first, 0)


def per_unit(tok2vec: Model[list[Doc], Any]) -> Model[Units, Floats2d]:
    """Each unit gets the mean of the segments that overlap it; a space between segments gets the next one.

    `tok2vec` gives each Doc either `Segments` or, as spaCy's own layers do, an array with a row a token.
    """
    return Model("per_unit", _forward, init=_init, layers=[tok2vec], dims={"nO": None})


def _init(model: Model, X: Units, Y: None = None) -> None:
    tok2vec = model.layers[0]
    tok2vec.initialize(X=X.docs)
    width = tok2vec.get_dim("nO") if tok2vec.has_dim("nO") else tok2vec.predict(X.docs)[0].shape[1]
    model.set_dim("nO", width + NUM_FLAGS)


def _forward(model: Model, units: Units, is_train: bool) -> tuple[Floats2d, Callable]:
    ops: Any = model.ops
    outputs, backprop_tok2vec = model.layers[0](units.docs, is_train)
    encoded = [
        output if isinstance(output, Segments) else Segments(token_spans(doc), output)
        for doc, output in zip(units.docs, outputs, strict=True)
    ]
    width = model.get_dim("nO") - NUM_FLAGS
    vectors = ops.xp.concatenate([ops.asarray2f(doc.vectors).reshape(-1, width) for doc in encoded])

    # One axis for the batch: each Doc's offsets are moved far past those of the one before.
    sizes = np.array([len(doc.spans) for doc in encoded])
    shifts = np.arange(len(encoded)) << 32
    segments = np.concatenate([doc.spans for doc in encoded]) + np.repeat(shifts, sizes)[:, None]
    doc_of_unit = np.repeat(np.arange(len(encoded)), np.diff(units.offsets))
    targets = np.stack([units.starts, units.ends], axis=1) + shifts[doc_of_unit, None]
    first, counts = overlaps(segments, targets)
    outside = counts == 0
    first = np.minimum(first, np.cumsum(sizes)[doc_of_unit] - 1)
    counts[outside] = 1
    starts_one = ~outside & (segments[first, 0] >= targets[:, 0])
    ends_one = ~outside & (segments[first + counts - 1, 1] <= targets[:, 1])
    flags = ops.asarray2f(np.stack([starts_one, ends_one, outside], axis=1).astype(np.float32))
    rows, lengths = ops.asarray1i(ranges(first, counts)), ops.asarray1i(counts)

    def backprop(d_units: Floats2d) -> None:
        d_rows = ops.backprop_reduce_mean(ops.as_contig(d_units[:, :width]), lengths)
        d_vectors = ops.alloc2f(*vectors.shape)
        ops.scatter_add(d_vectors, rows, d_rows)
        backprop_tok2vec(ops.xp.split(d_vectors, np.cumsum(sizes)[:-1].tolist()))

    return ops.xp.hstack([ops.reduce_mean(vectors[rows], lengths), flags]), backprop
