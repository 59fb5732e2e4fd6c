# ruff: noqa: B023
import itertools
import math

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from spacy_crf_ko.crf import (
    CRF,
    HMM,
    GaussianCRF,
    LatentCRF,
    SecondOrderCRF,
    SemiMarkovCRF,
    SkipChainCRF,
    allowed_transitions,
)

BIO = allowed_transitions(["O", "B", "I"])
MASK = torch.tensor([[1, 1, 0, 1, 1], [0, 0, 0, 0, 0], [0, 1, 0, 0, 0]]).bool()
TAGS = torch.tensor([[1, 2, 0, -100, 0], [0, 0, 0, 0, 0], [0, 1, 0, 0, 0]])


def parameters_of(layer):
    return [p.detach().numpy() for p in (layer.transitions, layer.start_transitions, layer.end_transitions)]


def is_bio(path):
    return all(tag != 2 or earlier != 0 for earlier, tag in itertools.pairwise((0, *path)))


def check_chain_variant(gradcheck, layer, emissions, truths, tag_of):
    with torch.no_grad():
        marginals, losses = layer.marginals(emissions, MASK), layer.nll(emissions, TAGS, MASK, "none")
        assert_allclose(layer.log_partition(emissions, MASK), [truth.log_partition for truth in truths])
    for row, truth in enumerate(truths):
        gold = TAGS[row, MASK[row]].tolist()
        assert_allclose(
            marginals[row, MASK[row]], truth.expect(lambda p: np.eye(3)[[tag_of(s) for s in p]]), atol=1e-12
        )
        fitting = truth.expect(
            lambda p: all(tag in (tag_of(s), -100) for s, tag in zip(p, gold, strict=True))
        )
        assert_allclose(losses[row], -np.log(fitting), atol=1e-12)
    gradcheck(layer, lambda e: layer.nll(e, TAGS, MASK, "none"), emissions)
    return marginals


def test_second_order(enumeration, randomised, gradcheck, backend):
    layer = randomised(SecondOrderCRF(3, constraints=BIO, backend=backend))
    emissions, triples, truths = torch.randn(3, 5, 3).double(), layer.triples.detach(), []
    for scores, mask in zip(emissions, MASK, strict=True):
        first_order = enumeration.of_chain(scores[mask], *parameters_of(layer)).scores
        truths.append(
            enumeration(
                {
                    p: s + sum(triples[p[t : t + 3]] for t in range(len(p) - 2))
                    for p, s in first_order.items()
                    if is_bio(p)
                }
            )
        )
    assert layer.decode(emissions, MASK)[MASK].tolist() == [
        tag for truth in truths for tag in truth.ranked[0]
    ]
    check_chain_variant(gradcheck, layer, emissions, truths, lambda state: state)


