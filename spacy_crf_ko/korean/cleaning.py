"""Text as the models see it: one code for each character that a reader sees.

A unit is a composed syllable, a letter with its accents, an emoji sequence or a run of whitespace.
Units tile the text, so every result maps back to exact offsets. Only a line break that was put in
the middle of a word lies between two units.
"""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..kernels.compiling import int64, lean_kernel
from .hangul import FIRST_LEAD, FIRST_SYLLABLE, FIRST_TAIL, FIRST_VOWEL, TAILS, TYPED_LETTERS
from .hashing import Codes, to_codes

# The kinds of unit. A BREAK is whitespace that no feature looks across: at a line's or sentence's end.
SPACE, BREAK, SYLLABLE, LETTER, DIGIT, UPPER, LOWER, HANJA, FOREIGN, SYMBOL, EMOJI, MARK = range(1, 13)
ERASED = 0xD800  # stands for a character that no unit holds; it is a surrogate, which no text has
_JOINER, _KIEUK, _HIEUH = 0x200D, ord("ㅋ"), ord("ㅎ")
_KIEUK_TAIL, _HIEUH_TAIL = TAILS.index("ㅋ"), TAILS.index("ㅎ")
_REAL_TAILS = tuple(map(ord, "엌녘좋놓낳넣닿쌓찧땋빻렇랗떻갛얗맣옇멓겋쿻"))  # words do end in these


def _tables() -> tuple[Codes, NDArray[np.uint8]]:
    """(plain code, kind) of every code point below 0x20000."""
    plain = np.arange(0x20000, dtype=np.uint32)
    kinds = np.full(0x20000, SYMBOL, np.uint8)
    by_category = {"Lu": UPPER, "Ll": LOWER, "Lo": FOREIGN, "Nd": DIGIT, "Mn": MARK, "Me": MARK}
    by_category |= {"Zs": SPACE, "Cc": SPACE, "Cf": SPACE, "Zl": BREAK, "Zp": BREAK}
    for code in (*range(0x3400), *range(0xF900, 0x10000)):
        base = unicodedata.normalize("NFD", chr(code))[0]
        plain[code] = ord(base)
        kinds[code] = by_category.get(unicodedata.category(base), SYMBOL)
    plain[0xFF01:0xFF5F] = np.arange(0x21, 0x7F)  # full-width ASCII
    plain[list(TYPED_LETTERS)] = list(map(ord, TYPED_LETTERS.values()))
    kinds[list(TYPED_LETTERS)] = kinds[0x3131:0x3164] = LETTER
    kinds[0x3400:0xA000] = kinds[0xF900:0xFB00] = HANJA
    kinds[0xAC00:0xD7A4] = SYLLABLE
    kinds[0x2600:0x27C0] = kinds[0x2B00:0x2C00] = kinds[0x1F000:0x1FB00] = EMOJI
    kinds[0x1F3FB:0x1F400] = kinds[_JOINER] = MARK  # skin tones
    kinds[ord("ㆍ")] = SYMBOL  # typed for a middle dot
    kinds[list(map(ord, "\n\r\v\f\x85"))] = BREAK
    return plain, kinds


PLAIN, KINDS = _tables()


class Cleaned(NamedTuple):
    typed: Codes  # (len(text),) the text as given
    codes: Codes  # (N,) a SPACE is " " and a BREAK is "\n"
    kinds: NDArray[np.uint8]  # (N,)
    bounds: NDArray[np.uint32]  # (N + 1,) unit i is text[bounds[i]:bounds[i + 1]]


def code_points(texts: Sequence[str]) -> Codes:
    """Of all the texts, one after another."""
    try:
        return to_codes("".join(texts))
    except UnicodeEncodeError as error:
        surrogate = error.object[error.start]
        place = next(text.index(surrogate) for text in texts if surrogate in text)
        raise InputError(
            f"Character {place} of the text is a lone surrogate (U+{ord(surrogate):X}), "
            "which is not valid Unicode. The text was probably cut or decoded wrongly."
        ) from None


