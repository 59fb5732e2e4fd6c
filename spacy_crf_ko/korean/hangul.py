"""Syllables and their letters."""

FIRST_SYLLABLE, LAST_SYLLABLE = 0xAC00, 0xD7A3
LEADS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
TAILS = ("", *"ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ")
FIRST_LEAD, FIRST_VOWEL, FIRST_TAIL = 0x1100, 0x1161, 0x11A8  # of the conjoining letters

# For str.translate: conjoining letters to the ones that a keyboard types.
TYPED_LETTERS = {
    first + index: letter
    for first, letters in ((FIRST_LEAD, LEADS), (FIRST_VOWEL, VOWELS), (FIRST_TAIL, TAILS[1:]))
    for index, letter in enumerate(letters)
}


def is_syllable(char: str) -> bool:
    return FIRST_SYLLABLE <= ord(char) <= LAST_SYLLABLE


def split_syllable(char: str) -> tuple[str, str, str]:
    """렸 → (ㄹ, ㅕ, ㅆ); the tail may be empty."""
    index = ord(char) - FIRST_SYLLABLE
    return LEADS[index // 588], VOWELS[index // 28 % 21], TAILS[index % 28]


def join_syllable(lead: str, vowel: str, tail: str = "") -> str:
    return chr(FIRST_SYLLABLE + LEADS.index(lead) * 588 + VOWELS.index(vowel) * 28 + TAILS.index(tail))
