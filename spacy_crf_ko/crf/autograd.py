"""Joins the back ends, which compute outside autograd, to autograd and to torch.compile."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from spacy_crf_ko.crf import numba_backend, torch_backend, torch_chain
from spacy_crf_ko.crf.flat import one_of
from spacy_crf_ko.crf.torch_chain import Problem

BACKENDS: dict[str, Any] = {"numba": numba_backend, "torch": torch_backend}
PLAIN = "plain"  # torch_chain's operations alone, as a tracer needs them


def choose_backend(backend: str, like: Tensor) -> str:
    """Return "numba", "torch" or PLAIN: what runs a layer's `backend` setting on this tensor, right now."""
    one_of("backend", backend, ("auto", *BACKENDS))
    if (
        torch.jit.is_tracing()
        or torch.compiler.is_exporting()
        or (backend == "torch" and torch.compiler.is_compiling())
    ):
        return PLAIN
    if backend == "auto":
        return "numba" if like.is_cpu else "torch"
    return backend


def gradients_by_recomputing(
    function: Callable[..., Tensor], inputs: Sequence[Tensor], upstream: Tensor
) -> list[Tensor | None]:
    """The gradients of function(*inputs), which are differentiable in turn if that was asked for."""
    create_graph = torch.is_grad_enabled()
    with torch.enable_grad():
        # Fresh views keep apart inputs that were computed from one another.
        inputs = [tensor.view_as(tensor) for tensor in inputs]
        wanted = [tensor for tensor in inputs if tensor.requires_grad]
        found = iter(
            torch.autograd.grad(
                function(*inputs), wanted, upstream, create_graph=create_graph, allow_unused=True
            )
        )
    return [next(found) if tensor.requires_grad else None for tensor in inputs]


class Recomputed(torch.autograd.Function):
    """The value of fast(*inputs), with the gradient of plain(*inputs)."""

    @staticmethod
    def forward(
        ctx: Any, fast: Callable[..., Tensor], plain: Callable[..., Tensor], *inputs: Tensor
    ) -> Tensor:
        ctx.plain = plain
        ctx.save_for_backward(*inputs)
        return fast(*inputs)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Any:
        return None, None, *gradients_by_recomputing(ctx.plain, ctx.saved_tensors, upstream)


def _weighted(upstream: Tensor, gradients: Sequence[Tensor]) -> list[Tensor]:
    """Weigh each sequence's four gradients by (B,) `upstream`, and sum the parameters' over the batch."""
    d_emissions, d_transitions, d_start, d_end = gradients
    row, block = upstream[:, None], upstream[:, None, None]
    return [d_emissions * block, (d_transitions * block).sum(0), (d_start * row).sum(0), (d_end * row).sum(0)]


def _setup_context(ctx: Any, inputs: Sequence[Any], output: Sequence[Tensor]) -> None:
    *problem, ctx.gold, ctx.backend = inputs
    ctx.save_for_backward(*problem, *output[1:])


def _backward(ctx: Any, upstream: Tensor | None, d_marginals: Tensor | None) -> tuple[Tensor | None, ...]:
    """Backpropagate through the log partition, or else through the marginals. No caller uses both."""
    gradients: Sequence[Tensor | None] = [None] * 4
    if d_marginals is not None and ctx.backend == "numba" and not torch.is_grad_enabled():
        gradients = _curvature(Problem(*ctx.saved_tensors[:5]), d_marginals)
    elif d_marginals is not None:
        gradients = _recomputed(torch_chain.marginals, ctx, d_marginals)
    elif upstream is not None and torch.is_grad_enabled():
        gradients = _recomputed(lambda problem: torch_chain.log_partition(problem, ctx.gold), ctx, upstream)
    elif upstream is not None:
        gradients = _weighted(upstream, ctx.saved_tensors[5:])
    return (*gradients, None, None, None)


def _recomputed(plain: Callable[[Problem], Tensor], ctx: Any, upstream: Tensor) -> list[Tensor | None]:
    return gradients_by_recomputing(lambda *x: plain(Problem(*x)), ctx.saved_tensors[:5], upstream)[:4]


def _curvature(problem: Problem, direction: Tensor) -> list[Tensor]:
    """The Hessian of the log partition times `direction`, by a central difference in float64."""
    direction = torch.where(problem.mask[..., None], direction.double(), 0)
    step = 1e-5 / direction.abs().amax((1, 2)).clamp(min=1e-200)
    emissions, transitions, start, end = (scores.double() for scores in problem[:4])
    above, below = (
        numba_backend.log_partition_and_gradients(
            Problem(emissions + nudge, transitions, start, end, problem.mask), None
        )[1:]
        for nudge in (direction * step[:, None, None], -direction * step[:, None, None])
    )
    differences = [a - b for a, b in zip(above, below, strict=True)]
    return [gradient.to(problem.start.dtype) for gradient in _weighted(0.5 / step, differences)]


