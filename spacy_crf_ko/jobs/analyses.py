"""A finished Draft as plain records, from which every output format is made."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import compress, pairwise, zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

from ..korean.values import Value, read_day, read_value
from ..sentences.unwrapping import Unwrapped

if TYPE_CHECKING:  # a parent process that only writes files needs no Numba
    from ..morphology.tokens import Reading
    from ..pipeline.draft import Draft, Mention

_STEPS = 1000  # confidences have three decimals
# A value as columns, each with its Arrow type. The end of a range needs two, as a column has one type.
VALUE_FIELDS = {
    "number": "float64",
    **dict.fromkeys(("unit", "date", "time", "duration", "until"), "string"),
    "until_number": "float64",
}


class EntityRecord(Struct, omit_defaults=True):
    start: int
    end: int
    label: str
    text: str
    confidence: float | None
    id: str | None = None
    value: Value | None = None


class SentenceRecord(Struct, gc=False):
    start: int
    end: int


class TokenRecord(Struct, omit_defaults=True, gc=False):
    """After a parser, a token has `dep` and `head`, an index into the text's tokens. A root heads itself."""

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


def read_days(cells: Sequence[object], default: date | None) -> tuple[list[date | None], dict[int, str]]:
    """Read when each text was written. Also returns the places of the cells that are no date, and why."""
    days, causes = [default] * len(cells), {}
    for place, cell in enumerate(cells):
        try:
            days[place] = read_day(cell) or default
        except ValueError as error:
            causes[place] = str(error)
    return days, causes


def flat_value(value: Value | None) -> list[Any]:
    """List a value's parts in the order of `VALUE_FIELDS`."""
    parts = dict(value or ())
    if not isinstance(parts.get("until", ""), str):
        parts["until_number"] = parts.pop("until")
    # Arrow refuses to round a whole number that a float can't hold, such as 1경.
    cells = map(parts.get, VALUE_FIELDS)
    return [float(cell) if isinstance(cell, int) and abs(cell) > 2**53 else cell for cell in cells]


def entity_record(
    text: str, mention: "Mention", unwrapped: Unwrapped | None, day: date | None
) -> EntityRecord:
    """Make an entity's record. It has a value only if the `unwrapped` text is given."""
    start, end, label, confidence = mention[:4]
    rounded = None if confidence is None else round(confidence * _STEPS) / _STEPS
    value = read_value(*unwrapped.place(start, end, label), day) if unwrapped else None
    return EntityRecord(start, end, label, text[start:end], rounded, mention.id or None, value)


def text_analyses(
    draft: "Draft", days: Sequence[date | None] = (), with_values: bool = True
) -> list[TextAnalysis]:
    """Make the records of each text. `days` says when each was written, from which relative dates count."""
    offsets, bounds = draft.token_bounds()
    distinct, (indices, _) = draft.words(offsets, bounds)
    words = list(map(distinct.__getitem__, indices.tolist()))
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
    unwrapped = draft.unwrapped() if with_values else []
    entities = (
        [entity_record(text, mention, joined, day) for mention in mentions]
        for text, mentions, joined, day in zip_longest(draft.texts, draft.entities, unwrapped, days)
    )
    return [
        TextAnalysis(own_entities, sentences[slice(*own_sentences)], tokens[slice(*own_tokens)])
        for own_entities, own_sentences, own_tokens in zip(entities, *stretches, strict=True)
    ]


def _tokens(draft: "Draft", words: list[str], starts: list[int], ends: list[int]) -> Iterator[TokenRecord]:
    if draft.tokens is None:
        places = zip(words, starts, ends, strict=True)
        return (TokenRecord(word, "", "", "", (), start, end, None) for word, start, end in places)
    rounded: Any = np.rint(draft.tokens.confidences * np.float64(_STEPS)) / _STEPS
    if np.isnan(rounded).any():
        rounded = np.where(np.isnan(rounded), None, rounded)  # type: ignore[call-overload]
    return map(_token, words, starts, ends, rounded.tolist(), draft.tokens.readings)


def _token(word: str, start: int, end: int, confidence: float | None, reading: "Reading") -> TokenRecord:
    morphemes, tag, lemma = reading.morphemes, reading.tag, reading.lemma or (reading.tag and word)
    if morphemes and not morphemes[0][0]:  # an empty form stands for the text
        morphemes, lemma = ((word, tag),), word
    return TokenRecord(word, lemma, tag, reading.pos, morphemes, start, end, confidence)
