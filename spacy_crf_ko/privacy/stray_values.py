"""Values that no known cue announces, but that their company or their shape makes personal.

The patterns run on a text in which all that has been found is written over with marks.
"""

import re
from collections.abc import Iterable, Iterator

from .cue_words import NAME
from .id_numbers import GUESSED, MONTH_DAY, NUMBERED_THING, Hit
from .person_names import is_ordinary
from .value_shapes import ANY_NUMBER, DATE, NO_DATE

_NAME_MARK, _ADDRESS_MARK, _OTHER_MARK = "\1\2\3"
_MARKS = {NAME: _NAME_MARK, "ADDRESS": _ADDRESS_MARK}
_NEAR = 150  # characters within which other personal information makes a stray code personal

_KIN = "[남여부모자녀처]|[남여][자성아]|배우자|본인|자녀|아들|딸|[장차][남녀]|[fm]"
_ROSTER_NUMBER = (
    rf"(?![12]\d{{3}}(?:-[12]\d{{3}})?(?![-\d])|\d*000\b)(?!{DATE})(?:[a-z]{{1,2}}-?)?"
    rf"(?:\d{{2,4}}-\d{{4,6}}|\d{{5,10}}|(?<=[a-z]-)\d{{3,4}})"
)
_LONE_DATE = rf"{DATE}(?!일|\.? ?(?!생|[남여][자성])[가-힣]{{2}})"  # no word such as 입사 says what it is
_OLD_DATE = (
    rf"(?: ?[님씨])?[ ,;|/()\"]{{1,4}}(?:(?:{_KIN})[ ,;|/)]{{1,3}})?"
    rf"(?!20[1-9]\d(?:\D|\d{{4}})|[12]\d\D)(?P<BIRTH>{_LONE_DATE})"
)
_PASSWORD = r"(?: / |, )(?P<SECRET>(?=[!-~]{0,30}[a-z])(?=[!-~]{0,30}[!#$*@])[!-+\--~]{6,40})"
_PIN = r" / (?P<SECRET2>(?!19|20)\d{4})(?![-\w.,])"
# What may follow a find, by its label. A group is named after its own label, with a 2 if that is taken.
_FOLLOWING = {
    NAME: r" ?\((?P<PS>[一-龥]{2,5})(?=[),])"
    rf"|(?: ?[가-힣]{{1,3}})? ?\((?:관계:? ?)?(?:(?:{_KIN}|(?:만 ?)?\d\d?세)[ ,/]{{1,2}}){{0,2}}"
    rf"(?!20(?:2[4-9]|[3-9]\d)(?:\D|\d{{4}}))(?P<BIRTH2>{_LONE_DATE})|{_OLD_DATE}"
    rf"|(?: ?님)? ?\((?:(?P<PHONE>(?!19|20)\d{{4}})|(?P<ID>{_ROSTER_NUMBER}))(?=[),])"
    r"|(?: ?님)?[ (]{1,2}(?P<ADDRESS>\d{3,4}호)",
    "PHONE": rf"{_OLD_DATE}|(?P<PHONE>o|~\d\d?|[/,] ?(?!19|20)\d{{3}}[1-9](?![ ,]?\d))(?![-.:\w])",
    "CARD": r"(?:[ ,/(]{1,3}| ?(?:이?고요?|에),? )(?P<SECRET>(?:0[1-9]"
    r"|1[0-2])/[23]\d)(?![\d/])(?:[ ,/]{1,3}(?P<SECRET2>\d{3})\b)?",
    "ACCOUNT": r" \(?(?P<PS>(?![ㅋㅎㅠㅜㄷㄱ]{2}|ㄱㅅ|ㅇㅇㅇ)[ㄱ-ㅎ]{3})(?![ㄱ-ㅣ])",  # its holder's initials
    "ID": f"{_PASSWORD}|{_PIN}",
    "PASSPORT": _OLD_DATE,
    **dict.fromkeys(("EMAIL", "SECRET"), _PASSWORD),
}
_AFTER = {label: re.compile(pattern) for label, pattern in _FOLLOWING.items()}
_BEFORE = re.compile(  # a number before a name, and a postcode
    rf"(?<![^ \n(])(?:(?:(?P<ID>{_ROSTER_NUMBER})|(?P<ADDRESS>\d{{3,4}}호)(?: [가-힣]{{2,3}})?) {_NAME_MARK}"
    rf"|(?P<ADDRESS2>\(?(?:우\) ?)?[0-6]\d{{4}}\)? ?{_ADDRESS_MARK}))"
)
_AREA = re.compile(
    r"(?<!\w)([가-힣]{2,4})(?<![은는이가을를에서고요면며로다데도의시]) [가-힣]$"
)  # before a flat's name
_ANY_FIND = re.compile("[\1-\3]")
# A plain date or amount, or else the end of a word with three digits or with a digit beside a letter.
_CODE = re.compile(
    r"\d(?:(?<![!-~]\d)(?:(?:(?<=1)9|(?<=2)0)\d\d(?=[-./]\d\d?\b|년)"
    r"|\d{0,2},\d{3})[\d,./-]*+(?![!-~])(?P<plain>)"
    r"|(?:\d\d|(?<=[A-Za-z!@#$*^].)|\d?[A-Za-z!@#$*^])[!-~]*)"
)
_NUMBER = re.compile(
    rf"번호(?:[는가도를]|\([^()]{{1,8}}\))?[ :|)\]]{{0,4}}(?:제 ?)?(?P<ID>{ANY_NUMBER})"
    r"|코드[는가] (?P<SECRET>\d{4,8})(?![-\d]|[.,]\d)"
    r"|카드\]? ?\(?(?P<CARD>(?!19|20)\d[\d*]{2}\d)(?=\)|\]| ?승인)"
)
_KEY = re.compile(  # of an API, or a token
    r"(?<![\w./-])(?=[\w.+/=-]{0,60}[a-z]\d+[A-Z]|[\w.+/=-]{0,60}[A-Z]\d+[a-z])[A-Za-z\d][\w.+/=-]{23,}+",
    re.A,
)
_STRONG_PASSWORD = re.compile(
    r"(?<![^\s:(])(?:[A-Za-z]{3,}+(?:\d++[!@#$*^]++|[!@#$*^]++\d{2,}+)|[A-Za-z\d]{2,}+[!@#$^]++[A-Za-z\d]{3})"
    r"[!#-&*-~]*+"
)
_ACCOUNT_BEFORE = re.compile(r"(?<![!-~])([A-Za-z][\w.-]{3,30}) ?[/,] $", re.A)
_HANDLE = re.compile(  # a unit or a format is none
    r"(?<![^\s:(])(?!covid|iphone|ipad|galaxy|win|[rg]tx|ios|android|img|image|page|ver|form|file|doc)"
    rf"[a-z](?:[a-z._]{{2,20}}|[a-z](?=\d{{4}})){NO_DATE}\d{{2,8}}[a-z_]{{0,10}}(?![!-(*+\-/-~]|\.\w)"
)
_WHOLE_MESSAGE = re.compile(r"(?:[:\]>] |\n)[a-z\d._]+(?:이?[요야]|입니다|임)?(?:\n|$)")
_DOOR_CODE = re.compile(
    r"(?:[#*별샵]|(?<![가-힣])종 ?)\d{4,8}[#*별샵](?!\*)|(?<![가-힣])종 ?\d{4}\b"
    r"|(?<![\d-])[#*]?\d{4,8}[#*별샵]?(?= ?(?:누르|눌러))"
)
# Too long and too uneven for a count, and no date of these years.
_LONG_NUMBER = re.compile(
    rf"['(]?(?:(?P<BIRTH>(?:(?:19)?[3-9]|(?:20)?0)\d{MONTH_DAY})|(?!(?:20)?[12]\d{MONTH_DAY}(?!\d))"
    r"(?P<ID>(?:[a-z]{1,3}-?)?\d{6,9}(?<!00)))(?=['),;\]./]{0,3}(?:[ \n]|$)|이?[요고야]|입니|이?[에예]요"
    r"|인데)(?! ?[천만]?[원명개건회])"
)
_OF_THING = re.compile(
    r"(?:번호|코드|넘버|no|[액금료가비수량값계점]|매출|예산|재고|가격|포인트|모델명?|품번|버전|시리얼|s/n"
    r"|오더|문서|규격|주문|송장|예약|승인)[은는이가]?\W*$"
)
_NAMED_AFTER = re.compile(  # a few digits that the next word explains
    r"(?P<PLATE>(?!19|20)\d{4})(?:번? ?(?:차량|차주))|(?P<SECRET>\d{4,8}) ?인증 ?(?:번호|코드)"
    r"|(?<![실관정제] )(?<![제실])(?P<ADDRESS>\d{3,4}호)(?= ?(?:맞|[요야]\b|예요|이에요|인데|사[는시]"
    r"|[를에] 방문))"
)
_CONTACT = re.compile("친추|추가|연락|팔로|맞팔|디엠|검색|접속|로그인|가입|계정")


