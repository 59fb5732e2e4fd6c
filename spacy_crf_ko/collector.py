"""The garbage collector takes 0.2 s to search spaCy and Torch, so work that makes no cycles pauses it."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def age_objects() -> None:
    """Count all objects as old without a search, which many new ones would soon bring on."""
    if not gc.get_freeze_count():  # else the program has frozen some, which must stay so
        gc.freeze()
        gc.unfreeze()