def clean(text: str) -> Cleaned:
    typed = code_points([text])
    codes, kinds = np.empty(len(typed), np.uint32), np.empty(len(typed), np.uint8)
    bounds = np.empty(len(typed) + 1, np.uint32)
    count = write_units(typed, PLAIN, KINDS, codes, kinds, bounds)
    return Cleaned(typed, codes[:count], kinds[:count], bounds[: count + 1])


@lean_kernel
def write_units(
    typed: Codes,
    plain: Codes,
    kind_of: NDArray[np.uint8],
    codes: Codes,
    kinds: NDArray[np.uint8],
    bounds: Codes,
) -> int:
    """Fill the last three as in `Cleaned`. Returns the number of units."""
    size = len(typed)
    n = 0
    for i in range(size):
        raw = int64(typed[i])
        if raw == ERASED:
            continue
        if raw < len(plain):
            code, kind = int64(plain[raw]), int64(kind_of[raw])
        else:
            code, kind = raw, int64(MARK if 0xE0000 <= raw < 0xE0200 else HANJA)
        before = int64(kinds[n - 1]) if n else int64(BREAK)
        previous = int64(typed[i - 1]) if i else int64(0)

        if kind <= BREAK:
            if n and before <= BREAK:
                n -= 1
                kind = max(kind, before)
            else:
                bounds[n] = i
            if n == 0 or i == size - 1 or _ends_sentence(codes, kinds, n):
                kind = BREAK
            codes[n], kinds[n] = 10 if kind == BREAK else 32, kind
            n += 1
            continue

        if before > BREAK:
            if kind == MARK or (kind == EMOJI and previous == _JOINER):
                continue
            if 0x1F1E6 <= raw <= 0x1F1FF and 0x1F1E6 <= previous <= 0x1F1FF and bounds[n - 1] == i - 1:
                continue  # the second half of a flag
            if 0 <= raw - FIRST_VOWEL < 21 and 0 <= previous - FIRST_LEAD < 19:
                codes[n - 1] = FIRST_SYLLABLE + (previous - FIRST_LEAD) * 588 + (raw - FIRST_VOWEL) * 28
                kinds[n - 1] = SYLLABLE
                continue
        if kind == LETTER and before == SYLLABLE:
            syllable = int64(codes[n - 1])
            tail = (syllable - FIRST_SYLLABLE) % 28
            if tail == 0 and 0 <= raw - FIRST_TAIL < 27:
                codes[n - 1] = syllable + raw - FIRST_TAIL + 1
                continue
            laughs = (code == _KIEUK and tail == _KIEUK_TAIL) or (code == _HIEUH and tail == _HIEUH_TAIL)
            opens_syllable = raw != code and i + 1 < size and 0 <= typed[i + 1] - FIRST_VOWEL < 21
            if laughs and not opens_syllable and syllable not in _REAL_TAILS:
                codes[n - 1] = syllable - tail
        codes[n], kinds[n], bounds[n] = code, SYMBOL if kind == MARK else kind, i
        n += 1
    bounds[n] = size
    return n


@lean_kernel
def is_word(kind: int) -> bool:
    """Whether words are made of this kind of unit. Lone Hangul letters, as in ㅋㅋ, count as marks."""
    return kind == SYLLABLE or DIGIT <= kind <= FOREIGN


@lean_kernel
def is_line_break(code: int) -> bool:
    return 10 <= code <= 13 or code == 0x85 or code == 0x2028 or code == 0x2029


@lean_kernel
def _ends_sentence(codes: Codes, kinds: NDArray[np.uint8], n: int) -> bool:
    """Whether the first n units end in Hangul and then full stops, question or exclamation marks."""
    i = n - 1
    while i > 0 and n - i < 8 and (codes[i] == 46 or codes[i] == 63 or codes[i] == 33):
        i -= 1
    return i < n - 1 and SYLLABLE <= kinds[i] <= LETTER