class _LogPartition(torch.autograd.Function):
    """The log partition and the marginals in eager mode, where a custom operator's dispatch is too slow."""

    @staticmethod
    def forward(ctx: Any, *inputs: Any) -> tuple[Tensor, Tensor]:
        output = BACKENDS[inputs[6]].log_partition_and_gradients(Problem(*inputs[:5]), inputs[5])
        ctx.set_materialize_grads(False)
        _setup_context(ctx, inputs, output)
        return output[0], output[1]

    backward = staticmethod(_backward)  # type: ignore[assignment]


# As opaque operators the loops are not unrolled, so one compiled graph serves every length.
@torch.library.custom_op("spacy_crf_ko::log_partition", mutates_args=())
def _log_partition_operator(
    emissions: Tensor,
    transitions: Tensor,
    start: Tensor,
    end: Tensor,
    mask: Tensor,
    gold: Tensor | None,
    backend: str,
) -> list[Tensor]:
    results = BACKENDS[backend].log_partition_and_gradients(
        Problem(emissions, transitions, start, end, mask), gold
    )
    return [result.clone() for result in results]  # an operator's outputs may share no memory


@_log_partition_operator.register_fake
def _log_partition_shapes(emissions: Tensor, *_: Any) -> list[Tensor]:
    size, length, tags = emissions.shape
    shapes = [(size,), (size, length, tags), (size, tags, tags), (size, tags), (size, tags)]
    return [emissions.new_empty(shape) for shape in shapes]


_log_partition_operator.register_autograd(
    lambda ctx, upstream: _backward(ctx, upstream[0], None), setup_context=_setup_context
)


@torch.library.custom_op("spacy_crf_ko::viterbi", mutates_args=())
def _viterbi_operator(
    emissions: Tensor, transitions: Tensor, start: Tensor, end: Tensor, mask: Tensor, backend: str
) -> Tensor:
    return BACKENDS[backend].viterbi(Problem(emissions, transitions, start, end, mask))


@_viterbi_operator.register_fake
def _viterbi_shape(emissions: Tensor, *_: Any) -> Tensor:
    return emissions.new_empty(emissions.shape[:2], dtype=torch.long)


def log_partition(problem: Problem, gold: Tensor | None, backend: str) -> Tensor:
    if backend == PLAIN:
        return torch_chain.log_partition(problem, gold)
    run = _log_partition_operator if torch.compiler.is_compiling() else _LogPartition.apply
    return run(*problem, gold, backend)[0]


def marginals(problem: Problem, backend: str) -> Tensor:
    if backend != PLAIN and not torch.compiler.is_compiling():
        return _LogPartition.apply(*problem, None, backend)[1]
    if backend == PLAIN or torch.is_grad_enabled():
        return torch_chain.marginals(problem)
    return _log_partition_operator(*problem, None, backend)[1]


def viterbi(problem: Problem, backend: str) -> Tensor:
    if backend != PLAIN and not torch.compiler.is_compiling():
        return BACKENDS[backend].viterbi(problem)
    problem = Problem(*(tensor.detach() for tensor in problem))
    return (
        torch_chain.nbest(problem, 1)[0][:, 0] if backend == PLAIN else _viterbi_operator(*problem, backend)
    )


def nbest(problem: Problem, n: int, backend: str) -> tuple[Tensor, Tensor]:
    with torch.no_grad():
        return (torch_chain if is_traced(backend) else BACKENDS[backend]).nbest(problem, n)


def differentiable(quantity: str, problem: Problem, backend: str, *arguments: Tensor) -> Tensor:
    """Compute `quantity`, a function of each back end, with the gradient of its namesake in torch_chain."""
    plain = getattr(torch_chain, quantity)
    if is_traced(backend):
        return plain(problem, *arguments)
    fast = getattr(BACKENDS[backend], quantity)
    return Recomputed.apply(
        lambda *x: fast(Problem(*x), *arguments), lambda *x: plain(Problem(*x), *arguments), *problem
    )


def is_traced(backend: str) -> bool:
    """Whether values are out of reach, so that nothing can be checked or branched on."""
    return backend == PLAIN or torch.compiler.is_compiling()
