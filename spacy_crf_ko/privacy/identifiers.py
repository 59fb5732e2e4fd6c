"""Identifiers that rules can find. A compiled scan keeps ordinary text away from the patterns."""

import re
from collections.abc import Iterator
from string import ascii_letters, ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiling import int64, lean_kernel
from ..korean.analysis import CHAR, END, START, Analysis, Offsets, Table
from ..korean.hashing import to_text
from ..korean.whole import EMAIL, URL
from .addresses import SURNAME_COUNTERS, find_addresses
from .id_numbers import CHECKED, COUNTERS, DASHES, GUESSED, HIDDEN, PLATE_LETTERS, SPOKEN, Hit, find_numbers

LABELS: tuple[str, ...] = ("PHONE", "EMAIL", "URL", "RRN", "BRN", "CARD", "ACCOUNT", "ADDRESS")
LABELS += ("PASSPORT", "LICENSE", "PLATE", "INSURANCE", "CRN", "CUSTOMS", "IP")

_DOT = r"(?: ?(?:\.|점|닷|쩜|\(dot\)|\[dot\]) ?)"
_PROVIDER = "(?:naver|gmail|daum|hanmail|nate|kakao|네이버|지메일|다음|한메일|네이트)"
_SPELLED_EMAIL = (
    r"(?<![\w.+-])[가-힣]{1,12}@(?:[\w-]{1,63}\.){1,4}[a-z]{2,6}"
    r"|(?:(?<![a-z0-9_.+-])[a-z0-9_.+-]{1,64}+|(?<![가-힣])[가-힣]{1,12}+)"  # at a Hangul domain
    r"@(?:[\w-]{1,63}+\.){1,4}(?:[a-z]{2,6}|한국|닷컴|닷넷)"
    r"|(?<![a-z0-9_.+-])[a-z0-9_.+-]{1,64}+ ?(?:@|골뱅이|\(at\)|\[at\]) ?"
    rf"(?:(?:[a-z0-9-]{{1,63}}+|{_PROVIDER})(?:(?:{_DOT}|,)(?:com|net|org|co|ac|or|go|kr|컴|넷)){{1,2}}"
    rf"|{_PROVIDER})"
)
_OTHER_DOMAIN = (
    r"(?<![A-Za-z0-9.-])(?:[a-z0-9-]{1,63}+\.){1,4}"
    r"(?:be|gl|gg|im|cc|us|uk|jp|cn|shop|store|site|xyz|link|page|blog)"
    r"(?![a-z0-9])(?:/[A-Za-z0-9_./?=&%-]*[A-Za-z0-9])?"
)
_WEB = re.compile(rf"(?P<EMAIL>{EMAIL})|(?P<SPELLED>(?i:{_SPELLED_EMAIL}))|(?P<URL>{URL}|{_OTHER_DOMAIN})")
_WEB_SIGN = re.compile(r"@|골뱅이|at[)\]]|://|\.[A-Za-z]")
_REST_OF_WORD = re.compile(r"\S*")

_NUMBERS, _ON_WEB, _ADDRESSES = 1, 2, 4  # what a text may hold
_DIGIT, _DIGIT_LIKE, _SEPARATOR, _LATIN, _STREET_END, _COUNTER, _UNIT = 1, 2, 4, 8, 16, 32, 64


def _character_classes() -> NDArray[np.uint8]:
    classes = np.zeros(0x10000, np.uint8)
    for flag, characters in {
        _DIGIT: "0123456789",
        _DIGIT_LIKE: f"{SPOKEN}하나둘oOlI{HIDDEN}",
        _SEPARATOR: f" -./,()_~|:에다시{DASHES}{PLATE_LETTERS}{ascii_uppercase}",
        _LATIN: ascii_letters,
        _STREET_END: "로길동리읍면산하",
        _COUNTER: set(COUNTERS) - set(f"만{SURNAME_COUNTERS}"),
        _UNIT: "동호가층F-",
    }.items():
        classes[list(map(ord, characters))] |= flag
    return classes


_CLASSES = _character_classes()


def find_identifiers(analysis: Analysis) -> dict[int, list[Hit]]:
    """By the number of each text that has any: sorted spans that don't overlap, in its characters."""
    found = {}
    for number, flags in enumerate(scanned(analysis)):
        if flags:
            table = analysis.table[analysis.offsets[number] : analysis.offsets[number + 1]]
            if hits := identifiers_in(to_text(table[:, CHAR]), table, flags):
                found[number] = sorted(
                    (table.item(start, START), table.item(end - 1, END), label, confidence)
                    for start, end, label, confidence in hits
                )
    return found


