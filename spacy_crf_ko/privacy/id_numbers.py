"""Phone, resident, business, card and account numbers, in cleaned text."""

import re
from collections.abc import Iterator
from itertools import cycle

Hit = tuple[int, int, str, float]  # start, end, label, confidence

# Grades of evidence, not probabilities: a right check digit, the usual shape or a cue word, length alone.
CHECKED, SHAPED, GUESSED = 0.99, 0.9, 0.6

_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—―−ㅡー_~·ㆍ", "-"))
# What follows a number that counts something.
COUNTERS = "명년월일시분초개원만억천백조위점회차건살세대배승패골타주곳편등달마가%여장권병잔박"

# A piece is never split. An identifier is one piece or several, with spaces or slashes between them.
_PIECE = re.compile(r"(?:\+ ?|\((?=\+?\d{2,4}\))\+?)?\d++(?:(?:-{1,2}|\.|\)-?|\((?=\d{1,4}\)))\d++)*+")
_GAP = re.compile(r"\)? ?[-./,]? ?")
_DIGITS = re.compile(r"\d+")
_MOST_PIECES, _LONGEST = 6, 32
_CARD_SHAPES = ((4, 4, 4, 4), (4, 4, 4, 3), (4, 6, 5), (4, 6, 4), (8, 8), (15,), (16,))

_MOBILE = re.compile(r"(?:0|(?:00[1-8])?820?)1[016789]\d{7,8}")
_MOBILE_ANYWHERE = re.compile(
    r"(?<!\d)01[016789][-. ]\d{3,4}[-. ]\d{4}(?!\d)|(?<![\d.])0(?: ?1)(?: ?0)(?:[-,./ ]{0,3}\d){8}(?!\d)"
)
_LANDLINE = re.compile(r"(?:0|820?)(?:2|3[1-3]|4[1-4]|5[1-5]|6[0-4]|70|80|50\d)\d{7,8}")
_NATIONWIDE = re.compile(
    r"1(?:5(?:22|33|44|55|66|77|88|99)|6(?:00|11|44|6[0168]|70|88)|8(?:00|11|33|55|77|99))"
)
_MONTH_DAY = r"(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_BIRTH = re.compile(rf"\d\d{_MONTH_DAY}")
_STAMP = re.compile(rf"(?:19|20)\d\d{_MONTH_DAY}")
_DATE = re.compile(
    r"(?:(?:19|20)\d\d|\d\d?)(?:[-./] ?| )[0-3]?\d(?:[-./] ?| )(?:(?:19|20)\d\d|[0-3]?\d)(?!\d)"
)
_IP_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
_UNIT = re.compile(
    r" ?(?:원(?!래)|달러|%)|[만억천명개건년월시분초점회위배톤](?![호으이입인])"
    r"|일(?! ?[거걸])|[:,]\d{2,3}(?![-\d])"
)
_BANK_OR_WORD = "(?:우리|하나|국민|기업|제일)"  # a bank only when it is next to the number
_CUES = re.compile(
    r"(?P<RRN>주민|민번|외국인 ?등록|[앞뒷] ?자리)|(?P<BRN>사업자)|(?P<CARD>카드)"
    r"|(?P<OTHER>(?:(?:주문|접수|예약|승인|일련|상품|제품|모델|등기|송장|택배) ?(?:번호|코드)"
    r"|송장|바코드|시리얼|매출|금액|가격|합계|조회수|(?i:isbn))(?=.{0,6}$))"
    r"|(?P<PHONE>전화|연락|폰|팩스|전번|(?i:tel|fax))"
    r"|(?P<ACCOUNT>계좌|은행|뱅크|통장|입금|송금|이체|예금주|증권|신한|농협|카뱅|[케토]뱅|토스|새마을|우체국"
    rf"|수협|신협|씨티|KB|NH|IBK|{_BANK_OR_WORD}(?=\W*$)|(?<=\d\W){_BANK_OR_WORD})"
)

