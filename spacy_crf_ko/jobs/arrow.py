"""Analyses as Arrow columns."""

import json
from collections.abc import Sequence

from ..formats.tables.columnar import pa

_PLACE = [("start", pa.int32()), ("end", pa.int32())]
_CONFIDENCE = ("confidence", pa.float64())
_ENTITY = [*_PLACE, *((name, pa.string()) for name in ("label", "text", "id")), _CONFIDENCE]
_TOKEN = [
    *((name, pa.string()) for name in ("text", "lemma", "tag", "pos")),
    ("morphemes", pa.list_(pa.list_(pa.string()))),
    *_PLACE,
    _CONFIDENCE,
    ("dep", pa.string()),
    ("head", pa.int32()),
]
ANALYSIS = pa.schema(
    (name, pa.list_(pa.struct(fields)))
    for name, fields in (("ents", _ENTITY), ("sents", _PLACE), ("tokens", _TOKEN))
)
_LONGEST_JSON = 1_000_000  # bytes of a record that Arrow's reader takes


def analysed_table(table: pa.Table, analyses: Sequence[bytes]) -> pa.Table:
    """The table with the columns of `ANALYSIS`, which are null where an analysis is empty."""
    lines = [b"{%b}\n" % analysis for analysis in analyses]
    if not 0 < max(map(len, lines), default=0) < _LONGEST_JSON:
        added = pa.Table.from_pylist(list(map(json.loads, lines)), ANALYSIS)
    else:  # eight times as fast
        from pyarrow.json import ParseOptions, ReadOptions, read_json

        joined = b"".join(lines)
        reading = ReadOptions(use_threads=False, block_size=len(joined))
        added = read_json(pa.BufferReader(joined), reading, ParseOptions(ANALYSIS))
    table = table.drop_columns([name for name in ANALYSIS.names if name in table.column_names])
    for name in ANALYSIS.names:
        table = table.append_column(name, added[name])
    return table
