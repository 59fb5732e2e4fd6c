"""From morphemes back to text: conjugation, contraction, particles that agree, and spaces."""

from collections.abc import Iterable
from itertools import pairwise

from .conjugation import in_harmony, is_irregular, stem_shapes
from .hangul import TAILS, TYPED_LETTERS, is_syllable, join_syllable, split_syllable
from .particles import last_consonant, particle_after
from .tagset import Morpheme, conjugates, is_ending, universal_pos

# Each particle as it is after a consonant, and after a vowel.
_PAIRS = [("이", "가"), ("은", "는"), ("을", "를"), ("과", "와"), ("아", "야"), ("은커녕", "는커녕")]
_PAIRS += [("과" + more, "와" + more) for more in "는도의만"]
_PAIRS += [
    ("이" + form, form) for form in ("나", "나마", "든", "든지", "란", "랑", "라고", "라도", "며", "야말로")
]
_SPELLINGS = {form: pair for pair in _PAIRS for form in pair}
_SUBJECTS = {"나": "내", "저": "제", "너": "네", "누구": "누"}
_SHORT_SUBJECTS = ("거", "이거", "그거", "저거")  # 게, 이게
_CLIPPED = (*_SHORT_SUBJECTS, "뭐", "누구", "어디", "언제", "무어")  # after which the copula always drops
_DROPS_COPULA = ("라", "란", "래", "야", "니", "냐", "지", "죠", "네", "잖", "구", "군", "거든", "든", "면")
_LINKED = (*"ㄴㄹㅁ면며시세셔러려리", "므로", "니까")  # these take 으 after a consonant
_FULL_STEMS = {"갖": "가지", "딛": "디디", "뵙": "뵈", "찾아뵙": "찾아뵈"}  # their shapes before a vowel
_SPOKEN = ("어", "네", "죠", "잖", "니", "나", "냐", "거든", "군", "구", "는데", "더")  # endings after 었
_DROPS_RIEUL = ("ㄴ", "ㄹ", "ㅂ", "ㅅ")
_HONORIFICS = (("시", "EP"), ("으시", "EP"), ("계시", "VV"), ("계시", "VX"))  # with 어요 they give 세요
_OPENERS, _CLOSERS, _QUOTES = "([{<“‘「『〈《", "\"'>”’」』〉》", "\"'"
_TIGHT = "-~/·"  # no space on either side


def _with_tail(word: str, tail: str) -> str:
    return word[:-1] + join_syllable(*split_syllable(word[-1])[:2], tail)


def _glued(word: str, rest: str) -> str:
    """A lone consonant goes under the word's last syllable, if there is room."""
    fits = rest[:1] in TAILS[1:] and is_syllable(word[-1]) and not split_syllable(word[-1])[2]
    return _with_tail(word, rest[0]) + rest[1:] if fits else word + rest


def _is_contracted(stem: str, ending: str, tag: str) -> bool:
    """Where both 주어 and 줘 are right, this is the one that is more often written."""
    lead, vowel, _ = split_syllable(stem[-1])
    if vowel == "ㅣ":
        return len(stem) > 1 or lead in "ㅈㅉㅊㄲ" or stem == "시"
    if vowel in "ㅐㅔ":
        return len(stem) > 1 or stem in "내빼" or ending not in ("어", "어서")
    if stem[-1] in "보주되두뵈":  # contracted in speech, and in full in writing
        return tag == "EF" or ending.endswith("요") or (stem[-1] == "보" and ending[0] == "아")
    if vowel in "ㅗㅜㅚ":
        return (
            (lead == "ㅇ" and vowel != "ㅚ")
            or (stem.endswith(("추", "꾸", "나누")) and len(stem) > 1)
            or stem == "푸"
        )
    return vowel != "ㅟ"


