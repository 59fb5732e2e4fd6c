"""The job on Ray Data. This machine reads and writes, and a pool of actors analyses."""

import logging
import os
import pickle
from collections.abc import Generator, Iterator
from contextlib import chdir
from typing import Any

from ..errors import InputError, require_extra
from ..formats.tables.sources import Source
from ..formats.text import STANDARD_INPUT
from .local_ray import local_ray
from .task import Result, Task
from .workers import Worker

_QUEUED_BYTES = 200_000_000


def run_on_ray(task: Task, source: Source, actors: int | None) -> Generator[Result, None, None]:
    """Yield the results in order, from the cluster at RAY_ADDRESS or a local one. None is an actor a CPU."""
    if STANDARD_INPUT in source.paths:
        raise InputError("--ray reads files: name them with --input.")
    require_extra("--ray", "ray", "ray")
    address = os.environ.get("RAY_ADDRESS") or "local"
    with local_ray(num_cpus=actors, log_to_driver=False) if address == "local" else _connect(address):
        for row in _dataset(task, source, actors).iter_batches(batch_size=1, batch_format="pyarrow"):
            result = _unpack(row)
            if isinstance(result, InputError):
                raise result
            yield result


def _connect(address: str) -> Any:
    import ray

    try:
        return ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except ConnectionError as error:
        raise InputError(f"RAY_ADDRESS={address}: {error}") from None


def _dataset(task: Task, source: Source, actors: int | None) -> Any:
    import ray.data

    logging.getLogger("ray.data").setLevel(logging.ERROR)
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.target_max_block_size = 1  # a row is already a whole batch, and goes on at once
    context.execution_options.preserve_order = True
    limits = ray.data.ExecutionResources.for_limits(object_store_memory=_QUEUED_BYTES)
    context.execution_options.resource_limits = limits

    # Actors may start in another folder.
    model = os.path.abspath(task.model) if task.model and os.path.exists(task.model) else task.model
    task = task._replace(model=model, words=tuple(path.resolve() for path in task.words))
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    cpus = max(1, int(ray.available_resources().get("CPU", 0)))
    pool = ray.data.ActorPoolStrategy(min_size=1, max_size=actors, initial_size=actors or cpus)
    rows: dict[str, Any] = {"batch_size": 1, "batch_format": "pyarrow"}
    start: Any = ray.data.from_items([0])
    return start.map_batches(
        _read, fn_args=(source, os.getcwd()), num_cpus=0, label_selector=here, **rows
    ).map_batches(_Actor, fn_constructor_args=(task,), num_cpus=1, compute=pool, **rows)


def _pack(value: Any) -> Any:
    import pyarrow

    return pyarrow.table({"value": [pickle.dumps(value)]})


def _unpack(row: Any) -> Any:
    return pickle.loads(row["value"][0].as_py())


# An InputError travels as a row, so that it reaches the user in its place and with no traceback.
def _read(_: Any, source: Source, folder: str) -> Iterator[Any]:
    try:
        with chdir(folder):
            yield from map(_pack, source.batches())
    except InputError as error:
        yield _pack(error)


class _Actor:
    def __init__(self, task: Task) -> None:
        self._worker = Worker(task)

    def __call__(self, row: Any) -> Any:
        batch = _unpack(row)
        try:
            return row if isinstance(batch, InputError) else _pack(self._worker(batch))
        except InputError as error:
            return _pack(error)
