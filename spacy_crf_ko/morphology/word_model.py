"""All that a word lattice has learned: its word list, and the weights of both passes."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..features.table import Floats
from ..kernels.arrays import Ints
from ..kernels.simd import aligned_copy
from ..korean.misspelling import junction_fixes, vowel_fixes
from .word_context import VIEWS
from .word_list import NO_ENTRY, WordList
from .word_tables import WordTables
from .word_weights import ClassTransitions, Weights

_PARTS = ("gate", "quick", "context", "leanings")
_PROPER_NOUN = "NNP"
_STEP = 0.04  # finished weights are multiples of this, which makes most of them zero
_TRANSITION_SHARE, _LEANING_SHARE = 0.4, 1.0  # of the learning rate


@dataclass
class WordModel:
    """Features share weights by hashing, so a model has the same size however much it has learned."""

    words: WordList
    transitions: Floats  # (right classes, 2 * left classes); an odd column is for the start of a spaced word
    gate: Weights
    quick: Weights  # of the first pass
    context: Weights  # of the second
    leanings: Weights  # (words, VIEWS * D)

    @classmethod
    def untrained(
        cls, words: WordList, quick_bits: int, context_bits: int, leaning_words: int
    ) -> "WordModel":
        shape = (len(words.right_classes), 2 * len(words.left_classes))
        sizes = (
            1 << quick_bits - 2,
            1 << quick_bits,
            1 << context_bits,
            (leaning_words, VIEWS * words.vectors.shape[1]),
        )
        return cls(
            words, np.zeros(shape, np.float32), *(Weights(np.zeros(size, np.float32)) for size in sizes)
        )

    @cached_property
    def transition_learner(self) -> ClassTransitions:
        tags = {tag: index for index, tag in enumerate(["", *self.words.tags])}
        rows = [tags[name.partition(" ")[0]] for name in self.words.right_classes]
        columns = [
            2 * tags[name.partition(" ")[0]] + opens for name in self.words.left_classes for opens in (0, 1)
        ]
        return ClassTransitions(rows, columns)

    @cached_property
    def _families(self) -> Ints:
        return np.array([ord(name[:1] or " ") for name in self.words.left_classes], np.int32)

    def tables(self) -> WordTables:
        """The present arrays, with no user words. `thaw` and `compact` replace some of them."""
        words = self.words
        return WordTables(
            prefixes=words.index.slots,
            branches=words.branches,
            entries=words.entries,
            user_weights=np.zeros(0, np.float32),
            open_tags=words.open_tags,
            name_entry=words.tags.index(_PROPER_NOUN) + 1 if _PROPER_NOUN in words.tags else NO_ENTRY,
            families=self._families,
            vectors=words.vectors,
            trigrams=words.trigrams,
            syllables=words.syllables,
            vowel_fixes=vowel_fixes(),
            junction_fixes=junction_fixes(),
            transitions=self.transitions,
            gate=self.gate.values,
            gate_scale=self.gate.scale,
            quick=self.quick.values,
            quick_scale=self.quick.scale,
            context=self.context.values,
            context_scale=self.context.scale,
            leanings=self.leanings.values,
            leaning_scale=self.leanings.scale,
        )

    def thaw(self) -> None:
        for part in _PARTS:
            getattr(self, part).thaw()

    def step(self, rate: float) -> None:
        """Learn from the gradients that were gathered."""
        self.quick.step(rate)
        self.context.step(rate)
        self.leanings.step(rate * _LEANING_SHARE)
        self.transition_learner.step(self.transitions, rate * _TRANSITION_SHARE)

    def compact(self) -> None:
        for part in _PARTS:
            getattr(self, part).compact(_STEP)
        self.transitions = np.rint(self.transitions * np.float32(32)) / np.float32(
            32
        )  # which packs far smaller

    def to_dict(self) -> dict[str, Any]:
        weights = {part: getattr(self, part).to_dict() for part in _PARTS}
        transitions = zlib.compress(self.transitions.astype("<f4").tobytes(), 1)
        return {"words": self.words.to_dict(), "transitions": transitions, **weights}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "WordModel":
        words = WordList.from_dict(saved["words"])
        transitions = np.frombuffer(zlib.decompress(saved["transitions"]), "<f4")
        shape = (len(words.right_classes), 2 * len(words.left_classes))
        return cls(
            words,
            aligned_copy(transitions.reshape(shape)),
            *(Weights.from_dict(saved[part]) for part in _PARTS),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return WordModel.from_dict, (self.to_dict(),)
