"""Lengths of time, and telling them from dates: 3일 is three days or the third."""

import re
from fractions import Fraction
from typing import NamedTuple

from .numerals import NUMERAL, plain_number, read_number, with_rough_counts
from .passage import Passage, Value

Counts = dict[str, Fraction]  # of each of `_ORDER`; "m" is minutes

_ORDER = "YMWDHmS"
_UNITS = {"세기": "Y", "개년": "Y", "년": "Y", "해": "Y", "개월": "M", "달": "M", "월": "M", "주일": "W"}
_UNITS |= {"주": "W", "일": "D", "시간": "H", "분": "m", "초": "S"}
_WORDS = {"하루": "1일", "이틀": "2일", "사흘": "3일", "나흘": "4일", "닷새": "5일", "엿새": "6일"}
_WORDS |= {"이레": "7일", "여드레": "8일", "아흐레": "9일", "열흘": "10일", "보름": "15일"}
_WORDS |= {"사나흘": "3일~4일", "반년": "6개월", "반 년": "6개월", "반세기": "50년"}

_WORD = re.compile(f"(?<![가-힣])(?:{'|'.join(_WORDS)})")
_PART = re.compile(rf" ?({NUMERAL})(?: ?여)? ?({'|'.join(list(_UNITS)[1:])})여?( ?반)?")
_HUNDREDTHS = re.compile(r"(\d+)초 ?(\d\d)(?!\d)")  # a race's time
_NIGHTS = re.compile(r"\d+박 ?(?=\d+일)")
_HALF = re.compile(r"여? ?반(?![가-힣])|여? ?반(?=[이을에의만]|동안|가량)")
_LEAD = re.compile(r"(?:(?:지난|최근|향후|앞으로|약|총|만|단|최대|최소|무려|꼬박) ?)*")
_RANGE = re.compile(" ?(?:[~-]|에서|내지) ?")
_ENDS_WORD = "(?![가-힣])"
_LASTING = (
    rf"여|간(?:{_ENDS_WORD}|[의은에이을만])|동안|째|만에|만의|만이|만인|연속"
    rf"|이내|내내|내(?:{_ENDS_WORD}|에|로)"
    r"|이상|이하|미만|정도|가량|남짓|안팎|가까이|넘[게는도어었]|짜리|간격|마다|씩|종일|걸[리린려렸릴립]|소요"
    r"|앞[두둔당]|남[았은겨]|치(?![가-힣])|치[를의가]"
)
_DIRECTION = (
    r"(?P<ago>전(?:(?![가-힣])(?! (?:세계|국민|직원|지역|대통령|[씨모]))"
    r"|(?=[에인의과쯤만엔이]|부터|까지|보다)))"
    r"|(?P<later>(?:후|뒤)(?:(?![가-힣])|(?=[에인의쯤엔면]|부터|까지)))"
)
_TAIL = re.compile(f"(?>(?: ?(?:{_LASTING}|만|쯤|반))*)(?: ?(?:{_DIRECTION}))?")
_LASTS = re.compile(f" ?(?:{_LASTING})")
_AFTER_LENGTH = re.compile(
    r"(?:[이을은도] | )?(?:걸[리린려렸릴립]|소요|지[나났]|(?<=이 )지난|넘|연장|단축|늘[어었렸]"
    r"|줄[어었였]|빨[라랐]|빠[르른]|늦[게어었춰])|(?:의|간의)? ?"
    r"(?:휴가|휴식|기간|일정|여정|정지|구류|근무|평균|기준(?=으로 [가-힣]+당))"
)
_BEFORE_LENGTH = re.compile(
    r"(?<![가-힣])(?:약|총|만|단|주|월|연간?|최근|향후|앞으로|최[대소장단]|평균|무려|불과|꼬박|보통|통상|겨우|생후"
    r"|전치|징역|금고|구류|집행유예|[가-힣]*(?:기간|휴가|정지|잠복기|일수|기한)[은이을도]?) ?$"
)
_SENTENCE = re.compile(r"(?:징역|금고|집행유예|정지)[가-힣]? ?(?:\d+년 ?)?$")  # 징역 6월 is six months
_BEFORE_DATE = re.compile(r"(?:지난|오는|[월달년해]|\d일 ?[~·,]) ?$")
_AFTER_DATE = re.compile(
    r" ?(?:\d+ ?월|[상하]반기|\d분기|[봄말초]|여름|가을|겨울|당시|[도생작식산])|에(?!서)|\([가-힣 ]+\d+년"
)
_HELD = re.compile("열[리린렸릴려]|개최|진행|방문|조사|실시|치[러른]|양일|이틀|사흘|나흘|예정|펼쳐|운영")
# The year of a reign or an era shows by its king, its name in Hanja, or our year beside it.
_KING = "[태세정인효숙경영순헌철고중명선성문단예현][종조]|[가-힣]{2}왕"
_REIGN = re.compile(rf"(?:(?<![가-힣])(?:{_KING})|[一-鿿]\)|\d년\([가-힣 ]{{2,9}}) ?$")
_OUR_YEAR = re.compile(r" ?\((?:\d{3,4}|기원전 \d+)년?[),]|, ?\d{3,4}년\)")
_CLOCK_OF_A_GAME = re.compile("(?:전반|후반|연장)전? ?$")
_FIRST_YEAR, _LAST_YEAR = 1000, 2199  # a count of years between these is read as a year


