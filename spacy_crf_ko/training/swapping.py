"""New training sentences from old ones, with other names in the places of theirs."""

import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..formats import Entity, Record
from ..korean.particles import respell_particle
from .mixing import Corpus, Stream

_INVENTED = 0.4  # the share of swapped names that no list has, so that a model must read the context too
_LEAST, _MOST = 300, 2000  # swapped sentences an epoch


def invent_name(names: Sequence[str], chance: random.Random) -> str:
    """A name that looks like these: one with other digits, or one's beginning joined to another's end."""
    first, second = chance.choice(names), chance.choice(names)
    if re.search("[0-9]", first):
        return re.sub("[1-9]", lambda _: str(chance.randint(1, 9)), first)
    if " " in first and " " in second:
        return f"{first.split()[0]} {second.split()[-1]}"
    if " " in first + second or min(len(first), len(second)) < 3:
        return first
    return first[: (len(first) + 1) // 2] + second[len(second) // 2 :]


def swap_names(record: Record, choose: Callable[[str, Entity], str]) -> Record:
    """A copy in which each entity is what `choose(name, entity)` returns, with particles that agree.

    A name that occurs twice is replaced by the same one twice. Morphemes and stretches that are known
    to be outside are not carried over.
    """
    old = sorted(record.entities or ())
    starts = [entity.start for entity in old] + [len(record.text)]
    text, entities = record.text[: starts[0]], []
    chosen: dict[tuple[str, str], str] = {}
    for entity, next_start in zip(old, starts[1:], strict=True):
        name = record.text[entity.start : entity.end]
        if (name, entity.label) not in chosen:
            chosen[name, entity.label] = choose(name, entity)
        new = chosen[name, entity.label]
        entities.append(Entity(len(text), len(text) + len(new), entity.label))
        text += new + respell_particle(record.text[entity.end : next_start], name, new)
    return replace(record, text=text, entities=entities, words=None, outside=())


def swapping_stream(records: Sequence[Record], names: Mapping[str, Sequence[str]], seed: int) -> Corpus:
    """The records that have entities, made anew on every pass with other `names` of the same labels."""
    chance = random.Random(seed)
    sources = [record for record in records if record.entities and record.complete_labels != ()]

    def choose(name: str, entity: Entity) -> str:
        others = names[entity.label]
        if chance.random() >= _INVENTED:
            return chance.choice(others)
        if " " in chance.choice(others) and chance.random() < 0.5:  # so that two words make one name
            return f"{invent_name(others, chance).split()[0]} {invent_name(others, chance).split()[-1]}"
        return invent_name(others, chance)

    def read() -> Iterator[Record]:
        while True:
            yield swap_names(chance.choice(sources), choose)

    return Stream(read, min(max(len(sources), _LEAST), _MOST)) if sources else []
