"""What takes the place of a masked string: a numbered placeholder, a partial mask or a made-up stand-in."""

import random
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from enum import StrEnum

from ..korean.particles import last_consonant

PLACEHOLDER = re.compile(r"\[(\w{1,80})_[1-9]\d{0,7}\]")
LITERAL = "TEXT"  # the label of text that happens to look like an earlier replacement
_TRIES = 100  # for a stand-in that is not in use, before a placeholder is taken


class Style(StrEnum):
    """The ways to mask."""

    NUMBERED = "numbered"
    PARTIAL = "partial"
    FAKE = "fake"


def partial_mask(original: str, label: str) -> str:
    """Star most of a string, as Korean offices do: 홍*동, 010-****-5678, 900101-1******."""
    text = unicodedata.normalize("NFKC", original)
    if label == "SECRET":
        return "*" * 8  # not even its length
    if label == "EMAIL" and "@" in text:
        user, _, domain = text.partition("@")
        return f"{_starred(user, min(2, len(user) // 3), 0)}@{domain}"
    if label == "ADDRESS":
        region = _REGION.match(text)
        kept = region[0] if region else ""
        return kept + _starred(text[len(kept) :], 0, 0)
    size = sum(map(str.isalnum, text))
    if label == "PS":
        return _starred(text, min(1, size - 1), int(size > 2))
    if label == "PHONE" and size > 8:
        return _starred(text, min(3, size - 7), 4)
    if label == "RRN" and size == 13:
        return _starred(text, 7, 0)
    if label == "CARD" and size > 13:
        return _starred(text, 4, 4)
    return _starred(text, min(3, size // 3) if size > 4 and label != "BIRTH" else 0, 0)


_REGION = re.compile(r"(?:[가-힣]{2}[시도]? |[가-힣]{2,8}[시도] )?(?:[가-힣]{1,5}[시군구] ){1,2}")


def _starred(text: str, first: int, last: int) -> str:
    """Keep so many letters and digits at each end, and the punctuation."""
    places = [i for i, character in enumerate(text) if character.isalnum()]
    hidden = set(places[first : len(places) - last])
    return "".join("*" if i in hidden else character for i, character in enumerate(text))


# `#` is a digit. Where a kind has numbers that are never issued, these are among them.
_PATTERNS = {
    "PHONE": ("010-0###-####",),
    "EMAIL": ("user#####@example.com",),
    "URL": ("https://example.com/######",),
    "RRN": ("8#0%1#-100####", "9#0%2%-200####"),
    "BRN": ("000-##-#####",),
    "CRN": ("000000-#######",),
    "CARD": ("0000-####-####-####",),
    "ACCOUNT": ("000-###-######",),
    "ADDRESS": ("한울시 가온구 누리로%#길 %#",),
    "PASSPORT": ("M000#####",),
    "LICENSE": ("00-##-######-##",),
    "PLATE": ("00#가####",),
    "INSURANCE": ("0-##########",),
    "CUSTOMS": ("P000#########",),
    "IP": ("10.1##.1##.%#",),
    "BIRTH": ("19%#-0%-1#",),
    "ID": ("user_#####",),
    "SECRET": ("pw!######",),
}
_SURNAMES, _FIRSTS = "김이박최정강조윤장임한오서신권황안송류홍", "민서도예시하지주준현승태재수은유채다소규"
_SECONDS = "준윤현민진원빈훈연영린은율솔우호서아희재후수"


def _made_up(label: str, rng: random.Random) -> str:
    if label == "PS":
        return rng.choice(_SURNAMES) + rng.choice(_FIRSTS) + rng.choice(_SECONDS)
    pattern = rng.choice(_PATTERNS[label])
    return re.sub("[#%]", lambda digit: str(rng.randint(digit[0] == "%", 9)), pattern)


def _sound(word: str) -> int:
    """The class of a word's last sound, which decides how a particle after it is spelled."""
    return {"": 0, "ㄹ": 1}.get(last_consonant(word), 2)


class Replacer:
    """Gives each string one replacement, and records it in a mapping of {replacement: original}."""

    def __init__(self, style: Style, mapping: dict[str, str], labels: Collection[str]) -> None:
        self.style, self.mapping, self._labels = style, mapping, labels
        self._by_original = {original: key for key, original in mapping.items()}
        self._counts: dict[str, int] = {}
        self._rng = random.Random(len(mapping)) if style == Style.FAKE else None
        self._in_text: set[str] = set()  # strings of the text that a stand-in could be taken for

    def reserve(self, text: str) -> list[tuple[int, int]]:
        """Keep the text's own look-alikes from being handed out. Returns those that already have been."""
        for match in PLACEHOLDER.finditer(text):
            if is_placeholder(match, self._labels) and match[0] not in self.mapping:
                self.mapping[match[0]] = match[0]
                self._by_original.setdefault(match[0], match[0])
        if self._rng:
            self._in_text.update(_LOOK_ALIKE.findall(text))
        spans = replacements(text, self.mapping) if self.mapping else ()
        return [(start, end) for start, end in spans if self.mapping[text[start:end]] != text[start:end]]

    def __call__(self, original: str, label: str) -> str:
        if self.style == Style.PARTIAL:
            return original if label == LITERAL else partial_mask(original, label)
        key = self._by_original.get(original)
        if key is None:
            key = (self._rng and self._stand_in(original, label, self._rng)) or self._placeholder(label)
            self.mapping[key], self._by_original[original] = original, key
        return key

    def _stand_in(self, original: str, label: str, rng: random.Random) -> str | None:
        for _ in range(_TRIES if label in _PATTERNS or (label == "PS" and len(original) > 1) else 0):
            made = _made_up(label, rng)
            if _sound(made) == _sound(original) and made not in self.mapping and made not in self._in_text:
                return made
        return None

    def _placeholder(self, label: str) -> str:
        name = label[:80] if label.isalnum() else re.sub(r"\W", "_", label)[:80]
        number = self._counts.get(name, 0) + 1
        while (key := f"[{name}_{number}]") in self.mapping:
            number += 1
        self._counts[name] = number
        return key


def is_placeholder(match: re.Match[str], labels: Collection[str]) -> bool:
    """Whether a match of `PLACEHOLDER` names a label, as [홍길동_1] does not."""
    return match[1] == LITERAL or match[1].upper() in labels


_SHAPES = [re.sub(r"\\#|%", r"\\d", re.escape(shape)) for shapes in _PATTERNS.values() for shape in shapes]
_LOOK_ALIKE = re.compile(f"(?=([{_SURNAMES}][{_FIRSTS}][{_SECONDS}]|{'|'.join(_SHAPES)}))")


def replacements(text: str, mapping: Mapping[str, str]) -> Iterator[tuple[int, int]]:
    """The spans of the text that are the mapping's placeholders or stand-ins."""
    done = 0
    for match in _REPLACEMENT.finditer(text):
        if match.start() >= done and match[1] in mapping:
            done = match.end(1)
            yield match.span(1)


_REPLACEMENT = re.compile(rf"(?=(\[\w{{1,80}}_\d{{1,20}}\]|{_LOOK_ALIKE.pattern[4:-2]}))")
