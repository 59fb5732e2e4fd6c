"""Phone, resident, card, account and other official numbers, in cleaned text."""

import re
from collections.abc import Iterator
from itertools import cycle

Hit = tuple[int, int, str, float]  # start, end, label, confidence
Kind = tuple[str, float]  # label, confidence

# Grades of evidence, not probabilities: a right check digit, the usual shape or a cue word, length alone.
CHECKED, SHAPED, GUESSED = 0.99, 0.9, 0.6

DASHES = "‐‑‒–—―−ㅡー·ㆍ─━•∙‧・･⋅﹣﹘⁃˗ｰ"
HIDDEN = "*xX●○#■□★☆×"  # what people type over digits
SPOKEN = "공영일이삼사오육륙칠팔구"
PLATE_LETTERS = "가나다라마거너더러머버서어저고노도로모보소오조구누두루무부수우주바사아자배하허호"
# What follows a number that counts something.
COUNTERS = "명년월일시분초개원만억천백조위점회차건살세대배승패골타주곳편등달마가%여장권병잔박"
REGION = "(?:서울|부산|대구|인천|광주|대전|울산|세종|경기|강원|충[북남]|전[북남]|경[북남]|제주)"
MONTH_DAY = r"(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"

_DASH = re.compile(f"[{DASHES}]")
# A stretch that may hold numbers. Patterns run on these alone, as most of a text is words.
_DIGIT_LIKE = rf"[\d{HIDDEN}{SPOKEN}oOlI]"
_STRETCH = re.compile(
    rf"{_DIGIT_LIKE}(?>(?:{_DIGIT_LIKE}|[-./,()_~|:+ ]{{1,3}}(?![-./,()_~|:+ ])|하나|둘|다시|에"
    rf"|(?<=\d)[A-Z{PLATE_LETTERS}](?= ?\d)|(?<=\d )[{PLATE_LETTERS}](?= ?\d{{4}})){{5,}})"
)
_HARMLESS = re.compile(  # a date, a time, an amount, a period or a few digits, often after the 일 of a word
    r"(?:사?[일이오][ :]{1,3})?(?:(?:19|20)\d\d(?:[-./] ?[0-3]?\d){2}\.?(?: \d\d?(?::\d\d){1,2})?"
    r"|(?:\d\d?/\d\d? |\d\d?:\d\d ?[-~] ?)?\d\d?:\d\d|[1-9]\d{0,2}(?:,\d{3}){1,2}"
    rf"|(?:19|20)\d\d\. ?[01]?\d\.? ?[-~] ?20\d\d\. ?[01]?\d|20\d\d{MONTH_DAY} ?[-~] ?20\d\d{MONTH_DAY}"
    r"|(?:\d[-, /]{0,2}){1,5})\D{0,3}"
)
_AFTER_NUMBER = re.compile(r"[ ,.|/()]{0,3}\D?")
_LETTERS = re.compile(r"[^-\d ./,()_~|:+]")

# A piece is never split. An identifier is one piece or several, with spaces or slashes between them.
_PIECE = re.compile(r"(?:\+ ?|\((?=\+?\d{2,4}\))\+?)?\d++(?>(?:(?:-{1,2}|\.|\)-?|\((?=\d{1,4}\)))\d++)*)")
_GAP = re.compile(r"\)? ?[-./_~]? ?")
_DIGITS = re.compile(r"\d+")
_MOST_PIECES, _LONGEST = 6, 32
_CARD_SHAPES = ((4, 4, 4, 4), (4, 4, 4, 3), (4, 6, 5), (4, 6, 4), (8, 8), (15,), (16,))

