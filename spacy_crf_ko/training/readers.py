"""The corpus reader for `spacy train`."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from spacy.language import Language
from spacy.training import Corpus, Example

from ..errors import InputError
from ..formats import Record, read_records
from .examples import record_example

Item = TypeVar("Item")


def split_off(items: Sequence[Item], count: int) -> tuple[list[Item], list[Item]]:
    """(the rest, `count` items for validation), the same on every run."""
    shuffled = list(items)
    random.Random(0).shuffle(shuffled)
    cut = max(len(shuffled) - count, 0)
    return shuffled[:cut], shuffled[cut:]


class RecordCorpus:
    """Examples from a file in any format that `read_records` knows, or from DocBin."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._records: list[Record] | None = None

    def __call__(self, nlp: Language) -> Iterator[Example]:
        if self.path is None:
            raise InputError("The config names no corpus: give --paths.train and --paths.dev.")
        if self.path.suffix == ".spacy" or self.path.is_dir():
            yield from Corpus(self.path)(nlp)
            return
        if self._records is None:
            self._records = read_records(self.path)
        for record in self._records:
            yield record_example(nlp, record)
