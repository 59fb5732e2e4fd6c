"""Find again what was found once, however it is typed, without letting a wrong guess spread."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, auto

import numpy as np

from ..korean.cleaning import Cleaned, clean
from ..korean.hashing import to_text
from ..pipeline.draft import Mention
from .cue_words import NAME
from .person_names import given_name, is_ordinary

NEARBY = 1500  # characters over which a doubtful or short string is looked for
SURE = 0.8  # the probability from which a guess is looked for everywhere
_LIKELY = 0.4  # a less likely guess is not looked for at all
_HINT = 0.015  # the probability that is a slight look of a name
_DISTINCT = 6  # characters; a shorter number or code may turn up by chance
_VOTERS = 6  # a name that occurs so often must be found on its own a third of the time
_INSIDE_LATIN_OR_NUMBER = re.compile(r"(?<=[A-Za-z])[A-Za-z]|(?<=\d)\d")
_BETWEEN = "\uffff"  # no character
_FEW = 24  # strings that are quicker to look for one by one


class _Reach(Enum):
    EVERYWHERE = auto()
    NEARBY = auto()  # where it starts a word
    HINTED = auto()  # nearby, where it has a slight look of a name


def repeats_of(
    typed: str, mentions: list[Mention], threshold: float, known: Mapping[str, str]
) -> list[Mention]:
    """The repeats of the mentions that reach the threshold, and of the `known` {string: label}.

    A rare string is masked wherever it stands. An ordinary word, a short name (the 길동 of 홍길동 too) or a
    doubtful one is masked only nearby.
    """
    found = [m for m in mentions if not m.guessed or (m.confidence or 0.0) >= threshold]
    if not found and not known:
        return []
    cleaned = clean(typed)
    text = to_text(cleaned.codes)
    if len(text) == len(typed) and not known:
        spelled = [text[m.start : m.end] for m in found]
    else:
        spelled = _cleaned([*known, *(typed[m.start : m.end] for m in found)])
    is_few = len(spelled) <= _FEW
    sources: dict[str, list[Mention]] = defaultdict(list)
    anywhere = [Mention(-1, -1, label, 1.0) for label in known.values()]
    for string, mention in zip(spelled, [*anywhere, *found], strict=True):
        if (
            is_few
            and mention.start >= 0
            and text.count(string[-2:] if mention.label == NAME else string) == 1
        ):
            continue  # as most are, it is there only once
        if len(string) > 1:
            sources[string].append(mention)
        if mention.label == NAME and (given := given_name(string)):
            sources[given].append(mention)
    if not sources:
        return []

    repeats, taken = [], {m.start: m.end for m in found}
    hinted = {m.start for m in mentions if (m.confidence or 0.0) >= _HINT}
    for string, places in _occurrences(text, cleaned, sources).items():
        new = [(start, end) for start, end in places if taken.get(start, 0) < end]
        if not new:
            continue
        best = max(sources[string], key=lambda mention: mention.confidence or 0.0)
        is_outvoted = len(places) >= _VOTERS and 3 * len(new) > 2 * len(places)
        if best.guessed and (best.confidence or 0.0) < (SURE if is_outvoted else _LIKELY):
            continue
        reach = _reach(string, best, is_outvoted)
        starts = sorted(mention.start for mention in sources[string])
        for start, end in new:
            nearby = bisect_left(starts, start + NEARBY) - bisect_left(starts, start - NEARBY)
            if reach is _Reach.EVERYWHERE or (
                (nearby or starts[0] < 0)
                and (start in hinted or (reach is _Reach.NEARBY and not typed[start - 1 : start].isalpha()))
            ):
                repeats.append(Mention(start, end, best.label, best.confidence))
    return repeats


def _reach(string: str, source: Mention, is_outvoted: bool) -> _Reach:
    """How far a string is masked, given its surest mention."""
    if source.confidence == 1 and not source.guessed and source.end - source.start == len(string):
        return _Reach.EVERYWHERE  # it is on the user's own list
    if source.label != NAME and not source.guessed:
        if len(string) >= _DISTINCT:
            return _Reach.EVERYWHERE
        return _Reach.NEARBY if len(string) > 3 else _Reach.HINTED
    if is_outvoted or (source.confidence or 0.0) < SURE or is_ordinary(string):
        return _Reach.HINTED
    return _Reach.EVERYWHERE if len(string) > 2 else _Reach.NEARBY


def _cleaned(strings: list[str]) -> list[str]:
    joined = _BETWEEN.join(string.replace(_BETWEEN, "?") for string in strings)
    return to_text(clean(joined).codes).split(_BETWEEN)


def _occurrences(
    text: str, cleaned: Cleaned, strings: Mapping[str, object]
) -> dict[str, list[tuple[int, int]]]:
    """The characters of each cleaned string's occurrences, but for those inside a Latin word or a number."""
    codes, bounds, places = cleaned.codes, cleaned.bounds, defaultdict(list)
    for string, start in (
        _each_find(text, strings) if len(strings) <= _FEW else _by_prefix(text, codes, strings)
    ):
        end = start + len(string)
        if not (_INSIDE_LATIN_OR_NUMBER.match(text, start) or _INSIDE_LATIN_OR_NUMBER.match(text, end)):
            places[string].append((bounds.item(start), bounds.item(end)))
    return places


def _each_find(text: str, strings: Iterable[str]) -> Iterator[tuple[str, int]]:
    for string in strings:
        start = text.find(string)
        while start >= 0:
            yield string, start
            start = text.find(string, start + len(string))


def _by_prefix(text: str, codes: np.ndarray, strings: Mapping[str, object]) -> Iterator[tuple[str, int]]:
    """Look the strings up by their first two characters, so that many of them cost no more than few."""
    lengths: dict[str, set[int]] = defaultdict(set)
    for string in strings:
        lengths[string[:2]].add(len(string))
    pairs = codes[:-1].astype(np.int64) << 32 | codes[1:]
    for start in np.flatnonzero(
        np.isin(pairs, [ord(a) << 32 | ord(b) for a, b in map(tuple, lengths)])
    ).tolist():
        for length in lengths[text[start : start + 2]]:
            if (string := text[start : start + length]) in strings:
                yield string, start
