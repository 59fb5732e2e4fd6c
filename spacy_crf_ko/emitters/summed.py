"""An emitter that adds up the scores of others."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from thinc.api import Model
from thinc.types import Floats2d

from ..errors import InputError
from ..features.units import Units


def build_sum(
    emitters: Mapping[str, Model[Units, Floats2d]], weights: Mapping[str, float]
) -> Model[Units, Floats2d]:
    if not emitters:
        raise InputError("A sum needs at least one emitter.")
    if unknown := sorted(weights.keys() - emitters.keys()):
        raise InputError(
            f"The sum has a weight for {unknown[0]!r}, but its emitters are {', '.join(emitters)}."
        )
    names = sorted(emitters)  # a saved config lists them in any order
    model: Model = Model(
        "sum",
        partial(_forward, [weights.get(name, 1.0) for name in names]),
        init=_init,
        dims={"nO": None},
        layers=[emitters[name] for name in names],
        refs=dict(emitters),
        attrs={"reads_docs": any(emitter.attrs.get("reads_docs", True) for emitter in emitters.values())},
    )
    if all("resize_output" in emitter.attrs for emitter in model.layers):
        model.attrs["resize_output"] = _resize
    return model


def _init(model: Model, X: Units, Y: None = None) -> None:
    for emitter in model.layers:
        emitter.set_dim("nO", model.get_dim("nO"), force=True)
        emitter.initialize(X=X)


def _resize(model: Model, width: int) -> Model:
    for emitter in model.layers:
        emitter.attrs["resize_output"](emitter, width)
    model.set_dim("nO", width, force=True)
    return model


def _forward(weights: list[float], model: Model, units: Units, is_train: bool) -> tuple[Any, Callable]:
    scores, backprops = zip(*(emitter(units, is_train) for emitter in model.layers), strict=True)

    def backprop(d_scores: Floats2d) -> None:
        for weight, backprop_emitter in zip(weights, backprops, strict=True):
            backprop_emitter(weight * d_scores)

    return sum(weight * part for weight, part in zip(weights, scores, strict=True)), backprop
