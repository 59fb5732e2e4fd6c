"""A finished Draft as a flat table with a row for each entity, to count and add up in a spreadsheet."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import date
from typing import TYPE_CHECKING

from ..formats.tables.batches import Row
from .analyses import VALUE_FIELDS, entity_record, flat_value

if TYPE_CHECKING:  # a parent process that only writes files needs no Numba
    from ..pipeline.draft import Draft

# Each column with its Arrow type. The prefixes keep them apart from an input's own date, label and name.
ENTITY_COLUMNS = {
    "record": "int64",
    "entity": "string",
    **{f"entity_{name}": "string" for name in ("name", "label", "kind", "group")},
    **{f"value_{name}": kind for name, kind in VALUE_FIELDS.items()},
    "sentence": "string",
    "entity_start": "int32",
    "entity_end": "int32",
    "entity_confidence": "float64",
}
_CONTEXT = 300  # characters on each side, or a text with no full stop would be repeated whole on every row


def entity_rows(draft: "Draft", days: Sequence[date | None], first: int = 1) -> list[Row]:
    """Make the rows for the entities and for the spans of every group, in the order of the texts.

    `days` says when each text was written, and `first` is the first text's record number.
    """
    from ..korean.full_names import full_names
    from ..pipeline.kinds import kinds_of

    rows, unwrapped = [], draft.unwrapped()
    groups = {"ents": draft.entities, **draft.spans}
    places = [
        joined.place(*mention[:3])
        for index, joined in enumerate(unwrapped)
        for mentions in groups.values()
        for mention in mentions[index]
    ]
    kinds = iter(kinds_of(places))
    for index, (text, day, edges) in enumerate(zip(draft.texts, days, _sentence_edges(draft), strict=True)):
        own: list[Row] = []
        joined = unwrapped[index]
        for group, mentions in groups.items():
            names = full_names(joined.text, joined.moved(mentions[index]))
            for mention, name in zip(mentions[index], names, strict=True):
                entity, start, end = entity_record(text, mention, joined, day), mention.start, mention.end
                before, after = edges[bisect_right(edges, start) - 1], edges[bisect_right(edges, end - 1)]
                sentence = text[max(before, start - _CONTEXT) : min(after, end + _CONTEXT)].strip()
                cells: list[object] = [first + index, entity.text, name, entity.label, next(kinds), group]
                cells += [*flat_value(entity.value), sentence, start, end, entity.confidence]
                own.append(dict(zip(ENTITY_COLUMNS, cells, strict=True)))
        rows += sorted(own, key=lambda row: row["entity_start"])
    return rows


def _sentence_edges(draft: "Draft") -> Iterator[list[int]]:
    """Yield for each text the characters at which its sentences begin, and then its length."""
    offsets, bounds = draft.token_bounds()
    tokens = draft.sentence_starts()
    starts, cuts = bounds[0][tokens].tolist(), tokens.searchsorted(offsets).tolist()
    for index, text in enumerate(draft.texts):
        yield [0, *starts[cuts[index] : cuts[index + 1]], len(text)]
