"""What a job says on standard error: how far it is, and which records it leaves out."""

import sys
import time
from collections.abc import Generator, Iterable, Iterator
from typing import Any, TypeVar

from ..errors import InputError
from ..formats.tables.batches import Batch
from ..formats.terminal import printable
from .task import Result

Step = TypeVar("Step", Batch, Result)

_HOPELESS = 1000  # bad records before the first good one
_LOG_SECONDS = 30


def tracked(steps: Iterable[Step], shown: bool = True) -> Generator[Step, None, None]:
    """Pass the batches on, showing a bar on a terminal, or now and then a line in a log."""
    if not shown:
        yield from steps
        return
    from rich.console import Console
    from rich.progress import Progress

    console, records, logged = Console(stderr=True), 0, time.monotonic()
    with Progress(
        console=console, transient=True, redirect_stdout=False, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("Starting", total=None)
        for step in steps:
            yield step
            records += len(step.lines)
            said = f"{records:,} records"
            bar.update(task, description=said, total=step.done and 1, completed=step.done)
            if bar.disable and time.monotonic() - logged >= _LOG_SECONDS:
                logged = time.monotonic()
                print(said + (f", {step.done:.0%}" if step.done else ""), file=sys.stderr)


class Tally:
    """Counts a job's good and bad records, and reports each bad one."""

    def __init__(self) -> None:
        self.records = self.faults = 0

    def outputs(self, results: Iterable[Result]) -> Iterator[Any]:
        """Yield each result's output. Input with no good record is an error that names its first fault."""
        untold: list[str] = []
        for result in results:
            self.records += len(result.lines)
            self.faults += len(result.faults)
            untold += result.faults
            if self.records or not untold:
                for fault in untold:
                    print(f"Left out: {printable(fault)}", file=sys.stderr)
                untold.clear()
                yield result.output
            elif len(untold) >= _HOPELESS:
                break
        if untold:
            raise InputError(untold[0] + f" (the first of {len(untold):,} bad records)" * (len(untold) > 1))
