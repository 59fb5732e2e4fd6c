import itertools

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.special import log_softmax

from spacy_crf_ko.crf import CRF, Chain, allowed_transitions

BIOES = ["O", "B-X", "I-X", "E-X", "S-X"]
LENGTHS = [3, 0, 1, 2]


def decoded_model(enumeration, objective, scores, transitions, start, end):
    """Each path's score under the objective's model, from its definition."""
    if objective == "softmax":
        return enumeration.of_chain(scores, *(np.where(p > -np.inf, 0, p) for p in (transitions, start, end)))
    chain = enumeration.of_chain(scores, transitions, start, end)
    if objective != "local":
        return chain

    def log_probability(path):
        arrivals = [start, *transitions[list(path[:-1])]]
        return sum(
            log_softmax(arrivals[t] + scores[t] + (end if t == len(path) - 1 else 0))[tag]
            for t, tag in enumerate(path)
        )

    return enumeration({path: log_probability(path) for path in chain.scores})


def true_loss(enumeration, objective, scores, allowed, parameters):
    if objective == "softmax":
        return -np.log((np.exp(log_softmax(scores, 1)) * allowed).sum(1)).sum() if len(scores) else 0
    model = decoded_model(enumeration, objective, scores, *parameters)
    gold = enumeration({p: score for p, score in model.scores.items() if allowed[range(len(p)), p].all()})
    if objective == "hinge":
        return max(model.scores.values()) - max(gold.scores.values())
    return (0 if objective == "local" else model.log_partition) - gold.log_partition


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("objective", ["likelihood", "local", "softmax", "hinge"])
def test_objective_against_its_definition(enumeration, randomised, gradcheck, objective, partial, backend):
    rng, crf = (
        np.random.default_rng(0),
        randomised(CRF.from_labels(BIOES, objective=objective, backend=backend)),
    )
    weights = (crf.transitions, crf.start_transitions, crf.end_transitions)
    parameters = [
        np.where(a, p.detach(), -np.inf) for a, p in zip(allowed_transitions(BIOES), weights, strict=True)
    ]
    scores, offsets = rng.normal(size=(6, 5)), np.cumsum([0, *LENGTHS])
    allowed = np.eye(5, dtype=bool)[[1, 3, 0, 4, 0, 4]] | (partial & (rng.random((6, 5)) < 0.5))
    rows = [slice(*bounds) for bounds in itertools.pairwise(offsets)]
    expected = [
        true_loss(enumeration, objective, (scores + 0.7 * ~allowed)[r], allowed[r], parameters) for r in rows
    ]
    models = [decoded_model(enumeration, objective, scores[r], *parameters) for r in rows]
    best = [tag for model in models for tag in model.ranked[0]]
    marginals = np.vstack([model.expect(lambda p: np.eye(5)[list(p)]) for model in models])

    mask = torch.arange(3) < torch.tensor(LENGTHS)[:, None]
    emissions, gold = torch.zeros(4, 3, 5).double(), torch.zeros(4, 3, 5).bool()
    emissions[mask], gold[mask] = torch.from_numpy(scores), torch.from_numpy(allowed)
    assert crf.decode(emissions, mask)[mask].tolist() == best
    assert_allclose(crf.marginals(emissions, mask)[mask].detach(), marginals, atol=1e-12)
    gradcheck(crf, lambda e: crf.loss(e, gold, mask, "none", margin=0.7), emissions)
    losses = crf.loss(emissions, gold, mask, "none", margin=0.7)
    assert_allclose(losses.detach(), expected, atol=1e-12)

    chain = Chain(*parameters, objective)
    assert chain.viterbi(scores, offsets).tolist() == best
    assert_allclose(chain.posterior(scores, offsets).marginals, marginals, atol=1e-12)
    flat = chain.loss(scores, offsets, allowed, margin=0.7)
    d_emissions, *d_parameters = torch.autograd.grad(losses.sum(), [emissions, *weights])
    for ours, checked in zip(flat, [sum(expected), d_emissions[mask], *d_parameters], strict=True):
        assert_allclose(ours, checked, atol=1e-12)


def test_an_unknown_objective_lists_the_choices():
    with pytest.raises(ValueError, match="likelihood, local, softmax, hinge"):
        CRF(2, objective="svm")
