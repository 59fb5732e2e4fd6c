"""A number with its unit, or a range of them."""

import re
from fractions import Fraction
from typing import NamedTuple

from .numerals import IN_DIGITS, MULTIPLIERS, NATIVE, NUMERAL, plain_number, read_number, with_rough_counts
from .passage import Passage, Value

# Each line is a unit as values give it, and then its other spellings.
_SPELLINGS = """
    KRW 원 ₩; USD 달러 불 미국달러 $ US$; EUR 유로 €; JPY 엔; CNY 위안; GBP £ 영국파운드; RUB 루블; THB 바트
    HKD 홍콩달러 HK$; AUD 호주달러; CAD 캐나다달러; SGD 싱가포르달러; TWD 대만달러; NZD 뉴질랜드달러
    CHF 스위스프랑; MYR 링깃; IDR 루피아; BRL 헤알; INR 인도루피; VND 베트남동
    % 퍼센트 프로 퍼; %p %P %포인트 퍼센트포인트; °C; °F; °; bp; ppm; ppb; dB 데시벨
    km Km KM 킬로미터; m 미터; cm Cm CM 센티미터 센티 센치; mm 밀리미터; μm 마이크로미터; nm 나노미터
    m2 제곱미터 평방미터; km2 제곱킬로미터; cm2; m3 세제곱미터; ha 헥타르; km/h; m/s; km/L km/l
    kg Kg KG 킬로그램; g 그램; mg 밀리그램; μg; t 톤; μg/m3; L l 리터; mL ml 밀리리터; cc; kcal 킬로칼로리
    W 와트; kW kw KW 킬로와트; MW 메가와트; GW 기가와트; kWh; MWh; GWh; V 볼트; mAh; Hz; MHz; GHz
    hPa 헥토파스칼; kV; rpm; fps; dpi
    KB; MB 메가바이트; GB 기가바이트; TB 테라바이트; Mbps; Gbps; 번째 째
"""
_COUNTERS = """
    명 사람 분 인 인분 가구 세대 개 개국 개사 개교 개소 곳 군데 가지 종 종류 건 회 회차 번 차 차례 차전 배 위
    등 등급 급 점 편 화 부 부작 권 장 매 쪽 페이지 곡 대 척 채 동 층 호 호선 호기 차선 교대 마리 그루 송이 잔
    병 켤레 벌 쌍 표 석 주 주년 주기 세 살 학년 단계 도 평 인치 피트 마일 야드 파운드 배럴 캐럿 포인트 센트
    골 승 패 타 경기 이닝 라운드 발 정 통 끼 줄 마디 컷 방 바퀴 조 항 년 년차 년생 개월 일 시간 초
"""
_OF_TIME = """
    년 년도 년대 년생 년간 년째 개월 개월간 월 달 분기 주일 주간 일 일간 일째 시간 시 분 분간 초 초간 세기
"""
TIME_UNITS = frozenset(_OF_TIME.split())
_UNITS = {counter: counter for counter in _COUNTERS.split()} | {
    spelling: spellings[0]
    for spellings in map(str.split, re.split("[;\n]", _SPELLINGS.strip()))
    for spelling in spellings
}
UNITS = frozenset(_UNITS.values())
CURRENCIES = frozenset(unit for unit in UNITS if re.fullmatch("[A-Z]{3}", unit))
_MEASURES = UNITS.difference(_COUNTERS.split()) | {"개", "건", "명"}
_SIGNS = {"영하": -1, "마이너스": -1, "-": -1, "영상": 1, "플러스": 1, "+": 1}
_GRADES = {"초": "학년", "중": "학년", "고": "학년", "시즌": "시즌"}  # written before the number
_RATES = {("시속", "km"): "km/h", ("초속", "m"): "m/s", ("초속", "km"): "km/s", ("화씨", "도"): "°F"}
_AFTER_ONE_SYLLABLE = frozenset((*"점위등층회화차년", "인분", "개월"))  # 일부 and 사원 are words

