"""Learn a word list from analysed words: cut them into tokens, count those, and conjugate the stems."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..features.index import KeyIndex
from ..kernels.arrays import Structs, offsets_of
from ..kernels.compiling import int64, kernel
from ..korean.cleaning import DIGIT, FOREIGN, KINDS, LOWER, MARK, SYLLABLE, UPPER
from ..korean.conjugation import known_shapes
from ..korean.conventions import neutral
from ..korean.hangul import FIRST_SYLLABLE, LAST_SYLLABLE, is_syllable
from ..korean.hashing import Codes, hash_text, to_codes
from ..korean.misspelling import misspell
from ..korean.spelling import UNANALYSED, cleaned, join_pieces, spell
from ..korean.tagset import Morpheme, conjugates, is_ending, universal_pos
from .word_gold import ANYTHING
from .word_list import (
    BRANCH,
    ENTRY,
    FROM_CORPUS,
    TRIGRAM_BITS,
    WordList,
    class_names,
    fused_index,
    longer_prefix,
    onward_bit,
    trigram_bit,
)

Morphemes = tuple[Morpheme, ...]
Analysed = tuple[str, Morphemes]  # a cleaned spelling, and what it stands for

_OWN_CLASSES = 380  # words that join their neighbours by a class of their own, on each side
_LEAST_SHARE = 0.0015  # of a spelling's sightings, that a reading needs to be listed
_LONGEST = 20
_OPEN_TAGS, _OPEN_SHARE = 5, 0.004  # for Hangul, and the share of its rare words that such a tag has
_TYPO_RATE = 0.04  # how often text is taken to be as faulty as `misspell` makes it


class _Listed(NamedTuple):
    spelling: str  # of a tail, it starts with a mark
    morphemes: Morphemes
    fused: int
    sightings: int  # of the word, in all its shapes
    uses: int  # of this entry


@dataclass
class Knowledge:
    """What is known of words beyond the training text."""

    sources: Mapping[Morpheme, int] = field(default_factory=dict)  # FROM_MECAB or FROM_DICTIONARY
    extra: Sequence[Morpheme] = ()  # words to list though the text may lack them
    vector_words: Sequence[Morpheme] = ()
    vectors: NDArray[np.int8] = field(default_factory=lambda: np.zeros((0, 1), np.int8))


@lru_cache(maxsize=1 << 16)
def _shapes(stem: Morpheme) -> list[tuple[str, int]]:
    shapes = known_shapes(stem[0], universal_pos(stem[1]) == "ADJ")
    return list(dict.fromkeys((spelling, fused_index(piece)) for spelling, piece in shapes))


def split_word(word: str, morphemes: Morphemes) -> list[Analysed] | None:
    """A word's tokens, or None if the morphemes can't be this word's."""
    tokens: list[Analysed] = []
    # Aligning is slow, so what plainly stands at either end comes off first.
    while (
        len(morphemes) > 1
        and not conjugates(morphemes[0][1])
        and word.startswith(morphemes[0][0] + morphemes[1][0][:1])
    ):
        tokens.append((morphemes[0][0], morphemes[:1]))
        word, morphemes = word[len(morphemes[0][0]) :], morphemes[1:]
    if (
        len(morphemes) > 1
        and morphemes[-1][0] == word[-1:]
        and not is_syllable(word[-1])
        and word[-1].isascii()
    ):
        rest = split_word(word[:-1], morphemes[:-1])
        return rest and [*tokens, *rest, (word[-1], morphemes[-1:])]
    labels = spell(word, morphemes)
    if not labels:
        return None
    starts = [i for i, label in enumerate(labels) if i == 0 or not label.continues]
    for start, end in pairwise([*starts, len(word)]):
        parts = [
            (label.continues, label.pieces if label.char else ((char, label.pieces[0][1]),))
            for char, label in zip(word[start:end], labels[start:end], strict=True)
        ]
        tokens.append((word[start:end], join_pieces(parts)))
    return tokens


