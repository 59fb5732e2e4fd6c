"""From a lattice to tokens: what the word lattice and the syllable lattice share."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..crf import lattice_kernels
from ..crf.flat import NoPathError
from ..crf.lattice_kernels import Graph, Scores, Sums
from ..features.table import Floats
from ..features.units import Units
from ..kernels.compiling import kernel
from ..kernels.simd import LANES
from ..korean.analysis import Analysis, Offsets
from .dictionary import UserDictionary
from .nodes import END_ROW, LEFT_ROW, RIGHT_ROW, START_ROW, Ints, Nodes
from .tokens import CONTINUING, Candidates, Path, TokenReader, Tokens

Joins = tuple[Floats, Floats, Floats]  # the scores of transitions, of a text's start and of its end
_NOT_AT_ALL = np.float32(0)


class Decoding(NamedTuple):
    tokens: Tokens
    path: Path


class Decoder:
    """Finds the best paths through a lattice, and reads their tokens. A subclass makes the lattice."""

    def __init__(self, tags: Sequence[str], dictionary: UserDictionary) -> None:
        self.dictionary = dictionary
        self._reader = TokenReader(tags)

    def _set_joins(self, joins: Joins, temperature: float) -> None:
        self._joins, self._sharpness = joins, np.float32(1 / temperature)
        self._tempered = joins
        if temperature != 1:
            self._tempered = (
                joins[0] * self._sharpness,
                joins[1] * self._sharpness,
                joins[2] * self._sharpness,
            )

    def decode(
        self, analysis: Analysis, first: int, units: Units, candidates: Candidates, confident: bool = True
    ) -> Decoding:
        """`units` are of the texts from `first` on. Unless `confident`, the tokens' confidences are 0."""
        room = len(units.values) + 1
        path = Path(np.empty(room, np.int32), np.empty(room, np.int64), np.zeros(room))
        offsets, sharpness = units.offsets * candidates.slots, self._sharpness if confident else _NOT_AT_ALL
        count, failed = _best_runs(
            candidates.nodes, candidates.marks, offsets, self._joins, sharpness, self._tempered, path
        )
        if failed >= 0:
            raise NoPathError(failed)
        path = Path(path.nodes, path.runs, path.odds[:count])
        return Decoding(self._reader.read(analysis, first, units, candidates, path), path)

    def ranked(self, analysis: Analysis, candidates: Candidates, n: int) -> Iterator[tuple[Tokens, float]]:
        """The tokens and probability of each of the `n` best paths through one text."""
        units, nodes = Units.of(analysis), candidates.nodes
        lattice = nodes.lattice(units.offsets * candidates.slots)
        scores = (nodes.scores * self._sharpness, *self._tempered)
        (total,) = lattice.posterior(*scores).log_partition
        for steps, score in lattice.nbest(*scores, n)[0]:
            runs = np.append(np.flatnonzero(candidates.marks[CONTINUING, steps] == 0), len(steps))
            path = Path(steps, runs, np.zeros(len(runs) - 1))
            yield (
                self._reader.read(analysis, 0, units, candidates, path),
                min(float(np.exp(score - total)), 1.0),
            )


@kernel
def _best_runs(
    lattice: Nodes,
    marks: Ints,
    offsets: Offsets,
    joins: Joins,
    sharpness: np.float32,
    tempered: Joins,
    found: Path,
) -> tuple[int, int]:
    """Fill the path. Returns the number of runs, and a text that has no path or -1.

    Through a `Lattice`, a sentence would take three times as long.
    """
    (nodes, scores), (path, runs, odds), count = lattice, found, len(lattice.scores)
    starts, ends = nodes[START_ROW][:count], nodes[END_ROW][:count]
    left, right = nodes[LEFT_ROW][:count], nodes[RIGHT_ROW][:count]
    node_offsets, by_end = np.empty(len(offsets), np.int64), np.empty(count, np.int32)
    end_offsets = np.zeros(offsets[len(offsets) - 1] + 3, np.int32)
    graph = Graph(starts, ends, left, right, offsets, node_offsets, end_offsets, by_end)
    links = lattice_kernels.index_nodes(graph)[3]
    forward, previous = np.empty(count, np.float64), np.empty(count, np.int32)
    first, failed = lattice_kernels.viterbi(
        graph, Scores(scores, joins[0], joins[1], joins[2]), forward, previous, path
    )
    made = 0
    for step in range(len(path) - first):
        path[step] = node = path[first + step]
        runs[made] = step
        made += step == 0 or not marks[CONTINUING, node]
    runs[made] = len(path) - first
    if sharpness and failed < 0:
        sharp, masses = np.empty(count, np.float32), np.empty(count, np.float32)
        for node in range(count):
            sharp[node] = scores[node] * sharpness
        edges, marginals = np.empty(links + LANES, np.float32), np.zeros(count, np.float32)
        sums = Sums(forward, edges, masses, marginals, np.empty(len(offsets), np.float64))
        calibrated = Scores(sharp, tempered[0], tempered[1], tempered[2])
        failed = lattice_kernels.forward_backward(graph, calibrated, sums)
        if failed < 0:
            lattice_kernels.run_probabilities(graph, calibrated, sums, path, runs, odds[:made])
    return made, failed