def _before_vowel(stem: str, ending: str, tag: str, irregular: bool) -> str:
    """The stem with an ending in 어 or 었."""
    stem, irregular = _FULL_STEMS.get(stem, stem), irregular and stem not in _FULL_STEMS
    ending, shapes = in_harmony(ending, stem), stem_shapes(stem, irregular)
    start = ending[0].replace("여", "아").replace("였", "았")
    fused = [shape for shape, piece in shapes if piece.replace("여", "아").replace("였", "았") == start]
    tail = split_syllable(stem[-1])[2]
    if tail == "ㅂ" and irregular:
        fused = [shape for shape, piece in shapes if piece >= "가" and (piece in "았었") == (start in "았었")]
    if fused and (irregular or (not tail and _is_contracted(stem, ending, tag))):
        return fused[0] + ending[1:]
    return (shapes[-1][0] if irregular and tail in ("ㄷ", "ㅅ") else stem) + ending


def conjugate(stem: str, ending: str, tag: str = "EC", irregular: bool = False) -> str:
    """A stem with one ending, which may be given as any of its allomorphs: 걷 and ㄴ or 은 are 걸은."""
    if not is_syllable(stem[-1]) or not ending:
        return stem + ending
    if ending[0] in "아어여았었였":
        return _before_vowel(stem, ending, tag, irregular)
    tail = split_syllable(stem[-1])[2]
    if ending.startswith(("ㄴ데", "은데", "ㄴ지", "은지")) and (tail == "ㅆ" or stem[-1] == "없"):
        return stem + "는" + ending[1:]
    is_closed = tail not in ("", "ㄹ")
    if ending.startswith(("습", "ㅂ니", "는다", "ㄴ다", "는대", "ㄴ대", "는답", "ㄴ답", "는단", "ㄴ단")):
        long, short = ("습", "ㅂ") if ending[0] in "습ㅂ" else ("는", "ㄴ")
        return stem + long + ending[1:] if is_closed else _glued(_with_tail(stem, ""), short + ending[1:])
    is_linked = ending.startswith((*_LINKED, "ㅂ")) or (tag == "EC" and ending == "니")
    if is_syllable(ending[0]) and split_syllable(ending[0])[:2] == ("ㅇ", "ㅡ"):
        ending, is_linked = split_syllable(ending[0])[2] + ending[1:], True
    if tail == "ㄹ":
        lead = split_syllable(ending[0])[0] if is_syllable(ending[0]) else ending[0]
        if ending[0] == "ㅁ":
            return _with_tail(stem, "ㄻ") + ending[1:]
        drops = ending[0] in ("ㄹ", "오") or (lead in _DROPS_RIEUL and lead != "ㄹ")
        return _glued(_with_tail(stem, "") if drops else stem, ending)
    if is_closed and irregular and (is_linked or (tail == "ㅎ" and ending[0] in "니네냐")):
        changed = _with_tail(stem, "ㄹ" if tail == "ㄷ" else "")
        return _glued(changed + {"ㅂ": "우", "ㅎ": ""}.get(tail, "으"), ending)
    return _glued(stem + "으" if is_closed and is_linked else stem, ending)


def _with_copula(noun: str, ending: str, tag: str) -> str:
    """A noun with 이 and an ending. After a vowel the 이 merges with the ending, or drops."""
    is_open, full = not last_consonant(noun), conjugate("이", ending, tag)
    if ending in ("에요", "예요", "어요"):
        return noun + ("예요" if is_open else "이에요")
    if ending[0] in "어여었였":
        return noun + in_harmony(ending, "하") if is_open else noun + "이" + in_harmony(ending, "이")
    if noun == "터" and ending[0] in "ㄴ니":
        return _glued("테", ending)
    is_hangul = is_syllable(noun.rstrip(_CLOSERS)[-1:] or " ")
    if is_open and is_hangul and (noun in _CLIPPED or ending.startswith(_DROPS_COPULA)):
        return _glued(noun, ending)
    return noun + full


