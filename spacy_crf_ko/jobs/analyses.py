"""A finished Draft as plain records, from which every output format is made."""

from collections.abc import Iterator
from itertools import compress, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

if TYPE_CHECKING:  # a parent process that only writes files needs no Numba
    from ..pipeline.draft import Draft

_STEPS = 1000  # confidences have three decimals


class EntityRecord(Struct, omit_defaults=True):
    start: int
    end: int
    label: str
    text: str
    confidence: float | None
    id: str | None = None


class SentenceRecord(Struct, gc=False):
    start: int
    end: int


class TokenRecord(Struct, omit_defaults=True, gc=False):
    """After a parser it has `dep` and `head`, which counts the text's tokens. A root is its own head."""

    text: str
    lemma: str
    tag: str
    pos: str
    morphemes: tuple[tuple[str, str], ...]
    start: int
    end: int
    confidence: float | None
    dep: str | None = None
    head: int | None = None


class TextAnalysis(Struct):
    """What a pipeline found in one text. Whitespace is no token, and no sentence begins or ends with it."""

    ents: list[EntityRecord]
    sents: list[SentenceRecord]
    tokens: list[TokenRecord]


def text_analyses(draft: "Draft") -> list[TextAnalysis]:
    offsets, bounds = draft.token_bounds()
    words, _ = draft.words(offsets, bounds)
    is_kept = ~np.fromiter(map(str.isspace, words), np.bool_, len(words))
    kept, (starts, ends) = np.flatnonzero(is_kept), bounds[:2]
    tokens = list(compress(_tokens(draft, words, starts.tolist(), ends.tolist()), is_kept.tolist()))
    token_offsets = kept.searchsorted(offsets)
    if draft.parse:
        firsts = np.repeat(offsets[:-1], np.diff(token_offsets))
        heads = np.array([head for _, head in draft.parse], np.int64)[kept] + firsts
        places = kept.searchsorted(heads) - kept.searchsorted(firsts)
        for token, t, head in zip(tokens, kept.tolist(), places.tolist(), strict=True):
            token.dep, token.head = draft.parse[t][0] or None, head

    edges = np.union1d(kept.searchsorted(draft.sentence_starts()), token_offsets)  # among the kept tokens
    sentences = list(
        map(SentenceRecord, starts[kept[edges[:-1]]].tolist(), ends[kept[edges[1:] - 1]].tolist())
    )
    stretches = pairwise(edges.searchsorted(token_offsets).tolist()), pairwise(token_offsets.tolist())
    return [
        TextAnalysis(_entities(draft, text), sentences[slice(*own_sentences)], tokens[slice(*own_tokens)])
        for text, (own_sentences, own_tokens) in enumerate(zip(*stretches, strict=True))
    ]


def _entities(draft: "Draft", text: int) -> list[EntityRecord]:
    return [
        EntityRecord(
            entity.start,
            entity.end,
            entity.label,
            draft.texts[text][entity.start : entity.end],
            None if entity.confidence is None else round(entity.confidence * _STEPS) / _STEPS,
            entity.id or None,
        )
        for entity in draft.entities[text]
    ]


def _tokens(draft: "Draft", words: list[str], starts: list[int], ends: list[int]) -> Iterator[TokenRecord]:
    if draft.tokens is None:
        places = zip(words, starts, ends, strict=True)
        return (TokenRecord(word, "", "", "", (), start, end, None) for word, start, end in places)
    rounded: Any = np.rint(draft.tokens.confidences * np.float64(_STEPS)) / _STEPS
    if np.isnan(rounded).any():
        rounded = np.where(np.isnan(rounded), None, rounded)  # type: ignore[call-overload]
    return (
        TokenRecord(word, word, reading.tag, reading.pos, ((word, reading.tag),), start, end, confidence)
        if reading.morphemes and not reading.morphemes[0][0]  # an empty form stands for the text
        else TokenRecord(
            word, reading.lemma or word, reading.tag, reading.pos, reading.morphemes, start, end, confidence
        )
        for word, start, end, confidence, reading in zip(
            words, starts, ends, rounded.tolist(), draft.tokens.readings, strict=True
        )
    )