# Shapes that are identifiers whatever stands beside them.
_UNMISTAKABLE = re.compile(
    r"(?<!\d)(?:(?P<PHONE>01[016789](?:[-. ]\d{3,4}[-. ]\d{4}|\d{8})|(?<!\.)0 ?1 ?0(?:[-,./_~|: ]{0,3}\d){8}"
    r"|0(?:2|[3-6][1-5]|70)-\d{3,4}-\d{4})"
    rf"|(?P<RRN>\d\d{MONTH_DAY}(?: ?[-./_~] ?| |)[1-8]\d{{6}})"
    r"|(?P<CARD>[3-69]\d{3}(?P<gap> ?[-./_~|,] ?| |)\d{4}(?P=gap)\d{4}(?P=gap)\d{4})"
    r"|(?P<LICENSE>[12]\d-\d\d-\d{6}-\d\d)|(?P<BRN>\d{3}-\d\d-\d{5})"
    r"|(?P<ACCOUNT>\d{3,6}-\d{2,6}-\d{6,7}(?:-\d{1,3}(?![-\d]))?))(?!\d)"
)
_LETTERED = re.compile(
    r"(?<![A-Za-z0-9])(?:(?P<CUSTOMS>[Pp]-?\d{12})|(?P<PASSPORT>[MSRODGmsr](?:\d{8}|\d{3}[A-Za-z]\d{4})))"
    r"(?![A-Za-z0-9]|-\d)"
    rf"|(?P<LICENSE>{REGION} ?-?\d\d-\d{{6}}-\d\d)(?!\d)"
    rf"|(?P<PLATE>(?:{REGION} ?)?(?<!\d)(?<!\d[.:-])\d{{2,3}} ?(?P<letter>[{PLATE_LETTERS}])[ -]?\d{{4}})"
    r"(?![\d%]|[.-]\d)"
)
_LETTER_BEFORE = re.compile("[A-Za-z울산구천주전종기원북남]")  # of a code, or the last of a region
_NOT_PLATE = re.compile(r" ?[만억]? ?원(?![래본하])|[억년명개건a-z]|만 ?[명개건대]")
_VEHICLE = re.compile("차|번호|택시|트럭|버스|오토바이")

