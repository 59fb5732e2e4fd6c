"""Batches to finished output, in this process or in several."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import InputError
from .outputs import OutputFormat, render
from .sources import Batch

if TYPE_CHECKING:
    from .analyser import TextAnalyser

_AHEAD = 3  # batches in flight for each process


class Task(NamedTuple):
    """What is done to each batch."""

    format: OutputFormat
    model: str | None = None
    words: tuple[Path, ...] = ()


class Result(NamedTuple):
    output: Any  # for `outputs.write`
    records: int
    characters: int
    faults: list[str]
    done: float | None


@cache
def _analyser(model: str | None, words: tuple[Path, ...]) -> "TextAnalyser":
    from .analyser import TextAnalyser  # a parent that only reads and writes needs no spaCy

    return TextAnalyser(model, words)


def work(task: Task, batch: Batch) -> Result:
    """A process loads its pipeline at its first batch."""
    analyser = _analyser(task.model, task.words)
    batch.drop(analyser.faults(batch.texts))
    output = render(batch, analyser.analyse(batch.texts), task.format)
    faults = [f"{batch.name}:{line}: {cause}" for line, cause in batch.faults]
    return Result(output, len(batch.texts), sum(map(len, batch.texts)), faults, batch.done)


def run(task: Task, batches: Iterable[Batch], processes: int = 1) -> Generator[Result, None, None]:
    """The batches' results, in order."""
    if processes == 1:
        yield from (work(task, batch) for batch in batches)
        return
    # Torch's threads can hang after a fork.
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _start_worker)
    pending: deque[Future[Result]] = deque()
    try:
        for batch in batches:
            pending.append(pool.submit(work, task, batch))
            if len(pending) > _AHEAD * processes:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise InputError("A worker was killed, perhaps for want of memory. Try fewer --jobs.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)