def _stem_and_tail(spelling: str, morphemes: Morphemes) -> tuple[tuple[str, int], Analysed | None] | None:
    """For a token that is a stem in one of its shapes: that shape, and the tail if it has one."""
    if conjugates(morphemes[0][1]):
        fused = fused_index(morphemes[1][0]) if len(morphemes) > 1 and is_ending(morphemes[1][1]) else 0
        for shape, piece in _shapes(morphemes[0]):
            if piece == fused and fused and spelling.startswith(shape):
                return (shape, fused), (chr(fused) + spelling[len(shape) :], morphemes[1:])
            if (shape, piece) == (spelling, 0) and len(morphemes) == 1:
                return (shape, 0), None
    return None


def _kind(char: str) -> int:
    kind = int(KINDS[ord(char)]) if ord(char) < len(KINDS) else FOREIGN
    return LOWER if kind == UPPER else kind


def _is_run(spelling: str) -> bool:
    """Whether it is all digits or all letters of one script, which need no entry."""
    kinds = set(map(_kind, spelling))
    return len(kinds) == 1 and DIGIT <= kinds.pop() <= FOREIGN


def _looks_misspelled(spelling: str, morphemes: Morphemes) -> bool:
    form, tag = morphemes[0]
    differs = len(morphemes) == 1 and neutral(spelling, tag) != neutral(form, tag)
    return differs and tag[0].upper() not in "JE"


def _choose(tokens: Counter[Analysed], knowledge: Knowledge, min_count: int) -> Iterator[_Listed]:
    """The entries: stems in all their shapes, and tails and other tokens as they were seen."""
    stems: Counter[Morpheme] = Counter()
    shapes: Counter[tuple[Morpheme, tuple[str, int]]] = Counter()
    others: Counter[Analysed] = Counter()
    spellings: Counter[str] = Counter()
    for token, count in tokens.items():
        spellings[token[0]] += count
        if parts := _stem_and_tail(*token):
            stems[token[1][0]] += count
            shapes[token[1][0], parts[0]] += count
            if parts[1] is None:
                continue
            token = parts[1]
            spellings[token[0]] += count
        if len(token[0]) <= _LONGEST and not _is_run(token[0]):
            others[token] += count
    extra = set(knowledge.extra)
    for word in knowledge.extra:
        if conjugates(word[1]):
            stems[word] += 0
        else:
            others[word[0], (word,)] += 0

    def is_kept(word: Morpheme | None, spelling: str, count: int) -> bool:
        is_known = word in extra or word in knowledge.sources
        return (is_known or count >= min_count) and (
            count >= _LEAST_SHARE * spellings[spelling] or (word in extra and conjugates(word[1]))
        )

    for stem, count in stems.items():
        if all(map(is_syllable, stem[0])) and is_kept(stem, stem[0], count):
            for shape in _shapes(stem):
                yield _Listed(shape[0], (stem,), shape[1], count, shapes[stem, shape])
    alike: dict[Analysed, Analysed] = {}  # allomorphs are one entry, which is written as the commonest
    totals: Counter[Analysed] = Counter()
    for (spelling, morphemes), count in others.most_common():
        key = spelling, tuple((neutral(*morpheme)[0], morpheme[1]) for morpheme in morphemes)
        totals[alike.setdefault(key, (spelling, morphemes))] += count
    for (spelling, morphemes), count in totals.items():
        is_plain = morphemes == ((spelling, morphemes[0][1]),)
        # What is spelled oddly is most often a slip of the labels, or a typo that needs no entry.
        needed = 1 if is_plain else 4 * min_count if _looks_misspelled(spelling, morphemes) else min_count
        if (is_plain or count >= needed) and is_kept(morphemes[0] if is_plain else None, spelling, count):
            yield _Listed(spelling, morphemes, 0, count, count)


