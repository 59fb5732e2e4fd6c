"""A Hugging Face encoder that reads pieces of any number, loaded and saved by spacy-transformers."""

from typing import Any

import numpy as np
import torch
from spacy_transformers.data_classes import HFObjects
from spacy_transformers.layers.hf_shim import HFShim
from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
from torch import nn

from ..errors import InputError
from ..kernels.arrays import ranges
from .networks import drop, similar_lengths
from .pieces import Pieces, special_ids, windows
from .torch_shim import TorchShim

PADDED_SIZE = 1024  # pieces a call: enough for full speed, few enough to sort well and stay in the cache


class QuickDropout(nn.Dropout):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return drop(input, self.p, self.training)


class EncoderShim(TorchShim):
    """Holds the encoder, and reads texts of any length through it in windows."""

    def __init__(self, *, window: int, freeze_embeddings: bool, frozen_layers: int, **training: Any) -> None:
        super().__init__(**training)
        self.window = window
        self.freeze_embeddings = freeze_embeddings
        self.frozen_layers = frozen_layers
        self.objects = HFObjects(None, None, None)

    def load_pretrained(self, name: str, tokenizer_config: dict, transformer_config: dict) -> None:
        try:
            objects = huggingface_from_pretrained(name, dict(tokenizer_config), dict(transformer_config))
        except OSError as error:
            raise InputError(f"Cannot load the encoder {name!r}: {error}") from error
        if not objects.tokenizer.is_fast:
            raise InputError(
                f"The tokenizer of {name!r} gives no character offsets: it needs a tokenizer.json."
            )
        self._adopt(objects)

    def _adopt(self, objects: HFObjects) -> None:
        self.objects = objects
        self.set_module(objects.transformer.float())
        self._freeze()
        for layer in list(self.module.modules()):
            for name, child in layer.named_children():
                if type(child) is nn.Dropout:
                    setattr(layer, name, QuickDropout(child.p).train(child.training))
        if self.uses_bfloat16:
            # Autocast would otherwise convert every matrix at every call.
            for layer in self.module.modules():
                if isinstance(layer, nn.Linear):
                    layer.bfloat16()
        self.before, self.after = special_ids(objects.tokenizer)
        # RoBERTa and its kin keep two positions for padding.
        positions = getattr(self.module.config, "max_position_embeddings", self.window + 2) - 2
        limit = min(self.window, objects.tokenizer.model_max_length, positions)
        self.window_pieces = limit - len(self.before) - len(self.after)
        if self.window_pieces < 1:
            raise InputError(f"A window of {limit} leaves no room beside the encoder's special tokens.")

    def _freeze(self) -> None:
        encoder = self.module
        if self.freeze_embeddings:
            getattr(encoder, "embeddings", encoder.get_input_embeddings()).requires_grad_(False)
        if self.frozen_layers:
            stacks = [stack for stack in encoder.modules() if isinstance(stack, nn.ModuleList)]
            layers = stacks[0] if stacks else nn.ModuleList()
            if not 0 <= self.frozen_layers <= len(layers):
                raise InputError(f"frozen_layers is {self.frozen_layers}; the encoder has {len(layers)}.")
            layers[: self.frozen_layers].requires_grad_(False)

    def encode(self, pieces: list[Pieces]) -> torch.Tensor:
        """(P, width): the last layer's vector for every piece of every text."""
        ids = np.concatenate([text.ids for text in pieces])
        if not len(ids):
            return torch.zeros(0, self.module.config.hidden_size, device=self.device)
        plan = np.array(list(windows((len(text.ids) for text in pieces), self.window_pieces)))
        starts, stops, keep_starts, keep_stops = plan.T
        lengths = stops - starts + len(self.before) + len(self.after)
        vectors, kept_pieces = [], []
        for group in similar_lengths(lengths, PADDED_SIZE):
            mask = np.arange(lengths[group[0]]) < lengths[group, None]  # (B, T)
            padded = np.full(mask.shape, self.objects.tokenizer.pad_token_id or 0)
            padded[mask] = np.concatenate(
                [part for row in group for part in (self.before, ids[starts[row] : stops[row]], self.after)]
            )
            hidden = self.module(input_ids=self._tensor(padded), attention_mask=self._tensor(mask))[0]
            counts = (keep_stops - keep_starts)[group]
            firsts = np.arange(len(group)) * mask.shape[1] + len(self.before) + (keep_starts - starts)[group]
            vectors.append(hidden.flatten(0, 1).index_select(0, self._tensor(ranges(firsts, counts))))
            kept_pieces.append(ranges(keep_starts[group], counts))
        return torch.cat(vectors).index_select(0, self._tensor(np.argsort(np.concatenate(kept_pieces))))

    def _tensor(self, array: Any) -> torch.Tensor:
        return torch.as_tensor(array, dtype=torch.int64, device=self.device)

    def to_bytes(self) -> bytes:
        return HFShim(self.objects, grad_scaler_config={}).to_bytes()

    def from_bytes(self, data: bytes) -> "EncoderShim":
        objects = HFShim(HFObjects(None, None, None), grad_scaler_config={}).from_bytes(data)._hfmodel
        if objects.transformer is not None:
            self._adopt(objects)
        return self
