"""Analyses as Arrow columns."""

from collections.abc import Sequence
from itertools import accumulate, chain
from operator import attrgetter
from typing import Any

from ..formats.tables.batches import Row
from ..formats.tables.columnar import pa
from .analyses import VALUE_FIELDS, TextAnalysis, flat_value
from .entity_rows import ENTITY_COLUMNS

_PLACE = [("start", pa.int32()), ("end", pa.int32())]
_CONFIDENCE = ("confidence", pa.float64())
_VALUE = pa.struct([(name, pa.type_for_alias(kind)) for name, kind in VALUE_FIELDS.items()])
_ENTITY = [
    *_PLACE,
    *((name, pa.string()) for name in ("label", "text", "id")),
    _CONFIDENCE,
    ("value", _VALUE),
]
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
ENTITIES = pa.schema((name, pa.type_for_alias(kind)) for name, kind in ENTITY_COLUMNS.items())


def _column(values: list[Any], kind: pa.DataType) -> pa.Array:
    if kind == _VALUE:
        values = [value and tuple(flat_value(value)) for value in values]
    return pa.array(values, kind)


def entity_table(records: pa.Table, owners: Sequence[int], entities: Sequence[Row]) -> pa.Table:
    """Join each of the entities' rows to the row of `records` at its place in `owners`."""
    own = records.take(pa.array(owners, pa.int64())).columns if records.num_columns else []
    added = [_column([entity[field.name] for entity in entities], field.type) for field in ENTITIES]
    return pa.table([*own, *added], schema=pa.schema([*records.schema, *ENTITIES]))


def analysed_table(table: pa.Table, analyses: Sequence[TextAnalysis | None]) -> pa.Table:
    """Add to the table the columns of `ANALYSIS`, which are null where there is no analysis."""
    table = table.drop_columns([name for name in ANALYSIS.names if name in table.column_names])
    missing = pa.array([analysis is None for analysis in analyses], pa.bool_())
    for column in ANALYSIS:
        lists = [getattr(analysis, column.name, ()) for analysis in analyses]
        records, fields = list(chain.from_iterable(lists)), list(column.type.value_type)
        values = [_column(list(map(attrgetter(field.name), records)), field.type) for field in fields]
        offsets = pa.array(accumulate(map(len, lists), initial=0), pa.int32())
        structs = pa.StructArray.from_arrays(values, fields=fields)
        table = table.append_column(column, pa.ListArray.from_arrays(offsets, structs, mask=missing))
    return table
