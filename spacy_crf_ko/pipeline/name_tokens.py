"""Make each word of a person's name one proper noun, which the word list alone can't do for a rare name."""

import re
from bisect import bisect_left
from collections.abc import Container
from unicodedata import normalize

import numpy as np

from ..morphology.tokens import Reading, Tokens
from .draft import Draft

PERSON, PROPER_NOUN = "PS", "NNP"
_SURE = 0.7  # the least confidence of an entity that overrules the morphology
_NAME = Reading.of((("", PROPER_NOUN),))
_HANGUL_WORD = re.compile("[가-힣\u1100-\u11ff]+")  # composed or not


def with_whole_names(draft: Draft, tokens: Tokens, user_words: Container[tuple[str, str]]) -> Tokens:
    """Join and retag the tokens of the draft's people. User words and the edges of other spans stay."""
    dropped: list[int] = []
    fixed, offsets = None, tokens.offsets
    for number, entities in enumerate(draft.entities):
        people = [e for e in entities if e.label == PERSON and e.guessed and (e.confidence or 0) >= _SURE]
        if not people:
            continue
        text, base = draft.texts[number], offsets.item(number)
        starts, ends = tokens.rows[:2, base : offsets.item(number + 1)].tolist()
        for person in people:
            for word in _HANGUL_WORD.finditer(text, person.start, person.end):
                first, last = bisect_left(starts, word.start()), bisect_left(starts, word.end())
                is_aligned = first < last and (starts[first], ends[last - 1]) == word.span()
                readings = tokens.readings[base + first : base + last]
                if not is_aligned or [reading.tag for reading in readings] == [PROPER_NOUN]:
                    continue
                fixed = _fixed_edges(draft) if fixed is None else fixed
                spelled = zip(starts[first:last], ends[first:last], readings, strict=True)
                if any(
                    reading.label or reading.id or (text[start:end], reading.tag) in user_words
                    for start, end, reading in spelled
                ) or any((number, start) in fixed for start in starts[first + 1 : last]):
                    continue
                t = base + first
                tokens.rows[1, t], tokens.confidences[t] = word.end(), person.confidence
                form = normalize("NFC", word[0])
                tokens.readings[t] = _NAME if form == word[0] else Reading.of(((form, PROPER_NOUN),))
                dropped += range(t + 1, base + last)
    if not dropped:
        return tokens
    kept = np.delete(np.arange(len(tokens.readings)), dropped)
    rows, readings = np.ascontiguousarray(tokens.rows[:, kept]), [tokens.readings[t] for t in kept.tolist()]
    return Tokens(kept.searchsorted(offsets), rows, tokens.confidences[kept], readings)


def _fixed_edges(draft: Draft) -> set[tuple[int, int]]:
    """The (text, character) places where a token must begin for a span group or a given Doc."""
    edges = set(draft.cuts)
    for group in draft.spans.values():
        edges.update((text, edge) for text, spans in enumerate(group) for span in spans for edge in span[:2])
    return edges
