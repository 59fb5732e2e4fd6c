"""A name gets one label throughout a text, and a sure mention of it settles the unsure ones."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from .draft import Mention

_SURE = 0.8
_UNLIKELY = 0.5  # a guess below this may also give way to a sure name that is shorter
_LONGEST = 20  # characters of a name that is looked for elsewhere
_NAME_END = re.compile(r"(?![가-힣A-Za-z])|[이가은는을를의에와과도로으만씨님]")  # a word's end, or a particle


def agree(text: str, guesses: list[Any], doubts: Sequence[int], labels: Collection[str]) -> list[Any]:
    """One text's guesses, in order, with its names made consistent. Only those of these `labels` are names.

    `doubts` are the starts of words that are in no guess, but might yet be names.
    """
    votes: dict[str, dict[str, float]] = {}
    sure: dict[str, float] = {}  # the confidence of each name's surest mention
    disputed = set()
    for start, end, label, confidence, _, _ in guesses:
        if label in labels and end - start > 1:
            tally = votes.setdefault(name := text[start:end], {})
            tally[label] = tally.get(label, 0.0) + confidence * confidence
            if len(tally) > 1:
                disputed.add(name)
            if confidence >= sure.get(name, _SURE):
                sure[name] = confidence
    openings = {name[:2] for name in sure}
    # A doubt is a guess of no length. No name that is found for an unsure guess may run into a sure one.
    open_places = [Mention(start, start, "", 0.0) for start in doubts if text[start : start + 2] in openings]
    pending = sorted(guesses + open_places, reverse=True) if open_places else guesses[::-1]
    agreed: list[Mention] = []
    while pending:
        start, end, label, confidence, _, _ = guess = pending.pop()
        name, is_open = text[start:end], confidence < _SURE and text[start : start + 2] in openings
        if is_open and name not in sure:
            limit = next((g.start for g in reversed(pending[-_LONGEST:]) if g.confidence >= _SURE), len(text))
            ends = range(min(start + _LONGEST, limit), start if confidence < _UNLIKELY else end, -1)
            names = (text[start:e] for e in ends if text[start:e] in sure and _NAME_END.match(text, e))
            name = next(names, name)
        if label in labels:
            is_overruled = name in disputed or (is_open and name in sure)
        else:  # an unsure date or quantity gives way to a name that is spelled the same and is likelier
            is_overruled = confidence < _SURE and name in votes and max(votes[name].values()) > confidence**2
        if is_overruled:
            label = max(tally := votes[name], key=tally.__getitem__)
            confidence = (
                (confidence + 2 * sure.get(name, confidence)) / 3 * tally[label] / sum(tally.values())
            )
            guess = Mention(start, start + len(name), label, confidence, True)
            while pending and pending[-1].start < guess.end:
                pending.pop()
        if label:
            agreed.append(guess)
    return agreed
