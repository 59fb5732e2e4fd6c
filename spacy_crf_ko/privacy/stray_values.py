"""Values that no known cue announces, but that their company or their shape makes personal.

The patterns run on a text in which all that has been found is written over with marks.
"""

import re
from collections.abc import Iterable, Iterator

from .cue_words import NAME
from .id_numbers import GUESSED, MONTH_DAY, NUMBERED_THING, Hit
from .value_shapes import ANY_NUMBER, DATE, NO_DATE

_MARKS = {NAME: "\1", "PHONE": "\2", "CARD": "\3", "ADDRESS": "\4", "ID": "\5"}
_OTHER = "\6"
_N, _P, _C, _A, _I = _MARKS.values()
_NEAR = 150  # characters within which other personal information makes a stray code personal

_KIN = "[남여부모자녀처]|[남여][자성아]|배우자|본인|자녀|아들|딸|[장차][남녀]|[fm]"
_ROSTER_NUMBER = (
    rf"(?!(?:19|20)\d\d(?![-\d])|\d*000\b)(?!{DATE})(?:[a-z]{{1,2}}-?)?(?:\d{{2,4}}-\d{{4,6}}|\d{{5,10}})"
)
_PASSWORD = r"(?=[!-~]{0,30}[a-z])(?=[!-~]{0,30}[\d!#$*@])[!-+\--~]{6,40}"
# What may follow a find. Each group is named after its label, with a number where one is needed.
_AFTER = re.compile(
    rf"{_N}(?: ?\((?P<PS>[一-龥]{{2,5}})(?=[),]))"
    rf"|{_N}(?: ?[가-힣]{{1,3}})? ?\((?:(?:{_KIN}|(?:만 ?)?\d\d?세)[ ,/]{{1,2}}){{0,2}}(?!202[4-9]\D"
    rf"|20[3-9]\d\D)(?P<BIRTH>{DATE})"
    rf"|[{_N}{_P}](?: ?[님씨])?[ ,;|/()\"]{{1,4}}(?:(?:{_KIN})[ ,;|/)]{{1,3}})?"
    rf"(?!20[1-9]\d\D|[12]\d\D)(?P<BIRTH2>{DATE})(?! ?[가-힣]{{2}})"
    rf"|{_N}(?: ?님)? ?\((?:(?P<PHONE>(?!19|20)\d{{4}})|(?P<ID>{_ROSTER_NUMBER}))(?=[),])"
    rf"|{_N}(?: ?님)?[ (]{{1,2}}(?P<ADDRESS>\d{{3,4}}호)"
    rf"|{_P}(?P<PHONE2>~\d\d?|[/,] ?(?!19|20)\d{{3}}[1-9](?![ ,]?\d))(?![-.:\w])"
    rf"|{_C}[ ,/(]{{1,3}}(?P<SECRET>(?:0[1-9]|1[0-2])/[23]\d)(?![\d/])(?:[ ,/]{{1,3}}(?P<SECRET2>\d{{3}})\b)?"
    rf"|[{_I}{_OTHER}](?: / |, )(?P<SECRET3>(?=[!-~]{{0,30}}[!#$*@]){_PASSWORD})"
    rf"|{_OTHER} \(?(?P<PS2>(?![ㅋㅎㅠㅜㄷ]{{2}}|ㄱㄱ|ㄱㅅ"
    rf"|ㅇㅇㅇ)[ㄱ-ㅎ]{{3}})(?![ㄱ-ㅣ])"  # initials after an account
)
_BEFORE = re.compile(
    rf"(?<![^ \n(])(?:(?P<ID>{_ROSTER_NUMBER}) {_N}|(?P<ADDRESS>\d{{3,4}}호) {_N}"
    rf"|(?P<ADDRESS2>\(?[0-6]\d{{4}}\)? ?{_A}))"
)
_ANY_FIND = re.compile(r"[\1-\6]")
_CODE = re.compile(r"\d[!-~]*")  # the rest of a word with a digit
_NUMBER = re.compile(
    rf"번호(?:[는가도를]|\([^()]{{1,8}}\))?[ :|)\]]{{0,4}}(?:제 ?)?(?P<ID>{ANY_NUMBER})"
    r"|카드\]? ?\(?(?P<CARD>(?!19|20)\d[\d*]{2}\d)(?=\)|\]| ?승인)"
)
_KEY = re.compile(  # of an API, or a token
    r"(?<![\w./-])(?=[\w.+/=-]{0,60}[a-z]\d+[A-Z]|[\w.+/=-]{0,60}[A-Z]\d+[a-z])[A-Za-z\d][\w.+/=-]{23,}+",
    re.A,
)
_STRONG_PASSWORD = re.compile(r"(?<![^\s:(])[A-Za-z]{3,}+(?:\d++[!@#$*^]++|[!@#$*^]++\d{2,}+)[!#-&*-~]*+")
_HANDLE = re.compile(  # a unit or a format is none
    r"(?<![^\s:(])(?!covid|iphone|ipad|galaxy|win|[rg]tx|ios|android|img|image|page|ver)"
    rf"[a-z][a-z._]{{2,20}}{NO_DATE}\d{{2,8}}[a-z_]{{0,10}}(?![!-(*+\-/-~]|\.\w)"
)
_WHOLE_MESSAGE = re.compile(r"(?:[:\]>] |\n)[a-z\d._]+(?:이?[요야]|입니다|임)?(?:\n|$)")
_DOOR_CODE = re.compile(
    r"(?:[#*별샵]|(?<![가-힣])종 ?)\d{4,8}[#*별샵](?!\*)|(?<![가-힣])종 ?\d{4}\b"
    r"|(?<![\d-])[#*]?\d{4,8}[#*별샵]?(?= ?(?:누르|눌러))"
)
# Too long and too uneven for a count, and no date of these years.
_LONG_NUMBER = re.compile(
    rf"(?:(?P<BIRTH>(?:(?:19)?[3-9]|(?:20)?0)\d{MONTH_DAY})|(?!(?:20)?[12]\d{MONTH_DAY})"
    r"(?P<ID>(?:[a-z]{1,3}-?)?\d{6,9}(?<!00)))(?=[)\]./]?(?:[ \n]|$)|이?[요고야]|입니|이?[에예]요"
    r"|인데)(?! ?[천만]?[원명개건회])"
)
_OF_THING = re.compile(
    r"(?:번호|코드|넘버|no|[액금료가비수량값계점]|매출|예산|재고|가격|포인트|모델명?|품번|버전|시리얼|s/n"
    r"|오더|주문|송장|예약|승인)[은는이가]?\W*$"
)
_NAMED_AFTER = re.compile(  # a few digits that the next word explains
    r"(?P<PLATE>(?!19|20)\d{4})(?:번? ?(?:차량|차주))|(?P<SECRET>\d{4,8}) ?인증 ?(?:번호|코드)"
)
_CONTACT = re.compile("친추|추가|연락|팔로|맞팔|디엠|검색|접속|로그인|가입|계정")


