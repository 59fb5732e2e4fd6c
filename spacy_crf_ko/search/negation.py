"""Mark the terms that a sentence denies, so that 안 좋아요 and 좋지 않아요 differ from 좋아요."""

import re
from collections.abc import Sequence

from ..korean.headwords import Piece
from ..korean.tagset import conjugates, is_ending, universal_pos
from .terms import Term

MARK = "안 "
_ADVERBS, _VERBS, _LIGHT = ("안", "못"), ("않", "못하", "말", "아니하"), ("하", "되")
# A letter for each morpheme: 안 or 못, 않다 and its like, the ending 지, a noun, an adverb, a light verb,
# another verb, a particle, an ending such as 시 that may stand before 지, 없다 or 아니다, ㄹ, or the noun 수.
_DENIED = re.compile(
    r"(?:(?P<noun>[nd])j?(?=al)|(?P<before>a)?(?P<word>[nd]l|[lvo]))"  # 공부를 안 하다, or 안 좋다
    r"(?:(?<=[ndj])(?P<between>a)l)?"
    r"(?P<after>e*gj*(?:z|al))?"  # 좋지는 않다, 가지 못 하다
)
_ABSENT = re.compile(r"(?:(?P<verb>nl|[lv])e*ms|(?P<noun>n))j*d*o(?!e*gj*z)")  # 먹을 수 없다, 맛이 없다


def _role(form: str, tag: str) -> str:
    pos = universal_pos(tag)
    if conjugates(tag) and form in ("없", "아니"):
        return "o"
    if conjugates(tag):
        return "z" if form in _VERBS else "l" if form in _LIGHT or tag.upper().startswith("XS") else "v"
    if is_ending(tag):
        return {"지": "g", "ㄹ": "m", "을": "m"}.get(form, "e" if tag.upper() == "EP" else "-")
    if form in ("수", "뿐"):  # 뿐만 아니라 denies nothing
        return "-" if form == "뿐" else "s" if tag.upper() == "NNB" else "n"
    if pos == "ADV":
        return "a" if form in _ADVERBS else "d"
    return {"NOUN": "n", "PROPN": "n", "ADP": "j"}.get(pos, "-")


def with_negation(terms: Sequence[Term], pieces: Sequence[Piece]) -> list[Term]:
    """The terms, with `MARK` before those that are denied. Two denials of one word cancel out."""
    denied: set[int] = set()  # where such terms end
    roles, spans = "".join([_role(piece[0], piece[1]) for piece in pieces]), []
    for match in _DENIED.finditer(roles):
        if (bool(match["before"]) + bool(match["between"]) + bool(match["after"])) % 2:
            spans.append(match.span("noun" if match["noun"] else "word"))
    spans += [match.span("noun" if match["noun"] else "verb") for match in _ABSENT.finditer(roles)]
    for span in spans:
        denied ^= {piece[3] for piece in pieces[slice(*span)]}
    return [term._replace(text=MARK + term.text) if term.end in denied else term for term in terms]
