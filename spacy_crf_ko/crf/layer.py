"""The linear-chain CRF as a Torch layer."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from spacy_crf_ko.crf import autograd, torch_chain
from spacy_crf_ko.crf.constraints import allowed_transitions
from spacy_crf_ko.crf.flat import OBJECTIVES, UNKNOWN, NoPathError, checked, one_of
from spacy_crf_ko.crf.torch_backend import check_tags
from spacy_crf_ko.crf.torch_chain import Problem

Constraints = Sequence[Any]  # allowed (K, K) transitions, (K,) first tags and (K,) last tags


def reduced(losses: Tensor, reduction: str, mask: Tensor) -> Tensor:
    """Return (B,) losses as they are, summed, or averaged over the sequences or the positions of `mask`."""
    one_of("reduction", reduction, ("none", "sum", "mean", "token_mean"))
    if reduction == "none":
        return losses
    if reduction == "mean" and len(losses):
        return losses.mean()
    return losses.sum() / mask.sum().clamp(min=1) if reduction == "token_mean" else losses.sum()


class Transitions(nn.Module):
    """The base of the chain and lattice layers. It holds their parameters, constraints and back end."""

    def __init__(self, num_from: int, num_to: int, constraints: Constraints | None, backend: str) -> None:
        super().__init__()
        if min(num_from, num_to) < 1:
            raise ValueError(f"The number of tags must be at least 1, not {min(num_from, num_to)}.")
        self.backend = one_of("backend", backend, ("auto", *autograd.BACKENDS))
        self.start_transitions = nn.Parameter(torch.empty(num_to))
        self.end_transitions = nn.Parameter(torch.empty(num_from))
        self.transitions = nn.Parameter(torch.empty(num_from, num_to))
        # Not buffers: these would enter the state_dict or, if not persistent, be lost by loaders that
        # build the model on the meta device.
        self._forbidden: list[Tensor] = []
        if constraints is not None:
            shapes = [(num_from, num_to), (num_to,), (num_from,)]
            for allowed, shape in zip(constraints, shapes, strict=True):
                self._forbidden.append(torch.from_numpy(~checked("Constraints", allowed, shape, np.bool_)))
        Transitions.reset_parameters(self)

    def reset_parameters(self) -> None:
        """Draw the transition, start and end scores anew, uniformly from -0.1 to 0.1."""
        for parameter in (self.start_transitions, self.end_transitions, self.transitions):
            nn.init.uniform_(parameter, -0.1, 0.1)

    def _constrained(self, parameters: Sequence[Tensor]) -> Sequence[Tensor]:
        if not self._forbidden:
            return parameters
        return [
            scores.masked_fill(forbidden.to(scores.device), -math.inf)
            for scores, forbidden in zip(parameters, self._forbidden, strict=True)
        ]

    def _parameters_for(self, scores: Tensor) -> list[Tensor]:
        """Return the scores and the parameters in one type, never half precision, which is too coarse."""
        tensors = [scores, self.transitions, self.start_transitions, self.end_transitions]
        dtype = torch.float64 if torch.float64 in (scores.dtype, tensors[1].dtype) else torch.float32
        return [tensor if tensor.dtype == dtype else tensor.to(dtype) for tensor in tensors]


class CRF(Transitions):
    """A linear chain over `emissions` (B, T, K), with `transitions[from, to]` and start and end scores.

    A position whose `mask` (B, T) is false is skipped, wherever it stands. Gold `tags` are (B, T), with
    -100 for unknown, or (B, T, K) bool for the set allowed at each position.

    backend: "numba", "torch", or "auto" for Numba on a CPU and Torch elsewhere.
    objective: what `loss` is: "likelihood", "local" (an MEMM), "softmax" (of each position) or "hinge".
    """

    def __init__(
        self,
        num_tags: int,
        batch_first: bool = True,
        *,
        constraints: Constraints | None = None,
        backend: str = "auto",
        objective: str = "likelihood",
    ) -> None:
        super().__init__(num_tags, num_tags, constraints, backend)
        if not batch_first:
            raise ValueError(
                "This layer is batch first: pass emissions.transpose(0, 1), and so for tags and mask."
            )
        self.num_tags, self.objective = num_tags, one_of("objective", objective, OBJECTIVES)

    @classmethod
    def from_labels(cls, labels: Sequence[str], **options: Any) -> Self:
        """A layer that allows only what the labels' scheme does: BIO, BIOES, BILUO or SBME."""
        return cls(len(labels), constraints=allowed_transitions(labels), **options)

    def extra_repr(self) -> str:
        return f"num_tags={self.num_tags}, objective={self.objective}, constrained={bool(self._forbidden)}"

    def _problem(self, emissions: Tensor, mask: Tensor | None) -> tuple[Problem, str]:
        """Return the batch with the scores that the objective decodes, and the back end to run it on."""
        mask = checked_mask(emissions, mask, self.num_tags)
        emissions, *parameters = self._parameters_for(emissions)
        if self.objective == "softmax":
            parameters = [scores.masked_fill(scores > -math.inf, 0) for scores in parameters]
        transitions, start, end = self._constrained(parameters)
        problem = Problem(emissions, transitions, start, end, mask)
        if self.objective == "local":
            problem = torch_chain.normalise_locally(problem)
        return problem, autograd.choose_backend(self.backend, emissions)

    def forward(
        self, emissions: Tensor, tags: Tensor, mask: Tensor | None = None, reduction: str = "sum"
    ) -> Tensor:
        """The log likelihood, with pytorch-crf's sign and default reduction. To train, minimise `nll`."""
        return -self.nll(emissions, tags, mask, reduction)

    def nll(
        self, emissions: Tensor, tags: Tensor, mask: Tensor | None = None, reduction: str = "mean"
    ) -> Tensor:
        """The negative log likelihood. `reduction` is "none" for (B,), "sum", "mean" or "token_mean"."""
        problem, backend = self._problem(emissions, mask)
        losses = autograd.log_partition(problem, checked_gold(tags, emissions, self.num_tags), backend)
        return reduced(losses, reduction, problem.mask)

    def loss(
        self,
        emissions: Tensor,
        tags: Tensor,
        mask: Tensor | None = None,
        reduction: str = "mean",
        margin: float = 0.0,
    ) -> Tensor:
        """The objective's loss, with `margin` added to each wrong tag. The hinge takes 1 in place of 0."""
        tags = checked_gold(tags, emissions, self.num_tags)
        mask = checked_mask(emissions, mask, self.num_tags)
        margin = margin or float(self.objective == "hinge")
        if margin:
            emissions = self._parameters_for(emissions)[0]
            emissions = emissions.where(torch_chain.allowed_tags(tags, self.num_tags), emissions + margin)
        problem, backend = self._problem(emissions, mask)
        if self.objective == "hinge":
            return reduced(_hinge(problem, tags, backend), reduction, mask)
        if self.objective == "softmax":  # the constraints are for decoding only
            links, start, end = (scores.nan_to_num() * 0 for scores in self._parameters_for(emissions)[1:])
            problem = problem._replace(transitions=links, start=start, end=end)
        losses = autograd.log_partition(problem, tags, backend)
        if self.objective == "local":  # not 0 where some probability runs into a dead end
            losses = losses - autograd.log_partition(problem, None, backend)
        return reduced(losses, reduction, mask)

    def log_partition(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """Return (B,): the log of the summed exp(score) of all paths, which is 0 for an empty sequence."""
        problem, backend = self._problem(emissions, mask)
        return autograd.log_partition(problem, None, backend)

    def path_score(self, emissions: Tensor, tags: Tensor, mask: Tensor | None = None) -> Tensor:
        """(B,): the unnormalised score of (B, T) tags; -inf for a forbidden path."""
        problem, backend = self._problem(emissions, mask)
        tags = _checked_path(tags, emissions)
        if not autograd.is_traced(backend):
            check_tags(tags, problem.mask, self.num_tags, unknown_allowed=False)
        return torch_chain.path_score(problem, tags)

    def marginals(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """Return (B, T, K): the probability of each tag at each position, and 0 where masked."""
        return autograd.marginals(*self._problem(emissions, mask))

    def pair_marginals(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """(B, T - 1, K, K): [b, t, i, j] is for tag j at t + 1 and tag i at the unmasked position before."""
        return autograd.differentiable("pair_marginals", *self._problem(emissions, mask))[:, 1:]

    def span_probability(
        self, emissions: Tensor, tags: Tensor, spans: Any, mask: Tensor | None = None
    ) -> Tensor:
        """(S,): for each (row, start, end) of `spans`, the probability of tags[row, start:end] there."""
        problem, backend = self._problem(emissions, mask)
        tags, (size, length) = _checked_path(tags, emissions), problem.mask.shape
        rows, starts, ends = torch.as_tensor(spans, dtype=torch.long, device=tags.device).reshape(-1, 3).T
        if not autograd.is_traced(backend):
            if ((rows < 0) | (rows >= size) | (starts < 0) | (starts > ends) | (ends > length)).any():
                raise ValueError(
                    f"Each span must be (row, start, end) within {size} rows of {length} positions."
                )
            depth = torch.zeros(size, length + 1, dtype=torch.long, device=tags.device)
            depth.index_put_((rows, starts), torch.ones_like(rows), accumulate=True)
            depth.index_put_((rows, ends), -torch.ones_like(rows), accumulate=True)
            in_spans = problem.mask & (depth.cumsum(1)[:, :-1] > 0)
            check_tags(tags, in_spans, self.num_tags, unknown_allowed=False)
        before = nn.functional.pad(problem.mask.cumsum(1), (1, 0))
        return autograd.differentiable(
            "span_probability", problem, backend, tags, rows, before[rows, starts], before[rows, ends]
        )

    def decode(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """(B, T) long: the best path; -100 where masked."""
        return autograd.viterbi(*self._problem(emissions, mask))

    def nbest(self, emissions: Tensor, n: int, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The best paths (B, n, T) and their log probabilities (B, n); -100 and -inf where they run out."""
        if n < 1:
            raise ValueError(f"n must be at least 1, not {n}.")
        with torch.no_grad():
            problem, backend = self._problem(emissions, mask)
            paths, scores = autograd.nbest(problem, n, backend)
            return paths, scores - autograd.log_partition(problem, None, backend)[:, None]

    def sample(
        self,
        emissions: Tensor,
        n: int = 1,
        mask: Tensor | None = None,
        generator: torch.Generator | None = None,
    ) -> Tensor:
        """(B, n, T): independent draws of whole paths; -100 where masked."""
        with torch.no_grad():
            problem, backend = self._problem(emissions, mask)
            singles = autograd.marginals(problem, backend)
            pairs = autograd.differentiable("pair_marginals", problem, backend)
        size, length, tags = singles.shape
        rows = torch.arange(size, device=singles.device)[:, None]
        drawn, previous = [], torch.full((size, n), UNKNOWN, device=singles.device)
        for t in range(length):
            weights = singles[:, t, None].where(
                previous[..., None] < 0, pairs[rows, t, previous.clamp(min=0)]
            )
            present = problem.mask[:, t, None]
            weights = torch.where(present[..., None], weights, 1).view(size * n, tags)
            drawn.append(weights.multinomial(1, generator=generator).view(size, n).where(present, UNKNOWN))
            previous = torch.where(present, drawn[-1], previous)
        return torch.stack(drawn, 2)


def _hinge(problem: Problem, gold: Tensor, backend: str) -> Tensor:
    if not autograd.is_traced(backend):
        check_tags(gold, problem.mask, len(problem.start))
    best = autograd.viterbi(problem, backend)
    try:
        best_gold = autograd.viterbi(problem.restricted(gold), backend)
    except NoPathError as error:
        raise NoPathError(error.sequence, gold=True) from None
    return torch_chain.path_score(problem, best) - torch_chain.path_score(problem, best_gold)


def checked_mask(emissions: Tensor, mask: Tensor | None, columns: int) -> Tensor:
    """Check the shapes of the emissions and the mask, and return the mask as (B, T) bool."""
    if emissions.dim() != 3 or emissions.shape[2] != columns:
        raise ValueError(
            f"emissions must have shape (batch, length, {columns}), not {tuple(emissions.shape)}."
        )
    if emissions.shape[1] == 0:
        raise ValueError("emissions need at least one position; mask it to give an empty sequence.")
    if mask is None:
        return torch.ones(emissions.shape[:2], dtype=torch.bool, device=emissions.device)
    if mask.shape != emissions.shape[:2]:
        raise ValueError(f"mask must have shape {tuple(emissions.shape[:2])}, not {tuple(mask.shape)}.")
    return mask.bool()


def checked_gold(tags: Tensor, emissions: Tensor, num_tags: int) -> Tensor:
    if tags.dtype == torch.bool and tags.shape == (*emissions.shape[:2], num_tags):
        return tags
    return _checked_path(tags, emissions)


def _checked_path(tags: Tensor, emissions: Tensor) -> Tensor:
    if tags.shape != emissions.shape[:2] or tags.is_floating_point():
        raise ValueError(
            f"tags must be integers of shape {tuple(emissions.shape[:2])}, "
            f"not {tags.dtype} of shape {tuple(tags.shape)}."
        )
    return tags.long()
