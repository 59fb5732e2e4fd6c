"""The analysis as a callable for Ray Data's `map_batches`, or for any table that Arrow can take."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..formats.tables.batches import find_column, slices
from .analyser import TextAnalyser
from .arrow import analysed_table, pa


class AnalyzeBatch:
    """Loads a pipeline once; each call adds the columns `ents`, `sents`, `tokens` and `analysis_error`."""

    def __init__(
        self, model: str | Path | None = None, *, column: str = "text", words: Sequence[str | Path] = ()
    ) -> None:
        self._column = column
        self._analyser = TextAnalyser(model, [words] if isinstance(words, str | Path) else words)

    def __call__(self, batch: Any) -> pa.Table:
        """`batch` is an Arrow table, a DataFrame or a dict of columns. A bad row stays, with no analysis."""
        table = pa.table(batch)
        column = find_column(table.column_names, self._column)
        if column is None:
            raise InputError(f"No column {self._column!r} among {table.column_names}: pass `column=`.")
        texts = table[column].to_pylist()
        causes = self._analyser.faults(texts)
        parts = []
        for part in slices(texts):
            places = range(len(texts))[part]
            analyses = iter(self._analyser.analyse([texts[i] for i in places if i not in causes]))
            parts.append(
                analysed_table(table[part], [None if i in causes else next(analyses) for i in places])
            )
        table = pa.concat_tables(parts or [analysed_table(table, [])])
        if "analysis_error" in table.column_names:
            table = table.drop_columns("analysis_error")
        errors = pa.array(map(causes.get, range(len(texts))), pa.string())
        return table.append_column("analysis_error", errors)