_SIGN = r"영하|마이너스|영상(?= ?\d[\d.~]* ?[도°])|플러스|(?<![\w%)-])[+-]"
_PREFIX = r"US\$|HK\$|[$₩€£]|USD|KRW|EUR|JPY|시속|초속|화씨|제"
_GRADE = rf"(?:{'|'.join(_GRADES)})(?= ?\d)"
_UNIT = "|".join(" ?".join(map(re.escape, unit)) for unit in sorted(_UNITS, key=len, reverse=True))
_HEDGE = "가량|정도|쯤|씩|짜리|어치|이상|이하|미만|초과|안팎|내외|남짓|상당|가까이|초반|중반|중·?후반|후반"
_PARTICLE = (
    "[이가은는을를의에과와도로만나대선권급여꼴당께때였인입다며뿐]|으로|까지|부터|보다|밖에|마다|라고|예요"
)
_LEAD = re.compile(r"(?:(?:±|약|총|무려|최대|최소|평균|모두|단|섭씨|지하|지상|만(?= ?\d+ ?[세살])) ?)*")
_OUTSIDE = re.compile(rf"(?:(?<![가-힣])(?:{_SIGN}) ?|(?<![가-힣A-Z])(?:{_PREFIX}) ?){{1,2}}$")
_HEAD = rf"(?:(?P<sign>{_SIGN}) ?)?(?:(?P<prefix>{_PREFIX}|{_GRADE}) ?)?(?P<numeral>{NUMERAL})"
_WITH_KNOWN_UNIT = re.compile(
    rf"{_HEAD}(?: ?여)? ?(?P<unit>{_UNIT})(?:(?<![가-힣])(?![A-Za-z/])|(?![가-힣])|(?={_HEDGE}|{_PARTICLE}))"
)
_WITH_ANY_UNIT = re.compile(
    rf"{_HEAD}(?: ?여)?(?: ?(?P<unit>[가-힣]{{1,5}}?))??(?=(?: ?(?:{_HEDGE}))*$| ?[~-])"
)
_TAIL = re.compile(f"(?:(?<=개) (?!반$)[가-힣]{{1,6}})?(?: ?(?:{_HEDGE}|{_PARTICLE}))*")  # as in 4개 법안
_RANGE = re.compile(" ?(?:[~-]|에서|내지) ?")
_FRACTION = re.compile(rf"({NUMERAL}) ?분의 ?({NUMERAL})|(\d+)[/⁄](\d+)")
_IS_NATIVE = re.compile(NATIVE)

_WORDS = frozenset(("열대", "세대", "한편", "한쪽", "한강", "세차", "세종", "두부", "천장"))  # not counts
_MODEL = re.compile("[A-Za-z]-?$")  # AK-47
_CUT_BEFORE = re.compile(r"(?:\d[.:]?|(?<![가-힣])(?:수|몇 ?)[십백천]*|분의 ?)$")
_CUT_AFTER = re.compile(r"[.:]?\d|,\d{3}(?!\d)| ?몇")
_AND_A_HALF = re.compile(" ?반(?![가-힣])| ?반(?=[이을에만]|으로|가량)")
_LARGER_PART = re.compile(rf"{IN_DIGITS}(?<=[{MULTIPLIERS}]) ?$|\d+,$")
_RATIO = re.compile(r" ?\d[\d.]*(?![\d.]* ?[가-힣%])| ?\d[\d.]*(?:의|로|으로|을|를|에|이)")
_LOW_END = re.compile(r"(?P<below>영하 ?)?[\d.]+ ?도? ?~ ?$")
_MONEY_CUE = re.compile(
    "매출|이익|예산|자산|부채|규모|적자|흑자|투자|시총|총액|수주|손실|대출|자금|추경|빚|돈"
)
_LAW_CUE = re.compile(r"(?:법|법률|[시행명]령|규[정칙]|조례|약관|협[약정]|헌장|정관|당헌)['」)]? ?$")
_WEIGHT_CUE = re.compile("무게|체중|중량|체급|폭탄|감량")
_NO_SMALL_SUM = 10_000  # from here on, 파운드 and 동 are money


