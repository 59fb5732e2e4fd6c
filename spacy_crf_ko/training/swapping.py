"""New training sentences from old ones, with other names in the places of theirs."""

from collections.abc import Callable
from dataclasses import replace

from ..formats import Entity, Record
from ..korean.particles import respell_particle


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
