"""Several corpora as one stream in random order, without holding them all in memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from spacy.util import minibatch

from ..errors import InputError

_BUFFER = 20_000  # items of a stream that are shuffled together


@dataclass
class Stream:
    """A corpus that is read from its start on every pass, because it is too large to keep or is made up anew.

    `read` returns its items, and `size` says how many of them make one pass.
    """

    read: Callable[[], Iterable[Any]]
    size: int

    def __len__(self) -> int:
        return self.size


Corpus = Sequence[Any] | Stream  # a sequence may make each item only when it is asked for it


def _one_pass(corpus: Corpus, generator: np.random.Generator) -> Iterator[Any]:
    if not isinstance(corpus, Stream):
        yield from (corpus[int(index)] for index in generator.permutation(len(corpus)))
        return
    count = 0
    for buffer in minibatch(islice(corpus.read(), corpus.size), min(_BUFFER, corpus.size)):
        count += len(buffer)
        yield from _one_pass(buffer, generator)
    if not count:
        raise InputError("A stream gave no items. Its `read` must start anew each time that it is called.")


def _endless(corpus: Corpus, generator: np.random.Generator) -> Iterator[Any]:
    while True:
        yield from _one_pass(corpus, generator)


class Mixture:
    """Corpora that are read side by side, each for a number of passes an epoch.

    Iterating gives one epoch. A corpus with a fraction of a pass goes on in the next where it stopped.
    """

    def __init__(self, passes: Sequence[tuple[Corpus, float]], generator: np.random.Generator) -> None:
        self._generator = generator
        self._counts = [round(len(corpus) * times) for corpus, times in passes]
        self._sources = [_endless(corpus, generator) for corpus, _ in passes]

    def __len__(self) -> int:
        return sum(self._counts)

    def __iter__(self) -> Iterator[Any]:
        turns = np.repeat(np.arange(len(self._counts), dtype=np.uint16), self._counts)
        self._generator.shuffle(turns)
        return (next(self._sources[turn]) for turn in turns)
