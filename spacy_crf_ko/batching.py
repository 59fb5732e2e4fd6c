"""The one way that a stream is cut into batches."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

Item = TypeVar("Item")


def batches(
    items: Iterable[Item], most_length: int, most_items: int = sys.maxsize, length: Callable[[Any], int] = len
) -> Iterator[list[Item]]:
    """Lists that close once their items' lengths add up to `most_length`, or at `most_items`.

    They keep the order given, which spaCy's `minibatch_by_words` does not around a long item.
    """
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += length(item)
        if len(batch) >= most_items or total >= most_length:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
