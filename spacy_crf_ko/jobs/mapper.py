"""The analysis as a callable for Ray Data's `map_batches`, or for any table that Arrow can take."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..formats.tables.batches import find_column, slices
from .analyses import read_days, text_analyses
from .arrow import analysed_table, pa
from .drafter import Drafter


class AnalyzeBatch:
    """Loads a pipeline once; each call adds the columns `ents`, `sents`, `tokens` and `analysis_error`.

    `date_column` says when each text was written, from which its relative dates count.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        *,
        column: str = "text",
        words: Sequence[str | Path] = (),
        date_column: str | None = None,
    ) -> None:
        self._column, self._date_column = column, date_column
        self._drafter = Drafter(model, [words] if isinstance(words, str | Path) else words)

    def __call__(self, batch: Any) -> pa.Table:
        """Analyse an Arrow table, a DataFrame or a dict of columns. A bad row stays, with no analysis."""
        table = pa.table(batch)
        texts = _values(table, self._column, "column")
        cells = _values(table, self._date_column, "date_column") if self._date_column else [None] * len(texts)
        days, causes = read_days(cells, None)
        causes |= self._drafter.faults(texts)
        parts = []
        for part in slices(texts):
            places = range(len(texts))[part]
            good = [i for i in places if i not in causes]
            draft = self._drafter.draft([texts[i] for i in good])
            analyses = dict(zip(good, text_analyses(draft, [days[i] for i in good]), strict=True))
            parts.append(analysed_table(table[part], list(map(analyses.get, places))))
        table = pa.concat_tables(parts or [analysed_table(table, [])])
        if "analysis_error" in table.column_names:
            table = table.drop_columns("analysis_error")
        errors = pa.array(map(causes.get, range(len(texts))), pa.string())
        return table.append_column("analysis_error", errors)


def _values(table: pa.Table, name: str, keyword: str) -> list[Any]:
    if (column := find_column(table.column_names, name)) is None:
        raise InputError(f"No column {name!r} among {table.column_names}: pass `{keyword}=`.")
    return table[column].to_pylist()
