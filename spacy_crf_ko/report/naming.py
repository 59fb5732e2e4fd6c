"""Readable names for hashed features, recovered from a text in which they occur."""

from functools import cached_property

from ..features.templates import parse_template
from ..features.units import KOREAN, Units
from ..korean.analysis import CHAR
from ..korean.hangul import FIRST_LEAD, FIRST_TAIL, FIRST_VOWEL
from ..korean.hashing import hash_text, to_text
from ..korean.mecab import parser

_PLACES = ("space", "first", "middle", "last", "only")
_KINDS = "- space break syllable jamo digit upper lower hanja foreign symbol emoji mark".split()  # noqa: SIM905
_JAMO = {"lead": FIRST_LEAD - 1, "vowel": FIRST_VOWEL - 1, "tail": FIRST_TAIL - 2}
_REACH = 200  # characters around a unit that hold everything its features read


class FeatureNames:
    """Names the features of one text, as in `form[1]=교수 place=last`."""

    def __init__(self, units: Units, binding: str) -> None:
        self._units, self._binding = units, binding
        self._strings: dict[int, str] = {}
        self._read: set[int] = set()

    @cached_property
    def _cleaned(self) -> str:
        return to_text(self._units.values[:, CHAR].copy())

    def name(self, template: str, unit: int) -> str:
        self._learn_strings(unit // _REACH)
        terms = [
            f"{name}{f'[{offset}]' if offset else ''}={self._value(name, offset, unit)}"
            for name, offset in parse_template(template)
        ]
        return " ".join(terms) or template

    def _learn_strings(self, stretch: int) -> None:
        """Hash whatever an attribute may hold here: pieces of words, and the fields of MeCab's output."""
        if stretch in self._read:
            return
        self._read.add(stretch)
        text = self._cleaned[max(stretch - 1, 0) * _REACH : (stretch + 2) * _REACH]
        strings = set()
        for word in text.split():
            strings.add(word)
            strings.update(word[i : i + n] for i in range(len(word)) for n in range(1, 9))
        for piece in text.split("\n"):
            for line in parser(self._binding)(piece).splitlines():
                surface, _, description = line.partition("\t")
                fields = description.split(",")
                strings.update((surface, *fields))
                for tag in (part.partition("/")[2][:3] for part in fields[-1].split("+")):
                    self._strings |= {hash_text(tag) + i: f"{tag}:{place}" for i, place in enumerate(_PLACES)}
        self._strings |= {hash_text(string): string for string in strings}

    def _value(self, name: str, offset: int, unit: int) -> str:
        table = self._units.values
        column, back, ahead = self._units.schema.attributes[name]
        for _ in range(abs(offset)):
            distance = int(table[unit, ahead if offset > 0 else back])
            if not distance:
                return "(edge)"
            unit += distance if offset > 0 else -distance
        value = int(table[unit, column])
        if name in ("place", "word_place") or (name == "part_tag" and value < len(_PLACES)):
            return _PLACES[value]
        if name == "kind":
            return _KINDS[value]
        if name == "length" or name not in KOREAN.attributes:  # the lexicon numbers its classes
            return str(value)
        if name in _JAMO:
            return chr(_JAMO[name] + value) if value > (name == "tail") else "(none)"
        if value <= 1:
            return "(none)"
        if name in ("char", "glyph", "ending"):
            return chr(value) if chr(value).strip() else "␣"
        return self._strings.get(value, f"#{value:08x}")
