"""Numbers in digits, in Sino-Korean, in native Korean, or mixed: 1조32억5천만, 사천, 서른두."""

import re
from fractions import Fraction

_DIGITS = {digit: value for value, digit in enumerate("영일이삼사오육칠팔구")}
_SMALL = {"십": 10, "백": 100, "천": 1000}
_LARGE = {"만": 10**4, "억": 10**8, "조": 10**12, "경": 10**16}
_TENS = {"열": 10, "스물": 20, "스무": 20, "서른": 30, "마흔": 40, "쉰": 50}
_TENS |= {"예순": 60, "일흔": 70, "여든": 80, "아흔": 90}
_ONES = {"하나": 1, "한": 1, "둘": 2, "두": 2, "셋": 3, "세": 3, "석": 3, "넷": 4, "네": 4, "넉": 4}
_ONES |= {"다섯": 5, "여섯": 6, "일곱": 7, "여덟": 8, "아홉": 9}
_ROUGH = {"한두": "1~2", "두세": "2~3", "두어": "2~3", "서너": "3~4", "네댓": "4~5", "대여섯": "5~6"}

MULTIPLIERS = "".join(_SMALL | _LARGE)
_ARABIC = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_MULTIPLIER = r"(?:[십백천억]|만(?!에|루)|조(?![각항사])|경(?= ?[\d원]))"
_TEN, _ONE = "|".join(_TENS), "|".join(_ONES)
_SINO = "[일이삼사오육칠팔구십백천만억조]"
IN_DIGITS = rf"[천만]?{_ARABIC}(?:(?: ?여)? ?{_MULTIPLIER}(?: ?{_ARABIC})?)*"
NATIVE = rf"(?:[이삼사오육칠팔구]?백 ?)?(?:(?:{_TEN})(?: ?(?:{_ONE}))?|{_ONE})"
SINO = rf"{_SINO}(?:(?:(?<=[십백천만억조])여? ?)?{_SINO})*"
NUMERAL = f"(?:{IN_DIGITS}|{NATIVE}|{SINO})"  # what may be a number; `read_number` decides

_NATIVE_PARTS = re.compile(f"(.?백)?({_TEN})?({_ONE})?")
_PIECE = re.compile(f"{_ARABIC}|.")
_ROUGH_WORD = re.compile("|".join(_ROUGH))


def read_number(numeral: str) -> Fraction | None:
    """Read a numeral. Returns None for what is not one well-formed number, such as 삼사 or 3만 2억."""
    numeral = numeral.replace(" ", "")
    if numeral.isdecimal():
        return Fraction(int(numeral))
    if (native := _NATIVE_PARTS.fullmatch(numeral)) and (native[2] or native[3]):
        hundreds = 100 * _DIGITS.get(native[1][0], 1) if native[1] else 0
        return Fraction(hundreds + _TENS.get(native[2], 0) + _ONES.get(native[3], 0))
    total = section = Fraction(0)  # a section is what one of 만, 억 and 조 multiplies
    digits: Fraction | None = None
    small = large = 10**20  # the last multiplier of each sort: they must fall
    for piece in _PIECE.findall(numeral.replace("여", "")):
        if piece in _SMALL:
            term = (1 if digits is None else digits) * _SMALL[piece]
            if term >= small:
                return None
            section, digits, small = section + term, None, _SMALL[piece]
        elif piece in _LARGE:
            term = (1 if digits is None and not section else section + (digits or 0)) * _LARGE[piece]
            if term >= large or (digits or 0) >= small:
                return None
            total, section, digits, small, large = total + term, Fraction(0), None, 10**20, _LARGE[piece]
        elif digits is None and (piece in _DIGITS or piece[0].isdecimal()):
            digits = Fraction(_DIGITS[piece] if piece in _DIGITS else piece.replace(",", ""))
        else:
            return None
    rest = section + (digits or 0)
    return total + rest if numeral and rest < large and (digits or 0) < small else None


def with_rough_counts(text: str) -> str:
    """Write rough counts as ranges: 두세 명 becomes 2~3 명."""
    return _ROUGH_WORD.sub(lambda word: _ROUGH[word[0]], text)


def plain_number(number: Fraction) -> int | float:
    return number.numerator if number.denominator == 1 else float(number)
