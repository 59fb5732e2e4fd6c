"""The truth by enumeration: every path is listed and scored, with no dynamic programming."""

import itertools

import numpy as np
import pytest
from scipy.special import logsumexp


class Enumeration:
    def __init__(self, scored):
        scored = {path: float(score) for path, score in scored.items() if score > -np.inf}
        self.scores = scored
        self.ranked = sorted(scored, key=scored.get, reverse=True)
        self.log_partition = logsumexp(list(scored.values())) if scored else -np.inf

    def expect(self, function):
        return sum(np.exp(score - self.log_partition) * function(path) for path, score in self.scores.items())

    @classmethod
    def of_chain(cls, scores, transitions, start, end):
        scores, transitions, start, end = (np.asarray(x, float) for x in (scores, transitions, start, end))

        def score(path):
            steps = sum(transitions[pair] for pair in itertools.pairwise(path))
            return (
                start[path[0]] + end[path[-1]] + steps + scores[range(len(path)), path].sum() if path else 0
            )

        return cls({path: score(path) for path in itertools.product(range(len(start)), repeat=len(scores))})

    @classmethod
    def of_lattice(cls, lattice, sequence, scores, transitions, start, end):
        scores, transitions, start, end = (np.asarray(x, float) for x in (scores, transitions, start, end))
        left, right = lattice.left, lattice.right

        def paths(position):
            if position == lattice.offsets[sequence + 1]:
                return [()]
            nodes = np.flatnonzero(lattice.starts == position)
            return [(int(node), *rest) for node in nodes for rest in paths(lattice.ends[node])]

        def score(path):
            steps = sum(transitions[right[a], left[b]] for a, b in itertools.pairwise(path))
            return (
                start[left[path[0]]] + end[right[path[-1]]] + steps + scores[list(path)].sum() if path else 0
            )

        return cls({path: score(path) for path in paths(lattice.offsets[sequence])})


@pytest.fixture
def enumeration():
    return Enumeration


@pytest.fixture
def numeric_gradient():
    def gradient(function, array, step=1e-6):
        result = np.zeros_like(array)
        for index in zip(*np.nonzero(np.isfinite(array)), strict=True):
            value = array[index]
            array[index] = value + step
            above = function()
            array[index] = value - step
            result[index] = (above - function()) / (2 * step)
            array[index] = value
        return result

    return gradient


@pytest.fixture
def random_lattice():
    from spacy_crf_ko.crf.lattice import Lattice

    def build(rng, lengths=(4, 0, 1, 5), extra=6):
        """Node 0 of each position is one position long, so a path exists. 3 left ids, 4 right ids."""
        offsets, spans = np.cumsum([0, *lengths]), []
        for first, stop in itertools.pairwise(offsets):
            spans += [(t, t + 1) for t in range(first, stop)]
            spans += [
                (t, rng.integers(t, stop) + 1)
                for t in first + rng.integers(max(stop - first, 1), size=extra)
                if t < stop
            ]
        starts, ends = np.array(sorted(spans, key=lambda span: span[0])).T
        return Lattice(
            starts, ends, rng.integers(3, size=len(spans)), rng.integers(4, size=len(spans)), offsets
        )

    return build


@pytest.fixture(params=["numba", "torch"])
def backend(request):
    return request.param


@pytest.fixture
def randomised():
    """A layer in float64 with large random parameters."""
    import torch

    def randomise(layer, scale=1.0):
        torch.manual_seed(0)
        for parameter in layer.double().parameters():
            torch.nn.init.normal_(parameter, std=scale)
        return layer

    return randomise


@pytest.fixture
def gradcheck():
    """Checks function(scores) against finite differences in the scores and the layer's parameters."""
    import torch

    def check(layer, function, scores, twice=False):
        inputs = (scores.requires_grad_(), *layer.parameters())
        run = torch.autograd.gradgradcheck if twice else torch.autograd.gradcheck
        assert run(lambda scores, *_: function(scores), inputs, fast_mode=True, atol=1e-7, rtol=1e-5)

    return check
