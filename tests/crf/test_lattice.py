# ruff: noqa: B023
import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from spacy_crf_ko.crf.lattice import Lattice


def random_scores(rng, lattice, scale=1.0, dtype=np.float64):
    arrays = [(rng.normal(size=shape) * scale).astype(dtype) for shape in [len(lattice.starts), (4, 3), 3, 4]]
    arrays[0][(lattice.ends - lattice.starts > 1) & (rng.random(len(lattice.starts)) < 0.2)] = -np.inf
    return arrays


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize(("lengths", "extra"), [((4, 0, 1, 5), 6), ((2,), 70)])
def test_inference_matches_enumeration(enumeration, random_lattice, lengths, extra, scale, dtype):
    close = {"atol": 1e-9 if dtype == np.float64 else 1e-5}
    for seed in range(3):
        rng = np.random.default_rng(seed)
        lattice = random_lattice(rng, lengths, extra)
        scores = random_scores(rng, lattice, scale, dtype)
        posterior = lattice.posterior(*scores)
        truths = [enumeration.of_lattice(lattice, b, *scores) for b in range(len(lengths))]
        assert tuple(lattice.viterbi(*scores)) == sum((truth.ranked[0] for truth in truths), ())
        assert_allclose(posterior.log_partition, [truth.log_partition for truth in truths], **close)
        nodes, left, right = np.eye(len(lattice.starts)), np.eye(3)[lattice.left], np.eye(4)[lattice.right]
        marginals = sum(truth.expect(lambda p: nodes[list(p)].sum(0)) for truth in truths)
        counts = sum(truth.expect(lambda p: right[list(p[:-1])].T @ left[list(p[1:])]) for truth in truths)
        assert_allclose(posterior.marginals, marginals, **close)
        assert_allclose(posterior.transition_counts, counts, **close)
        for truth in truths:
            path = truth.ranked[0]
            for a, b in itertools.combinations(range(len(path) + 1), 2):
                expected = truth.expect(lambda p: set(path[a:b]) <= set(p))
                assert_allclose(posterior.run_probability(path, [a, b]), expected, **close)


def test_loss_and_its_gradient(enumeration, random_lattice, numeric_gradient):
    rng = np.random.default_rng(0)
    lattice = random_lattice(rng)
    scores, *parameters = random_scores(rng, lattice)
    allowed = lattice.ends - lattice.starts == 1

    def expected():
        return sum(
            sign * enumeration.of_lattice(lattice, sequence, values, *parameters).log_partition
            for sequence in range(4)
            for sign, values in [(1, scores + 0.5 * ~allowed), (-1, np.where(allowed, scores, -np.inf))]
        )

    loss, *gradients = lattice.loss(scores, *parameters, allowed, margin=0.5)
    assert loss == pytest.approx(expected())
    for array, gradient in zip([scores, *parameters], gradients, strict=True):
        assert_allclose(gradient, numeric_gradient(expected, array), atol=1e-7)


def test_bad_input_is_named():
    parameters = np.zeros((1, 1)), np.zeros(1), np.zeros(1)
    with_gap = Lattice([0, 1, 3], [1, 2, 4], [0, 0, 0], [0, 0, 0], [0, 1, 4])
    for method in (with_gap.viterbi, with_gap.posterior):
        with pytest.raises(ValueError, match="Sequence 1 has no path"):
            method(np.zeros(3), *parameters)
    for starts, ends in [([1, 0], [2, 1]), ([0, 1], [1, 1]), ([0, 1], [1, 3]), ([0, 3], [1, 4])]:
        with pytest.raises(ValueError, match="Node 1"):
            Lattice(starts, ends, [0, 0], [0, 0], [0, 2, 3])
    with pytest.raises(ValueError, match="don't cover"):
        Lattice([0], [1], [1], [0], [0, 1]).viterbi(np.zeros(1), *parameters)
    with pytest.raises(ValueError, match="gold labels of sequence 0"):
        Lattice([0], [1], [0], [0], [0, 1]).loss(np.zeros(1), *parameters, [False])
