"""What the kernels of a word lattice read. It is one flat tuple, as each nested one would slow every call."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..features.index import Slots
from ..features.table import Floats
from ..kernels.arrays import Ints, Structs
from .word_list import Entries


class WordTables(NamedTuple):
    """A word model's arrays with the user's words, and how widely to search."""

    prefixes: Slots  # the keys of every spelling's every prefix
    branches: Structs  # a BRANCH for each row of those, and one more
    entries: Entries  # the listed words, and then the user's
    user_weights: Floats  # of the last entries
    open_tags: Ints  # (kinds of character, some) the entries of unlisted words, then 0
    name_entry: int  # that of an unlisted proper noun, or NO_ENTRY
    families: Ints  # by left class: the first letter of its tag
    vectors: NDArray[np.int8]  # (V, D)

    trigrams: NDArray[np.uint8]  # these two as in `WordList`
    syllables: NDArray[np.uint8]
    vowel_fixes: Ints  # these two as in korean/misspelling.py
    junction_fixes: Ints

    transitions: Floats  # (right classes, 2 * left classes), where class 0 is a break or the text's edge
    gate: NDArray[Any]  # weights, each array with what a stored one is worth
    gate_scale: np.float32
    quick: NDArray[Any]  # of the first pass
    quick_scale: np.float32
    context: NDArray[Any]  # of the second
    context_scale: np.float32
    leanings: NDArray[Any]  # (words, VIEWS * D) for the first vectors' words, the sentences that they suit
    leaning_scale: np.float32

    gate_floor: float = -4.0  # the log odds that a node needs. At minus infinity the gate is open.
    position_beam: float = 6.5  # how far a node may trail the best one that ends with it
    path_beam: float = 5.5  # how far its best path may trail the best of all

    def widened(self) -> "WordTables":
        """The same for training and for ranking, which need the less likely readings too."""
        return self._replace(gate_floor=-np.inf, position_beam=11.0, path_beam=9.0)
