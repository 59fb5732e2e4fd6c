"""From morphemes to the words that a person would look up: 공부 + 하 + 였 + 다 is 공부하다."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from .tagset import conjugates, universal_pos

Piece = tuple[str, str, int, int]  # a morpheme's form and tag, and its token's start and end

INFLECTING = frozenset(("들", "님", "네", "끼리", "씩", "쯤"))  # suffixes that make no new word
# A letter for each morpheme: prefix, root, suffix of a noun, suffix that makes a verb, verb, or none.
# A capital shows that a space comes first.
_WORD = re.compile("(?:[Pp]p?r|[RrP]|p)s{0,3}x?|[VvXx]")


class Headword(NamedTuple):
    """A word in its dictionary form, made of the morphemes first:last."""

    text: str
    first: int
    last: int


@cache
def _role(tag: str) -> str:
    upper, pos = tag.upper(), universal_pos(tag)
    if upper.startswith("XP"):
        return "p"
    if upper.startswith("XS"):
        return "x" if conjugates(tag) else "s"
    if upper in ("VCP", "JP") or upper[0] in "JE" or pos in ("PUNCT", "SYM", "SPACE"):
        return "-"
    return "v" if conjugates(tag) else "r"


def find_headwords(pieces: Sequence[Piece]) -> Iterator[Headword]:
    """Every word but particles, endings, the copula and symbols, each joined with its affixes."""
    letters, previous_end = [], -1
    for form, tag, start, end in pieces:
        role = _role(tag)
        role = "-" if role == "s" and form in INFLECTING else role
        letters.append(role.upper() if start > previous_end else role)
        previous_end = end
    for word in _WORD.finditer("".join(letters)):
        first, last = word.span()
        text = "".join([piece[0] for piece in pieces[first:last]])
        yield Headword(text + "다" if word[0][-1] in "VvXx" else text, first, last)
