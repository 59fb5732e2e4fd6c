"""The Torch back end when it runs eagerly: matrix products on scaled probabilities, and checks."""

import math

import torch
from torch import Tensor

from spacy_crf_ko.crf import torch_chain
from spacy_crf_ko.crf.flat import FLOOR_AND_TOLERANCE, UNKNOWN, NoPathError, require_paths, tag_out_of_range
from spacy_crf_ko.crf.torch_chain import Packed, Problem


def _scaled(scores: Tensor, valid: Tensor, transitions: Tensor) -> tuple[Tensor, Tensor, Tensor] | None:
    """Each step's share of the log partition (B, T), marginals (B, T, K) and transition counts (B, K, K).

    None if underflow may have mattered: scaled_forward_backward in chain_kernels.py explains the floor.
    """
    floor, tolerance = FLOOR_AND_TOLERANCE[scores.element_size()]
    scores, inside = scores.transpose(0, 1).contiguous(), valid.T[..., None]  # time first
    peaks, shift = scores.amax(2, keepdim=True), transitions.max()
    emitted, factors = _exp(scores - peaks), _exp(transitions - shift)
    forward, masses, floors = torch.empty_like(scores), torch.empty_like(peaks), scores.new_tensor(floor)
    earlier = None
    for row, emit, mass in zip(forward, emitted, masses, strict=True):
        torch.addcmul(floors, emit, torch.ones_like(emit) if earlier is None else earlier @ factors, out=row)
        earlier = row.div_(torch.sum(row, 1, keepdim=True, out=mass))
    inverse = torch.where(inside, masses.reciprocal(), 0)
    backward = torch.full_like(scores, floor).masked_fill_(~inside.roll(-1, 0), 1)
    backward[-1] = 1
    rows, raised = backward.unbind(), (factors.T + floor).contiguous()
    for row, later, gain in zip(
        rows[-2::-1], rows[:0:-1], ((emitted + floor) * inverse).unbind()[:0:-1], strict=True
    ):
        row.addmm_(later * gain, raised)
    if not ((backward.sum(2, keepdim=True) * inverse).sum(0) < tolerance / floor).all():
        return None
    weighted = emitted.mul_(inverse).mul_(backward)
    counts = forward[:-1].permute(1, 2, 0) @ weighted[1:].transpose(0, 1) * factors
    shares = masses.log_() + peaks
    shares[1:] += shift
    marginals = torch.minimum(forward.mul_(backward), weighted)
    return torch.where(inside, shares, 0)[..., 0].T, marginals.transpose(0, 1), counts


def _exp(values: Tensor) -> Tensor:
    """exp for values <= 0, kept off the slow road that results near underflow take."""
    lowest = math.log(FLOOR_AND_TOLERANCE[values.element_size()][0]) - 2
    return torch.threshold_(values.clamp(min=lowest).exp_(), math.exp(lowest + 1), 0)


def _in_logs(problem: Problem, packed: Packed, gold: bool) -> tuple[Tensor, Tensor, Tensor]:
    """Compute what `_scaled` returns, slowly but exactly."""
    if problem.mask.device.type != "mps":  # which has no float64
        packed = Packed(Problem(*(scores.double() for scores in problem[:4]), problem.mask))  # type: ignore[call-arg]
    forward, backward, steps = packed.forward_backward()
    shares = packed.forward()[1]
    require_paths(shares.sum(1).cpu().numpy(), gold)
    counts = packed.transitions.new_zeros(len(shares), *packed.transitions.shape)
    later = (steps + backward).masked_fill(~packed.valid[..., None], -math.inf)
    for t in range(1, shares.shape[1]):
        counts += (forward[:, t - 1, :, None] + packed.transitions + later[:, t, None]).exp()
    return shares, (forward + backward).exp() * packed.valid[..., None], counts


def log_partition_and_gradients(problem: Problem, gold: Tensor | None) -> list[Tensor]:
    """Return torch_chain.log_partition (B,), and its gradients (B, T, K), (B, K, K), (B, K) and (B, K)."""
    packed, size = Packed(problem), len(problem.mask)
    scores, valid = packed.scores, packed.valid
    if gold is not None:
        check_tags(gold, problem.mask, len(problem.start))
        allowed = torch_chain.allowed_tags(gold if gold.dim() == 3 else packed.pack(gold), scores.shape[2])
        allowed = (packed.pack(allowed) if gold.dim() == 3 else allowed) | ~valid[..., None]
        # The loop's cost is in its steps, so both sums go through it as one batch.
        scores, valid = torch.cat([scores, torch.where(allowed, scores, -math.inf)]), valid.repeat(2, 1)
    with torch.autocast(scores.device.type, enabled=False):
        both = _scaled(scores, valid, problem.transitions)
    if both is not None:
        parts = [part if gold is None else part[:size] - part[size:] for part in both]
    else:
        parts = list(_in_logs(problem, packed, gold=False))
        if gold is not None:
            restricted = problem.restricted(gold)
            parts = [
                a - b for a, b in zip(parts, _in_logs(restricted, Packed(restricted), gold=True), strict=True)
            ]
    shares, marginals, counts = parts
    at_end = marginals[torch.arange(size), packed.is_last.to(torch.uint8).argmax(1)]
    results = [shares.sum(1), packed.unpack(marginals), counts, marginals[:, 0].clone(), at_end]
    return [result.to(scores.dtype).contiguous() for result in results]


def check_tags(gold: Tensor, mask: Tensor, num_tags: int, unknown_allowed: bool = True) -> None:
    if gold.dim() == 2:
        wrong = mask & ((gold < 0) | (gold >= num_tags))
        if unknown_allowed:
            wrong &= gold != UNKNOWN
        if wrong.any():
            raise tag_out_of_range(int(gold[wrong][0]), num_tags)


def nbest(problem: Problem, n: int) -> tuple[Tensor, Tensor]:
    paths, scores = torch_chain.nbest(problem, n)
    failed = ~(scores[:, 0] > -math.inf)
    if failed.any():
        raise NoPathError(int(failed.nonzero()[0]))
    return paths, scores


@torch.no_grad()
def viterbi(problem: Problem) -> Tensor:
    return nbest(problem, 1)[0][:, 0].contiguous()


def pair_marginals(problem: Problem) -> Tensor:
    _require_paths(problem)
    return torch_chain.pair_marginals(problem)


def span_probability(problem: Problem, tags: Tensor, rows: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    _require_paths(problem)
    return torch_chain.span_probability(problem, tags, rows, starts, ends)


def _require_paths(problem: Problem) -> None:
    log_partition_and_gradients(problem, None)