_MOBILE = re.compile(r"(?:0|(?:00[1-8])?820?)1[016789]\d{7,8}")
_LANDLINE = re.compile(r"(?:0|820?)(?:2|3[1-3]|4[1-4]|5[1-5]|6[0-4]|70|80|50\d)\d{7,8}")
_NATIONWIDE = re.compile(
    r"1(?:5(?:22|33|44|55|66|77|88|99)|6(?:00|11|44|6[0168]|70|88)|8(?:00|11|33|55|77|99))"
)
_BIRTH = re.compile(rf"\d\d{MONTH_DAY}")
_STAMP = re.compile(rf"(?:19|20)\d\d{MONTH_DAY}")
_DATE = re.compile(
    r"(?:(?:19|20)\d\d|\d\d?)(?:[-./] ?| )[0-3]?\d(?:[-./] ?| )(?:(?:19|20)\d\d|[0-3]?\d)(?!\d)"
)
_BYTE = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IP_ADDRESS = re.compile(rf"[1-9]\d{{0,2}}(?:\.{_BYTE}){{3}}")
_MONEY = re.compile(r" ?(?:원(?![가-힣])|원[을이은의에으도만과씩정입짜어가권]|달러|%)")
_UNIT = re.compile(
    r"[만억천명개건년월시분초점회위배톤](?![호으이입인])|일(?! ?[거걸])|(?<!\d{4})[:,]\d{2,3}(?![-\d])"
)
_SERIAL_PREFIX = re.compile(r"(?:[A-Z]-?|제 ?)$")  # ORD-2024-0315-0012, 제2024-0315-001호
# What comes before 번호 in the number of a thing.
NUMBERED_THING = re.compile(
    "(?:주문|접수|예약|승인|일련|상품|제품|품목|모델|등기|송장|택배|배송|운송|문서|거래|사건|공고|공문|고시"
    "|허가|인가|신고|발급|발행|교부|처리|민원|신청|청구|결제|전표|영수증?|계산서|견적|발주|계약|과제|특허"
    "|출원|의안|안건|우편|좌석|객실|버스|노선|열차|편명|대기|순번|문항|문제|페이지|글|쿠폰|티켓|오류|에러"
    "|버전|빌드|부품|자산|장비|설비|도면|로트|제조|시리얼|바코드|사물함|내선|확인|조회|참조|요청|문의|상담"
    "|사고|검체|검사|처방|당첨|로또|고유|기관|코드|포트|채널|트랙|항공편|강의|과목|강좌|학수|정책|작업|공사"
    "|회차|안내|계량기|사안|납부|연|a/?s|lot|관리(?<!고객관리)(?<!고객 관리)) ?$"
)
_NUMBER_WORD = re.compile("(?:번호|코드)(?=.{0,6}$)")
# The words that tell a number's kind, each with what must follow it. 우리 is a bank only beside the number.
_CUE_WORDS = (
    ("RRN", "주민|민번|외국인 ?등록|앞 ?자리|뒷 ?자리", ""),
    ("BRN", "사업자", ""),
    ("CARD", "카드", ""),
    ("CRN", "법인", "(?! ?[카계통명])"),
    ("LICENSE", "면허", ""),
    ("INSURANCE", "건강 ?보험|보험증|건보", ""),
    ("OTHER", r"송장|바코드|시리얼|버전|펌웨어|isbn|ver(?:sion)?\b|v(?<!\wv)$", "(?=.{0,6}$)"),
    ("AMOUNT", "매출|금액|가격|합계|잔액|조회수", "(?=.{0,6}$)"),
    ("PHONE", "전화|연락|폰|팩스|전번|tel|fax|☎", ""),
    ("OWN_ACCOUNT", "계좌|통장", r" ?(?:번호)?[는은가이]?\W{0,3}$"),
    ("ACCOUNT", "계좌|은행|뱅크|통장|입금|송금|이체|예금주|증권|신한|농협|카뱅|케뱅|토뱅|토스|새마을", ""),
    ("ACCOUNT", r"우체국|수협|신협|씨티|kb\b|nh\b|ibk", ""),
    ("ACCOUNT", "우리|하나|국민|기업|제일", r"(?:(?=\W*$)|(?<=\d\W..))"),
)
# As each alternative starts with a plain letter, the search is ten times as fast as with named groups.
_CUES = re.compile(
    "|".join(f"{word}{after}()" for _, words, after in _CUE_WORDS for word in words.split("|"))
)
_CUE_KINDS = ["", *(kind for kind, words, _ in _CUE_WORDS for _ in words.split("|"))]
_ACCOUNT_CUES = ("ACCOUNT", "OWN_ACCOUNT")
_NO_IDENTIFIER = ("OTHER", "AMOUNT")

_SAID = rf"(?:[\d{SPOKEN}]|하나|둘)"
_DISGUISED = re.compile(
    rf"(?<!\d)(?P<mobile>[공영0oO] ?[일1lI] ?[공영0oO]"
    rf"(?:(?: ?(?:[-./,_에]|다시))? ?(?:{_SAID}|[oO{HIDDEN}])){{8}})"
    rf"|(?<![\d{HIDDEN}])(?<!\d[-./])(?P<starred>(?=[-\d ._]{{0,16}}[{HIDDEN}]{{2}})"
    rf"[\d{HIDDEN}]{{2,18}}+(?![-.]\d\d[-.]\d\d )"
    rf"(?:(?P<gap> ?- ?|[._ ])[\d{HIDDEN}]{{2,10}}+(?:(?P=gap)[\d{HIDDEN}]{{2,10}}+){{0,2}})?)"
    rf"|(?<!\d)(?P<dictated>(?>{_SAID}{{2,8}})(?: ?(?:에|다시),? ?(?>{_SAID}{{2,8}})){{1,4}}"
    rf"|[{SPOKEN}](?:(?: ?(?:-|다시))? ?[{SPOKEN}]){{8,15}})"
)
_TO_DIGITS = str.maketrans(SPOKEN + "둘하" + HIDDEN, "001234566789" + "21" + "1" * len(HIDDEN), "나")
_COPULA = re.compile("이(?:에요|예요|요|고|구|야|라|며|다)")


