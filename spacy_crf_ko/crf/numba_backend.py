"""The Numba back end: padded tensors in and out of the flat chain."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spacy_crf_ko.crf.chain import Chain
from spacy_crf_ko.crf.flat import UNKNOWN
from spacy_crf_ko.crf.torch_chain import Problem


class _Flat:
    """A padded problem as a `chain` and a flat `batch`, and the way back to padded tensors."""

    def __init__(self, problem: Problem) -> None:
        emissions, transitions, start, end, self.mask = [tensor.numpy(force=True) for tensor in problem]
        self.device = None if problem.mask.is_cpu else problem.mask.device
        self.chain, (size, length) = Chain(transitions, start, end), self.mask.shape
        self.kept = self.mask.ravel().nonzero()[0]
        self.offsets = self.kept.searchsorted(np.arange(0, size * length + 1, length))
        self.batch = (self.flatten(emissions), self.offsets)

    def flatten(self, values: NDArray[Any]) -> NDArray[Any]:
        """(B, T, ...) -> (N, ...)"""
        values = values.reshape(self.mask.size, *values.shape[2:])
        return values if len(self.kept) == len(values) else values.take(self.kept, 0)

    def pad(self, values: NDArray[Any], padding: float = 0) -> Tensor:
        """(N, ...) -> (B, T, ...)"""
        if len(values) < self.mask.size:
            kept, values = values, np.full((self.mask.size, *values.shape[1:]), padding, values.dtype)
            values[self.kept] = kept
        return self.tensor(values.reshape(self.mask.shape + values.shape[1:]))

    def tensor(self, values: NDArray[Any]) -> Tensor:
        return torch.from_numpy(values) if self.device is None else torch.from_numpy(values).to(self.device)


def log_partition_and_gradients(problem: Problem, gold: Tensor | None) -> list[Tensor]:
    flat = _Flat(problem)
    allowed = None if gold is None else flat.flatten(gold.numpy(force=True))
    values, d_scores, *others = flat.chain.losses(*flat.batch, allowed, apart=True)
    return [flat.tensor(values.astype(flat.chain.dtype)), flat.pad(d_scores), *map(flat.tensor, others)]


def viterbi(problem: Problem) -> Tensor:
    flat = _Flat(problem)
    return flat.pad(flat.chain.viterbi(*flat.batch).astype(np.int64), UNKNOWN)


def nbest(problem: Problem, n: int) -> tuple[Tensor, Tensor]:
    flat = _Flat(problem)
    size, length = flat.mask.shape
    tags = np.full((size, n, length), UNKNOWN, np.int64)
    scores = np.full((size, n), -np.inf, flat.chain.dtype)
    for row, paths in enumerate(flat.chain.nbest(*flat.batch, n)):
        for rank, (path, score) in enumerate(paths):
            tags[row, rank, flat.mask[row]], scores[row, rank] = path, score
    return flat.tensor(tags), flat.tensor(scores)


def pair_marginals(problem: Problem) -> Tensor:
    flat = _Flat(problem)
    return flat.pad(flat.chain.posterior(*flat.batch).pair_marginals)


def span_probability(problem: Problem, tags: Tensor, rows: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    flat = _Flat(problem)
    firsts = flat.offsets[rows.numpy(force=True)]
    spans = firsts + starts.numpy(force=True), firsts + ends.numpy(force=True)
    result = flat.chain.posterior(*flat.batch).span_probability(*spans, flat.flatten(tags.numpy(force=True)))
    return flat.tensor(result.astype(flat.chain.dtype))
