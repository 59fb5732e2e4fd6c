"""The word list of a word lattice: every spelling that the model knows, and what it stands for.

An entry is a token's spelling with its morphemes. A stem has an entry for each of its shapes. Where a
shape holds the start of an ending, as 흘렸 holds 었, a second entry gives that ending: a *tail*, which is
spelled as a mark for the fused piece and then the rest of the ending.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..features.index import KeyIndex
from ..kernels.arrays import Structs
from ..kernels.compiling import kernel
from ..kernels.simd import aligned_copy
from ..kernels.tuple_hash import hashed
from ..korean.conventions import neutral
from ..korean.hangul import FIRST_SYLLABLE, LAST_SYLLABLE, is_syllable, split_syllable
from ..korean.hashing import hash_text
from ..korean.spelling import cleaned
from ..korean.tagset import Morpheme, conjugates, universal_pos
from .word_weights import packed

FUSED = ("", "ㄴ", "ㄹ", "ㅁ", "ㅂ", "어", "었")  # a tail's mark is the character with its index as code
ENTRY = np.dtype(
    [
        ("word", "<u4"),  # the `morpheme_key` of its first morpheme
        ("last", "<u4"),  # and of its last
        ("vector", "<i4"),  # its row among the word vectors, or 0
        ("left", "<i2"),  # the classes by which it joins its neighbours
        ("right", "<i2"),
        ("tag", "u1"),  # of its first morpheme
        ("last_tag", "u1"),
        ("count", "u1"),  # of morphemes
        ("fused", "u1"),  # index in FUSED of the piece that a tail must complete
        ("standing", "u1"),  # how well it is known: UNLISTED, or what `standing` gives
        ("as_typed", "u1"),  # whether its one form, and its lemma, are the text itself
        ("is_name", "u1"),  # which is never corrected
        ("is_common", "u1"),  # so that no unlisted word is tried in its place
    ]
)
BRANCH = np.dtype(
    [
        ("first", "<i4"),  # the prefix spells the entries from this one up to the next row's first
        ("onward", "<u4"),  # the `onward_bit` of each character that may follow, which spares most look-ups
    ]
)
Entries: TypeAlias = Structs
NO_ENTRY = 0  # the entry of a break between sentences. The next are an unlisted word of each tag.
UNLISTED = 0
FROM_CORPUS, FROM_MECAB, FROM_DICTIONARY = range(3)
_COMMON = 30  # sightings
_STEPS = (5, 12, 30, 100, 500, 5000)  # of sightings, between standings
TRIGRAM_BITS = 1 << 23


def standing(count: int, source: int) -> int:
    return 1 + source + 3 * sum(count >= step for step in _STEPS)


def fused_index(ending: str) -> int:
    """Which of FUSED an ending begins with, or 0."""
    piece = neutral(ending, "E")[0][:1]
    return FUSED.index(piece) if piece in FUSED else 0


def morpheme_key(morpheme: Morpheme) -> int:
    """The same for a morpheme's allomorphs. For an unlisted word a kernel makes it from the text."""
    form, tag = morpheme
    return hash_text(cleaned(neutral(form, tag)[0])) ^ hash_text(tag)


def class_names(morphemes: Sequence[Morpheme], spelling: str) -> tuple[list[str], list[str]]:
    """The names of an entry's left and right class: first as a common word has them, then as others do."""
    (first, tag), (last, last_tag) = morphemes[0], morphemes[-1]
    final = split_syllable(last[-1])[2] if is_syllable(last[-1]) else "?"
    shape = final if final in ("", "ㄹ", "?") else "consonant"
    if conjugates(last_tag):  # what may follow a stem depends on its last letter, and on whether that changed
        shape = f"{final if final in 'ㄷㅂㅅㅎ' else shape} {spelling[-1] == last[-1]}"
        shape += " 하" * (last[-1] == "하")
    return [f"{tag} {first} {spelling[0]}", tag], [
        f"{last_tag} {shape} {last}",
        f"{last_tag} {shape}",
        last_tag,
    ]


