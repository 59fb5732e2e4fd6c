"""How near each character is to words on the subject of a user's training text."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .lexicon import DESCRIBED
from .templates import parse_template
from .units import Schema, Units

ATTRIBUTES = ("affinity", "topic")  # docs/lexicon.md describes them
_COLUMNS = (*DESCRIBED.columns, *ATTRIBUTES)
_ADDED = Schema.of(_COLUMNS, {"morpheme": ATTRIBUTES[:1], "char": ATTRIBUTES[1:]})
_SCHEMA = Schema(_COLUMNS, {**DESCRIBED.attributes, **_ADDED.attributes})
_QUANTILES = (0.9, 0.97, 0.99)  # of all words' likeness to the subject, between affinities
_REACH = 25  # characters


def _word_keys(units: Units) -> NDArray[np.uint32]:
    return units.column("form") ^ units.column("tag")


class Topic:
    """Gives the words of `keys`, which are sorted, their `affinities`. The last key stands for all others.

    An unknown word is a drug among words of medicine, and a footballer among words of sport.
    """

    def __init__(self, keys: Any = (0xFFFFFFFF,), affinities: Any = (0,)) -> None:
        self.keys, self.affinities = np.asarray(keys, np.uint32), np.asarray(affinities, np.uint8)

    @staticmethod
    def is_read_by(templates: Sequence[str]) -> bool:
        return any(name in ATTRIBUTES for template in templates for name, _ in parse_template(template))

    @classmethod
    def learned(cls, keys: NDArray[np.uint32], vectors: NDArray[Any], own: Units, others: Units) -> "Topic":
        """The subject is what sets the words of `own` apart from those of `others`.

        The (W,) sorted `keys` have (W, D) `vectors`. A key is the hash of a form, xor that of its tag.
        """

        def centre(units: Units) -> NDArray[np.float64]:
            rows = vectors[np.isin(keys, _word_keys(units))]
            return rows.sum(axis=0) / max(len(rows), 1)

        likeness = vectors @ (centre(own) - centre(others))
        affinities = 1 + np.digitize(likeness, np.quantile(likeness, _QUANTILES))
        return cls(np.append(keys, np.uint32(0xFFFFFFFF)), np.append(affinities, 0))

    def affinities_of(self, keys: NDArray[np.uint32]) -> NDArray[np.uint8]:
        rows = self.keys.searchsorted(keys)
        return self.affinities[rows] * (self.keys[rows] == keys)

    def describe(self, units: Units) -> Units:
        """Add the `ATTRIBUTES` to units that a lexicon has described."""
        affinities = self.affinities_of(_word_keys(units))
        # The links stop at a sentence's edges, so that it scores the same wherever it stands.
        places, opens = np.arange(len(units)), units.column("char_back") == 0
        sentences, firsts = opens.cumsum(), np.append(np.flatnonzero(opens), len(units))
        starts = np.maximum(places - _REACH, firsts[sentences - 1])
        ends = np.minimum(places + _REACH + 1, firsts[sentences])
        topic = np.zeros(len(units), np.uint32)
        for level in range(1, len(_QUANTILES) + 1):
            seen = np.append(0, np.cumsum(affinities > level))
            topic += seen[ends] > seen[starts]
        return Units(units.docs, _SCHEMA, np.column_stack([units.values, affinities, topic]), units.offsets)

    def to_dict(self) -> dict[str, bytes]:
        return {"keys": self.keys.astype("<u4").tobytes(), "affinities": self.affinities.tobytes()}

    @classmethod
    def from_dict(cls, saved: Mapping[str, bytes]) -> "Topic":
        return cls(np.frombuffer(saved["keys"], "<u4"), np.frombuffer(saved["affinities"], np.uint8))