def _classes(listed: Sequence[_Listed], tags: Sequence[str], side: int) -> list[str]:
    """A class for breaks, for each tag, for each shape of a tag, and for each of the commonest words."""
    uses: Counter[str] = Counter()
    shapes: Counter[str] = Counter()
    for entry in listed:
        own, *others = class_names(entry.morphemes, entry.spelling)[side]
        is_noun = universal_pos(entry.morphemes[-side][1]) in ("NOUN", "PROPN") and len(entry.spelling) > 1
        uses[own] += entry.uses // (3 if is_noun else 1)
        shapes[others[0]] += entry.uses
    common = [name for name, count in shapes.most_common() if count >= 20]
    return list(dict.fromkeys(["", *tags, *common, *(name for name, _ in uses.most_common(_OWN_CLASSES))]))


def _open_tags(tokens: Counter[Analysed], tags: list[str]) -> NDArray[np.int32]:
    """For each kind of character, the entries of the tags that most of its distinct tokens have."""
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for spelling, morphemes in tokens:
        if morphemes == ((spelling, morphemes[0][1]),):
            counts[_kind(spelling[0])][morphemes[0][1]] += 1
    table = np.zeros((MARK + 1, _OPEN_TAGS), np.int32)
    for kind in range(len(table)):
        own = (
            counts.get(kind)
            or counts.get(LOWER if kind <= FOREIGN else FOREIGN + 1)
            or max(counts.values(), key=Counter.total)
        )
        most, share = (_OPEN_TAGS, _OPEN_SHARE) if kind == SYLLABLE else (2, 0.15)
        ranked = [
            tag for tag, count in own.most_common() if count >= share * own.total() and not is_ending(tag)
        ]
        chosen = (ranked or [own.most_common(1)[0][0]])[:most]
        table[kind, : len(chosen)] = [1 + tags.index(tag) for tag in chosen]
    return table