def find_numbers(text: str) -> Iterator[Hit]:
    """Hits may overlap; the earlier one is the better."""
    text = _DASH.sub("-", text)
    for stretch in _STRETCH.finditer(text):
        start, end = stretch.span()
        if _HARMLESS.fullmatch(text, start, end):
            continue
        if hit := _lone_number(text, start, end):  # as most are
            yield hit
            continue
        has_letters = _LETTERS.search(text, start + 1, end - 1)
        if has_letters or _LETTER_BEFORE.search(text, max(start - 2, 0), start):
            yield from _lettered(text, max(start - 4, 0), end + 2)
        if has_letters:
            yield from _disguised(text, start, end)
        sure = [hit for m in _UNMISTAKABLE.finditer(text, start, end) if (hit := _unmistakable(text, m))]
        done = max(start - 2, 0)  # for + and (
        for hit in sure:
            longer = [*_grouped(text, done, hit[1])] if hit[2] == "PHONE" else []  # +82 010-...
            yield from (h for h in longer if h[1] == hit[1] and h[2] == "PHONE")
            yield hit
        yield from _grouped(text, done, end, sure)


def _lone_number(text: str, start: int, end: int) -> Hit | None:
    """The identifier that fills a stretch, with no letter or sign before it that could be its part."""
    match, before = _UNMISTAKABLE.match(text, start), text[start - 1 : start]
    if (
        match
        and _AFTER_NUMBER.fullmatch(text, match.end(), end)
        and (before in " \n,\t:" or not before.isascii())
    ):
        return _unmistakable(text, match)
    return None


def _unmistakable(text: str, match: re.Match[str]) -> Hit | None:
    start, end = match.span()
    label, typed = match.lastgroup or "", match[0]
    if label == "PHONE" or label == "LICENSE":
        return start, end, label, SHAPED
    digits = "".join(_DIGITS.findall(typed))
    if label == "ACCOUNT":
        is_serial = _is_serial(text, start) or _cue(text, start, end) == "OTHER"
        return None if is_serial else (start, end, label, SHAPED)
    is_checked = _CHECKS[label](digits)
    if label == "RRN" and "법인" in text[max(start - 24, 0) : start] and _cue(text, start, end) == "CRN":
        return start, end, "CRN", SHAPED
    if label == "CARD" and not is_checked and all(digits[i : i + 2] == "00" for i in (2, 6, 10, 14)):
        return None  # prices
    if typed == digits and (
        digits.endswith("00000") or (not is_checked and _cue(text, start, end) in ("OTHER", *_ACCOUNT_CUES))
    ):
        return None
    return start, end, label, CHECKED if is_checked else SHAPED


def _lettered(text: str, start: int, end: int) -> Iterator[Hit]:
    """Passport, customs and vehicle numbers, and older driving licences."""
    for match in _LETTERED.finditer(text, start, end):
        label = match.lastgroup or ""
        if label == "PLATE":
            if _NOT_PLATE.match(text, match.end()):
                continue
            # 가, 로, 도 and 나 are particles too, so a year or a round number after them needs a vehicle.
            number = int(match[0][-4:])
            is_plain = match["letter"] in "가로도나호조" and (1900 < number < 2100 or number % 100 == 0)
            if is_plain and not _VEHICLE.search(text, max(match.start() - 12, 0), match.end() + 8):
                continue
        elif label == "PASSPORT" and _cue(text, *match.span()) == "OTHER":
            continue
        yield *match.span(), label, SHAPED


