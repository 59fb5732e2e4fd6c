"""Give a Doc new token boundaries, keeping its text and all that is known about it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy import attrs
from spacy.tokens import Doc, Span, SpanGroup
from thinc.api import Ragged, to_numpy

from ..korean.tokens import Bounds

_CARRIED = np.array(
    [
        *(attrs.NORM, attrs.LEMMA, attrs.SENT_START, attrs.ENT_IOB, attrs.HEAD, attrs.DEP),
        *(attrs.TAG, attrs.POS, attrs.MORPH, attrs.ENT_TYPE, attrs.ENT_ID, attrs.ENT_KB_ID),
    ]
)
_NORM, _LEMMA, _SENT_START, _ENT_IOB, _HEAD, _DEP = range(6)
_READ = [*_CARRIED.tolist(), attrs.IDX, attrs.LENGTH]
_KEPT = ("cats", "sentiment", "user_data", "user_hooks", "user_token_hooks", "user_span_hooks")
_TRF_DATA = ("._.", "trf_data", None, None)
INSIDE, OUTSIDE, BEGINS = 1, 2, 3  # spaCy's values of ENT_IOB; 0 is unknown


def words_and_spaces(text: str, bounds: Bounds) -> tuple[list[str], list[bool]]:
    starts, ends = bounds.tolist()
    words = [text[start:end] for start, end in zip(starts, ends)]  # noqa: B905
    starts.append(len(text))
    return words, list(map(int.__lt__, ends, starts[1:]))


def token_bounds(doc: Doc) -> Bounds:
    bounds = doc.to_array([attrs.IDX, attrs.LENGTH]).reshape(-1, 2).T.astype(np.int64)
    bounds[1] += bounds[0]
    return bounds


def cut_at(doc: Doc, text: str, edges: Iterable[int]) -> None:
    """Split the tokens that have any of these character offsets inside them."""
    starts, ends = token_bounds(doc)
    cuts = np.array(sorted(set(edges)), np.int64)
    holder = np.searchsorted(starts, cuts, "right") - 1
    cuts = cuts[(starts[holder] < cuts) & (cuts < ends[holder])]
    if len(cuts):
        recut(doc, text, np.sort([np.concatenate([starts, cuts]), np.concatenate([ends, cuts])]))


def recut(doc: Doc, text: str, bounds: Bounds) -> None:
    """Retokenize in place, in linear time. `text` is `doc.text`, which is slow to get.

    A new token inherits from the old one that holds its first character. Tokens of a parsed Doc
    may be split but not merged, and no token may straddle the edge of an entity or a span.
    """
    old = doc.to_array(_READ).view(np.int64)
    old_starts = old[:, -2]
    sources = old_starts.searchsorted(bounds[0], "right") - 1
    new = old[sources]
    later = new[:, -2] != bounds[0]  # not the first piece of its old token
    changed = later | (new[:, -1] != bounds[1] - bounds[0])
    kept = [getattr(doc, name) for name in _KEPT]
    tensor, memory = doc.tensor, doc.mem
    groups = {
        key: (group.name, group.attrs, [_describe(s) for s in group]) for key, group in doc.spans.items()
    }

    # Doc.retokenize takes quadratic time. Initialising again keeps the object that callers hold.
    Doc.__init__(doc, doc.vocab, *words_and_spaces(text, bounds))
    doc.mem.refs.append(memory)  # a Token that someone still holds points into it

    used = old[:, : len(_CARRIED)].any(axis=0)
    new[changed, _NORM] = 0
    if used[_LEMMA]:
        new[changed, _LEMMA] = doc.to_array(attrs.ORTH).view(np.int64)[changed]
    if used[_SENT_START]:
        new[later, _SENT_START] = -1
    new[later & (new[:, _ENT_IOB] == BEGINS), _ENT_IOB] = INSIDE
    if used[_DEP] or used[_HEAD]:
        first_piece = bounds[0].searchsorted(old_starts, "right") - 1
        heads = first_piece[np.where(later, sources, sources + new[:, _HEAD])]
        new[:, _HEAD] = heads - np.arange(len(new))
        new[later, _DEP] = np.uint64(doc.vocab.strings.add("dep")).view(np.int64)
        used[_HEAD] = True
    doc.from_array(_CARRIED[used].tolist(), new[:, : len(_CARRIED)][:, used].view(np.uint64))

    for name, value in zip(_KEPT, kept, strict=True):
        setattr(doc, name, value)
    doc.tensor = tensor[sources] if len(tensor) == len(old) else tensor
    for key, (name, group_attrs, spans) in groups.items():
        doc.spans[key] = SpanGroup(
            doc, name=name, attrs=group_attrs, spans=[_rebuild(doc, bounds, *s) for s in spans]
        )
    if doc.user_data.get(_TRF_DATA) is not None:
        _realign_pieces(doc.user_data[_TRF_DATA], sources)


def _describe(span: Span) -> tuple[int, ...]:
    return span.start_char, span.end_char, span.label, span.kb_id, span.id


def _rebuild(doc: Doc, bounds: Bounds, start: int, end: int, label: int, kb_id: int, span_id: int) -> Span:
    first, last = bounds[0].searchsorted([start, end]).tolist()
    return Span(doc, first, last, label=label, kb_id=kb_id, span_id=span_id)


def _realign_pieces(trf_data: Any, sources: NDArray[np.int64]) -> None:
    """Point each new token at the word pieces of the token that it came from."""
    align = trf_data.align
    lengths = to_numpy(align.lengths)
    if len(lengths):
        firsts, counts = (np.cumsum(lengths) - lengths)[sources], lengths[sources]
        rows = np.repeat(firsts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
        trf_data.align = Ragged(align.dataXd[rows], align.lengths[sources])
