# ruff: noqa: B023
import copy
import itertools
import math
import pickle

import numpy as np
import pytest
import torch
import torchcrf
from numpy.testing import assert_allclose
from torch.testing import assert_close

from spacy_crf_ko.crf import CRF, allowed_transitions

BIO = ["O", "B-X", "I-X"]
# Full, with holes, starting false, empty, of length one.
MASK = torch.tensor(
    [[1, 1, 1, 1, 1], [1, 0, 1, 0, 1], [0, 0, 1, 1, 0], [0, 0, 0, 0, 0], [0, 1, 0, 0, 0]]
).bool()
SPANS = [(row, a, b) for row in range(5) for a, b in itertools.combinations_with_replacement(range(6), 2)]


def emissions_for(scale=1.0):
    emissions = torch.randn(5, 5, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(1)) * scale
    emissions[0, 2, 1] = emissions[1, 4, 2] = -math.inf
    return emissions


def truths_for(enumeration, crf, emissions):
    parameters = (crf.transitions, crf.start_transitions, crf.end_transitions)
    parameters = [
        np.where(a, p.detach(), -np.inf) for a, p in zip(allowed_transitions(BIO), parameters, strict=True)
    ]
    return [enumeration.of_chain(row[mask], *parameters) for row, mask in zip(emissions, MASK, strict=True)]


@pytest.mark.parametrize(
    ("dtype", "scale", "atol"),
    [
        (torch.float64, 1, 1e-9),
        (torch.float64, 1000, 1e-8),
        (torch.float32, 1, 1e-5),
        (torch.float32, 40, 1e-4),
        (torch.float32, 1000, 2e-3),
    ],
)
def test_every_quantity_matches_enumeration(enumeration, randomised, backend, dtype, scale, atol):
    crf = randomised(CRF.from_labels(BIO, backend=backend), scale).to(dtype)
    emissions = emissions_for(scale).to(dtype).masked_fill(~MASK[..., None], math.nan)
    with torch.no_grad():
        tags = crf.sample(
            emissions_for(scale).flip(0).nan_to_num(neginf=0).masked_fill(emissions == -math.inf, -math.inf),
            1,
            MASK,
        )[:, 0]
        partial = tags.masked_fill(torch.arange(5) % 2 == 0, -100)
        sets = (tags[..., None] == torch.arange(3)) | (torch.rand(5, 5, 3) < 0.4)
        paths, log_probabilities = crf.nbest(emissions, 4, MASK)
        marginals, pairs = crf.marginals(emissions, MASK), crf.pair_marginals(emissions, MASK)
        spans = crf.span_probability(emissions, tags, SPANS, MASK).view(5, -1)
        losses = [crf.nll(emissions, gold, MASK, "none") for gold in (tags, partial, sets)]
        log_partition, scores = crf.log_partition(emissions, MASK), crf.path_score(emissions, tags, MASK)
    best = crf.decode(emissions, MASK)
    assert (best[~MASK] == -100).all() and not marginals[~MASK].any() and not pairs[~MASK[:, 1:]].any()
    for row, truth in enumerate(truths_for(enumeration, crf, emissions)):
        at, one_hot = MASK[row].nonzero()[:, 0].tolist(), np.eye(3)
        gold = tuple(tags[row, at].tolist())
        assert tuple(best[row, at]) == truth.ranked[0]
        assert_allclose(log_partition[row], truth.log_partition, atol=atol)
        assert_allclose(scores[row], truth.scores[gold], atol=atol)
        assert_allclose(marginals[row, at], truth.expect(lambda p: one_hot[list(p)]), atol=atol)
        for step in range(1, len(at)):
            expected = truth.expect(lambda p: np.outer(one_hot[p[step - 1]], one_hot[p[step]]))
            assert_allclose(pairs[row, at[step] - 1], expected, atol=atol)
        for (_, a, b), probability in zip(SPANS, spans[row], strict=False):
            expected = truth.expect(
                lambda p: all(x == y for x, y, t in zip(p, gold, at, strict=True) if a <= t < b)
            )
            assert_allclose(probability, expected, atol=atol)
        rules = [
            lambda t, k: tags[row, t] == k,
            lambda t, k: partial[row, t] in (k, -100),
            lambda t, k: sets[row, t, k],
        ]
        for loss, fits in zip(losses, rules, strict=True):
            kept = enumeration({p: s for p, s in truth.scores.items() if all(map(fits, at, p))})
            assert_allclose(loss[row], truth.log_partition - kept.log_partition, atol=atol)
        ranked = truth.ranked[:4]
        assert [tuple(path[at].tolist()) for path in paths[row, : len(ranked)]] == ranked
        assert (paths[row, len(ranked) :] == -100).all()
        expected = [truth.scores[p] - truth.log_partition for p in ranked] + [-np.inf] * (4 - len(ranked))
        assert_allclose(log_probabilities[row], expected, atol=atol)


