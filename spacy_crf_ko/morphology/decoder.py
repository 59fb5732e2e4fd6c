"""From a lattice to tokens: what the word lattice and the syllable lattice share."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from ..crf import lattice_kernels
from ..crf.flat import NoPathError
from ..crf.lattice_kernels import Graph, Scores, Sums
from ..features.table import Floats
from ..features.units import Units
from ..kernels.compiling import kernel
from ..kernels.simd import LANES
from ..korean.analysis import Analysis, Table
from .dictionary import UserDictionary
from .nodes import CONTINUING_ROW, END_ROW, LEFT_ROW, RIGHT_ROW, START_ROW, Ints, Nodes
from .tokens import (
    END_STEP,
    FIRST_STEP,
    KEY,
    TOKEN_ROWS,
    WHITESPACE,
    WHITESPACE_KEY,
    Path,
    Reading,
    Texts,
    TokenArrays,
    Tokens,
    cut_tokens,
)

Joins = tuple[Floats, Floats, Floats]  # the scores of transitions, of a text's start and of its end
_CACHED_READINGS = 50_000


class Decoder:
    """Finds the best paths through a lattice, and reads their tokens. A subclass makes the lattice."""

    slots: int  # the lattice's positions for each unit

    def __init__(self, tags: Sequence[str], dictionary: UserDictionary) -> None:
        self.dictionary = dictionary
        self._plain_readings = {key: Reading.of((("", tag),)) for key, tag in enumerate(tags)}
        self._plain_readings[WHITESPACE_KEY] = WHITESPACE
        self._readings = dict(self._plain_readings)

    def _set_joins(self, joins: Joins, temperature: float) -> None:
        self._joins, self._sharpness = joins, 1 / temperature

    def spell_out(self, table: Table, text: str, run: list[list[int]]) -> Reading:
        """A token's reading, from the units, its whole text and the column of each of its nodes."""
        raise NotImplementedError

    def decode(
        self, analysis: Analysis, first: int, units: Units, nodes: Nodes, confident: bool = True
    ) -> tuple[Tokens, Ints]:
        """The tokens, and the path of nodes that their `runs` count, with room to spare.

        `units` are of the texts from `first` on. Unless `confident`, the tokens' confidences are 0.
        """
        texts = units.values, units.offsets, analysis.typed, analysis.bases[first:]
        path, found = np.empty(len(units.values) + 1, np.int32), _room(units)
        lattice = nodes.columns, nodes.scores, self.slots
        count = _best_tokens(texts, lattice, self._joins, self._sharpness * confident, path, found)
        if count < 0:
            raise NoPathError(-1 - count)
        return self._tokens(analysis.texts, first, units, nodes, path, found), path

    def ranked(self, analysis: Analysis, nodes: Nodes, n: int) -> Iterator[tuple[Tokens, float]]:
        """The tokens and probability of each of the `n` best paths through one text."""
        units, texts = Units.of(analysis), (analysis.table, analysis.offsets, analysis.typed, analysis.bases)
        lattice = nodes.lattice(units.offsets * self.slots)
        own, transitions, start, end = (part * self._sharpness for part in (nodes.scores, *self._joins))
        (total,) = lattice.posterior(own, transitions, start, end).log_partition
        for steps, score in lattice.nbest(own, transitions, start, end, n)[0]:
            runs = np.append(np.flatnonzero(nodes.columns[CONTINUING_ROW, steps] == 0), len(steps))
            path, found = Path(steps, runs, np.zeros(len(runs) - 1)), _room(units)
            cut_tokens(texts, nodes.columns, self.slots, path, found)
            probability = min(float(np.exp(score - total)), 1.0)
            yield self._tokens(analysis.texts, 0, units, nodes, steps, found), probability

    def _tokens(
        self, texts: Sequence[str], first: int, units: Units, nodes: Nodes, path: Ints, found: TokenArrays
    ) -> Tokens:
        """Spelling out morphemes needs Python, so each distinct token is spelled once and remembered."""
        offsets, rows, confidences = found
        bounds, known = offsets.tolist(), self._readings
        if len(known) > _CACHED_READINGS:
            known = self._readings = dict(self._plain_readings)

        def spelled(t: int, key: int) -> Reading:
            steps = range(rows.item(FIRST_STEP, t), rows.item(END_STEP, t))
            run = [nodes.columns[:, path.item(step)].tolist() for step in steps]
            known[key] = self.spell_out(units.values, texts[first + bisect_right(bounds, t) - 1], run)
            return known[key]

        rows = rows[:, : bounds[-1]].copy()
        readings = [known.get(key) or spelled(t, key) for t, key in enumerate(rows[KEY].tolist())]
        return Tokens(offsets, rows, confidences[: bounds[-1]], readings)


def _room(units: Units) -> TokenArrays:
    size = len(units.values)
    return (
        np.empty(len(units.offsets), np.int64),
        np.empty((TOKEN_ROWS, size), np.int64),
        np.empty(size, np.float32),
    )


@kernel
def _best_tokens(
    texts: Texts,
    lattice: tuple[Ints, Floats, int],
    joins: Joins,
    sharpness: float,
    path: Ints,
    found: TokenArrays,
) -> int:
    """Fill in the best path and its tokens. Returns their number, or -1 less a text that has no path.

    Through a `Lattice`, a sentence would take three times as long.
    """
    (nodes, own, slots), unit_offsets = lattice, texts[1]
    count, offsets = len(own), np.empty(len(unit_offsets), np.int64)
    for text in range(len(offsets)):
        offsets[text] = unit_offsets[text] * slots
    starts, ends = nodes[START_ROW][:count], nodes[END_ROW]
    node_offsets, by_end = np.empty(len(offsets), np.int64), np.empty(count, np.int32)
    end_offsets = np.zeros(offsets[len(offsets) - 1] + 3, np.int32)
    graph = Graph(starts, ends, nodes[LEFT_ROW], nodes[RIGHT_ROW], offsets, node_offsets, end_offsets, by_end)
    links, scores = (
        lattice_kernels.index_nodes(graph)[3],
        Scores(own, joins[0], joins[1], joins[2], sharpness),
    )
    forward, previous = np.empty(count, np.float64), np.empty(count, np.int32)
    first, failed = lattice_kernels.viterbi(graph, scores, forward, previous, path)
    runs, made = np.empty(len(path), np.int64), 0
    for step in range(len(path) - first):
        path[step] = node = path[first + step]
        runs[made] = step
        made += step == 0 or not nodes[CONTINUING_ROW, node]
    runs[made], odds = len(path) - first, np.zeros(made, np.float64)
    if sharpness and failed < 0:
        edges, masses = np.empty(links + LANES, np.float32), np.empty(count, np.float32)
        sums = Sums(forward, edges, masses, np.zeros(count, np.float32), np.empty(len(offsets), np.float64))
        failed = lattice_kernels.forward_backward(graph, scores, sums)
        if failed < 0:
            lattice_kernels.run_probabilities(graph, scores, sums, path, runs, odds)
    return cut_tokens(texts, nodes, slots, Path(path, runs, odds), found) if failed < 0 else -1 - failed