class _Amount(NamedTuple):
    """One end of a range as it is written, or a quantity that is no range."""

    sign: str
    prefix: str
    numeral: str
    unit: str
    end: int  # counted from the entity's start


def read_quantity(passage: Passage) -> Value | None:
    """Read a number and its unit. Of a range that is two entities, each gets its end and the shared unit."""
    if outside := passage.follows(_OUTSIDE):
        passage = passage.moved(-len(outside[0]), len(passage.text))
    text = with_rough_counts(passage.text.replace("첫째", "1번째").replace("첫", "한"))
    if passage.text in _WORDS or (passage.follows(_MODEL) and text.isdecimal()):
        return None
    if fraction := _FRACTION.fullmatch(text):
        return _fraction(fraction)
    line = text + passage.after
    low = _amount(line, _LEAD.match(text).end(), len(text))  # type: ignore[union-attr]
    if low is None or _is_fragment(passage, low):
        return None
    link = _RANGE.match(line, low.end)
    high = link and _amount(line, link.end(), max(len(text), link.end()))
    if link and high and high.end > len(text) and low.end >= len(text):
        whole = None if low.unit and link[0].strip() != "~" else _range(low, high, link[0], passage)
        return _single(low, passage) if whole is None else {k: v for k, v in whole.items() if k != "until"}
    if not _TAIL.fullmatch(text, min((high or low).end, len(text))):
        return None
    return _range(low, high, link[0], passage) if link and high else _single(low, passage)


def _amount(line: str, start: int, limit: int) -> _Amount | None:
    """Read the amount at `start`. It may run past `limit`, the entity's end, only to reach a known unit."""
    match = _WITH_KNOWN_UNIT.match(line, start)
    if match and match.start("unit") >= limit > start:
        # Outside the entity these are more often particles, or begin something else.
        is_spaced = " " in line[limit : match.end("numeral")]
        if match["unit"] in ("도", "인") or (is_spaced and match["unit"] in TIME_UNITS):
            match = None
    if match is None or read_number(match["numeral"]) is None:
        match = _WITH_ANY_UNIT.match(line, start, limit)
        if match is None or not _may_count(match):
            return None
    numeral, unit = match["numeral"], (match["unit"] or "").replace(" ", "")
    if len(numeral) == 1 and not numeral.isdecimal() and not _IS_NATIVE.fullmatch(numeral):
        is_word = unit == "점" if numeral == "만" else not unit or numeral in "억조"
        if is_word or (numeral not in MULTIPLIERS and unit not in _AFTER_ONE_SYLLABLE):
            return None
    return _Amount(match["sign"] or "", match["prefix"] or "", numeral, _UNITS.get(unit, unit), match.end())


def _may_count(match: re.Match[str]) -> bool:
    """Tell whether an unknown noun is a unit. After a number in Hangul it needs a space, unlike 세븐."""
    numeral = match["numeral"]
    if not match["unit"] or any(map(str.isdecimal, numeral)):
        return True
    return match.start("unit") > match.end("numeral") or numeral == "두"


def _is_fragment(passage: Passage, amount: _Amount) -> bool:
    """Whether the entity is a piece of some number or ratio. A sum's first piece holds all of it."""
    rest = (passage.text + passage.after)[amount.end :]
    if passage.follows(_CUT_BEFORE) or (not amount.unit and _CUT_AFTER.match(rest)):
        return True
    if passage.before.endswith(" .") and not amount.unit:  # a batting average
        return True
    larger = passage.follows(_LARGER_PART)
    whole = larger[0] + amount.numeral if larger and not amount.prefix else ""
    if re.fullmatch(IN_DIGITS, whole) and read_number(whole):
        return True
    return amount.unit == "대" and _RATIO.match(rest) is not None