@pytest.mark.parametrize("twice", [False, True])
def test_gradients(randomised, gradcheck, backend, twice):
    crf, emissions = randomised(CRF.from_labels(BIO, backend=backend)), emissions_for()
    tags = crf.decode(emissions, MASK)
    partial = tags.masked_fill(torch.arange(5) % 2 == 0, -100)
    for function in [
        lambda e: crf.nll(e, tags, MASK, "none"),
        lambda e: crf.nll(e, partial, MASK, "token_mean"),
        lambda e: crf.log_partition(e, MASK),
        lambda e: crf.marginals(e, MASK),
        lambda e: crf.pair_marginals(e, MASK),
        lambda e: crf.span_probability(e, tags, SPANS, MASK),
    ]:
        gradcheck(crf, function, emissions, twice)


def test_gradients_where_scaling_gives_way_to_logs(randomised, gradcheck, backend):
    crf, emissions = randomised(CRF.from_labels(BIO, backend=backend)), emissions_for()
    emissions[:, 0, 1] -= 900
    emissions[:, 1, 2] += 900
    gradcheck(crf, lambda e: crf.nll(e, torch.zeros(5, 5).long(), MASK, "none"), emissions)


def test_samples_follow_the_distribution(enumeration, randomised, backend):
    crf, emissions = randomised(CRF.from_labels(BIO, backend=backend)), emissions_for()
    drawn = crf.sample(emissions, 4000, MASK, torch.Generator().manual_seed(0))
    assert (drawn.transpose(1, 2)[~MASK] == -100).all()
    for row, truth in enumerate(truths_for(enumeration, crf, emissions)):
        paths = [tuple(path) for path in drawn[row][:, MASK[row]].tolist()]
        assert set(paths) <= set(truth.scores)
        for path in truth.ranked[:5]:
            assert paths.count(path) / 4000 == pytest.approx(truth.expect(path.__eq__), abs=0.03)


def test_check_value(backend):
    torch.manual_seed(0)
    emissions, transitions = torch.randn(5, 3)[None], torch.randn(3, 3)
    crf = CRF(3, backend=backend)
    crf.load_state_dict(
        {"transitions": transitions, "start_transitions": torch.zeros(3), "end_transitions": torch.zeros(3)}
    )
    assert crf.nll(emissions, torch.tensor([[0, 2, 1, 1, 0]])).item() == pytest.approx(8.88530, abs=1e-5)
    assert crf.decode(emissions).tolist() == [[0, 0, 0, 2, 1]]