class Length(NamedTuple):
    """Something that reads as a length of time, though it may yet be a date."""

    passage: Passage  # cut to the numbers and units
    counts: Counts
    until: Counts | None
    direction: int  # -1 before 전, 1 before 후 or 뒤, else 0

    def value(self) -> Value:
        value: Value = {"duration": _iso(self.counts)}
        return value | {"until": _iso(self.until)} if self.until else value


def is_regnal(passage: Passage) -> bool:
    """Tell whether the words are a year such as that of 숙종 41년(1715), which is no length of time."""
    is_year = re.fullmatch(r"\d\d? ?년", passage.text) and not _LASTS.match(passage.after)
    return bool(is_year and (passage.follows(_REIGN) or _OUR_YEAR.match(passage.after)))


def read_duration(passage: Passage) -> Length | None:
    if passage.follows(_CLOCK_OF_A_GAME):
        return None
    if half := _HALF.match(passage.after):
        passage = passage.moved(0, len(passage.text) + half.end())
    text = _NIGHTS.sub("총 ", _HUNDREDTHS.sub(r"\1.\2초", passage.text))
    text = _WORD.sub(lambda word: "총 " * (not word.start()) + _WORDS[word[0]], text)
    if text != (rough := with_rough_counts(text)):
        text = Passage("", rough, "").with_time_units().text
    start = _LEAD.match(text).end()  # type: ignore[union-attr]
    counts, end = _counts(text, start)
    until = None
    if counts and (link := _RANGE.match(text, end)):
        until, end = _counts(text, link.end())
    # The other end of a range may be an entity of its own, and 전 then follows that.
    line = text + passage.after
    link = _RANGE.match(line, end)
    other, other_end = _counts(line, link.end()) if link else ({}, end)
    tail = _TAIL.match(line, other_end if other else end)
    assert tail
    if not counts or until == {} or not (tail.end() >= len(text) or len(text) - tail.end() == 1):
        return None
    if tail.end() < len(text) and text[-1] not in "에을를은는이가의로":
        return None
    cut = Passage(passage.before + text[:start], text[start:end], line[other_end if other else end :])
    return Length(cut, counts, until, -1 if tail["ago"] else 1 if tail["later"] else 0)


def _counts(text: str, position: int) -> tuple[Counts, int]:
    """Read the counts of a length such as 1시간 20분 at `position`. Returns them, and where they end."""
    counts: Counts = {}
    while part := _PART.match(text, position):
        number, unit = read_number(part[1]), _UNITS[part[2]]
        is_word = part[1] == "이" and part[2] in ("달", "해", "주")  # 이달 is this month
        if number is None or is_word or any(_ORDER.index(unit) <= _ORDER.index(seen) for seen in counts):
            return {}, position
        counts[unit], position = number, part.end()
        if part[3]:
            smaller, half = {"Y": ("M", 6), "H": ("m", 30), "m": ("S", 30)}.get(unit, (unit, Fraction(1, 2)))
            counts[smaller] = counts.get(smaller, Fraction(0)) + half
    return counts, position


def is_length(length: Length) -> bool:
    """Tell whether the words are a length of time here, and not the name of a year, a month or a day."""
    passage, counts = length.passage, length.counts
    if re.search("(?<!개)월", passage.text):
        return passage.follows(_SENTENCE) is not None
    if list(counts) not in (["Y"], ["D"]) or not re.match(r"\d+ ?[년일]", passage.text):
        return True
    (number,) = counts.values()
    lasts = length.direction or _LASTS.match(passage.after) or passage.follows(_BEFORE_LENGTH)
    if "Y" in counts:
        if _FIRST_YEAR <= number <= _LAST_YEAR:
            return number % 500 == 0 and (length.direction < 0 or _LASTS.match(passage.after) is not None)
        if lasts:
            return True
        is_marked = passage.text.startswith("0") or passage.before.endswith(("'", "서기 ", "기원전 "))
        is_marked = is_marked or (number >= 100 and passage.before.endswith("년("))
        is_round = number % (10 if number < 100 else 50) == 0 and number not in (80, 90)
        is_late = 60 < number < 100 or 300 < number < _FIRST_YEAR
        has_cue = _AFTER_DATE.match(passage.after) is not None
        return not (
            is_marked or (is_late and (has_cue or not is_round)) or (has_cue and passage.after[0] != "에")
        )
    if number > 31 or (length.until or counts).get("D", 0) > 31 or passage.text.endswith("여"):
        return True
    if passage.follows(_BEFORE_DATE):
        return passage.after.startswith(("간", "동안", " 동안")) and passage.before.endswith(
            ("지난 ", "지난")
        )
    if lasts:
        return True
    is_short_range = length.until is not None and length.until.get("D", 0) <= 7
    return _AFTER_LENGTH.match(passage.after) is not None or (
        is_short_range and not _HELD.search(passage.after)
    )


def _iso(counts: Counts) -> str:
    if "W" in counts and len(counts) > 1:  # ISO 8601 mixes weeks with nothing
        counts = {**counts, "D": counts.get("D", 0) + 7 * counts["W"]}
        del counts["W"]
    date, time = (
        "".join(f"{plain_number(counts[unit])}{unit.upper()}" for unit in units if unit in counts)
        for units in (_ORDER[:4], _ORDER[4:])
    )
    return f"P{date}T{time}" if time else f"P{date}"
