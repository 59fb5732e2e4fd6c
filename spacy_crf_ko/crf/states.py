"""Second-order and latent-dynamic CRFs: ordinary chains over more states than there are tags."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from spacy_crf_ko.crf import autograd, torch_chain
from spacy_crf_ko.crf.flat import UNKNOWN
from spacy_crf_ko.crf.layer import Constraints, Transitions, checked_gold, checked_mask, reduced
from spacy_crf_ko.crf.torch_backend import check_tags
from spacy_crf_ko.crf.torch_chain import Problem
from spacy_crf_ko.kernels.arrays import Bools, Ints


def _or_everything(constraints: Constraints | None, num_tags: int) -> list[Bools]:
    if constraints is None:
        return [np.ones(shape, np.bool_) for shape in [(num_tags, num_tags), (num_tags,), (num_tags,)]]
    return [np.asarray(allowed, np.bool_) for allowed in constraints]


class _StateChain(Transitions):
    """A chain over states, where state s stands for the tag tag_of[s]. Its methods work as CRF's do."""

    num_tags: int
    tag_of: Tensor

    def _over_states(self, emissions: Tensor, mask: Tensor | None) -> Problem:
        raise NotImplementedError

    def _problem(self, emissions: Tensor, mask: Tensor | None) -> tuple[Problem, str]:
        return self._over_states(emissions, mask), autograd.choose_backend(self.backend, emissions)

    def nll(
        self, emissions: Tensor, tags: Tensor, mask: Tensor | None = None, reduction: str = "mean"
    ) -> Tensor:
        problem, backend = self._problem(emissions, mask)
        tags = checked_gold(tags, emissions, self.num_tags)
        if not autograd.is_traced(backend):
            check_tags(tags, problem.mask, self.num_tags)
        allowed = torch_chain.allowed_tags(tags, self.num_tags)[..., self.tag_of]
        return reduced(autograd.log_partition(problem, allowed, backend), reduction, problem.mask)

    def log_partition(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        problem, backend = self._problem(emissions, mask)
        return autograd.log_partition(problem, None, backend)

    def marginals(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """Return (B, T, K): each tag's probability, which is the sum over its states."""
        states = autograd.marginals(*self._problem(emissions, mask))
        tags = states.new_zeros(*states.shape[:2], self.num_tags)
        return tags.index_add(2, self.tag_of.to(states.device), states)

    def decode(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """(B, T): the tags along the best path of states."""
        states = autograd.viterbi(*self._problem(emissions, mask))
        return torch.where(states < 0, UNKNOWN, self.tag_of.to(states.device)[states.clamp(min=0)])


class SecondOrderCRF(_StateChain):
    """A CRF over emissions (B, T, K) that adds `triples[i, j, k]` for each three tags in a row.

    Its states are the pairs of tags that the constraints allow, so it costs up to K^4 a position.
    """

    def __init__(
        self, num_tags: int, *, constraints: Constraints | None = None, backend: str = "auto"
    ) -> None:
        super().__init__(num_tags, num_tags, constraints, backend)
        self.num_tags, self.triples = num_tags, nn.Parameter(torch.zeros(num_tags, num_tags, num_tags))
        transitions, start, _ = _or_everything(constraints, num_tags)
        earlier, tag_of = np.nonzero(np.vstack([start, transitions]))
        self._earlier, self.tag_of = torch.from_numpy(earlier - 1), torch.from_numpy(tag_of)  # -1 opens
        self._links = [torch.from_numpy(states) for states in np.nonzero(tag_of[:, None] == earlier - 1)]

    def reset_parameters(self) -> None:
        super().reset_parameters()
        nn.init.zeros_(self.triples)

    def _over_states(self, emissions: Tensor, mask: Tensor | None) -> Problem:
        mask = checked_mask(emissions, mask, self.num_tags)
        emissions, *parameters = self._parameters_for(emissions)
        pairs, start, end = self._constrained(parameters)
        earlier, tag_of, source, target = (
            index.to(mask.device) for index in (self._earlier, self.tag_of, *self._links)
        )
        i, j, k = earlier[source], tag_of[source], tag_of[target]
        links = pairs[j, k] + self.triples[i, j, k].masked_fill(i < 0, 0)
        transitions = pairs.new_full((len(tag_of), len(tag_of)), -math.inf).index_put((source, target), links)
        start = start[tag_of].masked_fill(earlier >= 0, -math.inf)
        return Problem(emissions.index_select(2, tag_of), transitions, start, end[tag_of], mask)


class LatentCRF(_StateChain):
    """The latent-dynamic CRF: each tag has H hidden states, which the likelihood sums over.

    Emissions are (B, T, K * H), with column k * H + h for state h of tag k.
    """

    def __init__(
        self,
        num_tags: int,
        states_per_tag: int,
        *,
        constraints: Constraints | None = None,
        backend: str = "auto",
    ) -> None:
        tag_of: Ints = np.repeat(np.arange(num_tags), states_per_tag)
        transitions, start, end = _or_everything(constraints, num_tags)
        of_states = transitions[np.ix_(tag_of, tag_of)], start[tag_of], end[tag_of]
        super().__init__(len(tag_of), len(tag_of), of_states, backend)
        self.num_tags, self.tag_of = num_tags, torch.from_numpy(tag_of)

    def _over_states(self, emissions: Tensor, mask: Tensor | None) -> Problem:
        mask = checked_mask(emissions, mask, len(self.tag_of))
        emissions, *parameters = self._parameters_for(emissions)
        transitions, start, end = self._constrained(parameters)
        return Problem(emissions, transitions, start, end, mask)

    @torch.no_grad()
    def decode(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """(B, T): the allowed path with the greatest product of tag marginals.

        The most probable path of tags is NP-hard to find, and the best path of states is biased against
        tags whose probability is spread over their states.
        """
        scores, step = self.marginals(emissions, mask).log(), len(self.tag_of) // self.num_tags
        transitions, start, end = self._constrained(
            list(map(torch.zeros_like, self._parameters_for(scores)[1:]))
        )
        mask = checked_mask(scores, mask, self.num_tags)
        problem = Problem(
            scores.clamp(min=-1e3), transitions[::step, ::step], start[::step], end[::step], mask
        )
        return autograd.viterbi(problem, autograd.choose_backend(self.backend, emissions))
