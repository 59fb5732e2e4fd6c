"""Whether one name of a body or place is a plain abbreviation of another. Names are given without spaces."""

import re

# What a name can lose and still mean the same body. Any other word may tell two apart, as in 부산저축은행.
_HEAD = re.compile(
    "(?:한국|대한|전국|국가|국립|더불어|[A-Z]{2,3})(?=[가-힣]{3})"
    "|(?:국민|중앙|고위|건강보험)(?=[가-힣]{4,}[회원처단]$)"  # not 중앙아시아
)
_MIDDLE = re.compile(".?|자동|국어|지방|광역|특별|특별자치|과학기술|.?조합")
_TAIL = re.compile(
    "|원회|학교|(?<=총)연맹|등학교|찰청|공업|합회|의소|(?<=법)원|(?<=연)(?:맹|구원)|(?<=협)회|(?<=원)자력"
    "|(?<=...)(?:공사|은행|지주)"  # 한국전력 is 한국전력공사, but 한국 is not 한국은행
)
_PLACE_TAIL = re.compile(
    "[시구도주]|(?:(?<=^.[^국])|(?<=도..))군|광역시|특별시|특별자치[시도]"
)  # 군 is also an army
_NATIONAL = re.compile("[가-힣]{2}[부처위]")  # a country has only one of each, whatever words are left out
_LAST_WORD = re.compile(".*[원부처청회사당]")
_LONGEST_TAIL = 4


def stems(full: str) -> list[str]:
    """The name, and what is left of it without a first word that abbreviations drop."""
    found = [full]
    if head := _HEAD.match(full):
        found.append(full[head.end() :])
    elif re.fullmatch("[가-힣]{4}부", full):  # 보건복지부
        found.append(full[2:])
    return found


def picks_from(short: str, full: str) -> bool:
    """Whether the short name is syllables of the full one, in order but not side by side."""
    rest = iter(full)
    return len(short) > 1 and short not in full and all(character in rest for character in short)


def abbreviates(short: str, full: str, is_place: bool = False) -> bool:
    """Whether `short` stands for `full`, which is one of a name's `stems` and has the same first syllable."""
    if short == full:
        return True
    shared = next((at for at, character in enumerate(short) if character != full[at : at + 1]), len(short))
    gaps, end = [], shared
    for character in short[shared:]:
        at = full.find(character, end)
        if at < 0:
            return False
        gaps.append(full[end:at])
        end = at + 1
    if len(short) < 2 or (gaps and short in full):  # 경찰 is a word of 경기경찰청, and not its initials
        return False
    if short.endswith("군") and not is_place:  # 일본군 is more than 일본 육군
        return False
    if is_place:
        is_initials = len(short) == 2 and re.fullmatch(f"{short[0]}.{short[1]}도", full)
        is_whole = end == len(full) or _PLACE_TAIL.fullmatch(full, end)
        return bool(
            is_initials or (is_whole and all(gap in ("", "광역", "특별", "특별자치") for gap in gaps))
        )
    has_known_tail = _TAIL.fullmatch(full, end) is not None
    if shared > 1:
        return has_known_tail and (bool(_NATIONAL.fullmatch(short)) or all(map(_MIDDLE.fullmatch, gaps)))
    if len(short) == 2 and len(gaps[0]) != 1:  # 정부 is not 정보통신부
        return False
    is_cut_short = len(full) - end <= _LONGEST_TAIL and not _LAST_WORD.fullmatch(short)
    return not short.isascii() and (has_known_tail or is_cut_short)