def _disguised(text: str, start: int, end: int) -> Iterator[Hit]:
    """Numbers that are spelled out, dictated or partly starred."""
    for match in _DISGUISED.finditer(text, start, end):
        (first, last), typed = match.span(), match[0]
        if not _LETTERS.search(typed[:-1]):  # the 이 of 1234이고 is no digit
            continue
        if match["mobile"]:
            yield first, last, "PHONE", SHAPED
            continue
        if match["starred"] and (typed[:2] == typed[-2:] == "**" and "*" not in typed[2:-2]):
            continue  # Markdown's bold
        groups = _DIGITS.findall(typed.translate(_TO_DIGITS))
        if _COPULA.match(text, last - 1) and (typed[-2].isdigit() or len(groups[-1]) in (5, 8)):
            last, groups[-1] = last - 1, groups[-1][:-1]
        digits, cue = "".join(groups), _cue(text, first, last)
        if match["starred"] and sum(map(str.isdigit, typed)) < 3:
            continue
        cue = None if cue == "AMOUNT" else cue
        if cue == "OTHER" or len(digits) < (8 if cue else 9) or _MONEY.match(text, last):
            continue
        if len(digits) == 13 and len(groups) <= 2 and cue not in _ACCOUNT_CUES:
            yield first, last, "RRN", SHAPED
        elif len(digits) >= 15 and cue not in _ACCOUNT_CUES:
            yield first, last, "CARD", SHAPED
        elif digits[0] == "0" and len(digits) <= 11 and cue not in _ACCOUNT_CUES:
            yield first, last, "PHONE", SHAPED
        elif cue or len(groups) != 2 or match["starred"]:
            yield first, last, "ACCOUNT" if cue in (None, "OWN_ACCOUNT") else cue, SHAPED


def _grouped(text: str, start: int, end: int, taken: list[Hit] | None = None) -> Iterator[Hit]:
    """Numbers that their length, their groups and the words around them tell, between those `taken`."""
    for stop, resume, *_ in [*(taken or ()), (end, end)]:
        pieces = [match.span() for match in _PIECE.finditer(text, start, stop)] if stop - start > 5 else []
        first = 0
        while first < len(pieces):
            hit, first = _longest_hit(text, pieces, first)
            if hit:
                yield hit
        start = resume


def _longest_hit(text: str, pieces: list[tuple[int, int]], first: int) -> tuple[Hit | None, int]:
    """The longest identifier that starts with a piece, and the piece to try next."""
    start, last = pieces[first][0], first
    if pieces[first][1] - start == 1 and text[start] != "0":  # a count or a list's number
        return None, first + 1
    while (
        last + 1 < min(len(pieces), first + _MOST_PIECES)
        and pieces[last + 1][1] - start <= _LONGEST
        and _GAP.fullmatch(text, pieces[last][1], pieces[last + 1][0])
    ):
        last += 1
    best: tuple[Hit | None, int] = None, first + 1
    for piece in range(last, first - 1, -1):
        end = pieces[piece][1]
        if 6 <= end - start <= _LONGEST and (kind := _classify(text, start, end)):
            if kind[1] > GUESSED:
                return (start, end, *kind), piece + 1
            if best[0] is None:
                best = (start, end, *kind), piece + 1
    return best


def _cue(text: str, start: int, end: int) -> str | None:
    """The kind of number that the nearest word before it, or else just after it, announces."""
    before = text[max(start - 24, 0) : start].lower()
    cues = [*_CUES.finditer(before)]
    word = _NUMBER_WORD.search(before, cues[-1].end() if cues else 0)
    if word and NUMBERED_THING.search(before, max(word.start() - 6, 0), word.start()):
        return "OTHER"
    if cues and len(_DIGITS.findall(before, cues[-1].end())) < 2:
        return _CUE_KINDS[cues[-1].lastindex or 0]
    after = _CUES.search(text[end - 1 : end + 12].lower(), 1)
    kind = _CUE_KINDS[after.lastindex or 0] if after else None
    return None if kind in _NO_IDENTIFIER else "ACCOUNT" if kind == "OWN_ACCOUNT" else kind