def scanned(analysis: Analysis) -> list[int]:
    """For each text, flags for the families of patterns that could match. Most texts have none."""
    flags = np.empty(len(analysis.texts), np.int64)
    _scan_texts(analysis.table, analysis.offsets, _CLASSES, flags)
    return flags.tolist()


def identifiers_in(text: str, table: Table, flags: int) -> list[Hit]:
    """Spans of one text's units that don't overlap. `text` has a character for each row of `table`."""
    taken, found = bytearray(len(text)), []
    for hit in _candidates(text, table, flags):
        start, end = hit[0], hit[1]
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            found.append(hit)
    return found


def _web_addresses(text: str) -> Iterator[Hit]:
    done = 0
    for sign in _WEB_SIGN.finditer(text):
        if sign.start() >= done:
            # One that is spelled out has spaces: take the word before the sign, and some after it.
            start = max(text.rfind(" ", done, max(sign.start() - 1, 0)) + 1, sign.start() - 80, done)
            word = _REST_OF_WORD.match(text, sign.end() + 12)
            done = word.end() if word else len(text)
            while match := _WEB.search(text, start, done + 30):
                if match.start() >= done:
                    break
                match = _WEB.match(text, match.start()) or match  # whole, if the window cut it
                start = match.end()
                spelled = match.lastgroup == "SPELLED"
                yield *match.span(), "URL" if match["URL"] else "EMAIL", GUESSED if spelled else CHECKED
            done = max(done, start)


def _candidates(text: str, table: Table, possible: int) -> Iterator[Hit]:
    if possible & _ON_WEB:
        yield from _web_addresses(text)
    numbers = [*find_numbers(text)] if possible & _NUMBERS else []
    yield from (sure := [hit for hit in numbers if hit[3] > GUESSED])
    if possible & _ADDRESSES:
        pieces, done = [], 0
        for start, end, *_ in sorted(sure):
            pieces += [text[done:start], "\n" * (end - max(start, done))]  # no address runs into a number
            done = max(done, end)
        yield from find_addresses("".join(pieces) + text[done:], table)
    yield from (hit for hit in numbers if hit[3] == GUESSED)


@lean_kernel
def _code(table: Table, i: int) -> int:
    return min(int64(table[i, CHAR]), 0xFFFF) if i < len(table) else 0


@lean_kernel
def _scan_texts(
    table: Table, offsets: Offsets, classes: NDArray[np.uint8], possible: NDArray[np.int64]
) -> None:
    """Fills (B,) `possible` with each text's flags."""
    for text in range(len(possible)):
        possible[text] = _scan(table[offsets[text] : offsets[text + 1]], classes)


@lean_kernel
def _scan(table: Table, classes: NDArray[np.uint8]) -> int:
    """Flags for the families of patterns that could match."""
    possible = digits = digit_likes = gap = 0
    before = earlier = 0  # the last two characters that are not spaces
    after_street = False  # whether the number being read follows 로, 길, 동...
    for i in range(len(table)):
        code, following = _code(table, i), _code(table, i + 1)
        kind = classes[code]
        if kind & (_DIGIT | _DIGIT_LIKE):
            digits, digit_likes, gap = digits + (kind & _DIGIT), digit_likes + 1, 0
            if digits >= 6 or digit_likes >= 8 or (digits == 5 and before == ord(".")):  # as in 10.0.0.1
                possible |= _NUMBERS
        elif kind & _SEPARATOR and gap < 4:
            gap += 1
            if code == ord(","):  # only mobile and card numbers, which are longer, are taken with commas
                digits = 0
        else:
            digits = digit_likes = 0

        if kind & _DIGIT:
            if not classes[before] & _DIGIT or table[i - 1, CHAR] == ord(" "):
                after_street = classes[before] & _STREET_END != 0 and earlier != ord("으")
            unit = _code(table, i + 2) if following == ord(" ") else following
            if classes[unit] & _UNIT or (after_street and not classes[following] & (_DIGIT | _COUNTER)):
                possible |= _ADDRESSES
        elif _is_web_sign(before, code, following, classes):
            possible |= _ON_WEB
        if code != ord(" "):
            earlier, before = before, code
    return possible


@lean_kernel
def _is_web_sign(before: int, code: int, following: int, classes: NDArray[np.uint8]) -> bool:
    """Whether this is the mark of @, 골뱅이, (at), :// or a.com."""
    if code == ord("."):
        return classes[before] & (_LATIN | _DIGIT) != 0 and classes[following] & _LATIN != 0
    if code == ord("t"):
        return before == ord("a") and (following == ord(")") or following == ord("]"))
    return (
        code == ord("@")
        or (code == ord("뱅") and before == ord("골"))
        or (code == ord("/") and before == ord(":"))
    )
