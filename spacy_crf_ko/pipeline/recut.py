"""Give a Doc new token boundaries, keeping its text and all that is known about it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy import attrs
from spacy.tokens import Doc, Span, SpanGroup
from thinc.api import Ragged, to_numpy

from ..kernels.compiling import kernel
from ..korean.mecab_tokens import Bounds

TokenTable = NDArray[np.int64]  # (tokens, len(COLUMNS)); string hashes are cast
COLUMNS = [
    *(attrs.ENT_IOB, attrs.ENT_TYPE, attrs.TAG, attrs.POS, attrs.LEMMA, attrs.SENT_START),
    *(attrs.NORM, attrs.ENT_ID, attrs.ENT_KB_ID),
    *(attrs.MORPH, attrs.HEAD, attrs.DEP, attrs.ORTH, attrs.IDX, attrs.LENGTH),
]
ENT_IOB, ENT_TYPE, TAG, POS, LEMMA, SENT_START, NORM = range(7)
MORPH, HEAD, DEP, ORTH, IDX, LENGTH = range(9, len(COLUMNS))
_ALWAYS_WRITTEN = COLUMNS[:MORPH]
_TRF_DATA: Any = ("._.", "trf_data", None, None)
INSIDE, OUTSIDE, BEGINS = 1, 2, 3  # spaCy's values of ENT_IOB; 0 is unknown


def bounds_of(tokens: TokenTable) -> Bounds:
    return np.array([tokens[:, IDX], tokens[:, IDX] + tokens[:, LENGTH]])


def cut_bounds(bounds: Bounds, edges: Iterable[int]) -> Bounds:
    """With the tokens split that have any of these character offsets inside them."""
    starts, ends = bounds
    cuts = np.array(sorted(set(edges)), np.int64)
    holder = np.searchsorted(starts, cuts, "right") - 1
    cuts = cuts[(starts[holder] < cuts) & (cuts < ends[holder])]
    return np.sort([np.concatenate([starts, cuts]), np.concatenate([ends, cuts])]) if len(cuts) else bounds


def cut_at(doc: Doc, text: str, edges: Iterable[int]) -> None:
    """Split the Doc's tokens at these character offsets."""
    tokens = read_tokens(doc)
    bounds = cut_bounds(bounds_of(tokens), edges)
    if bounds.shape[1] > len(tokens):
        write_tokens(doc, recut(doc, text, bounds, tokens))


def read_tokens(doc: Doc) -> TokenTable:
    return doc.to_array(COLUMNS).view(np.int64)


def write_tokens(doc: Doc, tokens: TokenTable) -> None:
    values: Any = tokens.view(np.uint64)
    doc.from_array(_ALWAYS_WRITTEN, values[:, :MORPH])
    if np.count_nonzero(values[:, MORPH:ORTH]):  # these are slow, and an empty MORPH is not an unset one
        first = MORPH if values[:, MORPH].any() else HEAD
        doc.from_array(COLUMNS[first:ORTH], values[:, first:ORTH])


def recut(doc: Doc, text: str, bounds: Bounds, old: TokenTable) -> TokenTable:
    """Retokenize in place, in linear time, and return the annotations for `write_tokens`.

    A new token inherits from the old one that holds its first character. Tokens of a parsed Doc
    may be split but not merged, and no token may straddle the edge of an entity or a span.
    `text` is `doc.text`, which is slow to get.
    """
    new = np.empty((bounds.shape[1], len(COLUMNS)), np.int64)
    sources, spaces = np.empty(len(new), np.int64), np.empty(len(new), np.bool_)
    changed, parsed = _inherit(old, bounds, len(text), new, sources, spaces)
    hashes, add = new.view(np.uint64), doc.vocab.strings.add
    for t, start, end, has_lemma in changed.tolist():
        hashes[t, ORTH] = orth = add(text[start:end])
        if has_lemma:
            hashes[t, LEMMA] = orth
    if parsed:
        later = old[sources, IDX] != bounds[0]
        first_pieces = bounds[0].searchsorted(old[:, IDX], "right") - 1
        new[:, HEAD] = first_pieces[np.where(later, sources, sources + new[:, HEAD])] - np.arange(len(new))
        hashes[later, DEP] = add("dep")

    kept = doc.cats, doc.sentiment, doc.user_hooks, doc.user_token_hooks, doc.user_span_hooks
    tensor, memory = doc.tensor, doc.mem
    groups = [
        (key, group.name, group.attrs, list(map(_describe, group))) for key, group in doc.spans.data.items()
    ]
    # Doc.retokenize takes quadratic time. Initialising again keeps the object that callers hold.
    Doc.__init__(doc, doc.vocab, hashes[:, ORTH].tolist(), spaces.tolist(), user_data=doc.user_data)
    doc.mem.refs.append(memory)  # a Token that someone still holds points into it
    doc.cats, doc.sentiment, doc.user_hooks, doc.user_token_hooks, doc.user_span_hooks = kept
    doc.tensor = tensor[sources] if len(tensor) == len(old) else tensor
    for key, name, group_attrs, spans in groups:
        doc.spans[key] = SpanGroup(
            doc, name=name, attrs=group_attrs, spans=[_rebuild(doc, bounds, *s) for s in spans]
        )
    if doc.user_data.get(_TRF_DATA) is not None:
        _realign_pieces(doc.user_data[_TRF_DATA], sources)
    return new


@kernel
def _inherit(
    old: TokenTable,
    bounds: Bounds,
    size: int,
    new: TokenTable,
    sources: NDArray[np.int64],
    spaces: NDArray[np.bool_],
) -> tuple[NDArray[np.int64], bool]:
    """Returns (token, start, end, had a lemma) of those with a new text, and if there is a parse."""
    changed = np.empty((len(new), 4), np.int64)
    count = source = 0
    parsed = False
    for t in range(len(new)):
        start, end = bounds[0, t], bounds[1, t]
        while source + 1 < len(old) and old[source + 1, IDX] <= start:
            source += 1
        for column in range(new.shape[1]):
            new[t, column] = old[source, column]
        sources[t], spaces[t] = source, end < (bounds[0, t + 1] if t + 1 < len(new) else size)
        parsed |= new[t, DEP] != 0 or new[t, HEAD] != 0
        if new[t, IDX] != start:
            # Every Doc's first token starts a sentence, which says nothing of the sentences.
            unknown = source == 0 and (len(old) == 1 or old[1, SENT_START] == 0)
            new[t, SENT_START] = 0 if unknown else -abs(new[t, SENT_START])
            if new[t, ENT_IOB] == BEGINS:
                new[t, ENT_IOB] = INSIDE
        if new[t, IDX] != start or new[t, LENGTH] != end - start:
            new[t, IDX], new[t, LENGTH], new[t, NORM] = start, end - start, 0
            changed[count, 0], changed[count, 1], changed[count, 2] = t, start, end
            changed[count, 3] = new[t, LEMMA] != 0
            count += 1
    return changed[:count], parsed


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