def _is_serial(text: str, start: int) -> bool:
    before = text[max(start - 4, 0) : start]
    return _SERIAL_PREFIX.search(before) is not None and not _CUES.search(before.lower())


def _is_counted(text: str, end: int, digits: str) -> bool:
    """Whether a unit follows. Nobody counts in ten digits, so there 만 is a particle and 조 a surname."""
    return digits[0] != "0" and bool(
        _MONEY.match(text, end) or ((len(digits) < 10 or digits.endswith("0000")) and _UNIT.match(text, end))
    )


def _classify(text: str, start: int, end: int) -> Kind | None:
    typed = text[start:end]
    if _DATE.match(typed) and not _IP_ADDRESS.fullmatch(typed):
        return None
    groups = _DIGITS.findall(typed)
    digits, shape = "".join(groups), tuple(map(len, groups))
    if _IP_ADDRESS.fullmatch(typed):
        return None if len(digits) < 5 or _cue(text, start, end) == "OTHER" else ("IP", SHAPED)
    if not 6 <= len(digits) <= 16:
        return None
    if _MOBILE.fullmatch(digits) and (digits[0] == "0" or len(shape) > 1 or not _MONEY.match(text, end)):
        return "PHONE", SHAPED
    if (len(shape) == 2 and "." in typed and shape not in ((6, 7), (4, 4))) or "+" in typed[2:]:
        return None  # a decimal or a sum
    values = list(map(int, groups))
    if len(shape) > 1 and all(value and value % 100 == 0 for value in values):
        return None  # a list or range of prices
    cue = _cue(text, start, end)
    if cue != "OWN_ACCOUNT" and all(1900 < value < 2100 for value in values):
        return None  # years
    if cue == "AMOUNT" and (len(shape) > 1 or digits[0] == "0"):
        cue = None  # amounts are not written so
    is_announced = cue in ("OWN_ACCOUNT", "RRN", "BRN") and not digits.endswith("00") and len(digits) > 7
    may_count = not is_announced and "-" not in typed.rpartition(" ")[2]
    if may_count and _is_counted(text, end, digits if shape[-1] > 3 else "1"):
        return None
    if cue == "OWN_ACCOUNT" and 8 <= len(digits) <= 9 and not _STAMP.match(digits):
        return "ACCOUNT", SHAPED
    cue = "ACCOUNT" if cue == "OWN_ACCOUNT" else "OTHER" if cue == "AMOUNT" else cue
    if cue is None and _is_serial(text, start):
        cue = "OTHER"
    return _by_cue(digits, shape, cue) or _by_shape(typed, groups, cue) or _by_length(typed, groups, cue)


def _by_cue(digits: str, shape: tuple[int, ...], cue: str | None) -> Kind | None:
    if (cue, len(digits)) in (("CRN", 13), ("LICENSE", 12), ("LICENSE", 10), ("INSURANCE", 11)):
        return str(cue), SHAPED
    if shape == (1, 10) and cue is None:
        return "INSURANCE", GUESSED
    if shape == (6, 7) and digits[4:7] == "110" and cue in (None, "BRN"):
        return "CRN", GUESSED  # 11 stands for a stock company
    return None