def test_latent_dynamic(enumeration, randomised, gradcheck, backend):
    layer = randomised(LatentCRF(3, 2, constraints=BIO, backend=backend))
    emissions, truths = torch.randn(3, 5, 6).double(), []
    for scores, mask in zip(emissions, MASK, strict=True):
        free = enumeration.of_chain(scores[mask], *parameters_of(layer)).scores
        truths.append(
            enumeration({p: score for p, score in free.items() if is_bio([state // 2 for state in p])})
        )
    marginals = check_chain_variant(gradcheck, layer, emissions, truths, lambda state: state // 2)
    best = max(
        filter(is_bio, itertools.product(range(3), repeat=4)),
        key=lambda p: marginals[0, MASK[0]][range(4), p].prod(),
    )
    assert tuple(layer.decode(emissions, MASK)[0, MASK[0]]) == best


def test_semi_markov(enumeration, randomised, gradcheck, backend):
    layer, lengths = randomised(SemiMarkovCRF(2, backend=backend)), [5, 0, 2]
    scores, (transitions, start, end) = torch.randn(3, 5, 3, 2).double(), parameters_of(layer.joins)
    scores[:, :, 1:, 0] = -math.inf
    gold = [[(0, 2, 1), (4, 5, 0)], [], [(0, 1, 0), (1, 2, 1)]]

    def segmentations(first, stop):
        heads = [
            (first, last, label) for last in range(first + 1, min(first + 3, stop) + 1) for label in (0, 1)
        ]
        return [(head, *rest) for head in heads for rest in segmentations(head[1], stop)] if heads else [()]

    def score(row, path):
        joins = sum(transitions[a[2], b[2]] for a, b in itertools.pairwise(path))
        return (
            start[path[0][2]]
            + end[path[-1][2]]
            + joins
            + sum(scores[row, a, b - a - 1, k] for a, b, k in path)
            if path
            else 0
        )

    truths = [
        enumeration({p: score(row, p) for p in segmentations(0, stop)}) for row, stop in enumerate(lengths)
    ]
    assert layer.decode(scores, lengths) == [list(truth.ranked[0]) for truth in truths]
    with torch.no_grad():
        assert_allclose(layer.log_partition(scores, lengths), [truth.log_partition for truth in truths])
        expected = [
            -np.log(truth.expect(set(known).issubset)) for truth, known in zip(truths, gold, strict=True)
        ]
        assert_allclose(layer.nll(scores, gold, lengths, "none"), expected, atol=1e-12)
        for (row, t, extra, label), value in np.ndenumerate(layer.marginals(scores, lengths).numpy()):
            assert value == pytest.approx(truths[row].expect(lambda p: (t, t + extra + 1, label) in p))
    gradcheck(layer, lambda s: layer.nll(s, gold, lengths, "none"), scores)
    with pytest.raises(ValueError, match="longer than 3"):
        layer.nll(scores, [[(0, 4, 1)], [], []], lengths)


@pytest.mark.parametrize("kind", ["skip", "gaussian"])
def test_mean_field_approaches_the_loopy_model(enumeration, randomised, gradcheck, backend, kind):
    crf = randomised(CRF(2, backend=backend), 0.3)
    emissions, mask = torch.randn(1, 7, 2).double() * 2, torch.tensor([[1, 1, 1, 0, 1, 1, 1]]).bool()
    if kind == "skip":
        layer, clues = SkipChainCRF(crf, steps=4).double(), torch.tensor([[7, -1, 7, 7, -1, 3, 7]])
        affinity = np.zeros((6, 6))
        affinity[np.ix_([0, 2, 5], [0, 2, 5])] = 1 / 2
        np.fill_diagonal(affinity, 0)
    else:
        layer, clues = GaussianCRF(crf, 2, steps=4, bandwidth=2).double(), torch.randn(1, 7, 2).double()
        affinity = (-torch.cdist(clues[mask], clues[mask]).square() / 8).exp().numpy() - np.eye(6)
        totals = np.maximum(affinity.sum(1), 1)
        affinity /= np.sqrt(np.outer(totals, totals))
    compatibility = np.array([[0.3, -0.1], [-0.1, 0.2]])
    layer.compatibility.data = torch.from_numpy(compatibility)

    def marginals_of(model):
        return model.expect(lambda p: np.eye(2)[list(p)])

    scores = emissions[mask].numpy()
    chain = model = enumeration.of_chain(scores, *parameters_of(crf))
    for _ in range(4):
        model = enumeration.of_chain(
            scores + affinity @ marginals_of(model) @ compatibility, *parameters_of(crf)
        )
    loopy = enumeration(
        {p: s + (affinity * compatibility[np.ix_(p, p)]).sum() / 2 for p, s in chain.scores.items()}
    )
    ours = crf.marginals(layer(emissions, clues, mask), mask)[mask].detach().numpy()
    assert_allclose(ours, marginals_of(model), atol=1e-7)
    assert abs(ours - marginals_of(loopy)).max() < abs(marginals_of(chain) - marginals_of(loopy)).max() / 3
    gradcheck(layer, lambda e: crf.nll(layer(e, clues, mask), torch.ones(1, 7).long(), mask), emissions)


def test_hmm_counts():
    hmm = HMM(smoothing=1e-9, signature=str.isupper).fit(["aab", "", "abC"], ["XXY", "", "XYZ"])
    assert_allclose(np.exp(hmm.chain.transitions), [[1 / 3, 2 / 3, 0], [0, 0, 1 / 2], [0, 0, 0]], atol=1e-6)
    assert_allclose(np.exp([hmm.chain.start, hmm.chain.end]), [[1, 0, 0], [0, 1 / 2, 1]], atol=1e-6)
    scores, offsets = hmm.scores(["abQ"])
    assert_allclose(np.exp(scores), np.diag([1, 1, 1 / 2]), atol=1e-6)
    assert_allclose(
        np.exp(hmm.chain.posterior(scores, offsets).log_partition), 2 / 3 * 1 / 2 * 1 / 2, atol=1e-6
    )
    assert hmm.predict(["abQ", "", "aab"]) == [list("XYZ"), [], list("XXY")]