@dataclass
class WordList:
    """The entries, their classes and vectors, and what well-spelled text looks like."""

    tags: list[str]
    left_classes: list[str]  # by name. Each starts with its tag, and the first is for breaks.
    right_classes: list[str]
    index: KeyIndex
    branches: Structs
    entries: Entries
    open_tags: NDArray[np.int32]
    morphemes: bytes  # a line for each entry: its forms and tags, between tabs
    trigrams: NDArray[np.uint8]  # a bit for each `trigram_bit`: whether its middle syllable is likely right
    syllables: NDArray[np.uint8]  # (11172,) whether a correction may give this syllable
    vectors: NDArray[np.int8]  # (V, D) of length 127, with the words that learn leanings first

    @cached_property
    def _ids(self) -> tuple[dict[str, int], ...]:
        lists = self.tags, self.left_classes, self.right_classes
        return tuple({name: index for index, name in enumerate(names)} for names in lists)

    @cached_property
    def _line_ends(self) -> NDArray[np.int64]:
        return np.flatnonzero(np.frombuffer(self.morphemes, np.uint8) == ord("\n"))

    def morphemes_of(self, entry: int) -> tuple[Morpheme, ...]:
        """Of any entry after the first. An unlisted word has the form ""."""
        line = self.morphemes[self._line_ends.item(entry - 1) + 1 : self._line_ends.item(entry)]
        fields = iter(line.decode().split("\t"))
        return tuple(zip(fields, fields))  # noqa: B905

    def dictionary_words(self) -> set[str]:
        """The words that came from the dictionary, with verbs and adjectives in their forms with 다."""
        standings = self.entries["standing"].astype(np.int64)
        listed = np.flatnonzero((standings != UNLISTED) & ((standings - 1) % 3 == FROM_DICTIONARY))
        firsts = (self.morphemes_of(entry)[0] for entry in listed.tolist())
        return {form + "다" * conjugates(tag) for form, tag in firsts}

    def describe(
        self, spelling: str, morphemes: Sequence[Morpheme], fused: int, count: int, source: int
    ) -> tuple[int, ...]:
        """The fields of an ENTRY without a vector, for a word seen `count` times."""
        tags, *classes = self._ids
        left, right = (
            next(ids[name] for name in names if name in ids)
            for ids, names in zip(classes, class_names(morphemes, spelling), strict=True)
        )
        tag = morphemes[0][1]
        return (
            *(morpheme_key(morphemes[0]), morpheme_key(morphemes[-1]), 0, left, right),
            *(tags[tag], tags[morphemes[-1][1]], len(morphemes), fused, standing(count, source)),
            tuple(morphemes) == ((spelling, tag),) and not conjugates(tag),
            universal_pos(tag) == "PROPN",
            count >= _COMMON,
        )

    def to_dict(self) -> dict[str, Any]:
        def planes(rows: NDArray[Any]) -> NDArray[np.uint8]:
            return rows.view(np.uint8).reshape(len(rows), -1).T

        arrays = {
            "prefixes": planes(self.index.keys().astype("<u8")),
            "branches": planes(self.branches),
            "entries": planes(self.entries),
            "trigrams": self.trigrams,
            "syllables": self.syllables,
        }
        return {name: packed(array) for name, array in arrays.items()} | {
            "names": [self.tags, self.left_classes, self.right_classes],
            "open_tags": self.open_tags.tolist(),
            "morphemes": zlib.compress(self.morphemes, 2),
            "vectors": [self.vectors.shape[1], self.vectors.tobytes()],
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "WordList":
        def array(name: str, dtype: Any = np.uint8) -> NDArray[Any]:
            planes = np.frombuffer(zlib.decompress(saved[name]), np.uint8).reshape(
                np.dtype(dtype).itemsize, -1
            )
            return aligned_copy(planes.T).view(dtype).ravel()

        tags, left_classes, right_classes = map(list, saved["names"])
        width, vectors = saved["vectors"]
        return cls(
            tags,
            left_classes,
            right_classes,
            KeyIndex(array("prefixes", "<u8")),
            array("branches", BRANCH),
            array("entries", ENTRY),
            np.array(saved["open_tags"], np.int32),
            zlib.decompress(saved["morphemes"]),
            array("trigrams"),
            array("syllables"),
            aligned_copy(np.frombuffer(vectors, np.int8).reshape(-1, width)),
        )


@kernel
def longer_prefix(key: int, code: int) -> int:
    """The key of a prefix with one more character. The empty prefix has 0."""
    return hashed((key, code)) >> 23 | 1


@kernel
def onward_bit(code: int) -> int:
    return 1 << (code * 0x9E3779B1 >> 27 & 31)


@kernel
def trigram_bit(before: int, middle: int, after: int) -> int:
    """Of three code points. Any neighbour that is not a syllable counts as the edge of a word."""
    before = before if FIRST_SYLLABLE <= before <= LAST_SYLLABLE else 0
    after = after if FIRST_SYLLABLE <= after <= LAST_SYLLABLE else 0
    return hashed((before, middle, after)) % TRIGRAM_BITS
