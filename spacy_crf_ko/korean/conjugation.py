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
    "ㅟ": "ㅕ",  # 바껴: Hangul has no letter for what is said, so this is how people write it
}
# The closed classes of school grammar, by a stem's last syllables. Stems in ㄷ and ㅅ are regular
# but for the first; those in ㅂ, ㅎ and 르 are irregular but for the second.
_IRREGULAR = (*"걷겯긷눋듣묻붇싣긋낫붓잇잣젓짓", "깨닫", "내닫", "치닫", "일컫")
_REGULAR = (
    *"꼽뽑씹업입잡접좁집낳넣놓닿땋빻쌓좋찧",
    "수줍",
    "따르",
    "치르",
    "들르",
    "다다르",
    "우러르",
    "푸르",
)
_TAKES_REO = ("이르", "푸르")
_ENDS_IN_AE = ("그러", "이러", "저러", "고러", "요러", "조러", "어쩌")
_POINTING = ("그렇", "이렇", "저렇", "고렇", "요렇", "조렇", "아무렇", "어떻")  # 그래, where 누렇 gives 누레
_OWN_STEMS = "쓰뜨끄크트"  # which take 어 in a compound too: 못써, 동터


def harmonic_vowel(stem: str) -> str:
    """아, 어 or 여: how an ending such as 어서 or 었 begins after this stem."""
    if stem.endswith("하"):
        return "여"
    syllables = [split_syllable(char) for char in stem[-2:] if is_syllable(char)]
    if not syllables:
        return "어"
    _, vowel, tail = syllables[-1]
    if vowel == "ㅡ" and not tail and stem[-1] not in _OWN_STEMS:  # it drops, and the syllable before decides
        vowel = syllables[0][1]
    return "아" if vowel in "ㅏㅑㅗ" and tail != "ㅆ" else "어"


def in_harmony(ending: str, stem: str) -> str:
    """An ending such as 어서 or 었 with the vowel that this stem asks for. Any other stays as it is."""
    for starts in ("아어여", "았었였"):
        if ending[0] in starts:
            return starts["아어여".index(harmonic_vowel(stem))] + ending[1:]
    return ending


def is_irregular(stem: str, is_adjective: bool = False) -> bool:
    """Whether a stem's ㄷ, ㅂ, ㅅ, ㅎ or 르 changes before a vowel. Of two homonyms, the commoner decides."""
    if not is_syllable(stem[-1]):
        return False
    tail = split_syllable(stem[-1])[2]
    if stem.endswith(("굽", "곱")):
        return is_adjective == (stem[-1] == "곱")
    if stem == "아니꼽":
        return True
    if tail in ("ㄷ", "ㅅ"):
        return stem.endswith(_IRREGULAR)
    return (tail in ("ㅂ", "ㅎ") or (stem[-1] == "르" and len(stem) > 1)) and not stem.endswith(_REGULAR)


def stem_shapes(stem: str, irregular: bool | None = None) -> list[tuple[str, str]]:
    """(spelling, start of the ending fused into it): 멍때리 → (멍때리, ""), (멍때린, ㄴ), (멍때렸, 었)...

    Unless `irregular` says which it is, a stem gets its regular and its irregular shapes.
    """
    shapes = [(stem, "")]
    if not is_syllable(stem[-1]):
        return shapes
    front, (lead, vowel, tail) = stem[:-1], split_syllable(stem[-1])
    bare, harmonic = front + join_syllable(lead, vowel), harmonic_vowel(stem)
    ending_vowel = split_syllable(harmonic)[1]
    changes = irregular is not False

    def fuse_tails(base: str, tails: str = _FUSED_TAILS) -> None:
        shapes.extend((base[:-1] + join_syllable(*split_syllable(base[-1])[:2], t), t) for t in tails)

    def fuse_vowel(base: str, new_lead: str, new_vowel: str, ending: str = harmonic) -> None:
        past = join_syllable(*split_syllable(ending)[:2], "ㅆ")
        shapes.append((base + join_syllable(new_lead, new_vowel), ending))
        shapes.append((base + join_syllable(new_lead, new_vowel, "ㅆ"), past))

    if tail == "ㄹ":  # 만듦, 만든, 만드는
        shapes.append((front + join_syllable(lead, vowel, "ㄻ"), "ㅁ"))
        fuse_tails(bare, _FUSED_TAILS if irregular is None else "ㄴㄹㅂ")
        shapes.append((bare, ""))
    elif tail == "ㅎ" and changes:  # 파란, 그러면, 파래, 하얘
        fuse_tails(bare)
        shapes.append((bare, ""))
        merged = {"ㅑ": "ㅒ", "ㅕ": "ㅖ", "ㅓ": "ㅐ" if stem in _POINTING else "ㅔ"}
        fuse_vowel(front, lead, merged.get(vowel, "ㅐ"))
    elif stem[-1] == "놓":
        fuse_vowel(front, lead, "ㅘ")
    elif tail == "ㅅ" and changes:  # 지어
        shapes.append((bare, ""))
    elif tail == "ㄷ" and changes:  # 걸어
        shapes.append((front + join_syllable(lead, vowel, "ㄹ"), ""))
    elif tail == "ㅂ" and changes:  # 귀여우면, 귀여운, 귀여워, 도와
        shapes.append((bare + "우", ""))
        fuse_tails(bare + "우")
        if irregular is None or stem[-1] not in "돕곱":
            fuse_vowel(bare, "ㅇ", "ㅝ", "어")
        if irregular is None or stem[-1] in "돕곱":
            fuse_vowel(bare, "ㅇ", "ㅘ", "아")
    elif not tail:
        fuse_tails(bare)
        if stem.endswith(_TAKES_REO):  # 푸르러
            fuse_vowel(stem, "ㄹ", "ㅓ", "어")
        if stem[-1] == "르" and changes and front and is_syllable(front[-1]):  # 흘러
            fuse_vowel(front[:-1] + join_syllable(*split_syllable(front[-1])[:2], "ㄹ"), "ㄹ", ending_vowel)
        if stem[-1] == "하" or stem in _ENDS_IN_AE:  # 해, 그래
            fuse_vowel(front, lead, "ㅐ")
        elif (vowel == "ㅡ" and not irregular) or stem == "푸":  # 예뻐, 퍼
            fuse_vowel(front, lead, ending_vowel)
        elif vowel in _CONTRACTED:
            fuse_vowel(front, lead, _CONTRACTED[vowel])
    return shapes


def known_shapes(stem: str, is_adjective: bool) -> list[tuple[str, str]]:
    """The shapes of a dictionary word, whose last syllables show how it conjugates."""
    return stem_shapes(stem, is_irregular(stem, is_adjective))
