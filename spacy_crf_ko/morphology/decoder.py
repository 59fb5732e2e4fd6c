"""Scores in, tokens out: the part of crf_morph that needs no Doc."""

from typing import NamedTuple

import numpy as np

from ..crf import lattice_kernels
from ..crf.flat import Loss, NoPathError
from ..crf.lattice import Lattice
from ..crf.lattice_kernels import Graph, Scores, Sums
from ..features.table import Floats
from ..features.units import Units
from ..kernels.compiling import kernel
from ..kernels.simd import LANES
from ..korean.analysis import Analysis, Offsets
from .dictionary import UserDictionary
from .inventory import CONTINUES, Inventory
from .nodes import NO_LABEL, Edges, Ints, Nodes, list_nodes, score_gradients
from .tokens import Odds, Path, TokenReader, Tokens

# How far below a character's best a label stays in the lattice: by its own score, and by its path's.
_BEAMS, _TRAINING_BEAMS = (7.0, 5.5), (14.0, 12.0)
_NOT_AT_ALL = np.float32(0)


class Decoding(NamedTuple):
    tokens: Tokens
    nodes: Nodes
    path: Path


class Decoder:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.dictionary = UserDictionary(inventory)
        self._reader = TokenReader(inventory, self.dictionary.variants)
        self._allowed = inventory.allowed_transitions()

    def set_transitions(self, scores: Floats, temperature: float) -> None:
        """The last row and column serve both for a break and for the text's edges."""
        table = np.where(self._allowed, scores, np.float32(-np.inf))
        self._trained = (table, table[-1], table[:, -1].copy())
        closed = table.copy()  # after a user word, which nothing may continue
        closed[:, CONTINUES:-1:3] = -np.inf
        both = np.vstack([table, table[-1:], closed])
        self._transitions = (both, table[-1], both[:, -1].copy())
        self._sharpness = np.float32(1 / temperature)
        self._tempered = (both * self._sharpness, table[-1] * self._sharpness, both[:, -1] * self._sharpness)

    def decode(
        self,
        analysis: Analysis,
        first: int,
        units: Units,
        scores: Floats,
        edges: Edges,
        confident: bool = True,
    ) -> Decoding:
        """`units` are of the texts from `first` on. Unless `confident`, the tokens' confidences are 0."""
        table, transitions = units.values, self._trained[0]
        matches = self.dictionary.match(table, units.offsets, edges) if self.dictionary.variants else None
        nodes = list_nodes(self.inventory, table, scores, transitions, edges, _BEAMS)
        if matches is not None and len(matches):
            nodes = self.dictionary.extend(nodes, matches, table, scores, transitions)
        sharpness = self._sharpness if confident else _NOT_AT_ALL
        room = len(table) + 1
        steps, runs, odds = np.empty(room, np.int32), np.empty(room, np.int64), np.zeros(room)
        model = (*self._transitions, sharpness, *self._tempered)
        count, failed = _best_runs(nodes.columns, nodes.scores, units.offsets, *model, steps, runs, odds)
        if failed >= 0:
            raise NoPathError(failed)
        path = Path(steps, runs, odds[:count])
        return Decoding(self._reader.read(analysis, first, units, nodes, path), nodes, path)

    def loss(self, units: Units, scores: Floats, gold: Ints, margin: float) -> Loss:
        """`gold` is (N,) labels, or -1 where unknown."""
        edges = np.zeros(len(units), np.uint8)
        nodes = list_nodes(
            self.inventory, units.values, scores, self._trained[0], edges, _TRAINING_BEAMS, gold
        )
        wanted = gold[nodes.starts]
        allowed = (wanted < 0) | (wanted == nodes.labels)
        starts, ends, left, right = nodes.graph
        loss = Lattice(starts, ends, left, right, units.offsets).loss(
            nodes.scores, *self._trained, allowed, margin
        )
        return loss._replace(d_scores=score_gradients(self.inventory, nodes, loss.d_scores, scores.shape))


@kernel
def _best_runs(
    nodes: Ints,
    scores: Floats,
    offsets: Offsets,
    transitions: Floats,
    start: Floats,
    end: Floats,
    sharpness: np.float32,
    tempered: Floats,
    tempered_start: Floats,
    tempered_end: Floats,
    path: Ints,
    runs: Offsets,
    odds: Odds,
) -> tuple[int, int]:
    """Fill the last three as in `Path`. Returns the number of runs, and a text that has no path or -1.

    Through a `Lattice`, a sentence would take three times as long.
    """
    count = len(scores)
    starts, ends, left, right = nodes[0][:count], nodes[1][:count], nodes[2][:count], nodes[3][:count]
    node_offsets, by_end = np.empty(len(offsets), np.int64), np.empty(count, np.int32)
    end_offsets = np.zeros(offsets[len(offsets) - 1] + 3, np.int32)
    graph = Graph(starts, ends, left, right, offsets, node_offsets, end_offsets, by_end)
    links = lattice_kernels.index_nodes(graph)[3]
    forward, previous = np.empty(count, np.float64), np.empty(count, np.int32)
    first, failed = lattice_kernels.viterbi(
        graph, Scores(scores, transitions, start, end), forward, previous, path
    )
    made = 0
    for step in range(len(path) - first):
        path[step] = node = path[first + step]
        runs[made] = step
        made += step == 0 or nodes[4, node] == NO_LABEL or left[node] % 3 != CONTINUES
    runs[made] = len(path) - first
    if sharpness and failed < 0:
        sharp, masses = np.empty(count, np.float32), np.empty(count, np.float32)
        for node in range(count):
            sharp[node] = scores[node] * sharpness
        edges, marginals = np.empty(links + LANES, np.float32), np.zeros(count, np.float32)
        sums = Sums(forward, edges, masses, marginals, np.empty(len(offsets), np.float64))
        calibrated = Scores(sharp, tempered, tempered_start, tempered_end)
        failed = lattice_kernels.forward_backward(graph, calibrated, sums)
        if failed < 0:
            lattice_kernels.run_probabilities(graph, calibrated, sums, path, runs, odds[:made])
    return made, failed
