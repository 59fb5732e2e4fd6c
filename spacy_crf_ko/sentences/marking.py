"""Fit a batch's finished tokens to the layout of its texts: their split words and their sentences."""

import numpy as np

from ..kernels.compiling import kernel
from ..korean.analysis import Analysis, Layout, Offsets, Table
from ..morphology.tokens import SENTENCE_START, WHITESPACE, Longs, Reading, Tokens
from .gaps import GAP, GAPS, NEW_LINE, ROLES, START, Roles, describe_gaps
from .labeller import Arrays, best_labels, bundled_labeller
from .tag_rules import mark_by_tags

_GAP_COLUMNS = len(GAPS.columns)


def mark_sentences(analysis: Analysis, tokens: Tokens) -> None:
    """Fill the tokens' row SENTENCE_START. A boundary that falls inside a token is dropped."""
    if analysis.layout is Layout.RULES:
        mark_by_tags(analysis, tokens)
        return
    _mark(
        bundled_labeller("gaps", GAPS).arrays,
        ROLES,
        analysis.table,
        analysis.offsets,
        tokens.offsets,
        tokens.rows,
    )


@kernel
def _mark(
    labeller: Arrays, roles: Roles, table: Table, units: Offsets, offsets: Offsets, rows: Longs
) -> None:
    gaps, gap_offsets = np.empty((len(table), _GAP_COLUMNS), np.uint32), np.empty(len(units), np.int64)
    gaps = gaps[: describe_gaps(table, units, roles, gaps, gap_offsets)]
    begins = best_labels(labeller, gaps, gap_offsets)
    for text in range(len(offsets) - 1):
        gap, last = gap_offsets[text], gap_offsets[text + 1]
        for t in range(offsets[text], offsets[text + 1]):
            while gap < last and gaps[gap, START] < rows[0, t]:
                gap += 1
            rows[SENTENCE_START, t] = 1 if t == offsets[text] else -1
            if gap < last and gaps[gap, START] == rows[0, t] and (begins[gap] or gaps[gap, GAP] == NEW_LINE):
                rows[SENTENCE_START, t] = 1


def mend_split_words(analysis: Analysis, tokens: Tokens) -> Tokens:
    """Account for the line breaks inside words, which the models never saw.

    One that lies between two tokens becomes a token. One inside a token is left out of its morpheme.
    """
    splits = [wrap for wrap in analysis.wraps if wrap.is_in_word]
    if not splits:
        return tokens
    (starts, ends), offsets = tokens.bounds, tokens.offsets
    readings, added = list(tokens.readings), []
    for text, start, end, _ in splits:
        first, last = offsets[text : text + 2].tolist()
        t = first + int(starts[first:last].searchsorted(start)) - 1
        if ends[t] <= start:
            added.append((t + 1, text, start, end))
        elif not readings[t].morphemes[0][0]:
            form = "".join(analysis.texts[text][starts[t] : ends[t]].split())
            readings[t] = Reading.of(((form, readings[t].tag),), readings[t].label, readings[t].id)
    places, texts, *bounds = np.array(added, np.int64).reshape(-1, 4).T
    rows = np.zeros((len(tokens.rows), len(places)), np.int64)
    rows[:2] = bounds
    order = np.insert(np.arange(len(readings)), places, -1).tolist()
    readings.append(WHITESPACE)
    return Tokens(
        offsets=offsets + texts.searchsorted(np.arange(len(offsets))),
        rows=np.ascontiguousarray(np.insert(tokens.rows, places, rows, axis=1)),
        confidences=np.insert(tokens.confidences, places, 1),
        readings=[readings[t] for t in order],
    )
