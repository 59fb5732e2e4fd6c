"""The lattice CRF as a Torch layer, on both back ends."""

import math
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from spacy_crf_ko.crf import autograd
from spacy_crf_ko.crf.flat import RankedPath
from spacy_crf_ko.crf.lattice import Lattice, LatticePosterior
from spacy_crf_ko.crf.layer import Constraints, Transitions, reduced
from spacy_crf_ko.crf.torch_lattice import TorchLattice
from spacy_crf_ko.kernels.arrays import Floats


class LatticeCRF(Transitions):
    """A CRF layer over the (M,) scores of a Lattice's nodes. It learns `transitions[right id, left id]`."""

    def __init__(
        self,
        num_right: int,
        num_left: int | None = None,
        *,
        constraints: Constraints | None = None,
        backend: str = "auto",
    ) -> None:
        super().__init__(num_right, num_right if num_left is None else num_left, constraints, backend)

    def _inputs(self, lattice: Lattice, scores: Tensor) -> tuple[list[Tensor], bool]:
        """Return the node, transition, start and end scores, and whether Numba is to run them."""
        scores, *parameters = self._parameters_for(scores)
        transitions, start, end = self._constrained(parameters)
        lattice.check_shapes(tuple(scores.shape), tuple(transitions.shape))
        return [scores, transitions, start, end], autograd.choose_backend(self.backend, scores) == "numba"

    def log_partition(self, lattice: Lattice, scores: Tensor) -> Tensor:
        """Return (B,): the log of the summed exp(score) of all of each sequence's paths."""
        return self._log_partition(lattice, scores, gold=False)

    def _log_partition(self, lattice: Lattice, scores: Tensor, gold: bool) -> Tensor:
        inputs, with_numba = self._inputs(lattice, scores)
        if with_numba:
            return _LogPartition.apply(lattice, gold, *inputs)
        return TorchLattice(lattice, scores.device).log_partition(*inputs, gold=gold)

    def nll(self, lattice: Lattice, scores: Tensor, allowed: Tensor, reduction: str = "mean") -> Tensor:
        """The negative log probability of the paths made of (M,) bool `allowed` nodes."""
        if allowed.shape != scores.shape or allowed.dtype != torch.bool:
            raise ValueError(f"allowed must be bool of shape {tuple(scores.shape)}.")
        free = self.log_partition(lattice, scores)
        gold = self._log_partition(lattice, scores.masked_fill(~allowed, -math.inf), gold=True)
        return reduced(free - gold, reduction, allowed.new_ones(int(lattice.offsets[-1])))

    def marginals(self, lattice: Lattice, scores: Tensor) -> Tensor:
        """(M,): the probability that the path holds each node."""
        inputs, with_numba = self._inputs(lattice, scores)

        def plain(*tensors: Tensor) -> Tensor:
            return TorchLattice(lattice, scores.device).marginals(*tensors)

        def fast(*tensors: Tensor) -> Tensor:
            return torch.from_numpy(lattice.posterior(*_arrays(*tensors)).marginals).to(scores.device)

        return autograd.Recomputed.apply(fast, plain, *inputs) if with_numba else plain(*inputs)

    def decode(self, lattice: Lattice, scores: Tensor) -> Tensor:
        """The indices of the nodes on the best paths, in order."""
        inputs, with_numba = self._inputs(lattice, scores)
        if with_numba:
            path = lattice.viterbi(*_arrays(*inputs))
        else:
            path = np.concatenate(
                [np.empty(0, np.int32), *(paths[0].path for paths in self.nbest(lattice, scores, 1))]
            )
        return torch.from_numpy(path).to(scores.device, torch.long)

    @torch.no_grad()
    def nbest(self, lattice: Lattice, scores: Tensor, n: int) -> list[list[RankedPath]]:
        """For each sequence, the nodes and unnormalised scores of up to `n` best paths."""
        if n < 1:
            raise ValueError(f"n must be at least 1, not {n}.")
        inputs, with_numba = self._inputs(lattice, scores)
        if with_numba:
            return lattice.nbest(*_arrays(*inputs), n=n)
        return TorchLattice(lattice, scores.device).nbest(*inputs, n=n)


def _arrays(*tensors: Tensor) -> tuple[Floats, Floats, Floats, Floats]:
    scores, transitions, start, end = (tensor.numpy(force=True) for tensor in tensors)
    return scores, transitions, start, end


class _LogPartition(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, lattice: Lattice, gold: bool, *inputs: Tensor) -> Tensor:
        ctx.posterior = LatticePosterior(lattice, lattice.check(*_arrays(*inputs)), gold)
        ctx.save_for_backward(*inputs)
        return inputs[0].new_tensor(ctx.posterior.log_partition)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Any:
        posterior, lattice = ctx.posterior, ctx.posterior.lattice
        if torch.is_grad_enabled():
            plain = partial(TorchLattice(lattice, upstream.device).log_partition, gold=False)
            return None, None, *autograd.gradients_by_recomputing(plain, ctx.saved_tensors, upstream)
        weights = upstream.numpy(force=True)
        d_scores = posterior.marginals * weights[lattice.sequence_of]
        counts = posterior.weighted_transition_counts(weights)
        gradients = (d_scores, counts, *lattice.border_sums(d_scores, counts.shape))
        return None, None, *(torch.from_numpy(gradient).to(upstream.device) for gradient in gradients)