def _fraction(match: re.Match[str]) -> Value | None:
    below, above = map(read_number, (match[1] or match[4], match[2] or match[3]))
    return {"number": plain_number(above / below)} if above and below and above < below else None


def _number(amount: _Amount, has_unit: bool) -> Fraction | None:
    numeral = amount.numeral
    if not has_unit and (spoken := re.search(r"([억조]) ?\d+[천백](?:\d백)?$", numeral)):
        numeral += "만" if spoken[1] == "억" else "억"  # as people say 3억5천 for 3억5천만
    number = read_number(numeral)
    return None if number is None else number * _SIGNS.get(amount.sign, 1)


def _single(amount: _Amount, passage: Passage) -> Value | None:
    # 3조 is an article, a group or trillions.
    if amount.unit == "조" and amount.prefix != "제":
        amount = amount._replace(numeral=amount.numeral + "조", unit="")
    if amount.unit not in _MEASURES and re.fullmatch(r"\d+ ?조", amount.numeral):
        if amount.prefix == "제" or passage.follows(_LAW_CUE):
            amount = amount._replace(numeral=amount.numeral[:-1], unit="조")
        elif not _MONEY_CUE.search(passage.before[-20:] + passage.after[:10]):
            return None
    if not amount.sign and (low_end := passage.follows(_LOW_END)) and low_end["below"]:
        return None  # 영하 7~2도 may end on either side of zero
    if passage.before.endswith("△") and amount.unit in ("", "%", "%p", "KRW", "USD"):
        return None  # a minus sign in accounts, and a bullet in news
    number = _number(amount, bool(amount.unit))
    if number and amount.unit in ("배", "바퀴") and _AND_A_HALF.match(passage.after):
        number += Fraction(1, 2)
    return None if number is None else _value(number, amount, passage)


def _range(low: _Amount, high: _Amount, link: str, passage: Passage) -> Value | None:
    unit = high.unit or low.unit
    if low.unit not in ("", unit) or ("-" in link and not unit):  # 2-1 is a score
        return None
    first, last = _number(low, bool(low.unit)), _number(high, bool(unit))
    if first is None or last is None:
        return None
    if not low.unit and not set(low.numeral) & set("만억조"):  # 2~3천만 starts at 2천만
        shared = high.numeral[len(high.numeral.rstrip(MULTIPLIERS + " 여")) :]
        scaled = (read_number(low.numeral + shared[skipped:]) for skipped in range(len(shared)))
        first = next((n for n in scaled if n and n < last), abs(first)) * _SIGNS.get(low.sign, 1)
    if unit == "대" and not low.unit and first < 9 and last == 10 * (first + 1):  # 2~30대 is 20대 and 30대
        first *= 10
    if low.sign == "영하" and not high.sign and last:
        if last <= -first:
            return None  # 영하 7~2도 may end on either side of zero
        last = -last
    elif first >= last and not (low.sign and high.sign):
        return None
    value = _value(first, low._replace(unit=unit), passage)
    return value and {**value, "until": plain_number(last)}


def _value(number: Fraction, amount: _Amount, passage: Passage) -> Value | None:
    prefix, unit = amount.prefix, amount.unit
    unit = _RATES.get((prefix, unit)) or _GRADES.get(prefix) or unit or _UNITS.get(prefix, "")
    if unit == "파운드" and not _WEIGHT_CUE.search(passage.before[-30:] + passage.after[:10]):
        unit = "GBP" if number >= _NO_SMALL_SUM or _MONEY_CUE.search(passage.before[-30:]) else unit
    elif unit == "동" and number >= 10 * _NO_SMALL_SUM and "베트남" in passage.before:
        unit = "VND"
    elif unit == "대" and amount.numeral.endswith(("억", "조")):  # 3억대 is a sum in the 300 millions
        unit = ""
    return {"number": plain_number(number), "unit": unit} if unit else {"number": plain_number(number)}
