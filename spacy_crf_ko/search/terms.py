"""From morphemes to the words that people search for."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..korean.analysis import END, FORM, PART, START, analyse
from ..korean.headwords import INFLECTING, Piece
from ..korean.tagset import conjugates


class Term(NamedTuple):
    """`start` and `end` are characters of the text as given. A compound has the tag of its last noun."""

    text: str
    tag: str
    start: int
    end: int


_ROLES = {
    **dict.fromkeys(["NNG", "NNP", "ncn", "ncpa", "ncps", "nq"], "n"),
    **dict.fromkeys(["SL", "SH", "XR", "f"], "f"),
    **dict.fromkeys(["SN", "NR", "nnc", "nno"], "d"),
    **dict.fromkeys(["NNB", "nbn", "nbu"], "c"),
    **dict.fromkeys(["XPN", "xp"], "p"),
    **dict.fromkeys(["XSN", "xsn"], "s"),
    **dict.fromkeys(["VV", "VA", "pvg", "paa"], "v"),
    **dict.fromkeys(["XSV", "XSA", "xsv", "xsm"], "x"),
}
_BOUND_ROOTS = ("XR", "MAG", "mag")  # which are one word with the suffix after them: 반짝거리다
_NAMES, _LONGEST_NAME = ("NNP", "SL", "nq", "f"), 40
_PLACES = frozenset("역시군구현주성도강산섬읍면촌")  # which follow a place's name, with or without a space
_CAMEL_CASE = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_KINDS = frozenset(
    ("차", "인", "륜", "중", "종", "급")
)  # counters that name a kind of thing: 2차전지, 1인가구

# A letter for each morpheme, as in _ROLES, with k for _KINDS; a capital where a space comes first.
_WORD = re.compile(
    r"(?=[PpDdNnFfVv])"  # which only saves time
    r"(?:(?P<lead>[Pp]p?|[Dd]k(?=n))?(?P<core>(?(lead)[nf]|[NnFf]))(?P<tail>s{0,3}(?:d(?![dck]))?)"
    r"|[Pp]?[Dd]d{0,8}[ck]?s?|[Vv])"
)


def _words(pieces: Sequence[Piece]) -> Iterator[re.Match[str]]:
    """Nouns with their affixes, numbers with their counters, and verbs."""
    letters, previous_end, previous = "", -1, "-"
    for form, tag, start, end in pieces:
        role = _ROLES.get(tag, "-")
        if previous == "d" and form in _KINDS:
            role = "k"
        elif role == "s" and form in INFLECTING:
            role = "-"
        letters += role.upper() if start > previous_end else role
        previous_end, previous = end, role
    return _WORD.finditer(letters)


def _joined(pieces: Sequence[Piece], first: int, last: int) -> str:
    return "".join([piece[0] for piece in pieces[first:last]])


def find_nouns(pieces: Sequence[Piece]) -> list[str]:
    """Common and proper nouns, each with its affixes: 비대면, 가능성, 2차전지."""
    spans = [word.span() for word in _words(pieces) if word["core"] in {"N", "n"}]
    return [pieces[first][0] if last - first == 1 else _joined(pieces, first, last) for first, last in spans]


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def find_terms(pieces: Sequence[Piece], binding: str) -> list[Term]:
    """Content words, each after the compounds that it starts and before its own parts."""
    terms: list[Term] = []
    pieces = _with_whole_verbs(pieces)

    def add(first: int, last: int, head: int) -> None:
        text = fold(_joined(pieces, first, last))
        terms.append(Term(text, pieces[head][1], pieces[first][2], pieces[last - 1][3]))

    for run in _compounds(pieces):
        heads = [word.start("core") if word["core"] else word.start() for word in run]
        if len(run) > 2:
            add(run[0].start(), run[-1].end(), heads[-1])
        for index, (word, head) in enumerate(zip(run, heads, strict=True)):
            form, tag, start, end = pieces[head]
            if conjugates(tag):
                terms.append(Term(form + "다", tag, start, end))
                continue
            if index + 1 < len(run):
                add(word.start(), run[index + 1].end(), heads[index + 1])
            elif tag in _NAMES and head + 1 < len(pieces) and _continues_name(pieces[head + 1], end):
                add(head, head + 2, head + 1)  # as it is typed without the space
            add(*word.span(), head)
            if word["lead"] or word["tail"]:
                add(head, head + 1, head)
            # A noun may begin with a counter, which only the number before it shows.
            number = "1" if head and pieces[head - 1][3] == start and pieces[head - 1][0].isdigit() else ""
            if (tag in _NAMES or _ROLES.get(tag) == "n") and 2 < len(form) <= _LONGEST_NAME:
                exact = len(form) == end - start
                for first, last in _name_parts(form, number, binding):
                    span = (start + first, start + last) if exact else (start, end)
                    terms.append(Term(fold(form[first:last]), tag, *span))
    return terms


def _with_whole_verbs(pieces: Sequence[Piece]) -> list[Piece]:
    """A verb then has one term, whether the model split it or not. 공부하다 stays apart, to meet 공부."""
    joined: list[Piece] = []
    for piece in pieces:
        if (
            _ROLES.get(piece[1]) == "x"
            and joined
            and joined[-1][1] in _BOUND_ROOTS
            and joined[-1][3] >= piece[2]
        ):
            root = joined.pop()
            piece = root[0] + piece[0], "VV" if piece[1].upper() == "XSV" else "VA", root[2], piece[3]
        joined.append(piece)
    return joined


def _continues_name(piece: Piece, previous_end: int) -> bool:
    is_place = piece[0] in _PLACES and _ROLES.get(piece[1]) in ("n", "c")
    return (piece[1] in _NAMES or is_place) and piece[2] == previous_end + 1


@lru_cache(maxsize=50_000)
def _name_parts(name: str, before: str, binding: str) -> list[tuple[int, int]]:
    """Where MeCab, or a capital letter, divides a noun that the model keeps whole: 파리|경찰청."""
    if name.isascii():
        spans = [part.span() for part in _CAMEL_CASE.finditer(name)]
    else:
        table = analyse(before + name, binding).table[len(before) :]
        spans = [
            (int(stretch[0, START]) - len(before), int(stretch[-1, END]) - len(before))
            for column in (FORM, PART)
            for stretch in np.split(table, np.flatnonzero(np.diff(table[:, column])) + 1)
        ]
        spans += [(0, len(name) - 1)] if name[-1] in _PLACES and len(name) > 3 else []
    return [(start, end) for start, end in dict.fromkeys(spans) if 1 < end - start < len(name)]


def _compounds(pieces: Sequence[Piece]) -> Iterator[list[re.Match[str]]]:
    """Runs of words with nothing between them. A verb stands alone."""
    run: list[re.Match[str]] = []
    for word in _words(pieces):
        if run and (run[-1].end() < word.start() or word[0][0] not in "nfdp" or run[-1][0] in "Vv"):
            yield run
            run = []
        run.append(word)
    if run:
        yield run