def test_same_numbers_as_pytorch_crf(randomised, backend):
    peer, crf = (
        randomised(torchcrf.CRF(20, batch_first=True)).float(),
        CRF(20, batch_first=True, backend=backend),
    )
    crf.load_state_dict(peer.state_dict())
    emissions, tags = torch.randn(3, 30, 20, requires_grad=True), torch.randint(20, (3, 30))
    mask = torch.arange(30) < torch.tensor([[30], [1], [17]])
    for reduction in ("none", "sum", "mean", "token_mean"):
        assert_close(crf(emissions, tags, mask, reduction), peer(emissions, tags, mask, reduction))
    ours, theirs = (
        torch.autograd.grad(m(emissions, tags, mask), [emissions, *m.parameters()]) for m in (crf, peer)
    )
    assert_close(ours, theirs, atol=1e-4, rtol=0)
    assert [row[row >= 0].tolist() for row in crf.decode(emissions, mask.byte())] == peer.decode(
        emissions, mask
    )


@pytest.mark.parametrize(
    ("backend", "length", "scale"),
    [("numba", 10_000, 1), ("numba", 10_000, 1000), ("torch", 10_000, 1), ("torch", 1000, 1000)],
)
def test_long_sequences_keep_their_precision(randomised, backend, length, scale):
    crf = randomised(CRF.from_labels(BIO, backend=backend)).float()
    emissions, tags = torch.randn(1, length, 3) * scale, torch.zeros(1, length).long()
    allowed = allowed_transitions(BIO)
    parameters = (crf.transitions, crf.start_transitions, crf.end_transitions)
    transitions, start, end = (
        np.where(a, p.detach().double(), -np.inf) for a, p in zip(allowed, parameters, strict=True)
    )
    scores = emissions[0].double().numpy()
    forward, backward, best = [start + scores[0]], [end], start + scores[0]
    for row, later in zip(scores[1:], scores[:0:-1], strict=True):
        forward.append(np.logaddexp.reduce(forward[-1][:, None] + transitions, 0) + row)
        backward.append(np.logaddexp.reduce(transitions + later + backward[-1], 1))
        best = (best[:, None] + transitions).max(0) + row
    log_partition = np.logaddexp.reduce(forward[-1] + end)
    gold = start[0] + end[0] + scores[:, 0].sum() + (length - 1) * transitions[0, 0]
    loss = crf.nll(emissions.requires_grad_(), tags)
    loss.backward()
    assert loss.item() == pytest.approx(log_partition - gold, rel=1e-6)
    assert_allclose(
        emissions.grad[0], np.exp(np.add(forward, backward[::-1]) - log_partition) - [1, 0, 0], atol=3e-4
    )
    assert crf.path_score(emissions.double(), crf.decode(emissions)).item() == pytest.approx(
        (best + end).max(), abs=1e-2
    )


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_and_autocast(randomised, backend, dtype):
    crf = randomised(CRF.from_labels(BIO, backend=backend)).to(dtype)
    emissions, tags = (torch.randn(2, 200, 3) * 3).to(dtype).requires_grad_(), torch.zeros(2, 200).long()
    exact = copy.deepcopy(crf).double()
    with torch.autocast("cpu", dtype):
        loss, marginals, path = crf.nll(emissions, tags), crf.marginals(emissions), crf.decode(emissions)
    assert_close(loss, exact.nll(emissions.double(), tags).float())
    assert_close(marginals, exact.marginals(emissions.double()).float())
    assert_close(exact.path_score(emissions, path), exact.path_score(emissions, exact.decode(emissions)))
    loss.backward()
    assert_close(emissions.grad, ((marginals - torch.tensor([1, 0, 0])) / 2).to(dtype))


def test_nan_reaches_the_loss_as_loss_scaling_needs(backend):
    for value in (math.nan, math.inf):
        emissions = torch.zeros(2, 3, 2)
        emissions[1, 1, 1] = value
        losses = CRF(2, backend=backend).nll(emissions, torch.zeros(2, 3).long(), reduction="none")
        assert losses.isfinite().tolist() == [True, False]


