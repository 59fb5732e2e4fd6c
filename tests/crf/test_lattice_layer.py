import math

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from spacy_crf_ko.crf import Lattice, LatticeCRF


@pytest.fixture
def case(random_lattice, randomised, backend):
    lattice, crf = random_lattice(np.random.default_rng(0)), randomised(LatticeCRF(4, 3, backend=backend))
    scores, short = (
        torch.randn(len(lattice.starts)).double(),
        torch.from_numpy(lattice.ends - lattice.starts < 3),
    )
    scores[(~short).nonzero()[0]] = -math.inf
    return crf, lattice, scores, short


@pytest.mark.parametrize("scale", [1, 1000])
def test_matches_enumeration(enumeration, case, scale):
    crf, lattice, scores, short = case
    crf.requires_grad_(False)
    scores, parameters = scores * scale, (crf.transitions, crf.start_transitions, crf.end_transitions)
    truths = [enumeration.of_lattice(lattice, b, scores, *parameters) for b in range(4)]
    golds = [
        enumeration.of_lattice(lattice, b, scores.masked_fill(~short, -math.inf), *parameters)
        for b in range(4)
    ]
    log_partition = np.array([truth.log_partition for truth in truths])
    assert_allclose(crf.log_partition(lattice, scores), log_partition)
    assert_allclose(
        crf.nll(lattice, scores, short, "none"), log_partition - [g.log_partition for g in golds], atol=1e-9
    )
    marginals = sum(truth.expect(lambda p: np.eye(len(scores))[list(p)].sum(0)) for truth in truths)
    assert_allclose(crf.marginals(lattice, scores), marginals, atol=1e-9)
    assert crf.decode(lattice, scores).tolist() == [node for truth in truths for node in truth.ranked[0]]
    for paths, truth in zip(crf.nbest(lattice, scores, 9), truths, strict=True):
        assert [tuple(path) for path, _ in paths] == truth.ranked[:9]
        assert_allclose([score for _, score in paths], [truth.scores[path] for path in truth.ranked[:9]])


@pytest.mark.parametrize("twice", [False, True])
def test_gradients(gradcheck, case, twice):
    crf, lattice, scores, short = case
    gradcheck(crf, lambda s: crf.nll(lattice, s, short, "none"), scores, twice)
    gradcheck(crf, lambda s: crf.marginals(lattice, s), scores, twice)


def test_a_gap_is_an_error(backend):
    crf, with_gap = LatticeCRF(1, backend=backend), Lattice([0, 1, 3], [1, 2, 4], [0] * 3, [0] * 3, [0, 1, 4])
    for method in (crf.log_partition, crf.marginals, crf.decode):
        with pytest.raises(ValueError, match="Sequence 1 has no path"):
            method(with_gap, torch.zeros(3))
    with pytest.raises(ValueError, match="gold labels of sequence 0"):
        crf.nll(Lattice([0], [1], [0], [0], [0, 1]), torch.zeros(1), torch.tensor([False]))
