"""The chain in plain Torch operations, in logs: exact, differentiable, traceable, on any device."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from spacy_crf_ko.crf.flat import UNKNOWN


class Problem(NamedTuple):
    """A padded batch and the chain to run over it, all floats of one type."""

    emissions: Tensor  # (B, T, K)
    transitions: Tensor  # (K, K)
    start: Tensor  # (K,)
    end: Tensor  # (K,)
    mask: Tensor  # (B, T) bool

    def restricted(self, gold: Tensor) -> "Problem":
        """Return this problem with every tag forbidden that `gold` does not allow."""
        allowed = allowed_tags(gold, len(self.start))
        return self._replace(emissions=self.emissions.masked_fill(~allowed, -math.inf))


def allowed_tags(gold: Tensor, num_tags: int) -> Tensor:
    """Return (B, T, K) bool: the tags that `gold` allows, which is either that already or (B, T) tags."""
    if gold.dim() == 3:
        return gold
    return (gold[..., None] == torch.arange(num_tags, device=gold.device)) | (gold[..., None] == UNKNOWN)


def log_sum(values: Tensor, dim: int) -> Tensor:
    """logsumexp, with a gradient of 0 and not NaN where every value is -inf."""
    peak = values.detach().amax(dim, keepdim=True)
    empty = peak == -math.inf
    mass = (values - peak.masked_fill(empty, 0)).exp().sum(dim, keepdim=True)
    return (peak + (mass + empty).log()).squeeze(dim)


class Packed:
    """A problem with each row's positions moved to its front, and the start and end scores added in."""

    def __init__(self, problem: Problem) -> None:
        self.transitions = problem.transitions
        self.order = (~problem.mask).to(torch.uint8).argsort(dim=1, stable=True)
        steps = torch.arange(self.order.shape[1], device=self.order.device)
        lengths = problem.mask.sum(1, keepdim=True)
        self.valid, self.is_first, self.is_last = steps < lengths, steps == 0, steps == lengths - 1
        borders = problem.start.where(self.is_first[:, None], 0) + problem.end.where(
            self.is_last[..., None], 0
        )
        self.scores = torch.where(self.valid[..., None], self.pack(problem.emissions) + borders, 0)

    def _index(self, values: Tensor) -> Tensor:
        return self.order.view(*self.order.shape, *[1] * (values.dim() - 2)).expand_as(values)

    def pack(self, values: Tensor) -> Tensor:
        """Move the unmasked positions of (B, T, ...) values to the front of each row."""
        return values.gather(1, self._index(values))

    def unpack(self, values: Tensor, padding: float = 0) -> Tensor:
        valid = self.valid.view(*self.valid.shape, *[1] * (values.dim() - 2))
        return torch.empty_like(values).scatter(1, self._index(values), torch.where(valid, values, padding))

    def forward(self) -> tuple[Tensor, Tensor]:
        """log P(y[t] | scores up to t), (B, T, K), and what each step adds to the log partition, (B, T)."""
        rows: list[Tensor] = []
        masses = []
        for row, valid in zip(self.scores.unbind(1), self.valid[..., None].unbind(1), strict=True):
            if rows:
                row = torch.where(valid, row + log_sum(rows[-1][:, :, None] + self.transitions, 1), 0)
            masses.append(log_sum(row, 1))
            rows.append(row - masses[-1].nan_to_num(math.nan, neginf=0)[:, None])
        return torch.stack(rows, 1), torch.where(self.valid, torch.stack(masses, 1), 0)

    def forward_backward(self) -> tuple[Tensor, Tensor, Tensor]:
        """Return the forward and backward tables and the normalised scores, all (B, T, K) and in logs.

        The sum of the first two is the log of a marginal.
        """
        forward, masses = self.forward()
        steps = self.scores - masses[..., None]
        rows = [torch.zeros_like(steps[:, 0])]
        for step, valid in zip(steps.unbind(1)[:0:-1], self.valid[..., None].unbind(1)[:0:-1], strict=True):
            rows.append(torch.where(valid, log_sum(self.transitions + (step + rows[-1])[:, None], 2), 0))
        return forward, torch.stack(rows[::-1], 1), steps


def log_partition(problem: Problem, gold: Tensor | None = None) -> Tensor:
    """Return the (B,) log partition, less that of the paths which `gold` allows, if it is given."""
    masses = Packed(problem).forward()[1]
    return (masses if gold is None else masses - Packed(problem.restricted(gold)).forward()[1]).sum(1)