def test_errors_say_what_is_wrong(backend):
    crf, emissions, tags = (
        CRF.from_labels(BIO, backend=backend),
        torch.zeros(2, 2, 3),
        torch.zeros(2, 2).long(),
    )
    blocked = emissions.index_fill(0, torch.tensor([1]), -math.inf)
    for message, call in [
        ("gold labels of sequence 1 break", lambda: crf.nll(emissions, torch.tensor([[1, 2], [0, 2]]))),
        ("gold labels of sequence 0 break", lambda: crf.nll(emissions, torch.tensor([[2, -100], [0, 0]]))),
        ("Tag 3 is out of range", lambda: crf.nll(emissions, tags + 3)),
        ("Tag -1 is out of range", lambda: crf.nll(emissions, tags - 1)),
        ("Tag -100 is out of range", lambda: crf.span_probability(emissions, tags - 100, [(0, 0, 1)])),
        ("Each span must be", lambda: crf.span_probability(emissions, tags, [(0, 0, 3)])),
        ("emissions must have shape", lambda: crf.decode(emissions[0])),
        ("mask must have shape", lambda: crf.decode(emissions, tags[0])),
        ("tags must be integers", lambda: crf.nll(emissions, tags.float())),
        ("tags must be integers", lambda: crf.nll(emissions, tags[:1])),
        ("reduction must be one of", lambda: crf.nll(emissions, tags, reduction="max")),
        ("Sequence 1 has no path", lambda: crf.decode(blocked)),
        ("Sequence 1 has no path", lambda: crf.marginals(blocked)),
        ("Sequence 1 has no path", lambda: crf.nbest(blocked, 2)),
        ("batch first", lambda: CRF(3, batch_first=False)),
        ("backend must be one of", lambda: CRF(3, backend="jax")),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_an_empty_batch(backend):
    crf, emissions = CRF(3, backend=backend), torch.zeros(0, 4, 3)
    assert crf.nll(emissions, torch.zeros(0, 4).long()) == 0
    assert crf.decode(emissions).shape == (0, 4)


def test_constraints_survive_pickle_and_the_meta_device():
    with torch.device("meta"):
        loaded = CRF.from_labels(BIO)
    loaded.load_state_dict(CRF(3).state_dict(), assign=True)
    assert pickle.loads(pickle.dumps(loaded)).decode(torch.tensor([[[1.0, 0, 9]]])).tolist() == [[0]]


class Tagger(torch.nn.Module):
    def __init__(self, backend):
        super().__init__()
        self.linear, self.crf = torch.nn.Linear(4, 3), CRF.from_labels(BIO, backend=backend)

    def forward(self, inputs, tags, mask):
        emissions = self.linear(inputs)
        return self.crf.nll(emissions, tags, mask), self.crf.decode(emissions, mask)


def tagger_inputs(length):
    return (
        torch.randn(5, length, 4),
        torch.tensor([0, -100, 1]).repeat(5, length)[:, :length],
        MASK.repeat(1, 3)[:, :length],
    )


@pytest.mark.parametrize(("backend", "lengths"), [("auto", (7, 12)), ("torch", (2,))])
def test_one_compiled_graph(backend, lengths):
    model = Tagger(backend)
    torch.compiler.reset()
    compiled = torch.compile(model, backend="aot_eager", fullgraph=True, dynamic=backend == "auto")
    with torch._dynamo.config.patch(error_on_recompile=True):
        for length in lengths:
            inputs = [tensor.contiguous() for tensor in tagger_inputs(length)]
            results = [run(*inputs) for run in (compiled, model)]
            assert_close(*results)
            assert_close(*(torch.autograd.grad(loss, list(model.parameters())) for loss, _ in results))


def test_export_needs_only_torch():
    model = Tagger("auto")
    program = torch.export.export(model, tagger_inputs(3))
    assert not any("spacy_crf_ko" in str(node.target) for node in program.graph.nodes)
    inputs = tagger_inputs(3)
    assert_close(program.module()(*inputs), model(*inputs))


def test_reset_parameters_draws_what_pytorch_crf_draws():
    ours, theirs = CRF(5), torchcrf.CRF(5)
    for layer in (ours, theirs):
        torch.manual_seed(1)
        layer.reset_parameters()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
