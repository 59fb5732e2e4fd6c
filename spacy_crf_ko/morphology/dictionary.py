"""The user dictionary. A decoder adds a node to its lattice wherever one of its words stands."""

import math
import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..formats.user_words import UserWord, model_tag
from ..korean.analysis import Table
from ..korean.cleaning import BREAK, clean
from ..korean.conjugation import stem_shapes
from ..korean.conventions import neutral
from ..korean.hashing import to_text
from ..korean.spelling import Label
from ..korean.tagset import conjugates, universal_pos
from .matching import Spelling, Spellings
from .nodes import Edges, Ints

LONGEST_WORD = 200
_PATTERN_WEIGHT = 50.0  # what a regular expression matches is no accident


def checked_word(entry: UserWord, tags: Sequence[str]) -> UserWord:
    """The entry with single spaces, and its tag as the model spells it."""
    try:
        pattern = entry.pattern()
    except re.error as error:
        raise InputError(f"{entry.word} is not a regular expression: {error}") from None
    word = (
        entry.word if pattern else " ".join(entry.word.replace("\u200b", " ").replace("\ufeff", " ").split())
    )
    if not pattern and not (0 < len(word) <= LONGEST_WORD and clean(word).kinds.max() > BREAK):
        raise InputError(f"a word has 1 to {LONGEST_WORD} characters, not {len(word)}")
    if not math.isfinite(entry.weight):
        raise InputError(f"the weight of {word!r} is not a number")
    tag = entry.tag or next((tag for tag in tags if universal_pos(tag) == "PROPN"), "NNP")
    tag = model_tag(tag, tags)
    if pattern and conjugates(tag):
        raise InputError(f"the regular expression {word} has the tag {tag}, but it can't conjugate")
    morphemes = tuple((form, model_tag(tag, tags)) for form, tag in entry.morphemes)
    for used in (tag, *(tag for _, tag in morphemes)):
        if used not in tags:
            raise InputError(
                f"{word!r} has the tag {used!r}, which is not one of the model's: {' '.join(tags)}"
            )
    return entry._replace(word=word, tag=tag, weight=float(entry.weight), morphemes=morphemes)


class UserDictionary:
    """Each entry has one variant or more: a spelling, and the morphemes that it stands for.

    Other threads may be matching while words are added. So the lists only grow, and `spellings`
    is replaced all at once and last.
    """

    def __init__(self, endings: Mapping[str, Collection[str]]) -> None:
        """`endings` has the tags of each piece that can be fused into a stem, such as ㄴ or 었."""
        self.spellings = Spellings.none()  # by variant
        self.variants: list[tuple[Label, str, str]] = []  # with the entity label and the id
        self.weights: list[float] = []
        self._endings = endings

    def add(self, entries: Sequence[UserWord]) -> None:
        spellings = []
        for entry in entries:
            pattern, guides_spacer = entry.pattern(), entry.weight >= 0 and not entry.is_literal
            for spelling, label in self._variants(entry, to_text(clean(entry.word).codes)):
                spellings.append(Spelling(pattern or spelling, entry.is_loose, guides_spacer))
                self.weights.append(entry.weight + (_PATTERN_WEIGHT if pattern else 0))
                self.variants.append((label, entry.label, entry.id))
        self.spellings = self.spellings.extended(spellings)

    def _variants(self, entry: UserWord, word: str) -> list[tuple[str, Label]]:
        if entry.morphemes:
            return [(word, Label(False, entry.morphemes, word))]
        if entry.is_loose and not conjugates(entry.tag):  # so that its lemma is the same however it is spaced
            return [(word, Label(False, ((entry.word, entry.tag),), word))]
        if not conjugates(entry.tag):
            return [(word, Label(False, (("", entry.tag),)))]
        stem = word.removesuffix("다") or word
        variants = []
        for spelling, ending in stem_shapes(stem):
            fused = [((ending, tag),) for tag in sorted(self._endings.get(neutral(ending, "E")[0], ()))]
            variants += [
                (spelling, Label(False, ((stem, entry.tag), *rest), spelling))
                for rest in (fused if ending else [()])
            ]
        return variants

    def match(self, table: Table, offsets: NDArray[np.int64], edges: Edges) -> Ints:
        """(matches, 3): first unit, end unit and variant, sorted by first unit. Flags them in `edges`."""
        return self.spellings.match(table, offsets, edges)
