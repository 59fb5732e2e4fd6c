"""Spread a stream of batches over worker processes, and give the results in order."""

import gc
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from queue import SimpleQueue
from typing import Any, TypeVar

from .errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 3  # batches in flight for each process
# Characters that one process gets through while workers start: forked, or importing spaCy anew.
_WORTH_A_FORK, _WORTH_A_SPAWN = 40_000, 1_500_000


def process_count(jobs: int | None) -> int:
    """Count processes as scikit-learn does: None is one, -1 is every core, and -2 all but one."""
    if jobs is None or jobs > 0:
        return jobs or 1
    if jobs == 0:
        raise InputError("The number of processes is 1 or more, or -1 for every core, and not 0.")
    from joblib import cpu_count  # it heeds a container's limit, but takes a tenth of a second to import

    return max(cpu_count() + 1 + jobs, 1)


def map_texts(
    function: Callable[[list[str]], Result], batches: Iterable[list[str]], jobs: int | None
) -> Iterator[Result]:
    """Map batches of texts for a caller's program. Workers start in its usual way, if the input repays it."""
    processes, batches = process_count(jobs), iter(batches)
    if processes == 1:
        return map(function, batches)
    method = multiprocessing.get_start_method(allow_none=True) or multiprocessing.get_all_start_methods()[0]
    head, characters = [], 0
    for batch in batches:
        head.append(batch)
        characters += sum(map(len, batch))
        if len(head) > 1 and characters >= (_WORTH_A_FORK if method == "fork" else _WORTH_A_SPAWN):
            function([head[0][0][:200]])  # kernels load here once, and not in each worker
            return in_processes(function, chain(head, batches), processes, method)
    return map(function, head)


def in_processes(
    function: Callable[[Item], Result], items: Iterable[Item], processes: int, start_method: str = "spawn"
) -> Generator[Result, None, None]:
    """Work like `map`, in so many processes. A worker's exception is raised in its place among the results.

    Workers are spawned unless the caller knows better, as Torch's threads can hang after a fork.
    """
    if processes == 1:
        yield from map(function, items)
        return
    pool = _Pool(function, processes, start_method)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(item))
            if len(pending) > _AHEAD * processes:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.close()


class _Pool:
    """Processes with a pipe each.

    The pools of `concurrent.futures` and joblib share one pipe, and hang if a worker is killed while writing.
    """

    def __init__(self, function: Callable[[Any], Any], size: int, start_method: str) -> None:
        context: Any = multiprocessing.get_context(start_method)
        self._threads, self._processes, ends = ThreadPoolExecutor(size), [], []
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(size):
            ours, theirs = context.Pipe()
            ends.append(ours)
            inherited = ends if start_method == "fork" else []
            self._processes.append(
                context.Process(target=_serve, args=(function, theirs, inherited), daemon=True)
            )
            self._processes[-1].start()
            theirs.close()
            self._idle.put(ours)

    def submit(self, item: Any) -> Future[Any]:
        return self._threads.submit(self._ask, item)

    def _ask(self, item: Any) -> Any:
        pipe = self._idle.get()
        try:
            pipe.send(item)
            result = pipe.recv()
        except (EOFError, OSError):
            raise InputError("A worker ended early. If memory ran out, try fewer jobs.") from None
        finally:
            self._idle.put(pipe)
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.join()
        self._threads.shutdown(cancel_futures=True)


def _serve(function: Callable[[Any], Any], pipe: Any, inherited: list[Any]) -> None:
    for end in inherited:  # or the pipes would stay open when the parent is killed
        end.close()
    gc.freeze()  # a search through the parent's objects would copy all their pages
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    sys.stdout = sys.stderr  # only the parent writes output
    with suppress(EOFError, ConnectionError):  # the parent is gone
        while True:
            item = pipe.recv()
            result: Any
            try:
                result = function(item)
            except Exception as error:
                result = error
            pipe.send(result)
