"""An entity's text with its surroundings, in the one spelling that the rules are written for."""

import re
import unicodedata
from typing import NamedTuple

Value = dict[str, int | float | str]

_BEFORE, _AFTER = 400, 80  # characters of context
_NEAR = 24  # of those, how many a cue just before the entity may take
_ODD_SPACE = re.compile(r"\s\s+|[^\S ]")
_MARKS = dict(zip("∼〜−–—‘’ᆞ∙•兆億萬千百弗", "~~---''···조억만천백불", strict=True))
_ODD_MARK = re.compile(f"[{''.join(_MARKS)}\u200b\ufeff]")
_STRAY_OPENING = re.compile(r"\s*(?:\) ?[~∼-]?\s*)?")  # an entity may be cut as in 3일(목<)~5일>

_TIME_UNIT = "년대|학년도|년|개월|월|분기|주일|주|일|세기|시간|시|분|초"
_LACKS_UNIT = re.compile(rf"(?<![\d./-])\d+(?= ?(?:(?:[~·-]|, ?|에서|내지) ?\d+ ?){{1,4}}({_TIME_UNIT}))")
_UNIT_OUTSIDE = re.compile(
    rf"(?<=\d)\d*여?(?:{_TIME_UNIT})|(?<=여) ?(?:{_TIME_UNIT})|(?<=시)간|(?<=개)월|(?<=년)대(?![가-힣])"
)
_SAYS_TIME = re.compile(r"년|월|달(?!러)|[일분초시]|주(?:일|간| 동안)")


def _plain(text: str) -> str:
    """Give marks and spaces one spelling. A lone line break may be a wrap, but a tab ends a table's cell."""
    text = _ODD_MARK.sub(lambda mark: _MARKS.get(mark[0], ""), unicodedata.normalize("NFKC", text))
    return _ODD_SPACE.sub(lambda gap: "\n" if "\t" in gap[0] or gap[0].count("\n") > 1 else " ", text)


class Passage(NamedTuple):
    """An entity's text, and some of the text on either side of it."""

    before: str
    text: str
    after: str

    @classmethod
    def of(cls, text: str, start: int, end: int) -> "Passage":
        own = text[start:end]
        start, end = end - len(_STRAY_OPENING.sub("", own, 1)), start + len(own.rstrip())
        parts = text[max(start - _BEFORE, 0) : start], text[start:end], text[end : end + _AFTER]
        return cls(*map(_plain, parts))

    def follows(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Search the last few characters before the entity, for a pattern that ends in `$`."""
        return pattern.search(self.before, max(len(self.before) - _NEAR, 0))

    def moved(self, start: int, end: int) -> "Passage":
        """The same text with other edges, both counted from the entity's present start."""
        whole, base = "".join(self), len(self.before)
        return Passage(whole[: base + start], whole[base + start : base + end], whole[base + end :])

    def says_time(self) -> bool:
        return _SAYS_TIME.search(self.text) is not None and not self.text.endswith((" 분", "한분", "두분"))

    def with_time_units(self) -> "Passage":
        """Give every number its own unit: 3~5일 becomes 3일~5일, and 3 before 일 takes it in."""
        whole, start = "".join(self), len(self.before)
        end = start + len(self.text)
        if outside := _UNIT_OUTSIDE.match(whole, end):
            end = outside.end()
        for number in reversed(list(_LACKS_UNIT.finditer(whole, max(start - _NEAR, 0), end + _NEAR))):
            at, unit = number.end(), number[1]
            if at <= end:
                whole = whole[:at] + unit + whole[at:]
                start, end = start + len(unit) * (at <= start), end + len(unit)
        return Passage(whole[:start], whole[start:end], whole[end:])
