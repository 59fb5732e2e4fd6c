"""Validation data that says how a model will do on new text, and a warning where it can't."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..formats import Record
from ..formats.summary import text_key
from .readers import split_off

_SHARE, _MOST = 0.1, 1000
_SHINGLE, _COPIED = (
    5,
    0.8,
)  # a text is a near copy if training has this share of its runs of so many characters


def names_in(records: Iterable[Record]) -> dict[str, list[str]]:
    """The distinct strings of each label."""
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for record in records:
        for start, end, label in record.entities or ():
            names[label][record.text[start:end]] = None
    return {label: list(strings) for label, strings in names.items()}


def held_out_texts(records: Sequence[Record]) -> set[str]:
    """The keys of a tenth of the texts. Where names recur, some hold all the mentions of a few."""
    keys = list(dict.fromkeys(map(text_key, records)))
    wanted = min(int(len(keys) * _SHARE), _MOST)
    mentions: dict[str, set[str]] = defaultdict(set)
    for record in (record for record in records if not record.outside):  # a list's matches test nothing
        key = text_key(record)
        for start, end, _ in record.entities or ():
            mentions[record.text[start:end]].add(key)
    held_out: set[str] = set()
    if 2 * sum(len(texts) == 1 for texts in mentions.values()) < len(mentions):  # else chance gives new names
        for texts in sorted(split_off(list(mentions.values()), 0)[0], key=len)[: len(mentions) // 10 + 1]:
            if len(held_out | texts) <= (wanted + 1) // 2:
                held_out |= texts
    return held_out.union(split_off([key for key in keys if key not in held_out], wanted - len(held_out))[1])


def _shingles(record: Record) -> set[str]:
    parts, done = [], 0
    for start, end, _ in record.entities or ():
        parts.append(record.text[done:start])
        done = end + 1  # the particle goes too, as it varies with the name
    text = "".join("\0".join([*parts, record.text[done:]]).split())
    return {text[i : i + _SHINGLE] for i in range(max(len(text) - _SHINGLE + 1, 1))}


def count_near_copies(train: Iterable[Record], dev: Sequence[Record]) -> int:
    """How many validation texts repeat the training texts' wording, whatever their names."""
    own = list(map(_shingles, dev))
    new = set().union(*own)
    for record in train:
        new -= _shingles(record)
    return sum(len(shingles & new) <= (1 - _COPIED) * len(shingles) for shingles in own)