def _with_particle(noun: str, noun_tag: str, particle: str, tag: str) -> str:
    if particle in ("이", "가") and noun_tag == "NP" and noun in _SUBJECTS:
        return _SUBJECTS[noun] + "가"
    if particle == "의" and noun_tag == "NP" and noun in "나저너":
        return _SUBJECTS[noun]
    if particle == "이" and noun in _SHORT_SUBJECTS:
        return noun[:-1] + "게"
    if particle[0] in "ㄴㄹ":
        noun = noun[:-1] + noun[-1].replace("것", "거")
        return noun + _glued("으", particle) if last_consonant(noun) else _glued(noun, particle)
    if (bare := particle.removeprefix("으")).startswith("로"):
        return noun + particle_after(noun, "으로", "로") + bare[1:]
    pair = ("이야", "야") if particle == "야" and tag != "JKV" else _SPELLINGS.get(particle)
    return noun + (particle_after(noun, *pair) if pair else particle)


def _is_spaced(before: Morpheme, form: str, tag: str, opens: bool, was_opener: bool) -> bool:
    upper, last = tag.upper(), before[1].upper()
    if was_opener or form in _TIGHT or before[0] in _TIGHT or last.startswith("XP"):
        return False
    if universal_pos(tag) in ("PUNCT", "SYM"):
        return opens and form != "("
    if upper.startswith(("J", "E", "XS", "VCP")) or (last == "SN" and upper.startswith(("N", "SL"))):
        return False
    if (last, upper) == ("NR", "SN") and before[0] in "십백천":  # 2천500, but 1만 2000
        return False
    return not (upper == "VX" and form in ("지", "하") and before[0] in ("아", "어", "여"))


def join_morphemes(morphemes: Iterable[Morpheme]) -> str:
    """The text of (form, tag) pairs. A verb's tag may end in -I or -R, for irregular or regular."""
    done: list[str] = []
    word = ""  # the morpheme before, with whatever has merged into it
    before, quotes, was_opener, irregular = ("", ""), set[str](), True, False
    for (form, marked), (following, _) in pairwise([*morphemes, ("", "")]):
        form, (tag, _, mark) = form.translate(TYPED_LETTERS), marked.partition("-")
        tag = "EF" if (form, tag, following) == ("니", "EC", "?") else tag  # a question takes no 으
        if not form:
            continue
        opens = form in _OPENERS or (form in _QUOTES and form not in quotes)
        quotes ^= {form} & set(_QUOTES)
        if word and is_ending(tag) and before[1] in ("VCP", "jp") and word == "이":
            noun = done.pop() if done else ""
            word = _with_copula(done.pop() + noun if done and not noun[-1:].isalnum() else noun, form, tag)
        elif word and is_ending(tag) and universal_pos(before[1]) in ("NOUN", "PROPN", "PRON"):
            word = _with_copula(word, form, tag) if last_consonant(word) else _glued(word, form)
        elif before == ("말", "VX") and form in ("아", "아라", "어", "어라") and tag == "EF":
            word = "마" + form[1:]
        elif word and before in _HONORIFICS and form in ("어요", "아요"):
            word = word[:-1] + "세요"
        elif word and is_ending(tag) and before[1] == "VCN":
            form = "에요" if form == "어요" else form
            word = word + form if form[0] in "어었에야" else conjugate(word, form, tag)
        elif word and is_ending(tag) and (conjugates(before[1]) or before[1].upper() == "EP"):
            is_spoken = form in "았었" and following.startswith(_SPOKEN)  # 됐어요, but 되었다
            word = conjugate(word, form, "EF" if is_spoken else tag, irregular)
        elif word and universal_pos(tag) in ("ADP", "CCONJ") and tag[0] in "Jj":
            if universal_pos(before[1]) == "PUNCT" and done:  # the particle follows the word in the quotes
                word = done.pop() + word
            word = _with_particle(word, before[1], form, tag)
        else:
            done.append(word + " " * _is_spaced(before, form, tag, opens, was_opener))
            word = form
        is_adjective = universal_pos(tag) == "ADJ"
        irregular = conjugates(tag) and (mark == "I" or (mark != "R" and is_irregular(form, is_adjective)))
        before, was_opener = (form, tag), opens
    return "".join(done) + word
