"""The checks that every record passes on its way in, so that no entity vanishes silently."""

import re
from collections.abc import Callable, Iterable
from itertools import chain

from ..errors import InputError
from .records import Entity, Record
from .text import SURROGATE

_SHOWN = 20
_INSIDE_SYLLABLE = re.compile("(?<=[\u1100-\u1112])[\u1161-\u1175]|(?<=[\u1161-\u1175])[\u11a8-\u11c2]")


class Problems:
    """Faults of single records, gathered so that one run reports them all."""

    def __init__(self) -> None:
        self._causes: dict[int, list[str]] = {}

    def add(self, record: Record, cause: str) -> None:
        self._causes.setdefault(id(record), []).append(cause)

    def __contains__(self, record: Record) -> bool:
        return id(record) in self._causes

    def settle(self, records: list[Record], on_invalid: Callable[[str], None] | None = None) -> list[Record]:
        """Check the records' spans. Raise every fault at once, or report each and leave its record out."""
        spellings: dict[tuple[str, str], tuple[str, str]] = {}
        for record in records:
            self._check(record)
            labels = {("label", entity.label) for entity in record.entities or ()}
            tags = {("tag", tag) for word in record.words or () for _, tag in word.morphemes}
            for kind, name in sorted(labels | tags):
                first, origin = spellings.setdefault((kind, name.casefold()), (name, record.origin))
                if name != first:
                    self.add(record, f"{kind} {name!r} is spelled {first!r} at {origin}")
        messages = [f"{r.origin}: {cause}" for r in records for cause in self._causes.get(id(r), ())]
        if on_invalid is not None:
            for message in messages:
                on_invalid(message)
        elif messages:
            more = [f"... and {len(messages) - _SHOWN} more"] if len(messages) > _SHOWN else []
            advice = "Correct these records, or leave them out with --skip-invalid."
            raise InputError("\n".join([*messages[:_SHOWN], *more, advice]))
        return [record for record in records if id(record) not in self._causes]

    def _check(self, record: Record) -> None:
        text = record.text
        if SURROGATE.search(text):
            self.add(record, "the text holds half of a surrogate pair, which is not a character")
        at = 0
        for word in record.words or ():
            if not at <= word.start < word.end <= len(text):
                self.add(record, f"token {word.start}-{word.end} overlaps another or lies outside the text")
            at = word.end
        if record.entities:
            trimmed = sorted({e for entity in record.entities if (e := self._trim(record, entity))})
            furthest = None
            for entity in trimmed:
                if furthest and entity.start < furthest.end:
                    self.add(record, f"{_show(text, furthest)} overlaps {_show(text, entity)}")
                if not furthest or entity.end > furthest.end:
                    furthest = entity
            record.entities = trimmed
        if record.outside:
            known = sorted([*record.outside, *(entity[:2] for entity in record.entities or ())])
            edges = [0, *chain.from_iterable(known), len(text)]
            if edges != sorted(edges):
                self.add(record, 'a stretch of "outside" overlaps another span or lies outside the text')

    def _trim(self, record: Record, entity: Entity) -> Entity | None:
        start, end, label = entity
        covered = record.text[start:end]
        if start < 0 or end > len(record.text):
            self.add(
                record, f"{label} span {start}-{end} lies outside the text of {len(record.text)} characters"
            )
        elif not covered.strip():
            self.add(record, f"{label} span {start}-{end} covers no text")
        elif _INSIDE_SYLLABLE.match(record.text, start) or _INSIDE_SYLLABLE.match(record.text, end):
            self.add(record, f"{label} span {start}-{end} cuts a syllable: the text is decomposed (NFD)")
        elif not label.strip():
            self.add(record, f"span {start}-{end} {covered!r} has no label")
        else:
            return Entity(end - len(covered.lstrip()), start + len(covered.rstrip()), label.strip())
        return None


def decode_tags(record: Record, tags: Iterable[tuple[int, int, int, str, str]], problems: Problems) -> None:
    """Set a record's entities from the tokens that are not tagged O.

    Each is given as its number, start, end, place (B, I, E or S, or their BILOU names) and label.
    An I that continues nothing opens an entity, as in IOB1.
    """
    entities: list[Entity] = []
    open_at = -1
    for number, start, end, place, label in tags:
        if place in "IMEL" and open_at == number and label in ("", entities[-1].label):
            entities[-1] = entities[-1]._replace(end=end)
        elif label:
            entities.append(Entity(start, end, label))
        else:
            problems.add(record, f"{record.text[start:end]!r} is tagged I, but no entity is open")
            continue
        open_at = number + 1 if place in "BIM" else -1
    record.entities = entities


def _show(text: str, entity: Entity) -> str:
    return f"{entity.label} {entity.start}-{entity.end} {text[entity.start : entity.end]!r}"
