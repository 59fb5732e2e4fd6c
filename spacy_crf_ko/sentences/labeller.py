"""The two small CRFs that read a text's layout. They come with the package, and need no pipeline."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from numpy.typing import NDArray

from ..crf.chain import Chain
from ..crf.chain_kernels import Links, viterbi
from ..features.index import Slots
from ..features.table import Floats, WeightTable, write_scores
from ..features.templates import Templates
from ..features.units import Schema, Units
from ..kernels.arrays import Ints
from ..kernels.compiling import kernel
from ..kernels.simd import STRIP
from ..korean.analysis import Offsets, Table

WEIGHTS = Path(__file__).parent / "weights"  # written by scripts/train_sentences.py


# A labeller's slots, weights, scale, program, links and number of labels. Plain tuples are quicker to pass.
Arrays = tuple[Slots, NDArray[Any], float, tuple[Any, ...], tuple[Any, ...], int]


class Labeller:
    """Feature templates, their weights, and the transitions between K labels."""

    def __init__(self, path: Path, schema: Schema) -> None:
        saved = srsly.read_msgpack(path)
        self._templates = Templates(saved["templates"], schema)
        self._table = WeightTable.from_dict(saved["table"])
        transitions, start, end = (np.array(part, np.float32) for part in saved["transitions"])
        self._chain = Chain(transitions, start, end)
        table, program, links = self._table, tuple(self._templates.program), tuple(self._chain.links)
        self.arrays: Arrays = table.index.slots, table.weights, table.scale, program, links, table.width

    def scores(self, units: Units) -> Floats:
        """(N, K) scores, which the caller may overwrite."""
        return self._table.score_units(self._templates, units.values)

    def best(self, units: Units, scores: Floats) -> Ints:
        """(N,) each unit's label on the best path."""
        return self._chain.viterbi(scores, units.offsets)


@kernel
def best_labels(labeller: Arrays, values: Table, offsets: Offsets) -> Ints:
    """A labeller's `best` labels by its own `scores`, for another kernel."""
    (slots, weights, scale, program, links, labels), size = labeller, len(values)
    scores, path = np.empty((size + STRIP, labels), np.float32), np.empty(size, np.int32)
    write_scores(slots, weights, scale, values, program, scores)
    viterbi(scores, offsets, Links(*links), np.empty((size, len(links[0])), np.float32), path)
    return path


@cache
def bundled_labeller(name: str, schema: Schema) -> Labeller:
    return Labeller(WEIGHTS / name, schema)
