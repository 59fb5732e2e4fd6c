"""Find again what was found once, however it is typed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ..korean.cleaning import clean
from ..korean.hashing import to_text
from .person_names import given_name

Marked = tuple[int, int, str]  # start, end, label

_INSIDE_LATIN_OR_NUMBER = re.compile(r"(?<=[A-Za-z])[A-Za-z]|(?<=\d)\d")


def with_repeats(
    texts: Sequence[str], spans: Sequence[list[Marked]], known: Mapping[str, str]
) -> list[list[Marked]]:
    """Each text's spans, and every occurrence of any of their strings or of the `known` {string: label}.

    홍길동 also brings 길동, where that starts a word. One character alone is too common to look for.
    """
    found = dict(known)
    for text, marked in zip(texts, spans, strict=True):
        for start, end, label in marked:
            found.setdefault(text[start:end], label)
    labels = {to_text(clean(string).codes): label for string, label in found.items()}
    labels = {string: label for string, label in labels.items() if len(string) > 1}
    if not labels:
        return list(spans)
    names = [word for string, label in labels.items() if label == "PS" for word in string.split()]
    given = {part for name in names if given_name(name) for part in (name, given_name(name))} - labels.keys()
    search = _Search(labels | dict.fromkeys(given, "PS"), given)
    return [[*marked, *search(text)] for text, marked in zip(texts, spans, strict=True)]


class _Search:
    """Looks strings up by their first two characters, so that many of them cost no more than few."""

    def __init__(self, labels: dict[str, str], word_initial: set[str]) -> None:
        self._labels, self._word_initial = labels, word_initial
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for string in labels:
            self._lengths[string[:2]].add(len(string))
        firsts, seconds = (re.escape("".join(set(column))) for column in zip(*self._lengths, strict=True))
        self._starts = re.compile(f"(?=([{firsts}][{seconds}]))")

    def __call__(self, typed: str) -> Iterator[Marked]:
        _, codes, _, bounds = clean(typed)
        text, done = to_text(codes), 0
        for match in self._starts.finditer(text):
            start = match.start()
            if start < done or match[1] not in self._lengths or _INSIDE_LATIN_OR_NUMBER.match(text, start):
                continue
            for length in sorted(self._lengths[match[1]], reverse=True):
                string = text[start : start + length]
                if string not in self._labels or _INSIDE_LATIN_OR_NUMBER.match(text, start + len(string)):
                    continue
                if string not in self._word_initial or not text[start - 1 : start].isalpha():
                    done = start + len(string)
                    yield int(bounds[start]), int(bounds[done]), self._labels[string]
                    break
