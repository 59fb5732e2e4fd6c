"""On a GPU, every back end gives what Numba gives on the CPU, which the other tests check by enumeration."""

import copy

import numpy as np
import pytest
import torch

from spacy_crf_ko.crf import CRF, LatticeCRF

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
LABELS = ["O", *(f"{place}-{label}" for label in ("PS", "LC") for place in "BIES")]
BACKENDS = ["auto", "numba", "torch"]
CHAIN_CALLS = {
    "nll": lambda crf, scores, tags, mask: crf.nll(scores, tags, mask, "none"),
    "loss": lambda crf, scores, tags, mask: crf.loss(scores, tags, mask, margin=1.0),
    "marginals": lambda crf, scores, _, mask: crf.marginals(scores, mask),
    "pairs": lambda crf, scores, _, mask: crf.pair_marginals(scores, mask),
    "spans": lambda crf, scores, tags, mask: crf.span_probability(
        scores, tags.clamp(min=0), [(0, 1, 3), (2, 0, 4)], mask
    ),
    "decode": lambda crf, scores, _, mask: crf.decode(scores, mask),
    "nbest": lambda crf, scores, _, mask: crf.nbest(scores, 3, mask)[0],
}
LATTICE_CALLS = {
    "nll": lambda crf, lattice, scores, allowed: crf.nll(lattice, scores, allowed, "none"),
    "marginals": lambda crf, lattice, scores, _: crf.marginals(lattice, scores),
    "decode": lambda crf, lattice, scores, _: crf.decode(lattice, scores),
}


def with_gradients(result, layer, scores):
    if not result.requires_grad:
        return [result]
    weights = torch.linspace(-1, 2, result.numel(), device=result.device).view(result.shape)
    inputs = [scores, *layer.parameters()]
    return [result, *torch.autograd.grad((result * weights).sum(), inputs, materialize_grads=True)]


def assert_same_on_gpu(call, layer, backend, scores):
    """`call` takes a layer and the scores, and moves its other tensors to their device."""
    moved, scores = copy.deepcopy(layer).cuda(), scores.requires_grad_()
    moved.backend, there = backend, scores.detach().cuda().requires_grad_()
    found = with_gradients(call(moved, there), moved, there)
    assert all(tensor.is_cuda for tensor in found)
    expected = with_gradients(call(layer, scores), layer, scores)
    torch.testing.assert_close(found, expected, check_device=False, atol=1e-5, rtol=1e-5)


def chain_case(scale):
    scores, mask = scale * torch.randn(4, 30, len(LABELS)).double(), torch.rand(4, 30) < 0.8
    mask[3] = False
    tags = CRF.from_labels(LABELS).decode(torch.randn(scores.shape), mask)
    return scores, tags.where(torch.rand(4, 30) < 0.9, -100), mask


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("call", CHAIN_CALLS.values(), ids=CHAIN_CALLS)
def test_the_chain(call, backend, scale, randomised):
    crf = randomised(CRF.from_labels(LABELS))
    scores, *rest = chain_case(scale)
    assert_same_on_gpu(lambda crf, x: call(crf, x, *(t.to(x.device) for t in rest)), crf, backend, scores)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("objective", ["local", "softmax", "hinge"])
def test_the_other_objectives(objective, backend, randomised):
    crf = randomised(CRF.from_labels(LABELS, objective=objective))
    scores, *rest = chain_case(1)
    assert_same_on_gpu(lambda crf, x: crf.loss(x, *(t.to(x.device) for t in rest)), crf, backend, scores)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("call", LATTICE_CALLS.values(), ids=LATTICE_CALLS)
def test_the_lattice(call, backend, randomised, random_lattice):
    lattice, crf = random_lattice(np.random.default_rng(0)), randomised(LatticeCRF(4, 3))
    scores, allowed = (
        torch.randn(len(lattice.starts)).double(),
        torch.tensor(lattice.ends - lattice.starts < 3),
    )
    assert_same_on_gpu(lambda crf, x: call(crf, lattice, x, allowed.to(x.device)), crf, backend, scores)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_reduced_precision_settings_do_not_reach_the_sums(dtype, backend, request):
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    request.addfinalizer(lambda: torch.set_float32_matmul_precision("highest"))
    crf, scores = CRF(32, backend=backend), (5 * torch.randn(64, 300, 32)).to(dtype)
    expected = copy.deepcopy(crf).double().marginals(scores.double())
    with torch.autocast("cuda", dtype):
        found = crf.cuda().marginals(scores.cuda())
    torch.testing.assert_close(found, expected, check_device=False, check_dtype=False, atol=1e-4, rtol=0)


def test_samples_follow_the_marginals(randomised):
    crf = randomised(CRF(3)).cuda()
    scores = torch.randn(2, 4, 3, device="cuda").double()
    drawn = crf.sample(scores, 20_000, generator=torch.Generator("cuda").manual_seed(0))
    shares = torch.nn.functional.one_hot(drawn).double().mean(1)
    torch.testing.assert_close(shares, crf.marginals(scores), atol=0.02, rtol=0)


def test_a_compiled_loss(randomised):
    crf = randomised(CRF.from_labels(LABELS)).cuda()
    scores, tags, mask = (tensor.cuda() for tensor in chain_case(1))
    compiled = torch.compile(crf.nll, fullgraph=True, backend="aot_eager")
    found, expected = (
        with_gradients(nll(scores.requires_grad_(), tags, mask), crf, scores) for nll in (compiled, crf.nll)
    )
    torch.testing.assert_close(found, expected)
