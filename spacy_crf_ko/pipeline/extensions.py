"""The `._.` attributes: getters that work out their values from `doc.user_data` when they are read."""

import datetime
import warnings
from bisect import bisect_right
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

from spacy.glossary import GLOSSARY
from spacy.tokens import Doc, Span, Token

from ..korean.glossary import descriptions
from ..korean.headwords import find_headwords
from ..sentences.unwrapping import Unwrapped
from .user_data import CONFIDENCES, DATE, GUESSES, SPACED_TEXT, TOKENS, span_key

_LONGEST_HEADWORD = 8  # tokens

# Reading every span of a long Doc would otherwise take time in the square of its length.
_texts: WeakKeyDictionary[Doc, Unwrapped] = WeakKeyDictionary()
_names: WeakKeyDictionary[Doc, dict[tuple[int, int, str, str], str]] = WeakKeyDictionary()


def span_confidence(span: Span) -> float | None:
    key, data = span_key(span.start_char, span.end_char, span.label_), span.doc.user_data
    return data.get(CONFIDENCES, {}).get(key, data.get(GUESSES, {}).get(key))


def _analysed(token: Token) -> list[tuple[int, int, int]]:
    """List the index, start and end of the analysed tokens that this one overlaps, as after a merge."""
    doc = token.doc
    if TOKENS not in doc.user_data:
        return []
    bounds = memoryview(doc.user_data[TOKENS][0]).cast("q")
    starts, ends = bounds[: len(bounds) // 2], bounds[len(bounds) // 2 :]
    if ends[-1] != doc[-1].idx + len(doc[-1]):  # copied from a longer Doc, whose offsets these are
        return []
    overlapped = range(bisect_right(ends, token.idx), bisect_right(starts, token.idx + len(token) - 1))
    return [(index, starts[index], ends[index]) for index in overlapped]


def token_morphemes(token: Token) -> list[tuple[str, str]]:
    analysed, text, base = _analysed(token), token.text, token.idx
    if not analysed or analysed[0][1] < base or analysed[-1][2] > base + len(text):
        return [(text, token.tag_)] if token.tag and not token.is_space else []
    readings = token.doc.user_data[TOKENS][2]
    return [
        (form or text[start - base : end - base], tag)
        for i, start, end in analysed
        for form, tag in readings[i]
    ]


def token_headword(token: Token) -> str:
    """The dictionary form of the word that the token is part of, or else the token's lemma."""
    doc, first, last = token.doc, token.i, token.i + 1
    while first > max(token.i - _LONGEST_HEADWORD, 0) and not doc[first - 1].whitespace_:
        first -= 1
    while last < min(token.i + _LONGEST_HEADWORD, len(doc)) and not doc[last - 1].whitespace_:
        last += 1
    pieces = [(*m, near.idx, near.idx + len(near)) for near in doc[first:last] for m in token_morphemes(near)]
    own = (w.text for w in find_headwords(pieces) if pieces[w.first][2] <= token.idx < pieces[w.last - 1][3])
    return next(own, token.lemma_)


def token_confidence(token: Token) -> float | None:
    analysed = _analysed(token)
    if not analysed:
        return None
    confidences = memoryview(token.doc.user_data[TOKENS][1]).cast("f")
    return min(confidences[index] for index, _, _ in analysed)  # type: ignore[call-overload]


def spaced_text(doc: Doc) -> str | None:
    return doc.user_data.get(SPACED_TEXT)


def doc_date(doc: Doc) -> datetime.date | None:
    return datetime.date.fromisoformat(doc.user_data[DATE]) if doc.user_data.get(DATE) else None


def set_doc_date(doc: Doc, date: object) -> None:
    from ..korean.values import read_day

    day = read_day(date)
    doc.user_data[DATE] = day and day.isoformat()


def _unwrapped(doc: Doc) -> Unwrapped:
    if doc not in _texts:
        _texts[doc] = Unwrapped(text := doc.text)
        if "\n" in text:
            from ..sentences.lines import find_wraps

            begins = {token.idx for token in doc if token.is_sent_start}
            _texts[doc] = Unwrapped.of(text, (wrap for wrap in find_wraps([text]) if wrap.end not in begins))
    return _texts[doc]


def _place(span: Span) -> tuple[str, int, int, str]:
    return _unwrapped(span.doc).place(span.start_char, span.end_char, span.label_)


def span_value(span: Span) -> dict[str, int | float | str] | None:
    from ..korean.values import read_value  # its patterns take a while to compile

    return read_value(*_place(span), doc_date(span.doc))


def span_kind(span: Span) -> str | None:
    from .kinds import kinds_of

    return kinds_of([_place(span)])[0]


def _identity(span: Span) -> tuple[int, int, str, str]:
    return *_place(span)[1:], span.kb_id_ or span.id_


def span_name(span: Span) -> str:
    """Return the span's fullest mention. A Doc's names are found together, and again for a new span."""
    from ..korean.full_names import full_names

    doc, identity = span.doc, _identity(span)
    if not span.label:
        return span.text
    names = _names.setdefault(doc, {})
    if identity not in names:
        for group in (*doc.spans.values(), doc.ents):
            spans = sorted(map(_identity, group))
            mentions = [SimpleNamespace(start=a, end=b, label=label, id=id) for a, b, label, id in spans]
            names.update(zip(spans, full_names(_unwrapped(doc).text, mentions), strict=True))
    return names.setdefault(identity, identity[-1] or span.text)


def register_descriptions() -> None:
    """Teach `spacy.explain` our terms, and keep what one such as DT means in other languages."""
    for term, description in descriptions():
        if description not in GLOSSARY.setdefault(term, description):
            GLOSSARY[term] += f"; in Korean, {description}"


def register_extensions() -> None:
    """Define the attributes. One that the program has already defined for itself stays the program's."""
    getters: list[tuple[Any, str, Callable[[Any], Any]]] = [
        (Doc, "spaced_text", spaced_text),
        (Doc, "date", doc_date),
        (Span, "confidence", span_confidence),
        (Span, "value", span_value),
        (Span, "kind", span_kind),
        (Span, "name", span_name),
        (Token, "morphemes", token_morphemes),
        (Token, "headword", token_headword),
        (Token, "confidence", token_confidence),
    ]
    for owner, name, getter in getters:
        if not owner.has_extension(name):
            owner.set_extension(name, getter=getter, setter=set_doc_date if getter is doc_date else None)
        elif getter not in owner.get_extension(name):
            warnings.warn(
                f"{owner.__name__}._.{name} is already defined, so spacy_crf_ko leaves it as it is. "
                f"Read our value with {__name__}.{getter.__name__}(...).",
                stacklevel=2,
            )
