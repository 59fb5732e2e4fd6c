"""The shapes that a verb's or adjective's stem takes before endings."""

from .hangul import is_syllable, join_syllable, split_syllable

_FUSED_TAILS = "ㄴㄹㅁㅂ"
_CONTRACTED = {
    "ㅏ": "ㅏ",
    "ㅓ": "ㅓ",
    "ㅐ": "ㅐ",
    "ㅔ": "ㅔ",
    "ㅕ": "ㅕ",
    "ㅗ": "ㅘ",
    "ㅜ": "ㅝ",
    "ㅣ": "ㅕ",
    "ㅚ": "ㅙ",
}


def harmonic_vowel(stem: str) -> str:
    """아, 어 or 여: how an ending such as 어서 or 었 begins after this stem."""
    if stem.endswith("하"):
        return "여"
    syllables = [split_syllable(char) for char in stem[-2:] if is_syllable(char)]
    if not syllables:
        return "어"
    _, vowel, tail = syllables[-1]
    if vowel == "ㅡ" and not tail:  # it drops, and the syllable before decides
        vowel = syllables[0][1]
    return "아" if vowel in "ㅏㅑㅗ" and tail != "ㅆ" else "어"


def stem_shapes(stem: str) -> list[tuple[str, str]]:
    """(spelling, start of the ending fused into it): 멍때리 → (멍때리, ""), (멍때린, ㄴ), (멍때렸, 었)...

    A stem that may be irregular gets both its regular and its irregular shapes; the text decides.
    """
    shapes = [(stem, "")]
    if not is_syllable(stem[-1]):
        return shapes
    front, (lead, vowel, tail) = stem[:-1], split_syllable(stem[-1])
    bare, harmonic = front + join_syllable(lead, vowel), harmonic_vowel(stem)
    ending_vowel = split_syllable(harmonic)[1]

    def fuse_tails(base: str) -> None:
        shapes.extend((base[:-1] + join_syllable(*split_syllable(base[-1])[:2], t), t) for t in _FUSED_TAILS)

    def fuse_vowel(base: str, new_lead: str, new_vowel: str, ending: str = harmonic) -> None:
        past = join_syllable(*split_syllable(ending)[:2], "ㅆ")
        shapes.append((base + join_syllable(new_lead, new_vowel), ending))
        shapes.append((base + join_syllable(new_lead, new_vowel, "ㅆ"), past))

    if tail in ("", "ㄹ", "ㅎ"):
        fuse_tails(bare)
    if tail in ("ㄹ", "ㅅ", "ㅎ"):  # 만드는, 지어, 그러면
        shapes.append((bare, ""))
    if tail == "ㄷ":  # 걸어
        shapes.append((front + join_syllable(lead, vowel, "ㄹ"), ""))
    elif tail == "ㅂ":  # 귀여우면, 귀여운, 귀여워
        shapes.append((bare + "우", ""))
        fuse_tails(bare + "우")
        fuse_vowel(bare, "ㅇ", "ㅝ", "어")
        fuse_vowel(bare, "ㅇ", "ㅘ", "아")
    elif tail == "ㅎ":  # 파래, 하얘
        fuse_vowel(front, lead, "ㅒ" if vowel == "ㅑ" else "ㅐ")
    elif not tail:
        if stem[-1] == "하":
            fuse_vowel(front, lead, "ㅐ")
        elif vowel == "ㅡ":  # 예뻐
            fuse_vowel(front, lead, ending_vowel)
        elif vowel in _CONTRACTED:
            fuse_vowel(front, lead, _CONTRACTED[vowel])
        if stem[-1] == "르" and front and is_syllable(front[-1]):  # 흘러
            fuse_vowel(front[:-1] + join_syllable(*split_syllable(front[-1])[:2], "ㄹ"), "ㄹ", ending_vowel)
    return shapes
