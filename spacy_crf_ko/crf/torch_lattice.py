"""The lattice in Torch operations: each step takes the nodes that start equally far into any sequence."""

import math

import numpy as np
import torch
from torch import Tensor

from spacy_crf_ko.crf.flat import RankedPath, require_paths
from spacy_crf_ko.crf.lattice import Lattice
from spacy_crf_ko.crf.torch_chain import log_sum
from spacy_crf_ko.kernels.arrays import Ints


class TorchLattice:
    """Rows 0 to M - 1 are the nodes. Row M + b closes sequence b. Then come an opening and a padding row."""

    def __init__(self, lattice: Lattice, device: torch.device) -> None:
        self.lattice, self.device = lattice, device
        count, offsets = len(lattice.starts), lattice.offsets
        self.closings = slice(count, count + len(offsets) - 1)
        self.opening = self.closings.stop
        depth = lattice.starts - offsets[lattice.sequence_of]
        order = np.argsort(depth, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(depth[order])) + 1)
        self.steps = [self._step(nodes, lattice.starts[nodes], depth[nodes]) for nodes in groups]
        self.steps.append(self._step(np.arange(count, self.opening), offsets[1:], np.diff(offsets)))
        # The id -1 picks the start and end scores, which border the table of transitions.
        extra = np.full(len(offsets) + 1, -1)
        self.left, self.right = (
            self._tensor(np.concatenate([ids, extra])) for ids in (lattice.left, lattice.right)
        )

    def _tensor(self, indices: Ints) -> Tensor:
        return torch.as_tensor(indices, dtype=torch.long, device=self.device)

    def _step(self, rows: Ints, positions: Ints, depth: Ints) -> tuple[Tensor, Tensor]:
        """The (n,) rows, and the (n, most) rows that may come before each."""
        low = self.lattice.end_offsets[positions]
        counts = np.where(depth > 0, self.lattice.end_offsets[positions + 1] - low, 0)
        slots = np.arange(counts.max(initial=1))
        before, real = np.full((len(rows), len(slots)), self.opening + 1), slots < counts[:, None]
        before[real] = self.lattice.by_end[(low[:, None] + slots)[real]]
        before[depth == 0, 0] = self.opening
        return self._tensor(rows), self._tensor(before)

    def _edges(self, scores: Tensor, transitions: Tensor, start: Tensor, end: Tensor) -> list[Tensor]:
        """For each step, (n, most): the transition from each predecessor plus the row's own score."""
        table = torch.cat(
            [torch.cat([transitions, end[:, None]], 1), torch.nn.functional.pad(start, (0, 1))[None]]
        )
        scores = torch.nn.functional.pad(scores, (0, len(self.left) - len(scores)))
        return [
            table[self.right[before], self.left[rows, None]] + scores[rows, None]
            for rows, before in self.steps
        ]

    def _forward(self, edges: list[Tensor]) -> Tensor:
        forward = edges[0].new_full(self.left.shape, -math.inf)
        forward[self.opening] = 0
        for (rows, before), step in zip(self.steps, edges, strict=True):
            forward[rows] = log_sum(forward[before] + step, 1)
        return forward

    def log_partition(self, *inputs: Tensor, gold: bool = False) -> Tensor:
        result = self._forward(self._edges(*inputs))[self.closings]
        require_paths(result.numpy(force=True), gold)
        return result

    def marginals(self, *inputs: Tensor) -> Tensor:
        edges = self._edges(*inputs)
        forward = self._forward(edges)
        require_paths(forward[self.closings].numpy(force=True))
        marginals = torch.zeros_like(forward)
        marginals[self.closings] = 1
        for (rows, before), step in zip(self.steps[::-1], edges[::-1], strict=True):
            shares = (forward[before] + step - forward[rows, None].nan_to_num(math.nan, neginf=0)).exp()
            marginals.index_put_((before,), marginals[rows, None] * shares, accumulate=True)
        return marginals[: self.closings.start]

    def nbest(self, *inputs: Tensor, n: int) -> list[list[RankedPath]]:
        best = inputs[0].new_full((len(self.left), n), -math.inf)
        best[self.opening, 0] = 0
        nodes, ranks = torch.full((2, *best.shape), -1, device=self.device)
        for (rows, before), step in zip(self.steps, self._edges(*inputs), strict=True):
            best[rows], choices = (best[before] + step[..., None]).flatten(1).topk(n, 1)
            nodes[rows], ranks[rows] = before.gather(1, choices // n), choices % n
        nodes[nodes >= self.opening] = -1
        return self.lattice.read_paths(
            *(table.numpy(force=True) for table in (best[self.closings], nodes.int(), ranks.int()))
        )
