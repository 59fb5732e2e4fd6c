"""The plain records that every corpus format is read into and written from."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..korean.tagset import Morpheme


class Entity(NamedTuple):
    """A labelled stretch of a record's text, in characters."""

    start: int
    end: int
    label: str


class Word(NamedTuple):
    """A stretch of a record's text with its gold analysis; an empty value is unknown."""

    start: int
    end: int
    morphemes: tuple[Morpheme, ...] = ()
    tag: str = ""
    pos: str = ""


@dataclass
class Record:
    """One text and what is known of it. `None` means not annotated; `[]` means there are none."""

    text: str
    entities: list[Entity] | None = None
    words: list[Word] | None = None
    # The entity labels that are marked wherever they occur. None: all of them. Unmarked text may
    # hold an entity of any other label, so () leaves everything outside `entities` unknown.
    complete_labels: tuple[str, ...] | None = None
    origin: str = field(default="", compare=False)  # "file:line", for messages
    outside: tuple[tuple[int, int], ...] = ()  # of partial labels: stretches known to hold no entity
