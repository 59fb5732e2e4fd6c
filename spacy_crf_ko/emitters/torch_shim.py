"""A torch module as part of a Thinc model: fused AdamW, bfloat16, and weights saved without pickle."""

from collections.abc import Callable
from typing import Any

import srsly
import torch
from thinc.api import Optimizer, Shim, get_torch_default_device, torch2xp, xp2torch
from thinc.types import Floats2d


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return (
        device.type == "cpu"
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


class MasterAdamW:
    """AdamW for weights of any precision: those in bfloat16, too coarse for small steps, get float32 twins.

    Thinc's own optimizer makes several passes over each array; torch's fused step makes one.
    """

    def __init__(self, module: torch.nn.Module) -> None:
        self.weights = [weight for weight in module.parameters() if weight.requires_grad]
        # Through `.data`, since `nlp.update` steps a shared encoder before its listeners backpropagate.
        self.masters = [weight.data.float() for weight in self.weights]
        groups = [
            [master for master in self.masters if (master.ndim > 1) == decays] for decays in (True, False)
        ]
        self.adamw = torch.optim.AdamW([{"params": group} for group in groups], fused=True)

    @torch.no_grad()
    def step(self, settings: Optimizer, learn_rate_factor: float) -> None:
        """Apply and clear the gradients, with the current settings of the pipeline's optimizer."""
        for weight, master in zip(self.weights, self.masters, strict=True):
            if weight.grad is None:
                master.grad = None
            elif master.grad is None:
                master.grad = weight.grad.float()
            else:
                master.grad.copy_(weight.grad)  # a new array each step would cost more than the copy
        if settings.grad_clip:
            torch.nn.utils.clip_grad_norm_(self.masters, settings.grad_clip)
        for group, decay in zip(self.adamw.param_groups, (settings.L2, 0.0), strict=True):
            group.update(
                lr=settings.learn_rate * learn_rate_factor,
                betas=(settings.b1, settings.b2),
                eps=settings.eps,
                weight_decay=decay,
            )
        self.adamw.step()
        for weight, master in zip(self.weights, self.masters, strict=True):
            weight.data.copy_(master)
            weight.grad = None


class TorchShim(Shim):
    """Runs and trains a module. Subclasses make it, save it and load it."""

    def __init__(self, *, learn_rate_factor: float, mixed_precision: bool) -> None:
        super().__init__(None)
        self.learn_rate_factor = learn_rate_factor
        self.mixed_precision = mixed_precision

    @property
    def module(self) -> Any:
        if self._model is None:
            raise ValueError(
                "The emitter has no weights yet: call nlp.initialize() or load a trained pipeline."
            )
        return self._model

    @property
    def is_built(self) -> bool:
        return self._model is not None

    @property
    def device(self) -> torch.device:
        return next(self.module.parameters()).device

    @property
    def uses_bfloat16(self) -> bool:
        return self.mixed_precision and has_bfloat16(self.device)

    def set_module(self, module: torch.nn.Module) -> None:
        self._model = module.to(get_torch_default_device())
        self._optimizer = None

    def run(
        self, compute: Callable[[], torch.Tensor], is_train: bool
    ) -> tuple[Floats2d, Callable[[Floats2d], None]]:
        """Call `compute`, which uses the module; return its result and what backpropagates through it."""
        if self.module.training != is_train:
            self.module.train(is_train)
        with (
            torch.set_grad_enabled(is_train),
            torch.autocast(self.device.type, torch.bfloat16, enabled=self.uses_bfloat16),
        ):
            output = compute().float()

        def backprop(d_output: Floats2d) -> None:
            if output.requires_grad:
                output.backward(xp2torch(d_output, device=output.device))

        return torch2xp(output.detach()), backprop  # type: ignore[return-value]

    def finish_update(self, optimizer: Optimizer) -> None:
        if all(weight.grad is None for weight in self.module.parameters()):
            return
        if self._optimizer is None:
            self._optimizer = MasterAdamW(self.module)
        self._optimizer.step(optimizer, self.learn_rate_factor)

    def to_device(self, device_type: str, device_id: int) -> None:
        self.module.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")
        self._optimizer = None


class BuiltShim(TorchShim):
    """For a module whose sizes are known only at initialisation; they are saved beside the weights."""

    def __init__(self, make_module: Callable[..., torch.nn.Module], **training: Any) -> None:
        super().__init__(**training)
        self.make_module = make_module

    def build(self, **sizes: int) -> None:
        self.cfg = sizes
        self.set_module(self.make_module(**sizes))

    def grow(self, **sizes: int) -> None:
        """Rebuild with more rows in some weights; the new rows are zero."""
        learned = self.module.state_dict()
        self.build(**self.cfg | sizes)
        for name, weight in self.module.state_dict().items():
            weight.zero_()[: len(learned[name])] = learned[name]

    def to_bytes(self) -> bytes:
        state = self.module.state_dict() if self.is_built else {}
        return srsly.msgpack_dumps(
            {"sizes": self.cfg, "weights": {name: weight.cpu().numpy() for name, weight in state.items()}}
        )

    def from_bytes(self, data: bytes) -> "BuiltShim":
        saved: Any = srsly.msgpack_loads(data)
        if saved["weights"]:
            self.build(**saved["sizes"])
            self.module.load_state_dict(
                {name: torch.tensor(array) for name, array in saved["weights"].items()}
            )
        return self