def marginals(problem: Problem) -> Tensor:
    packed = Packed(problem)
    forward, backward, _ = packed.forward_backward()
    return packed.unpack((forward + backward).exp())


def pair_marginals(problem: Problem) -> Tensor:
    """(B, T, K, K): each position's tag with that of the unmasked position before it."""
    packed = Packed(problem)
    forward, backward, steps = packed.forward_backward()
    pairs = forward.roll(1, 1)[..., None] + problem.transitions + (steps + backward)[:, :, None]
    follows = packed.valid & ~packed.is_first
    return packed.unpack(pairs.masked_fill(~follows[..., None, None], -math.inf).exp())


def _along(values: Tensor, tags: Tensor) -> Tensor:
    return values.gather(2, tags[..., None]).squeeze(2)


def span_probability(problem: Problem, tags: Tensor, rows: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """Return (S,): the probability of each span's tags. Starts and ends count unmasked positions only."""
    packed = Packed(problem)
    forward, backward, steps = packed.forward_backward()
    tags = packed.pack(tags).clamp(0, len(problem.start) - 1)
    links = _along(steps, tags) + problem.transitions[tags.roll(1, 1), tags]
    t, starts, ends = torch.arange(tags.shape[1], device=tags.device), starts[:, None], ends[:, None]
    terms = torch.where(t == starts, _along(forward, tags)[rows], links[rows])
    terms = terms + torch.where(t == ends - 1, _along(backward, tags)[rows], 0)
    return torch.where((starts <= t) & (t < ends), terms, 0).sum(1).exp()


def path_score(problem: Problem, tags: Tensor) -> Tensor:
    """(B,) the unnormalised score of (B, T) tags."""
    packed = Packed(problem)
    tags = packed.pack(tags).masked_fill(~packed.valid, 0)
    links = torch.where(packed.valid[:, 1:], problem.transitions[tags[:, :-1], tags[:, 1:]], 0)
    return _along(packed.scores, tags).sum(1) + links.sum(1)


def nbest(problem: Problem, n: int) -> tuple[Tensor, Tensor]:
    """Return the n best paths (B, n, T) and their scores (B, n), which are -inf where paths run out."""
    packed = Packed(problem)
    size, _, tags = packed.scores.shape
    # State k * n + r is the r-th best path that ends in tag k.
    states = torch.arange(tags * n, device=packed.order.device)
    scores = packed.scores.repeat_interleave(n, 2)
    transitions = problem.transitions.repeat_interleave(n, 0).T.contiguous()
    # An empty row has one path, not K.
    best = scores[:, 0].masked_fill(torch.where(packed.valid[:, :1], states % n, states) > 0, -math.inf)
    rows, pointers, shifts = [best], [states.expand_as(best)], torch.zeros_like(scores[..., 0])
    for t, row in enumerate(scores.unbind(1)[1:], 1):
        if t % 16 == 0:  # small sums stay precise
            shifts[:, t] = best.amax(1).nan_to_num(math.nan, neginf=0)
            best = best - shifts[:, t, None]
        candidates = best.unsqueeze(1) + transitions
        values, sources = candidates.max(2) if n == 1 else (top.flatten(1) for top in candidates.topk(n, 2))
        best = values + row
        rows.append(best)
        pointers.append(sources)
    last = (packed.valid.sum(1) - 1).clamp(min=0)
    best = torch.stack(rows)[last, torch.arange(size, device=last.device)]
    totals, state = best.max(1, keepdim=True) if n == 1 else best.topk(n, 1)
    path = [state]
    for sources in torch.where(packed.valid.T[..., None], torch.stack(pointers), states).unbind()[:0:-1]:
        path.append(sources.gather(1, path[-1]))
    paths = packed.unpack(torch.stack(path[::-1], 1) // n, UNKNOWN).transpose(1, 2)
    totals = totals + torch.where(packed.valid, shifts, 0).sum(1, keepdim=True)
    return paths.masked_fill((totals == -math.inf)[..., None], UNKNOWN), totals


def normalise_locally(problem: Problem) -> Problem:
    """The problem in which a path's score is its log probability as an MEMM; see local.py."""
    packed = Packed(problem)
    onward = log_sum(problem.transitions + packed.scores.roll(-1, 1)[:, :, None], 3)
    charge = torch.where(packed.is_last[..., None], 0, onward)
    charge = charge + torch.where(packed.is_first[:, None], log_sum(packed.scores[:, :1], 2)[..., None], 0)
    return problem._replace(
        emissions=problem.emissions - packed.unpack(charge.masked_fill(charge == -math.inf, math.inf))
    )
