"""Analyses as Arrow columns."""

from collections.abc import Sequence
from itertools import accumulate, chain
from operator import attrgetter

from ..formats.tables.columnar import pa
from .analyses import TextAnalysis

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


def analysed_table(table: pa.Table, analyses: Sequence[TextAnalysis | None]) -> pa.Table:
    """The table with the columns of `ANALYSIS`, which are null where there is no analysis."""
    table = table.drop_columns([name for name in ANALYSIS.names if name in table.column_names])
    missing = pa.array([analysis is None for analysis in analyses], pa.bool_())
    for column in ANALYSIS:
        lists = [getattr(analysis, column.name, ()) for analysis in analyses]
        records, fields = list(chain.from_iterable(lists)), list(column.type.value_type)
        values = [pa.array(list(map(attrgetter(field.name), records)), field.type) for field in fields]
        offsets = pa.array(accumulate(map(len, lists), initial=0), pa.int32())
        structs = pa.StructArray.from_arrays(values, fields=fields)
        table = table.append_column(column, pa.ListArray.from_arrays(offsets, structs, mask=missing))
    return table
