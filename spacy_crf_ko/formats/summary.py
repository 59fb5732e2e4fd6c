"""What to know about a corpus before training on it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from .records import Record
from .terminal import table_lines

_SHOWN = 5
_RARE = 10


@dataclass
class Summary:
    """Counts of a training and a validation corpus, and signs of trouble in them."""

    sizes: tuple[int, int]  # texts in the training and the validation data
    labels: dict[str, tuple[int, int]]  # entities in each
    words: tuple[int, int]  # words with morphemes in each
    unannotated: int
    shared: list[tuple[Record, Record]]  # a training record and a validation record with one text
    inconsistent: dict[str, dict[str, list[str]]]  # string -> label -> origins, most disputed first

    def __str__(self) -> str:
        rows = {"texts": self.sizes, **({"words": self.words} if any(self.words) else {}), **self.labels}
        table = [["", "training", "validation", ""]]
        for name, (train, dev) in rows.items():
            rare = "too few to learn well" if name in self.labels and train < _RARE else ""
            table.append([name, f"{train:,}", f"{dev:,}", rare])
        lines = table_lines(table, numbers=True)
        if self.unannotated:
            lines.append(f"{self.unannotated:,} texts have no annotation and are not used.")
        if self.shared:
            lines.append(
                f"{len(self.shared):,} validation texts are also training texts, which flatters scores:"
            )
            lines += [f"  {dev.origin} = {train.origin}" for train, dev in self.shared[:_SHOWN]]
        if self.inconsistent:
            lines.append(f"{len(self.inconsistent):,} strings have more than one label:")
        for string, uses in list(self.inconsistent.items())[:_SHOWN]:
            counts = (f"{label} x{len(origins)} ({origins[0]})" for label, origins in uses.items())
            lines.append(f"  {string!r}: {', '.join(counts)}")
        return "\n".join(lines)


def text_key(record: Record) -> str:
    """Make a key that is equal for texts that differ only in spacing."""
    return "".join(record.text.split())


def summarize(train: Sequence[Record], dev: Sequence[Record] = ()) -> Summary:
    in_train, in_dev = (Counter(e.label for r in part for e in r.entities or ()) for part in (train, dev))
    words = [sum(bool(w.morphemes) for r in part for w in r.words or ()) for part in (train, dev)]
    uses: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for record in (*train, *dev):
        for start, end, label in record.entities or ():
            uses[record.text[start:end]][label].append(record.origin)
    disputed = [string for string, labels in uses.items() if len(labels) > 1]
    disputed.sort(key=lambda string: -sorted(map(len, uses[string].values()))[-2])
    by_text = {text_key(record): record for record in train}
    return Summary(
        sizes=(len(train), len(dev)),
        labels={label: (in_train[label], in_dev[label]) for label, _ in (in_train + in_dev).most_common()},
        words=(words[0], words[1]),
        unannotated=sum(r.entities is None and r.words is None for r in (*train, *dev)),
        shared=[(by_text[text_key(record)], record) for record in dev if text_key(record) in by_text],
        inconsistent={string: dict(uses[string]) for string in disputed},
    )
