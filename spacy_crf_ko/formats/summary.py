"""What to know about a corpus before training on it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from .records import Record
from .terminal import table_lines

_SHOWN = 5
_RARE = 10


def text_key(record: Record) -> str:
    """Make a key that is equal for texts that differ only in spacing."""
    return "".join(record.text.split())


def summarize(train: Sequence[Record], dev: Sequence[Record] = ()) -> str:
    """Describe the training and validation data in a table of counts, and list any signs of trouble."""
    lines = table_lines([["", "training", "validation", ""], *_counts(train, dev)], numbers=True)
    if unannotated := sum(r.entities is None and r.words is None for r in (*train, *dev)):
        lines.append(f"{unannotated:,} texts have no annotation and are not used.")
    origins = {text_key(record): record.origin for record in train}
    if shared := [record for record in dev if text_key(record) in origins]:
        lines.append(f"{len(shared):,} validation texts are also training texts, which flatters scores:")
        lines += [f"  {record.origin} = {origins[text_key(record)]}" for record in shared[:_SHOWN]]
    return "\n".join([*lines, *_disputes([*train, *dev])])


def _counts(*parts: Sequence[Record]) -> Iterator[list[str]]:
    yield ["texts", *(f"{len(part):,}" for part in parts), ""]
    if any(words := [sum(bool(w.morphemes) for r in part for w in r.words or ()) for part in parts]):
        yield ["words", *(f"{count:,}" for count in words), ""]
    train, dev = (Counter(e.label for r in part for e in r.entities or ()) for part in parts)
    for label, _ in (train + dev).most_common():
        yield [
            label,
            f"{train[label]:,}",
            f"{dev[label]:,}",
            "too few to learn well" * (train[label] < _RARE),
        ]


def _disputes(records: Sequence[Record]) -> Iterator[str]:
    """Tell of the strings that have more than one label, the most disputed first."""
    uses: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        for start, end, label in record.entities or ():
            uses[record.text[start:end]][label].append(record.origin)
    if disputed := [string for string, labels in uses.items() if len(labels) > 1]:
        yield f"{len(disputed):,} strings have more than one label:"
    for string in sorted(disputed, key=lambda s: -sorted(map(len, uses[s].values()))[-2])[:_SHOWN]:
        counts = (f"{label} x{len(origins)} ({origins[0]})" for label, origins in uses[string].items())
        yield f"  {string!r}: {', '.join(counts)}"
