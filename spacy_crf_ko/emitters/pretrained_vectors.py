"""The pipeline's word vectors, looked up by each unit's `form`."""

from collections.abc import Callable

import numpy as np
from thinc.api import Model
from thinc.types import Floats2d

from ..errors import InputError
from ..features.units import Units
from ..korean.hashing import hash_text

_LENGTH = 4.0  # a few times that of a new attribute embedding, so that the vectors lead early on


def pretrained_vectors() -> Model[Units, Floats2d]:
    """Each vector is scaled to one length, whatever tool made it; an unknown form gets zeros."""
    attrs = dict.fromkeys(("hashes", "rows", "table_shape"))
    return Model("pretrained_vectors", _forward, init=_init, dims={"nO": None}, attrs=attrs)


def _init(model: Model, X: Units, Y: None = None) -> None:
    vocab = X.docs[0].vocab
    if vocab.vectors.mode != "default" or not vocab.vectors.n_keys:
        raise InputError(
            "include_static_vectors is true, but the pipeline has no table of word vectors. "
            "Make one with `spacy init vectors` (not in floret mode) and pass it as --paths.vectors."
        )
    key2row = vocab.vectors.key2row
    hashes = np.array([hash_text(vocab.strings[key]) for key in key2row], np.uint32)
    hashes, first = np.unique(hashes, return_index=True)
    rows = np.array(list(key2row.values()), np.int32)[first]
    model.attrs.update(hashes=hashes, rows=rows, table_shape=vocab.vectors.shape)
    model.set_dim("nO", vocab.vectors.shape[1])


def _forward(model: Model, units: Units, is_train: bool) -> tuple[Floats2d, Callable]:
    table, hashes, forms = units.docs[0].vocab.vectors.data, model.attrs["hashes"], units.column("form")
    if table.shape != tuple(model.attrs["table_shape"]):
        raise InputError(
            f"The emitter was trained with word vectors of shape {tuple(model.attrs['table_shape'])}, "
            f"but this pipeline's have shape {table.shape}."
        )
    ops = model.ops
    places = np.minimum(np.searchsorted(hashes, forms), len(hashes) - 1)
    vectors = ops.asarray2f(table[model.attrs["rows"][places]])
    wanted = ops.asarray2f(np.float32(_LENGTH) * (hashes[places] == forms)[:, None])
    return vectors * (wanted / (ops.xp.linalg.norm(vectors, axis=1, keepdims=True) + 1e-8)), lambda d: None
