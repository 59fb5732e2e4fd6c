"""What the flat chain and the flat lattice share: checks and the result of a loss."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_crf_ko.errors import InputError
from spacy_crf_ko.kernels.arrays import Floats, Ints

UNKNOWN = -100  # a tag that is not known, or that stands at a masked position
OBJECTIVES = ("likelihood", "local", "softmax", "hinge")
# By bytes a float: the floor under scaled probabilities, and the error at which logs take over.
FLOOR_AND_TOLERANCE = {4: (1e-32, 1e-7), 8: (1e-140, 1e-16)}


class RankedPath(NamedTuple):
    """A chain's tags or a lattice's nodes, and their unnormalised score."""

    path: Ints
    score: float


class Loss(NamedTuple):
    """A loss summed over a batch, with its gradients."""

    loss: float
    d_scores: Floats
    d_transitions: Floats
    d_start: Floats
    d_end: Floats


class NoPathError(ValueError):
    """Every path through one sequence of a batch is forbidden."""

    def __init__(self, sequence: int, gold: bool = False) -> None:
        super().__init__(sequence, gold)
        self.sequence, self.gold = sequence, gold

    def __str__(self) -> str:
        if self.gold:
            return f"The gold labels of sequence {self.sequence} break the constraints: no path fits them."
        return f"Sequence {self.sequence} has no path: each is broken, forbidden (-inf) or scored NaN."


def require_paths(log_partition: Floats, gold: bool = False) -> None:
    """Raise if a sequence has no path. NaN passes, as in any other layer: loss scaling relies on that."""
    impossible = log_partition == -np.inf
    if impossible.any():
        raise NoPathError(int(impossible.argmax()), gold)


def tag_out_of_range(tag: int, num_tags: int) -> ValueError:
    return ValueError(f"Tag {tag} is out of range: the tags are 0 to {num_tags - 1}.")


def one_of(name: str, value: str, choices: tuple[str, ...]) -> str:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value


def precision_of(array: Floats) -> np.dtype[Any]:
    """The kernels run in float64 when given it, and otherwise in float32."""
    return np.dtype(np.float64 if array.dtype == np.float64 else np.float32)


def checked(name: str, array: Any, shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """Return the array as the kernels take it, or raise if its shape is wrong: they check no bounds."""
    array = np.ascontiguousarray(array, dtype)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}.")
    return array
