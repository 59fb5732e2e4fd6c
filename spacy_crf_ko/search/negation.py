"""Mark the terms that a sentence denies, so that 안 좋아요 and 좋지 않아요 differ from 좋아요."""

import re
from collections.abc import Sequence

from ..korean.headwords import Piece
from ..korean.tagset import conjugates, is_ending, universal_pos
from .terms import Term

MARK = "안 "
_ADVERBS, _VERBS, _LIGHT = ("안", "못"), ("않", "못하", "말", "아니하"), ("하", "되")
# A letter for each morpheme: 안 or 못, 않다 and its like, the ending 지, a noun, a light verb, another verb,
# a particle, or an ending such as 시 that may stand before 지.
_DENIED = re.compile(
    r"(?:(?P<noun>n)j?(?=al)|(?P<before>a)?(?P<word>nl|[lv]))"  # 공부를 안 하다, or 안 좋다
    r"(?:(?<=[nj])(?P<between>a)l)?"
    r"(?P<after>e*gj*(?:z|al))?"  # 좋지는 않다, 가지 못 하다
)


def _role(form: str, tag: str) -> str:
    pos = universal_pos(tag)
    if conjugates(tag):
        return "z" if form in _VERBS else "l" if form in _LIGHT or tag.upper().startswith("XS") else "v"
    if is_ending(tag):
        return "g" if form == "지" else "e" if tag.upper() == "EP" else "-"
    if pos == "ADV":
        return "a" if form in _ADVERBS else "n"
    return {"NOUN": "n", "PROPN": "n", "ADP": "j"}.get(pos, "-")


def with_negation(terms: Sequence[Term], pieces: Sequence[Piece]) -> list[Term]:
    """The terms, with `MARK` before those that are denied. Two denials of one word cancel out."""
    denied: set[int] = set()  # where such terms end
    for match in _DENIED.finditer("".join([_role(piece[0], piece[1]) for piece in pieces])):
        if (bool(match["before"]) + bool(match["between"]) + bool(match["after"])) % 2:
            denied.update(
                piece[3] for piece in pieces[slice(*match.span("noun" if match["noun"] else "word"))]
            )
    return [term._replace(text=MARK + term.text) if term.end in denied else term for term in terms]
