"""The two small CRFs that read a text's layout. They come with the package, and need no pipeline."""

from functools import cache
from pathlib import Path

import numpy as np
import srsly

from ..crf.chain import Chain
from ..features.table import Floats, WeightTable
from ..features.templates import Templates
from ..features.units import Schema, Units
from ..kernels.arrays import Ints

WEIGHTS = Path(__file__).parent / "weights"  # written by scripts/train_sentences.py


class Labeller:
    """Feature templates, their weights, and the transitions between K labels."""

    def __init__(self, path: Path, schema: Schema) -> None:
        saved = srsly.read_msgpack(path)
        self._templates = Templates(saved["templates"], schema)
        self._table = WeightTable.from_dict(saved["table"])
        transitions, start, end = (np.array(part, np.float32) for part in saved["transitions"])
        self._chain = Chain(transitions, start, end)

    def scores(self, units: Units) -> Floats:
        """(N, K) scores, which the caller may overwrite."""
        return self._table.score_units(self._templates, units.values)

    def best(self, units: Units, scores: Floats) -> Ints:
        """(N,) each unit's label on the best path."""
        return self._chain.viterbi(scores, units.offsets)


@cache
def bundled_labeller(name: str, schema: Schema) -> Labeller:
    return Labeller(WEIGHTS / name, schema)
