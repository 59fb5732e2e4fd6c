"""Batches to finished output, in this process or in several."""

import gc
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import InputError
from ..formats.tables.batches import Batch
from .outputs import OutputFormat, render

if TYPE_CHECKING:
    from .analyser import TextAnalyser


class Task(NamedTuple):
    """What is done to each batch."""

    format: OutputFormat
    model: str | None = None
    words: tuple[Path, ...] = ()


class Result(NamedTuple):
    output: Any  # for `outputs.write`
    lines: list[int]  # of the records that were analysed
    faults: list[str]
    done: float | None


class Worker:
    """Loads the pipeline at its first batch, so that a failure to load is that batch's error."""

    def __init__(self, task: Task) -> None:
        self._task = task

    @cached_property
    def _analyser(self) -> "TextAnalyser":
        from .analyser import TextAnalyser  # a parent that only reads and writes needs no spaCy

        gc.disable()  # or the collector walks through all of spaCy again and again
        try:
            analyser = TextAnalyser(self._task.model, self._task.words)
        finally:
            gc.freeze()
            gc.enable()
        return analyser

    def __call__(self, batch: Batch) -> Result:
        batch.drop(self._analyser.faults(batch.texts))
        output = render(batch, self._analyser.analyse(batch.texts), self._task.format)
        faults = [f"{batch.name}:{line}: {cause}" for line, cause in batch.faults]
        return Result(output, batch.lines, faults, batch.done)

    def attempt(self, batch: Batch) -> Result | InputError:
        """For Ray, whose driver raises the error in its place among the results."""
        try:
            return self(batch)
        except InputError as error:
            return error
