"""Particles whose spelling depends on the last sound of the word before them."""

import re
from unicodedata import normalize

from .hangul import is_syllable, split_syllable

# The last consonant of a digit or a capital when it is read aloud, and of an English word's last letters.
_READ_AS = {"ㄹ": "1 7 8 L R l le", "ㅇ": "0 3 6 M N ng", "ㅁ": "m", "ㄴ": "n", "ㄱ": "ck ok", "ㅂ": "p"}
_SPELLED_TAILS = {ending: tail for tail, endings in _READ_AS.items() for ending in endings.split()}
# Units are read by their names: km as 킬로미터, kg as 킬로그램 and t as 톤.
_UNIT = re.compile(r"(?<![A-Za-z])(?:[kcmμn]?m[23]?|m[lL]|(?P<gram>[kmμ]?g)|(?P<ton>t))$")
# (after a consonant, after a vowel, a pattern for what must follow for it to be a particle)
_PAIRS = (
    ("이", "가", r"\b"),
    ("은", "는", r"\b|커녕"),
    ("을", "를", r"\b"),
    ("과", "와", r"\b|[의는도를]\b|같|함께"),
    ("으로", "로", r"\b|[서써의는도만]|부터"),
    ("아", "야", r"\b"),
    ("이었", "였", ""),
    ("이에요", "예요", ""),
    ("이", "", r"라[고는며면서도]?\b|랑|[나며란든다]\b|든지"),
)
_ASIDE = re.compile(r"""(?:\([^()]*\)|['"’”」』>》〉\]])*""")  # the particle of 삼성(005930)은 follows 삼성


def last_consonant(word: str) -> str:
    """The consonant that the word ends in when read aloud, or "" if it ends in a vowel."""
    word = re.sub(r"(?:(?<=.)\([^()]*\)|\W)+$", "", normalize("NFKC", word))
    if word and is_syllable(word[-1]):
        return split_syllable(word[-1])[2]
    if unit := _UNIT.search(word[-5:]):
        return "ㅁ" if unit["gram"] else "ㄴ" if unit["ton"] else ""
    return _SPELLED_TAILS.get(word[-2:]) or _SPELLED_TAILS.get(word[-1:], "")


def particle_after(word: str, after_consonant: str, after_vowel: str) -> str:
    """The one of a particle's two spellings that fits the word."""
    consonant = last_consonant(word)
    return after_consonant if consonant and (consonant, after_vowel) != ("ㄹ", "로") else after_vowel


def respell_particle(following: str, old: str, new: str) -> str:
    """The text that followed the word `old`, with its opening particle spelled to follow `new`."""
    start = aside.end() if (aside := _ASIDE.match(following)) else 0
    for *spellings, then in _PAIRS:
        written = particle_after(old, *spellings)
        if re.match(f"{written}(?:{then})", following[start:]):
            return following[:start] + particle_after(new, *spellings) + following[start + len(written) :]
    return following
