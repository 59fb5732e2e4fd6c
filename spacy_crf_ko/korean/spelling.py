"""Spread a word's morphemes over its characters: in 흘렸다, 렸 is the 리 of 흘리/VV and 었/EP."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from .cleaning import clean
from .hangul import is_syllable, split_syllable
from .hashing import to_text
from .tagset import Morpheme

_MOST_LETTERS = 4  # that one syllable stands for: 했 in 했다 is 하 + 였
_WORST_COST = 5  # past this a syllable is a typing or annotation error, not a contraction
_LONGEST = 40  # words that need aligning
UNANALYSED = ("NA", "NF", "NV")  # Sejong's tags for what its annotators could not read
_LEANS_FORWARD = "이하"  # when silent, these go with what follows: 나무 + (이)다, 생각 + (하)지


class Label(NamedTuple):
    """What one character contributes to the morphemes."""

    continues: bool  # whether its first piece belongs to the morpheme before
    pieces: tuple[Morpheme, ...]
    char: str = ""  # "" for a plain label, which fits any character and takes it as its one form


@lru_cache(maxsize=1 << 19)
def spell(word: str, morphemes: tuple[Morpheme, ...]) -> tuple[Label, ...] | None:
    """A label for each character of a cleaned word, or None if the morphemes can't be this word's."""
    if any(tag in UNANALYSED for _, tag in morphemes):
        return None
    letters = [(char, tag, i > 0) for form, tag in morphemes for i, char in enumerate(cleaned(form))]
    spelled = "".join(letter[0] for letter in letters)
    if spelled == word:
        return tuple(_plain(continues, tag) for _, tag, continues in letters)
    cuts = _align(word, spelled) if letters and len(word) <= _LONGEST else None
    if cuts is None:
        return None
    labels = []
    for char, start, end in zip(word, cuts, cuts[1:], strict=False):
        if spelled[start:end] == char:
            labels.append(_plain(letters[start][2], letters[start][1]))
        elif start == end:  # 우 in 도우면 (돕 + 면)
            labels.append(Label(True, (("", letters[start - 1][1]),), char))
        else:
            pieces = join_pieces((continues, [(form, tag)]) for form, tag, continues in letters[start:end])
            labels.append(Label(letters[start][2], pieces, char))
    return tuple(labels)


def join_pieces(parts: Iterable[tuple[bool, Sequence[Morpheme]]]) -> tuple[Morpheme, ...]:
    """Morphemes from each part's (continues, pieces)."""
    morphemes: list[Morpheme] = []
    for continues, pieces in parts:
        if continues and morphemes:
            morphemes[-1] = (morphemes[-1][0] + pieces[0][0], morphemes[-1][1])
            pieces = pieces[1:]
        morphemes += pieces
    return tuple(morphemes)


@lru_cache(maxsize=1 << 10)
def _plain(continues: bool, tag: str) -> Label:
    return Label(continues, (("", tag),))


@lru_cache(maxsize=1 << 16)
def cleaned(form: str) -> str:
    return to_text(clean(form).codes)


def _align(word: str, spelled: str) -> list[int] | None:
    """The cheapest cuts of `spelled` into one group of letters for each character of `word`."""
    best: dict[int, tuple[float, list[int]]] = {0: (0.0, [0])}
    for char in word:
        reached: dict[int, tuple[float, list[int]]] = {}
        for start, (cost, cuts) in best.items():
            for end in range(max(start, 1), min(start + _MOST_LETTERS, len(spelled)) + 1):
                step = _cost(char, spelled[start:end])
                if step <= _WORST_COST and (end not in reached or cost + step < reached[end][0]):
                    reached[end] = (cost + step, [*cuts, end])
        least = min((cost for cost, _ in reached.values()), default=0.0)
        best = {end: way for end, way in reached.items() if way[0] <= least + _WORST_COST}
    return best[len(spelled)][1] if len(spelled) in best else None


@lru_cache(maxsize=1 << 18)
def _cost(char: str, group: str) -> float:
    """The edit distance between their letters, with small terms that settle ties."""
    if char == group:
        return 0.0
    if not is_syllable(char) or not all(is_syllable(c) or "ㄱ" <= c <= "ㅣ" for c in group):
        return float("inf")
    if not group:
        return 2.5
    typed, restored = _sounds(char), "".join(map(_sounds, group))
    row = list(range(len(restored) + 1))
    for i, sound in enumerate(typed, 1):
        diagonal, row[0] = row[0], i
        for j, other in enumerate(restored, 1):
            diagonal, row[j] = row[j], min(row[j] + 1, row[j - 1] + 1, diagonal + (sound != other))
    silent_first = group[1:2] == char and group[0] not in _LEANS_FORWARD
    silent_last = group[0] == char and group[-1] in _LEANS_FORWARD
    return row[-1] + 0.1 * (silent_first or silent_last)


def _sounds(char: str) -> str:
    if not is_syllable(char):
        return char
    lead, vowel, tail = split_syllable(char)
    return lead.replace("ㅇ", "") + vowel + tail