def stray_values(text: str, found: Iterable[Hit]) -> Iterator[Hit]:
    """Yield more personal values of a cleaned text, given those `found` in it."""
    pieces: list[str] = []
    ends, done = [], 0
    for start, end, label, _ in sorted(found):
        area = _AREA.search(text, max(start - 5, done), start + 1) if label == "ADDRESS" else None
        if area and not is_ordinary(area[1]):
            yield area.start(), end, label, GUESSED
        if end > done:
            pieces += text[done:start], _MARKS.get(label, _OTHER_MARK) * (end - max(start, done))
            ends.append((label, done := end))
    typed = "".join(pieces) + text[done:]
    marked = typed.lower()
    if len(marked) != len(typed):  # a few capitals become two letters
        marked = typed
    matches = [
        match for label, end in ends if label in _AFTER and (match := _AFTER[label].match(marked, end))
    ]
    for numbered in _NUMBER.finditer(marked):
        if not NUMBERED_THING.search(marked, max(numbered.start() - 12, 0), numbered.start()):
            matches.append(numbered)
    for code in _CODE.finditer(marked):
        if code.lastgroup:
            continue
        start, end = code.span()
        while start and "!" <= marked[start - 1] <= "~" and code.start() - start < _NEAR:
            start -= 1
        if done and _ANY_FIND.search(marked, end, end + 7):
            matches += _BEFORE.finditer(marked, max(start - 3, 0), end + 7)
        if door := _DOOR_CODE.search(marked, max(start - 2, 0), end + 3):
            yield *door.span(), "SECRET", GUESSED
        elif number := _NAMED_AFTER.match(marked, start):
            matches.append(number)
        elif (number := _LONG_NUMBER.match(marked, start)) and _is_in_company(marked, start, end):
            matches += [] if _OF_THING.search(marked, max(start - 10, 0), start) else [number]
        elif end - start > (5 if start < code.start() else 23):
            yield from _codes(typed, start, end)
    for match in matches:
        for group, value in match.groupdict().items():
            if value:
                yield *match.span(group), group.rstrip("2"), GUESSED


def _is_in_company(marked: str, start: int, end: int) -> bool:
    return _ANY_FIND.search(marked, max(start - _NEAR, 0), end + _NEAR) is not None


def _codes(typed: str, start: int, end: int) -> Iterator[Hit]:
    """The key, password or account name in a word of Latin letters and digits."""
    if secret := _KEY.search(typed, start, end) or _STRONG_PASSWORD.search(typed, start, end):
        yield secret.start(), secret.start() + len(secret[0].rstrip(".,")), "SECRET", GUESSED
        if account := _ACCOUNT_BEFORE.search(typed, max(start - 35, 0), start):
            yield *account.span(1), "ID", GUESSED
    elif (handle := _HANDLE.search(typed, start, end)) and (
        _is_in_company(typed, start, end)
        or _CONTACT.search(typed, end, end + 12)
        or _WHOLE_MESSAGE.search(typed, max(start - 2, 0), end + 5)
    ):
        yield *handle.span(), "ID", GUESSED
        if secret := _AFTER["ID"].match(typed, handle.end()):
            yield *secret.span(secret.lastgroup or 0), "SECRET", GUESSED