_HIDDEN = "[*xX●○#]"
_SPOKEN = "[공영일이삼사오육륙칠팔구]"
_DISGUISED = re.compile(
    rf"(?<![\d*])(?:(?P<CARD>\d{{4}}(?:[- ](?:\d|{_HIDDEN}){{4}}){{3}})"
    rf"|(?P<RRN>\d\d{_MONTH_DAY} ?- ?\d?{_HIDDEN}{{6,7}}))"
    rf"|(?<!\d)(?P<PHONE>[공영0oO] ?[일1lI] ?[공영0oO]"
    rf"(?:(?: ?(?:[-./,에]|다시))? ?(?:{_SPOKEN}|하나|둘|[\doO]|{_HIDDEN})){{8}})"
    rf"|(?P<SPOKEN>{_SPOKEN}(?:(?: ?(?:-|다시))? ?{_SPOKEN}){{8,15}})"
)


def find_numbers(text: str) -> Iterator[Hit]:
    """Hits may overlap; the earlier one is the better."""
    text = text.translate(_DASHES)
    for match in _DISGUISED.finditer(text):
        label = match.lastgroup or ""
        if label == "SPOKEN":
            label = _cue(text, *match.span()) or ("PHONE" if match[0][0] in "공영" else "ACCOUNT")
        if label != "OTHER" and re.search(r"[^-\d ./,]", match[0][:-1]):  # the 이 of 1234이고 is no digit
            yield *match.span(), label, SHAPED
    pieces = [match.span() for match in _PIECE.finditer(text)]
    first = 0
    while first < len(pieces):
        hit, first = _longest_hit(text, pieces, first)
        if hit:
            yield hit
    for match in _MOBILE_ANYWHERE.finditer(text):
        yield *match.span(), "PHONE", SHAPED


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
    before = [*_CUES.finditer(text, max(start - 24, 0), start)]
    if before and len(_DIGITS.findall(text, before[-1].end(), start)) < 2:
        return before[-1].lastgroup
    after = _CUES.search(text, end, end + 12)
    return after.lastgroup if after and after.lastgroup != "OTHER" else None


def _classify(text: str, start: int, end: int) -> tuple[str, float] | None:
    typed = text[start:end]
    groups = _DIGITS.findall(typed)
    digits, shape = "".join(groups), tuple(map(len, groups))
    if not 6 <= len(digits) <= 16:
        return None
    if _MOBILE.fullmatch(digits) and (digits[0] == "0" or len(shape) > 1 or not _UNIT.match(text, end)):
        return "PHONE", SHAPED
    counted = "-" not in typed.rpartition(" ")[2] and _UNIT.match(text, end)
    decimal = len(shape) == 2 and "." in typed and shape not in ((6, 7), (4, 4))
    if (
        counted
        or decimal
        or "," in typed
        or "+" in typed[2:]
        or _DATE.match(typed)
        or _IP_ADDRESS.fullmatch(typed)
    ):
        return None
    values = list(map(int, groups))
    if len(shape) > 1 and all(value and value % 100 == 0 for value in values):
        return None  # a list or range of prices
    if all(1900 < value < 2100 for value in values):
        return None  # years
    cue = _cue(text, start, end)
    return _by_shape(typed, groups, cue) or _by_length(typed, groups, cue)


def _by_shape(typed: str, groups: list[str], cue: str | None) -> tuple[str, float] | None:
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


def _by_length(typed: str, groups: list[str], cue: str | None) -> tuple[str, float] | None:
    """Every bank groups its digits in its own way, so an account is what is left."""
    digits, longest = "".join(groups), max(map(len, groups))
    if cue == "OTHER" or not 10 <= len(digits) <= 16 or longest < 3 or "/" in typed:
        return None
    mixed = " " in typed.replace(" - ", "-") and ("-" in typed or "." in typed)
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
