"""Scores in, tokens out: the part of crf_morph that needs no Doc."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..crf.flat import Loss
from ..crf.lattice import Lattice
from ..features.table import Floats
from ..features.units import Units
from ..korean.analysis import Analysis
from .dictionary import UserDictionary
from .inventory import CONTINUES, Inventory
from .nodes import Edges, Ints, Nodes, list_nodes, score_gradients
from .tokens import TokenReader, Tokens

# How far below a character's best a label stays in the lattice: by its own score, and by its path's.
_BEAMS, _TRAINING_BEAMS = (7.0, 5.5), (14.0, 12.0)


class Decoding(NamedTuple):
    tokens: Tokens
    nodes: Nodes
    lattice: Lattice
    path: Ints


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
        self._tempered = tuple(part * self._sharpness for part in self._transitions)

    def decode(self, analyses: Sequence[Analysis], units: Units, scores: Floats, edges: Edges) -> Decoding:
        table, transitions = units.values, self._trained[0]
        matches = self.dictionary.match(table, units.offsets, edges) if self.dictionary.variants else None
        nodes = list_nodes(self.inventory, table, scores, transitions, edges, _BEAMS)
        if matches is not None and len(matches):
            nodes = self.dictionary.extend(nodes, matches, table, scores, transitions)
        lattice = Lattice(*nodes[:4], units.offsets)
        path = lattice.viterbi(nodes.scores, *self._transitions)
        return Decoding(self._reader.read(analyses, units, nodes, path), nodes, lattice, path)

    def confidences(self, decoding: Decoding) -> NDArray[np.float32]:
        """(T,) the probability of each token's labels."""
        tokens, nodes, lattice, path = decoding
        if not tokens.keys:
            return np.zeros(0, np.float32)
        posterior = lattice.posterior(nodes.scores * self._sharpness, *self._tempered)
        return posterior.run_probability(path, tokens.runs.T.ravel())[::2].astype(np.float32)

    def loss(self, units: Units, scores: Floats, gold: Ints, margin: float) -> Loss:
        """`gold` is (N,) labels, or -1 where unknown."""
        edges = np.zeros(len(units), np.uint8)
        nodes = list_nodes(
            self.inventory, units.values, scores, self._trained[0], edges, _TRAINING_BEAMS, gold
        )
        wanted = gold[nodes.starts]
        allowed = (wanted < 0) | (wanted == nodes.labels)
        loss = Lattice(*nodes[:4], units.offsets).loss(nodes.scores, *self._trained, allowed, margin)
        return loss._replace(d_scores=score_gradients(self.inventory, nodes, loss.d_scores, scores.shape))