def _trigrams(words: Mapping[str, int], min_count: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Which syllables are likely right between their neighbours, and which occur at all."""
    random, right, wrong = Random(0), np.zeros(TRIGRAM_BITS), np.zeros(TRIGRAM_BITS)
    repeats = [min(count, 10) for count in words.values()]
    text = [word for word, times in zip(words, repeats, strict=True) for _ in range(times)]
    shares = np.repeat(np.array(list(words.values())) / repeats, repeats)
    weights = np.repeat(shares, [len(word) + 1 for word in text])
    typed = to_codes("".join(word + " " for word in text))
    faulty = to_codes("".join(misspell(word, 0.3, 0.3, random) + " " for word in text))
    np.add.at(right, _trigram_bits(typed), weights)
    np.add.at(wrong, _trigram_bits(faulty), weights * (typed != faulty))
    syllables = np.bincount(typed, weights, LAST_SYLLABLE + 1)[FIRST_SYLLABLE : LAST_SYLLABLE + 1]
    is_safe = (right >= min_count - 0.01) & (right > _TYPO_RATE * 10 * wrong)
    return np.packbits(is_safe, bitorder="little"), (syllables >= min_count).astype(np.uint8)


@kernel
def _trigram_bits(codes: Codes) -> NDArray[np.int64]:
    bits = np.zeros(len(codes), np.int64)
    for i in range(len(codes) - 1):
        bits[i] = trigram_bit(int64(codes[i - 1]), int64(codes[i]), int64(codes[i + 1]))
    return bits


@kernel
def _prefix_keys(codes: Codes, offsets: NDArray[np.int64]) -> NDArray[np.uint64]:
    keys = np.empty(len(codes), np.uint64)
    for word in range(len(offsets) - 1):
        key = 0
        for i in range(offsets[word], offsets[word + 1]):
            keys[i] = key = longer_prefix(key, int64(codes[i]))
    return keys


def _trie(spellings: Sequence[str]) -> tuple[KeyIndex, Structs, NDArray[np.int32]]:
    """The index of all prefixes, their branches, and the row of each whole spelling."""
    codes, offsets, index = to_codes("".join(spellings)), offsets_of(map(len, spellings)), KeyIndex()
    rows = index.add(_prefix_keys(codes, offsets))
    whole, branches = rows[offsets[1:] - 1], np.zeros(index.size + 2, BRANCH)
    branches["first"] = offsets_of(np.bincount(whole, minlength=index.size + 1))
    goes_on = np.setdiff1d(np.arange(len(codes)), offsets[1:] - 1)
    bits = onward_bit.py_func(codes[goes_on + 1].astype(np.int64))  # type: ignore[attr-defined]
    np.bitwise_or.at(branches["onward"], rows[goes_on], bits.astype(np.uint32))
    return KeyIndex(index.keys()), branches, whole


def count_tokens(words: Mapping[Analysed, int]) -> Counter[Analysed]:
    tokens: Counter[Analysed] = Counter()
    for (word, morphemes), count in words.items():
        if ANYTHING in morphemes:  # only its first morpheme is sure to be a word
            word, morphemes = morphemes[0][0], morphemes[:1]
        if (
            morphemes
            and all(form and tag not in UNANALYSED for form, tag in morphemes)
            and word.split() == [word]
        ):
            for token in split_word(word, tuple((cleaned(form), tag) for form, tag in morphemes)) or ():
                tokens[token] += count
    return tokens


def learn_word_list(
    tokens: Counter[Analysed], well_spelled: Mapping[str, int], min_count: int, knowledge: Knowledge
) -> WordList:
    """From `count_tokens`, and the counts of spaced words in text without typos.

    A word must be seen `min_count` times. The rarer ones teach the model what unlisted words are like.
    """
    tags = sorted({tag for _, morphemes in tokens for _, tag in morphemes})
    if len(tags) > 250:
        raise InputError(f"A word lattice takes up to 250 tags, and the data has {len(tags)}.")
    listed = [entry for entry in _choose(tokens, knowledge, min_count) if entry.morphemes[0][1] in tags]
    listed.sort(
        key=lambda entry: -entry.uses
    )  # so that the common entries lie together in the processor's cache
    index, branches, rows = _trie([entry.spelling for entry in listed])
    branches["first"] += len(tags) + 1
    listed = [listed[i] for i in np.argsort(rows, kind="stable")]
    lines = ["", *(f"\t{tag}" for tag in tags), *("\t".join(map("\t".join, e.morphemes)) for e in listed)]
    words = WordList(
        tags,
        _classes(listed, tags, 0),
        _classes(listed, tags, 1),
        index,
        branches,
        np.zeros(len(lines), ENTRY),
        _open_tags(tokens, tags),
        "".join(line + "\n" for line in lines).encode(),
        *_trigrams(well_spelled, min_count),
        np.pad(knowledge.vectors, ((1, 0), (0, 0))),
    )
    entries, unlisted = words.entries, slice(1, len(tags) + 1)
    entries["word"][unlisted] = list(map(hash_text, tags))
    entries["left"][unlisted] = entries["right"][unlisted] = range(1, len(tags) + 1)
    entries["tag"][unlisted] = entries["last_tag"][unlisted] = range(len(tags))
    entries["tag"][0] = entries["last_tag"][0] = len(tags)
    entries["count"][unlisted], entries["as_typed"][unlisted] = 1, [not conjugates(tag) for tag in tags]
    sources, vector_rows = (
        knowledge.sources,
        {word: row for row, word in enumerate(knowledge.vector_words, 1)},
    )
    entries[unlisted.stop :] = [
        words.describe(*e[:4], sources.get(e.morphemes[0], FROM_CORPUS)) for e in listed
    ]
    entries["vector"][unlisted.stop :] = [vector_rows.get(entry.morphemes[0], 0) for entry in listed]
    return words