def stray_values(text: str, found: Iterable[Hit]) -> Iterator[Hit]:
    """Yield more personal values of a cleaned text, given those `found` in it."""
    pieces, done = [], 0
    for start, end, label, _ in sorted(found):
        if end > done:
            pieces += text[done:start], _MARKS.get(label, _OTHER) * (end - max(start, done))
            done = end
    typed = "".join(pieces) + text[done:]
    marked = typed.lower()
    if len(marked) != len(typed):  # a few capitals become two letters
        marked = typed
    matches = [*_AFTER.finditer(marked)] if done else []
    for number in _NUMBER.finditer(marked):
        if not NUMBERED_THING.search(marked, max(number.start() - 12, 0), number.start()):
            matches.append(number)
    for code in _CODE.finditer(marked):
        start = code.start()
        while start and "!" <= marked[start - 1] <= "~" and code.start() - start < _NEAR:
            start -= 1
        end = code.end()
        if done and _ANY_FIND.search(marked, end, end + 3):
            matches += _BEFORE.finditer(marked, start, end + 3)
        if end - start < 4:
            continue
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
                yield *match.span(group), group.rstrip("23"), GUESSED


def _is_in_company(marked: str, start: int, end: int) -> bool:
    return _ANY_FIND.search(marked, max(start - _NEAR, 0), end + _NEAR) is not None


def _codes(typed: str, start: int, end: int) -> Iterator[Hit]:
    """The key, password or account name in a word of Latin letters and digits."""
    if secret := _KEY.search(typed, start, end) or _STRONG_PASSWORD.search(typed, start, end):
        yield secret.start(), secret.start() + len(secret[0].rstrip(".,")), "SECRET", GUESSED
    elif (handle := _HANDLE.search(typed, start, end)) and (
        _is_in_company(typed, start, end)
        or _CONTACT.search(typed, end, end + 12)
        or _WHOLE_MESSAGE.search(typed, max(start - 2, 0), end + 5)
    ):
        yield *handle.span(), "ID", GUESSED
