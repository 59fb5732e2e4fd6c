"""The semi-Markov CRF: a lattice whose nodes are all labelled spans up to a length."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from spacy_crf_ko.crf.lattice import Lattice
from spacy_crf_ko.crf.lattice_layer import LatticeCRF
from spacy_crf_ko.crf.layer import Constraints, reduced
from spacy_crf_ko.kernels.arrays import offsets_of

Segment = tuple[int, int, int]  # start, end, label


class _WithNeutralId(LatticeCRF):
    """Adds the id K, to and from which every transition is free."""

    def _constrained(self, parameters: Sequence[Tensor]) -> Sequence[Tensor]:
        return [
            nn.functional.pad(scores, (0, 1) * scores.dim()) for scores in super()._constrained(parameters)
        ]


class _Spans:
    """The lattice of a batch. Each position has K + 1 slots: a hub, then a gate for each label.

    A span runs from its label's gate to a later hub, and a node from each hub to each gate takes the
    transition. That costs L K^2 edges a position, where joining spans directly would cost L^2 K^2.
    """

    def __init__(self, scores: Tensor, lengths: Tensor | Sequence[int] | None, num_labels: int) -> None:
        if scores.dim() != 4 or scores.shape[3] != num_labels:
            raise ValueError(
                f"Span scores must be (batch, length, longest span, {num_labels}), not {tuple(scores.shape)}."
            )
        size, length, longest, _ = self.shape = scores.shape
        self.lengths = (
            torch.as_tensor([length] * size if lengths is None else lengths).long().numpy(force=True)
        )
        if self.lengths.shape != (size,) or ((self.lengths < 0) | (self.lengths > length)).any():
            raise ValueError(f"lengths must be {size} numbers from 0 to {length}.")
        room, slots = self.lengths[:, None] - np.arange(length), num_labels + 1
        offsets = offsets_of(self.lengths)
        fits = (np.arange(longest) < room[..., None])[..., None] & (scores.numpy(force=True) != -np.inf)
        self.cells = np.flatnonzero(fits)
        row, start, extra, label = np.unravel_index(self.cells, fits.shape)
        hub, gate = np.divmod(np.arange(offsets[-1] * num_labels), num_labels)
        first, neutral = offsets[row] + start, np.full(len(label) + len(gate), num_labels)
        starts = np.concatenate([first * slots + 1 + label, hub * slots])
        ends = np.concatenate([(first + extra + 1) * slots, hub * slots + 1 + gate])
        left, right = np.append(neutral[: len(label)], gate), np.append(label, neutral[len(label) :])
        order = np.argsort(starts, kind="stable")
        self.lattice = Lattice(starts[order], ends[order], left[order], right[order], offsets * slots)
        # Each node's cell in the flattened scores; gates read a zero that is put after them.
        self.cells = np.concatenate([self.cells, np.full(len(gate), fits.size)])[order]
        self.index = torch.from_numpy(self.cells).to(scores.device)
        self.scores = nn.functional.pad(scores.flatten(), (0, 1)).index_select(0, self.index)


class SemiMarkovCRF(nn.Module):
    """Scores whole segments: span_scores[b, t, l, k] is for label k on positions t to t + l inclusive.

    `span_scores` are (B, T, L, K). Those that pass their row's length are ignored, and -inf forbids, say
    to keep the outside label one position long. `joins` holds the scores of label after label.
    """

    def __init__(
        self, num_labels: int, *, constraints: Constraints | None = None, backend: str = "auto"
    ) -> None:
        super().__init__()
        self.num_labels = num_labels
        self.joins = _WithNeutralId(num_labels, constraints=constraints, backend=backend)

    def log_partition(self, span_scores: Tensor, lengths: Tensor | Sequence[int] | None = None) -> Tensor:
        spans = _Spans(span_scores, lengths, self.num_labels)
        return self.joins.log_partition(spans.lattice, spans.scores)

    def nll(
        self,
        span_scores: Tensor,
        segments: Sequence[Sequence[Segment]],
        lengths: Tensor | Sequence[int] | None = None,
        reduction: str = "mean",
    ) -> Tensor:
        """`segments` are each row's gold (start, end, label). What they leave uncovered is unknown."""
        spans = _Spans(span_scores, lengths, self.num_labels)
        size, length, longest, labels = spans.shape
        if len(segments) != size:
            raise ValueError(f"Expected segments for {size} rows, not {len(segments)}.")
        known, allowed = np.zeros((size, length + longest), np.bool_), np.zeros(spans.shape, np.bool_)
        for row, row_segments in enumerate(segments):
            for start, end, label in row_segments:
                if not (0 <= start < end <= min(spans.lengths[row], start + longest) and 0 <= label < labels):
                    raise ValueError(
                        f"Segment {start, end, label} of row {row} is out of range or longer than {longest}."
                    )
                if known[row, start:end].any():
                    raise ValueError(f"Segment {(start, end, label)} of row {row} overlaps another.")
                known[row, start:end] = allowed[row, start, end - start - 1, label] = True
        windows = np.lib.stride_tricks.sliding_window_view(known, longest, axis=1)[:, :length]
        allowed |= ~np.logical_or.accumulate(windows, axis=2)[..., None]
        nodes = torch.from_numpy(np.append(allowed, True)[spans.cells]).to(span_scores.device)
        losses = self.joins.nll(spans.lattice, spans.scores, nodes, "none")
        return reduced(losses, reduction, nodes.new_ones(int(spans.lengths.sum())))

    def marginals(self, span_scores: Tensor, lengths: Tensor | Sequence[int] | None = None) -> Tensor:
        """(B, T, L, K): the probability of each segment."""
        spans = _Spans(span_scores, lengths, self.num_labels)
        nodes = self.joins.marginals(spans.lattice, spans.scores)
        cells = nodes.new_zeros(span_scores.numel() + 1).index_add(0, spans.index, nodes)
        return cells[:-1].view(spans.shape)

    def decode(
        self, span_scores: Tensor, lengths: Tensor | Sequence[int] | None = None
    ) -> list[list[Segment]]:
        """Each row's best segmentation."""
        spans = _Spans(span_scores, lengths, self.num_labels)
        cells = spans.cells[self.joins.decode(spans.lattice, spans.scores).numpy(force=True)]
        segments: list[list[Segment]] = [[] for _ in spans.lengths]
        found = np.unravel_index(cells[cells < span_scores.numel()], spans.shape)
        for row, start, extra, label in np.column_stack(found).tolist():
            segments[row].append((start, start + extra + 1, label))
        return segments
