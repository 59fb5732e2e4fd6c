# ruff: noqa: B023
import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from spacy_crf_ko.crf.chain import Chain
from spacy_crf_ko.crf.constraints import allowed_transitions


def random_chain(rng, tags, lengths, scale=1.0, dtype=np.float64):
    """Scores with a fifth forbidden, but never those of the path of zeros."""
    arrays = []
    for shape in [(sum(lengths), tags), (tags, tags), (tags,), (tags,)]:
        forbidden = rng.random(shape) < 0.2
        forbidden[..., 0] = False
        arrays.append(np.where(forbidden, -np.inf, rng.normal(size=shape) * scale).astype(dtype))
    return arrays[0], np.cumsum([0, *lengths]), arrays[1:]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scale", [1, 30, 1000])
@pytest.mark.parametrize(("tags", "lengths"), [(1, [3]), (3, [0, 5, 1, 0, 4]), (18, [2, 1])])
def test_inference_matches_enumeration(enumeration, tags, lengths, scale, dtype):
    close = {"atol": 1e-9 if dtype == np.float64 else 2e-6 * scale + 1e-5}
    for seed in range(4):
        scores, offsets, parameters = random_chain(np.random.default_rng(seed), tags, lengths, scale, dtype)
        chain = Chain(*parameters)
        path, posterior = chain.viterbi(scores, offsets), chain.posterior(scores, offsets)
        one_hot, counts = np.eye(tags), np.zeros((tags, tags))
        for sequence, (first, stop) in enumerate(itertools.pairwise(offsets)):
            truth = enumeration.of_chain(scores[first:stop], *parameters)
            best = truth.ranked[0]
            assert tuple(path[first:stop]) == best
            assert_allclose(posterior.log_partition[sequence], truth.log_partition, **close)
            assert_allclose(
                posterior.marginals[first:stop], truth.expect(lambda p: one_hot[list(p)]), **close
            )
            counts += truth.expect(lambda p: one_hot[list(p[:-1])].T @ one_hot[list(p[1:])])
            for a, b in itertools.combinations(range(stop - first + 1), 2):
                expected = truth.expect(lambda p: p[a:b] == best[a:b])
                assert_allclose(posterior.span_probability([first + a], [first + b], path), expected, **close)
        assert_allclose(posterior.transition_counts, counts, **close)
        assert not posterior.marginals[scores == -np.inf].any()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize("temperature", [1, 2.5])
def test_decode_matches_enumeration(enumeration, temperature, scale, dtype):
    for seed in range(4):
        scores, offsets, parameters = random_chain(np.random.default_rng(seed), 3, [0, 5, 1, 4], scale, dtype)
        path, steps = Chain(*parameters).decode(scores, offsets, temperature)
        for first, stop in itertools.pairwise(offsets):
            truth = enumeration.of_chain(*(part / temperature for part in (scores[first:stop], *parameters)))
            best = truth.ranked[0]
            assert tuple(path[first:stop]) == best
            for a, b in itertools.combinations(range(stop - first + 1), 2):
                found = steps[first + a, 0] * steps[first + a + 1 : first + b, 1].prod()
                assert found == pytest.approx(truth.expect(lambda p: p[a:b] == best[a:b]), abs=2e-3)


def test_a_path_that_underflows_from_both_sides_is_found():
    """Tag 1 falls 300 behind, gains 700 and loses 300 again, in steps too small to notice."""
    scores = np.zeros((130, 2), np.float32)
    scores[:, 1] = np.repeat([-10, 10, -10], [30, 70, 30])
    stay = np.where(np.eye(2), 0, -np.inf).astype(np.float32)
    posterior = Chain(stay, np.zeros(2), np.zeros(2)).posterior(scores, [0, 130])
    assert_allclose(posterior.log_partition, 100)
    assert_allclose(posterior.marginals[:, 1], 1)


@pytest.mark.parametrize("partial", [False, True])
def test_loss_and_its_gradient(enumeration, numeric_gradient, partial):
    rng = np.random.default_rng(0)
    scores, offsets, parameters = random_chain(rng, 3, [4, 0, 1, 3])
    allowed = np.eye(3, dtype=bool)[Chain(*parameters).viterbi(scores + rng.normal(size=(8, 3)), offsets)]
    allowed |= partial & (rng.random(allowed.shape) < 0.4)

    def expected():
        return sum(
            sign * enumeration.of_chain(values[first:stop], *parameters).log_partition
            for first, stop in itertools.pairwise(offsets)
            for sign, values in [(1, scores + 0.5 * ~allowed), (-1, np.where(allowed, scores, -np.inf))]
        )

    loss, *gradients = Chain(*parameters).loss(scores, offsets, allowed, margin=0.5)
    assert loss == pytest.approx(expected())
    for array, gradient in zip([scores, *parameters], gradients, strict=True):
        assert_allclose(gradient, numeric_gradient(expected, array), atol=1e-7)


def test_bad_input_is_named():
    chain = Chain(*(np.where(allowed, 0.0, -np.inf) for allowed in allowed_transitions(["O", "B-X", "I-X"])))
    scores, offsets = np.zeros((3, 3)), np.array([0, 1, 3])
    for allowed in [np.eye(3, dtype=bool)[[0, 0, 2]], np.array([[1, 1, 1], [0, 0, 1], [1, 1, 1]], bool)]:
        with pytest.raises(ValueError, match="gold labels of sequence 1"):
            chain.loss(scores, offsets, allowed)
    for method in (chain.viterbi, chain.posterior, chain.decode):
        with pytest.raises(ValueError, match="Sequence 1 has no path"):
            method(np.array([[0, 0, 0], [-np.inf, -np.inf, 0], [0, 0, 0]]), offsets)
        with pytest.raises(ValueError, match="offsets must rise"):
            method(scores, [0, 4, 3])
        with pytest.raises(ValueError, match="scores must have shape"):
            method(scores[:, :2], offsets)
    with pytest.raises(ValueError, match="out of range"):
        chain.posterior(scores, offsets).span_probability([0], [1], [3, 0, 0])


def test_an_empty_batch():
    chain, scores = Chain(np.zeros((2, 2)), np.zeros(2), np.zeros(2)), np.zeros((0, 2))
    assert chain.viterbi(scores, [0]).shape == (0,)
    assert chain.loss(scores, [0, 0], scores > 0).loss == 0


@pytest.mark.parametrize("scale", [1, 200])
def test_likely_spans_are_all_found(enumeration, scale):
    labels, rng = ["O", "B-X", "I-X", "E-X", "S-X"], np.random.default_rng(3)
    parameters = [
        np.where(a, rng.normal(size=a.shape), -np.inf).astype(np.float32) for a in allowed_transitions(labels)
    ]
    scores, offsets, expected = rng.normal(size=(7, 5)) * scale, [0, 2, 7], {}
    for first, stop in itertools.pairwise(offsets):
        truth = enumeration.of_chain(scores[first:stop], *parameters)
        for a, b in itertools.combinations(range(stop - first + 1), 2):
            tags = (4,) if b - a == 1 else (1, *[2] * (b - a - 2), 3)
            if (probability := truth.expect(lambda p: p[a:b] == tags)) >= 0.02:
                expected[first + a, first + b, "X"] = probability
    spans = Chain(*parameters).posterior(scores, offsets).likely_spans(labels, 0.02)
    assert expected and {span[:3]: span.probability for span in spans} == pytest.approx(expected, abs=1e-4)
