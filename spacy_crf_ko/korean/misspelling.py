"""How Korean is misspelled: letters that sound alike, words written as they sound, and chat endings.

Every fault here keeps the number of syllables. One set of rules serves both ways: `misspell` makes
faults to train on, and `vowel_fixes` and `junction_fixes` let a kernel undo them.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from random import Random

import numpy as np

from .hangul import LEADS, TAILS, VOWELS, is_syllable, join_syllable, split_syllable

WORD_END = len(LEADS)  # stands for the next syllable's lead where no syllable follows

_ALIKE_VOWELS = {"ㅐ": "ㅔ", "ㅔ": "ㅐ", "ㅚ": "ㅙㅞ", "ㅙ": "ㅚㅞ", "ㅞ": "ㅚㅙ", "ㅒ": "ㅖ", "ㅖ": "ㅒㅔ"}
_SLURRED_VOWELS = {"ㅢ": "ㅣ", "ㅟ": "ㅣ", "ㅘ": "ㅏ", "ㅝ": "ㅓ"}  # after a consonant
_AFTER_PALATALS = dict(zip("ㅕㅓㅛㅑㅏ", "ㅓㅕㅗㅏㅑ", strict=True))  # 져 sounds as 저
_HEARD_AS = {
    "ㄱ": "ㄲㅋㄳㄺ",
    "ㅅ": "ㅆㅈㅊㅌㅎㄷ",
    "ㅂ": "ㅍㅄㄿ",
    "ㄴ": "ㄵㄶ",
    "ㄹ": "ㄼㄽㄾㅀ",
    "ㅁ": "ㄻ",
}
_HEARD = {tail: heard for heard, tails in _HEARD_AS.items() for tail in tails}
_OVERCORRECTED = {"ㅅ": "ㅆㄷ", "ㄴ": "ㄶ", "ㅈ": "ㄷ", "ㅌ": "ㄷ", "ㅊ": "ㅈ"}
_DOUBLE = dict(
    zip(
        "ㄳㄵㄶㄺㄻㄼㄽㄾㄿㅀㅄ",
        zip("ㄱㄴㄴㄹㄹㄹㄹㄹㄹㄹㅂ", "ㅆㅈㅎㄱㅁㅂㅆㅌㅍㅎㅆ", strict=True),
        strict=True,
    )
)
_TENSE = dict(zip("ㄱㄷㅂㅅㅈ", "ㄲㄸㅃㅆㅉ", strict=True))
_ASPIRATED = dict(zip("ㄱㄷㅂㅅㅈ", "ㅋㅌㅍㅌㅊ", strict=True))
_NASAL = {"ㄱ": "ㅇ", "ㅅ": "ㄴ", "ㅂ": "ㅁ"}
_CHAT_TAILS = "ㅇㅁㅎㅋㅅㅂ"  # 감사해용, 좋아욤


def _typed_vowels(lead: str, vowel: str) -> str:
    slurred = _SLURRED_VOWELS.get(vowel, "") if lead != "ㅇ" or vowel == "ㅢ" else ""
    return (
        _ALIKE_VOWELS.get(vowel, "") + slurred + (_AFTER_PALATALS.get(vowel, "") if lead in "ㅈㅉㅊ" else "")
    )


def _typed_tails(tail: str) -> str:
    return _HEARD.get(tail, "") + _OVERCORRECTED.get(tail, "")


def _carried_over(tail: str, lead: str) -> Iterator[tuple[str, str]]:
    """(tail, next lead) as they sound when the tail moves on to the next syllable: 먹어 is 머거."""
    stays, moves = _DOUBLE.get(tail) or ("", tail)
    if lead == "ㅇ" and moves == "ㅎ":
        yield "", stays or lead
    elif lead == "ㅇ" and tail not in ("", "ㅇ"):
        yield stays, moves
    elif lead == "ㅎ" and moves in _ASPIRATED:
        yield stays, _ASPIRATED[moves]
    elif lead == "ㅎ" and tail in ("ㄴ", "ㄹ", "ㅁ"):
        yield "", tail
    elif moves == "ㅎ" and lead in ("ㄱ", "ㄷ", "ㅈ"):
        yield stays, _ASPIRATED[lead]


def _assimilated(tail: str, lead: str) -> Iterator[tuple[str, str]]:
    """(tail, next lead) as they sound when one changes the other: 합니다 is 함니다, and 같이 is 가치."""
    heard = _HEARD.get(tail, tail)
    if lead in _TENSE and heard not in ("", "ㅇ"):
        yield from {(tail, _TENSE[lead]), (heard, _TENSE[lead])}
    elif lead in ("ㄴ", "ㅁ") and heard in _NASAL:
        yield _NASAL[heard], lead
    elif {heard, lead} == {"ㄴ", "ㄹ"}:
        yield "ㄹ", "ㄹ"
    elif lead == "ㄹ" and heard in ("ㅁ", "ㅇ", "ㄱ", "ㅂ"):
        yield _NASAL.get(heard, heard), "ㄴ"
    elif lead == "ㅇ" and tail in ("ㄷ", "ㅌ", "ㅄ"):
        yield {"ㄷ": ("", "ㅈ"), "ㅌ": ("", "ㅊ"), "ㅄ": ("ㅂ", "ㅅ")}[tail]


def misspell(word: str, typos: float, by_sound: float, random: Random) -> str:
    """The word with each possible typo, and each spelling by sound, made with the given chances."""
    letters = [list(split_syllable(char)) if is_syllable(char) else [] for char in word]
    for here, after in zip(letters, [*letters[1:], []], strict=True):
        if not here:
            continue
        lead, vowel, tail = here
        # Vowels and tails that sound the same are confused far more often than others.
        if random.random() < typos * (1 if vowel in _ALIKE_VOWELS else 0.2):
            here[1] = random.choice(_typed_vowels(lead, vowel) or vowel)
        if after and random.random() < by_sound and (ways := [*_carried_over(tail, after[0])]):
            here[2], after[0] = ways[0]
        elif after and random.random() < (by_sound + typos) / 5 and (ways := [*_assimilated(tail, after[0])]):
            here[2], after[0] = random.choice(sorted(ways))
        elif random.random() < typos * (1 if tail in _HEARD else 0.1):
            here[2] = random.choice(_typed_tails(tail) or [tail])
    return "".join(join_syllable(*new) if new else char for char, new in zip(word, letters, strict=True))


def with_chat_tail(syllable: str, random: Random) -> str:
    """요 becomes 용, or more rarely 욤. A syllable that has a tail stays as it is."""
    lead, vowel, tail = split_syllable(syllable)
    return join_syllable(lead, vowel, tail or random.choice("ㅇ" * 8 + _CHAT_TAILS))


@cache
def vowel_fixes() -> np.ndarray:
    """(leads, vowels, 4) for a typed lead and vowel, the vowels that may be meant: itself first, then -1."""
    fixes = np.full((len(LEADS), len(VOWELS), 4), -1, np.int8)
    for (i, lead), (j, typed) in product(enumerate(LEADS), enumerate(VOWELS)):
        meant = [j, *(k for k, vowel in enumerate(VOWELS) if typed in _typed_vowels(lead, vowel))]
        fixes[i, j, : len(meant)] = meant
    return fixes


@cache
def junction_fixes() -> np.ndarray:
    """(tails, leads + 1, 16, 2) the same for a typed tail and next lead, as (tail, lead) pairs."""
    leads = [*LEADS, ""]
    meant = {(tail, lead): [(tail, lead)] for tail, lead in product(TAILS, leads)}
    for tail, lead in product(TAILS, leads):
        tails = _typed_tails(tail) if tail or lead else _CHAT_TAILS
        for typed in {*product(tails, [lead]), *_carried_over(tail, lead), *_assimilated(tail, lead)}:
            meant[typed].append((tail, lead))
    fixes = np.full((len(TAILS), len(leads), 16, 2), -1, np.int8)
    for (tail, lead), pairs in meant.items():
        numbers = [(TAILS.index(a), leads.index(b)) for a, b in dict.fromkeys(pairs)]
        fixes[TAILS.index(tail), leads.index(lead), : len(numbers)] = numbers
    return fixes
