"""Batches to finished output, in this process or in several."""

import gc
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import InputError
from ..formats.tables.batches import Batch
from .outputs import OutputFormat, render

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


class Worker:
    """Loads the pipeline at its first batch, so that a failure to load is that batch's error."""

    def __init__(self, task: Task) -> None:
        self._task = task

    @cached_property
    def _analyser(self) -> "TextAnalyser":
        from .analyser import TextAnalyser  # a parent that only reads and writes needs no spaCy

        analyser = TextAnalyser(self._task.model, self._task.words)
        gc.freeze()  # or the collector walks through all of spaCy again and again
        return analyser

    def __call__(self, batch: Batch) -> Result:
        batch.drop(self._analyser.faults(batch.texts))
        output = render(batch, self._analyser.analyse(batch.texts), self._task.format)
        faults = [f"{batch.name}:{line}: {cause}" for line, cause in batch.faults]
        return Result(output, len(batch.texts), sum(map(len, batch.texts)), faults, batch.done)

    def attempt(self, batch: Batch) -> Result | InputError:
        """For another process, which raises the error in its place among the results."""
        try:
            return self(batch)
        except InputError as error:
            return error


def run(task: Task, batches: Iterable[Batch], processes: int = 1) -> Generator[Result, None, None]:
    """The batches' results, in order."""
    if processes == 1:
        yield from map(Worker(task), batches)
        return
    pool = _Pool(task, processes)
    pending: deque[Future[Result]] = deque()
    try:
        for batch in batches:
            pending.append(pool.submit(batch))
            if len(pending) > _AHEAD * processes:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.close()


class _Pool:
    """Processes with a pipe each. The standard pools share one, and hang if a worker dies while writing."""

    def __init__(self, task: Task, size: int) -> None:
        context = multiprocessing.get_context("spawn")  # Torch's threads can hang after a fork
        self._threads, self._processes = ThreadPoolExecutor(size), []
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(size):
            ours, theirs = context.Pipe()
            self._processes.append(context.Process(target=_serve, args=(task, theirs), daemon=True))
            self._processes[-1].start()
            theirs.close()
            self._idle.put(ours)

    def submit(self, batch: Batch) -> Future[Result]:
        return self._threads.submit(self._ask, batch)

    def _ask(self, batch: Batch) -> Result:
        pipe = self._idle.get()
        try:
            pipe.send(batch)
            result = pipe.recv()
        except (EOFError, OSError):
            raise InputError("A worker ended early. If memory ran out, try fewer --jobs.") from None
        finally:
            self._idle.put(pipe)
        if isinstance(result, InputError):
            raise result
        return result

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.join()
        self._threads.shutdown(cancel_futures=True)


def _serve(task: Task, pipe: Any) -> None:
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    sys.stdout = sys.stderr  # only the parent writes output
    worker = Worker(task)
    with suppress(EOFError, ConnectionError):  # the parent is gone
        while True:
            pipe.send(worker.attempt(pipe.recv()))
