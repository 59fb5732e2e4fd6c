"""The torch modules of the neural emitters. Batches are flat: N units, cut into sequences by offsets."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

Offsets = NDArray[np.int64]


def similar_lengths(lengths: NDArray[np.int64], padded_size: int) -> Iterator[NDArray[np.int64]]:
    """Group the non-empty sequences, longest first, so that each group pads to about `padded_size`."""
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    start = 0
    while start < len(order):
        count = max(1, padded_size // int(lengths[order[start]]))
        yield order[start : start + count]
        start += count


class AttributeEmbedding(nn.Module):
    """One hashed table an attribute; a table with few rows is also narrow."""

    MAX_WIDTH = 64

    def __init__(self, rows: Mapping[str, int]) -> None:
        super().__init__()
        widths = {name: min(self.MAX_WIDTH, max(8, count // 64)) for name, count in rows.items()}
        self.width = sum(widths.values())
        self.tables = nn.ParameterDict(
            {name: nn.Parameter(0.1 * torch.randn(rows[name], widths[name])) for name in sorted(rows)}
        )

    def forward(self, values: Mapping[str, Tensor], dropout: float) -> list[Tensor]:
        """(N,) values of each attribute -> its (N, width) vectors.

        Dropout hides a whole attribute of a unit, so that the rest can stand in for an unseen word.
        """
        return [
            F.dropout1d(F.embedding(values[name] % len(table), table), dropout, self.training)
            for name, table in self.tables.items()
        ]


class CNN(nn.Module):
    """Residual convolutions of three units, with the gap doubling: 1, 2, 4, 8, then 1 again."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.width = width
        self.layers = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(depth))

    def forward(self, vectors: Tensor, offsets: Offsets, dropout: float) -> Tensor:
        """(N, width) -> (N, width)"""
        # Rows of zeros between the sequences keep them from seeing each other.
        lengths = np.diff(offsets)
        gaps = [2 ** (level % 4) for level in range(len(self.layers))]
        margin = max(gaps, default=0)
        places = np.arange(len(vectors)) + margin * np.repeat(np.arange(1, len(lengths) + 1), lengths)
        unit_at = np.full(len(vectors) + margin * (len(lengths) + 1), len(vectors))
        unit_at[places] = np.arange(len(vectors))
        for gap, layer in zip(gaps, self.layers, strict=True):
            seen = torch.as_tensor(unit_at[places[:, None] + [-gap, 0, gap]], device=vectors.device)  # (N, 3)
            normed = F.pad(F.layer_norm(vectors, (self.width,)), (0, 0, 0, 1))
            change = F.relu(layer(normed.index_select(0, seen.flatten()).view(len(vectors), -1)))
            vectors = vectors + drop(change, dropout, self.training)
        return F.layer_norm(vectors, (self.width,))


class BiLSTM(nn.Module):
    """Residual layers of two LSTMs, one each way, each half as wide as the input."""

    PADDED_SIZE = 8192

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.width = width
        self.forwards = nn.ModuleList(nn.LSTM(width, width // 2) for _ in range(depth))
        self.backwards = nn.ModuleList(nn.LSTM(width, width - width // 2) for _ in range(depth))

    def forward(self, vectors: Tensor, offsets: Offsets, dropout: float) -> Tensor:
        """(N, width) -> (N, width)"""
        lengths = np.diff(offsets)
        groups = list(similar_lengths(lengths, self.PADDED_SIZE))
        for ahead, back in zip(self.forwards, self.backwards, strict=True):
            states = [
                self._read(ahead, vectors, offsets[:-1], 1, lengths, groups),
                self._read(back, vectors, offsets[1:] - 1, -1, lengths, groups),
            ]
            vectors = vectors + drop(torch.cat(states, dim=1), dropout, self.training)
        return vectors

    @staticmethod
    def _read(
        lstm: nn.Module, vectors: Tensor, firsts: Offsets, step: int, lengths: Offsets, groups: list[Offsets]
    ) -> Tensor:
        """Read each sequence from its unit in `firsts`. Padding comes last, where it changes nothing.

        Torch's packed sequences would spare the padding, but miss the CPU's fused LSTM.
        """
        states, used = [], 0
        row_of_unit = np.empty(len(vectors), dtype=np.int64)
        for group in groups:
            time = np.arange(lengths[group[0]])[:, None]
            real = time < lengths[group]  # (T, B)
            units = np.where(real, firsts[group] + step * time, 0)
            padded = vectors.index_select(0, torch.as_tensor(units.ravel(), device=vectors.device))
            states.append(lstm(padded.view(*units.shape, -1))[0].flatten(0, 1))
            row_of_unit[units[real]] = used + np.flatnonzero(real)
            used += units.size
        return torch.cat(states).index_select(0, torch.as_tensor(row_of_unit, device=vectors.device))


def drop(vectors: Tensor, rate: float, training: bool) -> Tensor:
    """Dropout from 8-bit noise: on a CPU, torch's own costs as much as the layer before it."""
    cut = round(rate * 256)
    if not training or not cut:
        return vectors
    words = torch.empty(vectors.numel() // 8 + 1, dtype=torch.int64, device=vectors.device)
    noise = words.random_(-(2**63), None).view(torch.uint8)[: vectors.numel()].view(vectors.shape)
    return vectors * (noise >= cut).to(vectors.dtype).mul_(256 / (256 - cut))


class EmitterNetwork(nn.Module):
    """Attribute embeddings and given vectors, joined, put in context by the body, and scored."""

    def __init__(
        self,
        rows: Mapping[str, int],
        make_body: Callable[[], CNN | BiLSTM],
        *,
        given_width: int,
        num_tags: int,
    ) -> None:
        super().__init__()
        self.embedding = AttributeEmbedding(rows)
        self.body = make_body()
        self.join = nn.Linear(self.embedding.width + given_width, self.body.width)
        self.output = nn.Linear(self.body.width, num_tags)

    def forward(
        self, values: Mapping[str, Tensor], given: list[Tensor], offsets: Offsets, dropout: float
    ) -> Tensor:
        """(N,) values of each attribute and (N, ·) given vectors -> (N, K) scores."""
        inputs = torch.cat([*self.embedding(values, dropout / 2), *given], dim=1)
        vectors = self.join(drop(inputs, dropout, self.training))
        return self.output(self.body(vectors, offsets, dropout))


class LinearNetwork(nn.Module):
    """Scores straight from the given vectors, starting at zero as in spaCy's tagger."""

    def __init__(self, *, given_width: int, num_tags: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(num_tags, given_width))
        self.bias = nn.Parameter(torch.zeros(num_tags))

    def forward(
        self, values: Mapping[str, Tensor], given: list[Tensor], offsets: Offsets, dropout: float
    ) -> Tensor:
        return F.linear(torch.cat(given, dim=1), self.weight, self.bias)