def _by_shape(typed: str, groups: list[str], cue: str | None) -> Kind | None:
    digits, shape = "".join(groups), tuple(map(len, groups))
    born = _BIRTH.match(digits)
    if "+" in typed and 9 <= len(digits) <= 15 and len(shape) > 1:
        return "PHONE", SHAPED
    if shape in ((6, 7), (6, 1, 6)) or (len(digits) == 13 and (cue == "RRN" or (born and shape == (13,)))):
        if (born and shape != (13,)) or cue not in ("ACCOUNT", "OTHER"):
            return "RRN", CHECKED if _resident_check(digits) else SHAPED
    elif (shape == (6, 1) and born and "-" in typed) or (cue == "RRN" and shape == ((6,) if born else (7,))):
        return "RRN", SHAPED
    elif shape == (3, 2, 5) or (len(digits) == 10 and cue == "BRN"):
        return "BRN", CHECKED if _business_check(digits) else SHAPED
    elif shape in _CARD_SHAPES or (len(digits) >= 14 and cue == "CARD" and shape[-1] > 2):
        if cue != "OTHER" and (cue != "ACCOUNT" or len(shape) > 1):
            return "CARD", CHECKED if _luhn_check(digits) else SHAPED
    elif (
        _LANDLINE.fullmatch(digits)
        and shape[-1] >= 4
        and (digits[0] == "0" or "+" in typed or len(shape) > 2)
    ):
        if cue not in ("ACCOUNT", "OTHER") or (shape[-1] == 4 and len(shape) == 3):
            return "PHONE", SHAPED
    elif shape in ((4, 4), (3, 4), (8,)) and _is_short_phone(typed, digits, cue):
        return "PHONE", SHAPED if _NATIONWIDE.match(digits) else GUESSED
    elif shape == (10,) and cue is None and _business_check(digits):
        return "BRN", GUESSED
    return None


def _is_short_phone(typed: str, digits: str, cue: str | None) -> bool:
    """1588-0000, or a number without its area code; but not a date or a range of years, hours or prices."""
    first, second = int(digits[:-4]), int(digits[-4:])
    if _STAMP.match(digits) or (1000 < first < 2100 and 0 < second - first < 120):
        return False
    if _NATIONWIDE.match(digits) and len(digits) == 8:
        return cue == "PHONE" or "-" in typed
    if first % 10 == second % 10 == 0:
        return False
    return cue == "PHONE" or (cue is None and len(digits) == 8 and "-" in typed)


def _by_length(typed: str, groups: list[str], cue: str | None) -> Kind | None:
    """Every bank groups its digits in its own way, so an account is what is left."""
    digits, longest = "".join(groups), max(map(len, groups))
    if cue == "OTHER" or not 10 <= len(digits) <= 16 or longest < 3 or ("/" in typed and not cue):
        return None
    mixed = " " in typed.replace(" - ", "-") and any(mark in typed for mark in "-._~")
    if cue == "ACCOUNT":
        return "ACCOUNT", GUESSED if mixed else SHAPED
    if mixed or _STAMP.match(groups[0]) or (len(groups) == 1 and digits.endswith("0000")):
        return None
    like_account = longest >= 5 or (len(groups) <= 4 and len(digits) > 3 * len(groups))
    if " " in typed and "-" not in typed and cue is None and not like_account:
        return None  # a list of small numbers
    if len(digits) == 13 and digits.startswith(("978", "979")):
        return None  # a book
    return "PHONE" if cue == "PHONE" and len(digits) <= 11 else "ACCOUNT", GUESSED


def _weighted(digits: str, weights: str) -> int:
    return sum(int(digit) * int(weight) for digit, weight in zip(digits, cycle(weights)))


def _resident_check(digits: str) -> bool:
    """Numbers issued since October 2020 end in random digits, so a failure proves nothing."""
    base = 13 if digits[6] in "5678" else 11
    return (base - _weighted(digits[:12], "23456789") % 11) % 10 == int(digits[12])


def _business_check(digits: str) -> bool:
    return (_weighted(digits, "1371371351") + int(digits[8]) // 2) % 10 == 0


def _luhn_check(digits: str) -> bool:
    doubled = "".join(str(2 * int(digit)) for digit in digits[-2::-2])
    return _weighted(doubled + digits[::-2], "1") % 10 == 0


_CHECKS = {"RRN": _resident_check, "BRN": _business_check, "CARD": _luhn_check}
