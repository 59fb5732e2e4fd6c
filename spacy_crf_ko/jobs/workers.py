"""What a worker of `analyze` does: it turns a batch of records into a piece of the output."""

import gc
from functools import cached_property
from typing import TYPE_CHECKING

from ..errors import InputError
from ..formats.tables.batches import Batch
from .analyses import read_days, text_analyses
from .entity_rows import entity_rows
from .outputs import render_entities, render_texts
from .task import OutputFormat, Result, Rows, Task

if TYPE_CHECKING:
    from .drafter import Drafter

_WITHOUT_VALUES = (OutputFormat.CSV, OutputFormat.XLSX, OutputFormat.CONLLU)  # reading them takes time


class Worker:
    """Loads the pipeline at its first batch, so that a failure to load is that batch's error."""

    def __init__(self, task: Task) -> None:
        self._task = task

    @cached_property
    def _drafter(self) -> "Drafter":
        gc.disable()  # or the collector walks through all of spaCy again and again
        try:
            from .drafter import Drafter  # a parent that only reads and writes needs no spaCy

            return Drafter(self._task.model, self._task.words, self._task.rows == Rows.ENTITIES)
        finally:
            gc.freeze()
            gc.enable()

    def __call__(self, batch: Batch) -> Result:
        task = self._task
        cells = batch.values(task.date_column) if task.date_column else None
        if task.date_column and cells is None and batch.first == 1 and batch.texts:
            names = list(batch.records()[0])
            raise InputError(f"{batch.name}: no date column {task.date_column!r} among {str(names)[:200]}")
        days, causes = read_days(cells or [None] * len(batch.texts), task.day)
        causes |= self._drafter.faults(batch.texts)
        batch.drop(causes)
        draft, days = self._drafter.draft(batch.texts), [d for i, d in enumerate(days) if i not in causes]
        if task.rows == Rows.ENTITIES:
            output = render_entities(batch, entity_rows(draft, days, batch.first), task.format)
        else:
            output = render_texts(
                batch, text_analyses(draft, days, task.format not in _WITHOUT_VALUES), task.format
            )
        faults = [f"{batch.name}:{line}: {cause}" for line, cause in batch.faults]
        return Result(output, batch.lines, faults, batch.done)
