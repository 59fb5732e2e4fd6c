"""The CNN, BiLSTM and linear emitters: Thinc models from units to (N, K) scores."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch
from thinc.types import Floats2d

from ..errors import InputError
from ..features.units import Units
from .alignment import per_unit
from .networks import EmitterNetwork, LinearNetwork, Offsets
from .pretrained_vectors import pretrained_vectors
from .torch_shim import BuiltShim

Tok2Vec = Model[list[Doc], Any]


def build_network_emitter(
    body: type,
    attributes: Mapping[str, int],
    width: int,
    depth: int,
    include_static_vectors: bool,
    tok2vec: Tok2Vec | None,
    learn_rate_factor: float,
    mixed_precision: bool,
) -> Model[Units, Floats2d]:
    for setting, value in {"width": width - 1, "depth": depth, **attributes}.items():
        if value < 1:
            raise InputError(f"The emitter's {setting!r} is too small.")
    sources = [] if tok2vec is None else [per_unit(tok2vec)]
    if include_static_vectors:
        sources.append(pretrained_vectors())
    if not sources and not attributes:
        raise InputError("The emitter has nothing to read: give it attributes, static vectors or a tok2vec.")
    make_module = partial(EmitterNetwork, dict(attributes), partial(body, width, depth))
    shim = BuiltShim(make_module, learn_rate_factor=learn_rate_factor, mixed_precision=mixed_precision)
    return _emitter(body.__name__.lower(), shim, sources, list(attributes))


def build_linear_emitter(tok2vec: Tok2Vec, learn_rate_factor: float) -> Model[Units, Floats2d]:
    shim = BuiltShim(LinearNetwork, learn_rate_factor=learn_rate_factor, mixed_precision=False)
    return _emitter("linear_emitter", shim, [per_unit(tok2vec)], [])


def _emitter(
    name: str, shim: BuiltShim, sources: list[Model], attributes: list[str]
) -> Model[Units, Floats2d]:
    attrs = {"attributes": attributes, "dropout_rate": 0.0, "resize_output": _resize}
    attrs["reads_docs"] = bool(sources)
    return Model(name, _forward, init=_init, dims={"nO": None}, layers=sources, shims=[shim], attrs=attrs)


def _init(model: Model, X: Units, Y: None = None) -> None:
    for name in model.attrs["attributes"]:
        if name not in X.schema.attributes:
            raise InputError(f"No attribute {name!r} to embed; there are: {', '.join(X.schema.attributes)}.")
    for source in model.layers:
        source.initialize(X=X)
    shim: Any = model.shims[0]
    shim.build(given_width=sum(source.get_dim("nO") for source in model.layers), num_tags=model.get_dim("nO"))


def _resize(model: Model, width: int) -> Model:
    shim: Any = model.shims[0]
    shim.grow(num_tags=width)
    model.set_dim("nO", width, force=True)
    return model


def _stretches(units: Units) -> Offsets:
    """Offsets of the runs of units between breaks, so that a sentence scores the same wherever it stands."""
    link_back = next(iter(units.schema.attributes.values())).back
    return np.append(np.flatnonzero(units.values[:, link_back] == 0), len(units))


def _forward(model: Model, units: Units, is_train: bool) -> tuple[Floats2d, Callable]:
    shim: Any = model.shims[0]
    device = shim.device
    if not len(units):
        return model.ops.alloc2f(0, model.get_dim("nO")), lambda d_scores: None
    values = {
        name: torch.as_tensor(units.column(name).astype(np.int64), device=device)
        for name in model.attrs["attributes"]
    }
    outputs = [source(units, is_train) for source in model.layers]
    given = [
        xp2torch(vectors, requires_grad=is_train and bool(source.layers), device=device)
        for source, (vectors, _) in zip(model.layers, outputs, strict=True)
    ]
    dropout, offsets = model.attrs["dropout_rate"], _stretches(units)
    scores, backprop_network = shim.run(lambda: shim.module(values, given, offsets, dropout), is_train)

    def backprop(d_scores: Floats2d) -> None:
        backprop_network(d_scores)
        for vectors, (_, backprop_source) in zip(given, outputs, strict=True):
            if vectors.grad is not None:
                backprop_source(torch2xp(vectors.grad))

    return scores, backprop
