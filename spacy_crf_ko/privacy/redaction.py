"""Replace personal information with numbered placeholders, and put it back."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import overload

from spacy.language import Language

from ..bundled import load
from ..errors import InputError
from .identifiers import LABELS
from .likely_entities import NAME, entity_labels, likely_entities
from .repeats import Marked, with_repeats

DEFAULT_LABELS = (NAME, *LABELS)
DEFAULT_THRESHOLD = 0.08
_PLACEHOLDER = re.compile(r"\[\w{1,80}_\d{1,20}\]")
_LITERAL = "TEXT"  # text that looks like a placeholder


@cache
def _bundled() -> Language:
    return load(exclude=["crf_morph", "crf_spacer"])


@overload
def redact(
    text: str,
    labels: Iterable[str] = ...,
    *,
    mapping: dict[str, str] | None = ...,
    threshold: float = ...,
    nlp: Language | None = ...,
) -> str: ...
@overload
def redact(
    text: list[str],
    labels: Iterable[str] = ...,
    *,
    mapping: dict[str, str] | None = ...,
    threshold: float = ...,
    nlp: Language | None = ...,
) -> list[str]: ...
def redact(
    text: str | list[str],
    labels: Iterable[str] = DEFAULT_LABELS,
    *,
    mapping: dict[str, str] | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    nlp: Language | None = None,
) -> str | list[str]:
    """Mask a text, or a list of them as one conversation. What is found once is masked everywhere.

    A `mapping` is filled with {placeholder: original} for `restore`, and its entries are used again.
    A span is masked when its probability reaches `threshold`.
    """
    texts = [text] if isinstance(text, str) or not isinstance(text, Iterable) else list(text)
    mapping = {} if mapping is None else mapping
    known = {original: _label(key) for key, original in mapping.items() if not _PLACEHOLDER.match(original)}
    spans = with_repeats(texts, _find(texts, labels, threshold, nlp), known)
    placeholders = _Placeholders(mapping, texts)
    masked = [placeholders.mask(*pair) for pair in zip(texts, spans, strict=True)]
    return masked[0] if isinstance(text, str) else masked


def restore(text: str, mapping: Mapping[str, str]) -> str:
    """Undo `redact`, in its output or in any text that quotes its placeholders."""
    return _PLACEHOLDER.sub(lambda match: mapping.get(match[0], match[0]), text)


def _find(
    texts: Sequence[str], labels: Iterable[str], threshold: float, nlp: Language | None
) -> list[list[Marked]]:
    if not 0 < threshold <= 1:
        raise InputError(f"The threshold is a probability above 0 and at most 1, not {threshold}.")
    nlp = nlp or _bundled()
    available = {label.upper(): label for label in entity_labels(nlp)}
    wanted = {label.strip().upper() for label in ([labels] if isinstance(labels, str) else labels)}
    if not wanted or not wanted <= available.keys():
        missing = ", ".join(sorted(wanted - available.keys())) or "an empty list of types"
        raise InputError(f"Can't mask {missing}: this pipeline finds {', '.join(available.values())}.")
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise InputError(f"Text {number} is {type(text).__name__}, not a string.")
        if len(text) > nlp.max_length:
            raise InputError(f"Text {number} is over {nlp.max_length:,} characters: split it into lines.")
    blanked = (_PLACEHOLDER.sub(lambda match: "…" * len(match[0]), text) for text in texts)
    return list(likely_entities(nlp, blanked, {available[label] for label in wanted}, threshold))


def _label(placeholder: str) -> str:
    return placeholder[1:].rpartition("_")[0]


class _Placeholders:
    """Numbers strings, skipping the numbers that the mapping or the texts already hold."""

    def __init__(self, mapping: dict[str, str], texts: Sequence[str]) -> None:
        self._mapping = mapping
        for text in texts:
            for literal in _PLACEHOLDER.findall(text):
                mapping.setdefault(literal, literal)
        self._by_original = {original: key for key, original in mapping.items()}
        self._counts: Counter[str] = Counter()

    def mask(self, text: str, spans: list[Marked]) -> str:
        literals = [(*match.span(), _LITERAL) for match in _PLACEHOLDER.finditer(text)]
        parts, done = [], 0
        for start, end, label in _merged(spans + literals):
            parts += [text[done:start], self._placeholder(text[start:end], label)]
            done = end
        return "".join(parts) + text[done:]

    def _placeholder(self, original: str, label: str) -> str:
        name = re.sub(r"\W", "_", label)[:80]
        while original not in self._by_original:
            self._counts[name] += 1
            if (key := f"[{name}_{self._counts[name]}]") not in self._mapping:
                self._mapping[key], self._by_original[original] = original, key
        return self._by_original[original]


def _merged(spans: list[Marked]) -> Iterator[Marked]:
    """Overlapping spans become one, labelled like the first and longest."""
    current = None
    for start, end, label in sorted(spans, key=lambda span: (span[0], -span[1])):
        if current and start < current[1]:
            current = current[0], max(end, current[1]), current[2]
        else:
            if current:
                yield current
            current = start, end, label
    if current:
        yield current
