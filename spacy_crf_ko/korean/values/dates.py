"""Dates, whole or partial. What one leaves out comes from the dates before it, or from the text's date."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from .durations import Counts, Length, is_length, read_duration
from .passage import Passage, Value
from .periods import DAY, MONTH, WEEK, YEAR, Period


def _words(**lines: str) -> dict[str, tuple[int, int]]:
    """Each word's unit and shift, from lines of `word:shift`."""
    units = {"year": YEAR, "month": MONTH, "week": WEEK, "day": DAY}
    pairs = ((units[unit], entry.split(":")) for unit, line in lines.items() for entry in line.split())
    return {word: (unit, int(shift)) for unit, (word, shift) in pairs}


_FROM_TODAY = _words(
    year="재작년:-2 지지난해:-2 지난해:-1 작년:-1 올해:0 금년:0 올:0 내년:1 내년도:1 내후년:2",
    month="지지난달:-2 지난달:-1 저번달:-1 이달:0 이번달:0 금월:0 다음달:1 담달:1 내달:1 다다음달:2",
    week="지지난주:-2 지난주:-1 저번주:-1 이번주:0 금주:0 다음주:1 담주:1 내주:1 다다음주:2",
    day="그끄제:-3 그제:-2 그저께:-2 어제:-1 어저께:-1 어젯밤:-1 오늘:0 금일:0 내일:1"
    " 모레:2 내일모레:2 글피:3",
)
_FROM_LAST_DATE = _words(
    year="같은해:0 그해:0 이듬해:1 다음해:1",
    month="같은달:0 그달:0 그다음달:1",
    day="같은날:0 그날:0 다음날:1 이튿날:1 익일:1",
)
_FROM_STORY = _words(day="이날:0 전날:-1")  # the day that a report is about
_WORDS = _FROM_TODAY | _FROM_LAST_DATE | _FROM_STORY
_HOLIDAYS = {"삼일절": (3, 1), "식목일": (4, 5), "어린이날": (5, 5), "어버이날": (5, 8), "현충일": (6, 6)}
_HOLIDAYS |= {"광복절": (8, 15), "개천절": (10, 3), "한글날": (10, 9), "성탄절": (12, 25)}
_HOLIDAYS |= {"크리스마스이브": (12, 24), "크리스마스": (12, 25)}
_WEEKDAYS = "월화수목금토일"
_DIRECTIONS = {"지난": -1, "오는": 1, "다가오는": 1}


def _any_spacing(words: Sequence[str]) -> str:
    return "|".join(" ?".join(word) for word in sorted(words, key=len, reverse=True))


_INITIALS = "".join({word[0] for word in (*_WORDS, *_HOLIDAYS, *_DIRECTIONS, "상반기", "하반기")})
_DATE = re.compile(
    r"(?<![\d.])(?P<numeric>(?:(?:1[89]|2[01])\d\d|'?\d\d(?=\.\d\d?\.\d))(?P<mark>[./-]) ?\d\d?"
    r"(?:(?P=mark) ?\d\d?(?! ?[시:%]))?(?!\d)\.?)"
    rf"|(?:(?<![가-힣])(?=[{_INITIALS}])|(?<![\d.])(?=\d))"
    rf"(?:(?P<word>(?!올(?!해| ?[\d상하봄여가겨연들초]))(?:{_any_spacing(list(_WORDS))})(?![날야러]))"
    r"|(?:(?P<direction>지난|오는|다가오는|이번) ?)?"
    r"(?:(?P<century>\d\d?) ?세기|(?P<decade>\d{1,3}0) ?년 ?대|(?P<year>\d{2,4}) ?(?:학?년도|년))?)"
    r"(?: ?(?:(?P<month>\d\d?) ?월|(?P<quarter>[1-4])(?:/4)? ?분기|(?P<half>[상하])반기"
    rf"|(?P<holiday>{_any_spacing(list(_HOLIDAYS))})))?"
    r"(?: ?(?:(?P<day>\d\d?) ?일|(?P<last_day>말일|마지막 ?날)))?"
    rf"(?: ?(?:(?P<weekday>[{_WEEKDAYS}])요일|(?P<weekend>(?<=주)말|주말)))?"
)
_FIELDS = [name for name in _DATE.groupindex if name not in ("mark", "direction", "last_day")]
_YEAR = r"(?:1[1-9]|20)\d\d"
_BARE_YEAR = re.compile(rf"{_YEAR}(?=$| ?[~-] ?{_YEAR}$| [상하]반기)|(?<=[~ -]){_YEAR}$")
_WHOLE_YEAR = re.compile(r"\d{4} ?년")  # such a date needs none of those before it
_SLASHED = re.compile(r"(\d\d?)/(\d\d?)")
_ASIDE = r"(?: ?\([^()]{1,12}\))?"  # a weekday, or 현지시간
_CLOCK = r"(?: ?(?:오전|오후|새벽|아침|낮|저녁|밤|[\d:]+[시분]?|[초말]|[중하초]순|께))*"
_RANGE = re.compile(f"{_ASIDE}{_CLOCK} ?(?:[~-]|부터|에서) ?")
_LINK = re.compile(f"{_RANGE.pattern}|{_ASIDE}{_CLOCK} ?(?:[와과,·]|및|또는|이나|에 이어|에는|엔) ?")
_TAIL = re.compile(
    f"{_ASIDE}(?: ?(?:[초중후]+반|[초중하상]순|연?[초말]|중|봄|여름|가을|겨울|오전|오후|새벽|아침|낮|저녁|밤"
    "|하루|한 ?[해달]|께|경|쯤|부터|까지|이후|이전|현재|당시|들어|동안|날|때|[간자생작에은는을를이가의도.]))*"
)
_NOT_ON_OUR_CALENDAR = re.compile(
    r"(?:매[년해달월주]|해마다|음력|기원전|BC|B\.C\.|단기|불기|[가-힣]{1,2}[왕종조]) ?$"
)
_ANOTHER_TIME = re.compile(r"(?:[년달월주] ?[전후뒤]의?|작년|지난해|내년) ?$")  # 10년 전 오늘
_SENTENCE_END = re.compile(r"(?<!\d)[.?!]['\"”]?\s|[다요][.?!]|\n")
# A word with no particle or ending is the event that is counted from: 선거 전날, 사망 3일 전.
_EVENT = re.compile(r"[가-힣](?<![은는이가을를에서로와과도고며만면께터다의던데나게히미또써려딱꼭편약해엔]) $")
_EVENT_OF_YEARS = re.compile(r"(?:[하되지기나오가]기|보다|그로부터|사망|사건|사고|발생|전쟁) (?:약 |불과 )?$")
_HEDGES = re.compile("(?<![가-힣])(?:(?:약|총|만|불과|바로|정확히) )+$")
_PAST = re.compile("[았었였했됐났왔갔봤줬졌렸혔겼셨쳤켰냈]")
_AHEAD = re.compile(
    "예정|계획|방침|전망|목표|기로|부터|까지|앞두|앞둔|[가-힣](?<![했었았])다고|[하되리지]는|[할될릴질] "
)
# A bare day or month is in the present month or year, unless the neighbouring one's is this many days off.
_NEXT_DOOR = {MONTH: 3, YEAR: 45}


class _Dated(NamedTuple):
    """A date that the text has named."""

    match: re.Match[str]
    period: Period | None  # None if it can't be told


def read_date(passage: Passage, today: date | None) -> Value | None:
    text = _BARE_YEAR.sub(r"\g<0>년", passage.text)
    if slashed := _SLASHED.fullmatch(text):
        text = f"{slashed[1]}월 {slashed[2]}일"
    if text.endswith("분기") and passage.after.startswith((" 연속", "째", " 만에")):  # a count of quarters
        return None
    line, start = passage.before + text, len(passage.before)
    stands_alone = _WHOLE_YEAR.match(text) and not passage.before[-1:].isdecimal()
    dates = _dates(line, start, today, start if stands_alone else 0, passage.after)
    own = [dated for dated in dates if dated.match.end() > start]
    if not own or line[start : own[0].match.start()].strip("' ") not in ("", "서기", "지난", "오는"):
        return None
    first, last = own[0], own[-1]
    is_range = len(own) == 2 and _RANGE.fullmatch(line, first.match.end(), last.match.start())
    if not (first.period and last.period and (is_range or len(own) == 1)):
        return None
    if first.period.first > last.period.last or not _TAIL.fullmatch(line, last.match.end()):
        return None
    return _value(first.period, last.period)


def read_offset(length: Length, today: date | None) -> Value | None:
    """Give a length before 전, 후 or 뒤 as a date if it counts from the text's date, or else as it is."""
    passage, sign, ends = length.passage, length.direction, (length.counts, length.until or length.counts)
    if not sign or set(ends[0]) - set("YMWD") or passage.follows(_EVENT_OF_YEARS):
        return length.value()
    if "Y" not in ends[0] and _EVENT.search(_HEDGES.sub("", passage.before[-20:])):
        return length.value()
    story = _dates(passage.before, len(passage.before), today, _sentence(passage))
    if sign > 0 and (story or _PAST.search(_SENTENCE_END.split(passage.after)[0])):
        return length.value()
    is_recent = story and today and (last := story[-1].period) and last.days_from(today) <= 31
    if story and not story[-1].match["word"] and not is_recent:
        return length.value()
    if today is None or "여" in passage.text + passage.after[:1]:
        return None
    with suppress(ValueError, OverflowError):
        return _value(*sorted(_shifted(today, counts, sign) for counts in ends))
    return None


def _shifted(today: date, counts: Counts, sign: int) -> Period:
    years, months, weeks, days = (counts.get(unit, 0) for unit in "YMWD")
    if any(count % 1 for count in counts.values()) or ((years or months) and (weeks or days)):
        raise ValueError("no whole number of one unit")
    if weeks or days:
        return Period.around(today, DAY, sign * int(7 * weeks + days))
    if months:
        return Period.around(today, MONTH, sign * int(12 * years + months))
    return Period.around(today, YEAR, sign * int(years))


def _value(first: Period, last: Period) -> Value:
    start, end = first.iso()[0], last.iso()[1]
    return {"date": start} if start == end else {"date": start, "until": end}


def _sentence(passage: Passage) -> int:
    """Where the entity's sentence begins."""
    return max((end.end() for end in _SENTENCE_END.finditer(passage.before)), default=0)


def _dates(line: str, entity: int, today: date | None, start: int = 0, after: str = "") -> list[_Dated]:
    """Every date from `start` on, each read in the light of those before it. The entity is at `entity`."""
    dates: list[_Dated] = []
    for match in _DATE.finditer(line + after, start, len(line)):
        if not any(match.group(*_FIELDS)):
            continue
        first = match.start("year" if match["year"] else "day")
        if match.end() <= entity and first >= 0 and not (match["month"] or match["word"]):
            length = read_duration(Passage(line[:first], line[first : match.end()], line[match.end() :][:20]))
            if length and is_length(length):
                continue
        period = None
        with suppress(ValueError, OverflowError):  # a day that the calendar lacks
            period = _period(match, dates, today)
        dates.append(_Dated(match, period))
    return dates


def _before(match: re.Match[str]) -> Passage:
    return Passage(match.string[: match.start()], "", "")


def _period(match: re.Match[str], earlier: Sequence[_Dated], today: date | None) -> Period | None:
    line, before = match.string, _before(match)
    if before.follows(_NOT_ON_OUR_CALENDAR) and len(match["year"] or match["numeric"] or "") < 4:
        return None
    if before.before.endswith(("기원전 ", "음력 ", "단기 ", "불기 ")):
        return None
    last = earlier[-1] if earlier else None
    linked = last if last and _LINK.fullmatch(line, last.match.end(), match.start()) else None
    if match["numeric"]:
        year, month, *day = re.findall(r"\d+", match["numeric"])
        if not day and int(month) == int(year) % 100 + 1 and match["mark"] != ".":
            return None  # 2003-04 may be a season
        period = Period.of_months(_full_year(year, today, None), int(month), 1)
        return Period.around(period.first.replace(day=int(day[0])), DAY) if day else period
    if match["century"]:
        return Period.of_years(100 * int(match["century"]) - 99, 100)
    if digits := match["decade"] or match["year"]:
        if match["decade"] and digits.endswith("00") and digits != "2000":
            return None  # 1700년대 is ten years or a hundred
        year = _full_year(digits, today, linked and linked.period, bool(match["decade"]))
        return Period.of_years(year, 10) if match["decade"] else _within(Period.of_years(year, 1), match)
    if match["word"]:
        frame = None if before.follows(_ANOTHER_TIME) else _named(match, earlier, today)
        return frame and _within(frame, match)
    if before.follows(_ANOTHER_TIME):
        return None
    return _completed(match, last, linked, today)


def _full_year(digits: str, today: date | None, linked: Period | None, is_past: bool = False) -> int:
    """Read a year. Two digits mean one soon after a `linked` year, or else at most ten years ahead."""
    if len(digits) != 2:
        return int(digits)
    if linked and (later := (int(digits) - linked.first.year) % 100) < 50:
        return linked.first.year + later
    if today is None:
        raise ValueError("the century is unknown")
    latest = today.year + (0 if is_past else 10)
    return latest - (latest - int(digits)) % 100


def _named(match: re.Match[str], earlier: Sequence[_Dated], today: date | None) -> Period | None:
    """The year, month, week or day that a word such as 지난달, 이듬해 or 이날 stands for."""
    word = match["word"].replace(" ", "")
    unit, shift = _WORDS[word]
    base = today
    if word in _FROM_LAST_DATE:
        last = earlier[-1].period if earlier else None
        base = last.last if last and last.unit >= unit else None
    elif word in _FROM_STORY:
        base = _story_day(match, earlier, today)
    if word in ("전날", "다음날", "이튿날") and _before(match).follows(_EVENT):
        return None
    return Period.around(base, unit, shift) if base else None


def _story_day(match: re.Match[str], earlier: Sequence[_Dated], today: date | None) -> date | None:
    """Find the day that a report is about: the last that it named, or else the day it was written."""
    days = [
        dated
        for dated in earlier
        if (dated.period.unit == DAY if dated.period else dated.match["day"])
        and (dated.match["word"] or "").replace(" ", "") not in _FROM_STORY
    ]
    if not days:
        return today
    day = days[-1].period and days[-1].period.first
    if day == today:
        return day
    # In 지난 3일 구속된 그는 이날, the third is only background.
    is_aside = not _SENTENCE_END.search(match.string, days[-1].match.end(), match.start())
    return None if is_aside or any(d.period and d.period.first == today for d in days) else day


def _within(frame: Period, match: re.Match[str]) -> Period | None:
    """The part of a year, month or week that the match's months and days pick."""
    year, period = frame.first.year, frame
    if any(match.group("month", "quarter", "half", "holiday")) and frame.unit != YEAR:
        return None
    if match["holiday"]:
        return Period.around(date(year, *_HOLIDAYS[match["holiday"].replace(" ", "")]), DAY)
    if match["quarter"]:
        period = Period.of_months(year, 3 * int(match["quarter"]) - 2, 3)
    elif match["half"]:
        period = Period.of_months(year, 1 if match["half"] == "상" else 7, 6)
    elif match["month"]:
        period = Period.of_months(year, int(match["month"]), 1)
    if match["last_day"]:
        return Period.around(period.last, DAY)
    if match["day"]:
        if period.unit == YEAR:
            return None
        middle = period.first + (period.last - period.first) / 2
        days = (middle + timedelta(shift) for shift in range(-16, 17))
        days = (day for day in days if period.first <= day <= period.last and day.day == int(match["day"]))
        return next((Period.around(day, DAY) for day in days), None)
    if period.unit == WEEK and match["weekend"]:
        return Period(period.last - timedelta(1), period.last, WEEK)
    if period.unit == WEEK and match["weekday"]:
        return Period.around(period.first, DAY, _WEEKDAYS.index(match["weekday"]))
    return None if period.unit != DAY and (match["weekday"] or match["weekend"]) else period


def _tells_of_the_past(match: re.Match[str]) -> bool:
    """Whether the rest of the date's sentence is in the past tense, and announces nothing."""
    rest = _SENTENCE_END.split(match.string[match.end() :])[0]
    return _PAST.search(rest) is not None and not _AHEAD.search(rest)


def _completed(
    match: re.Match[str], last: _Dated | None, linked: _Dated | None, today: date | None
) -> Period | None:
    """Fill in the year, month or week that a date leaves out, from the `last` date or from today."""
    has_month = any(match.group("month", "quarter", "half", "holiday"))
    unit = YEAR if has_month else MONTH if match["day"] else WEEK

    def candidate(day: date, shift: int) -> Period | None:
        with suppress(ValueError):
            return _within(Period.around(day, unit, shift), match)
        return None

    if direction := _DIRECTIONS.get(match["direction"], 0):
        if today is None:
            return None
        near = candidate(today, 0)
        if near and near.unit == MONTH and not near.days_from(today):
            return None  # 지난 3월, written in March, is this one or last year's
        is_on_that_side = near and (near.last < today if direction < 0 else near.first > today)
        return near if is_on_that_side else candidate(today, direction)
    if linked and (
        linked.period is None or linked.period.unit > unit or "에" in match.string[linked.match.end()]
    ):
        if linked.period is None:
            return None
        same = candidate(linked.period.first, 0)  # 지난달 28일부터 2일까지 runs into the next month
        return same if same and same.last >= linked.period.first else candidate(linked.period.first, 1)
    if today is None or ((unit == WEEK or match["holiday"]) and not match["direction"]):
        return None
    present = candidate(today, 0)
    for neighbour in (candidate(today, -1), candidate(today, 1)):
        if neighbour and neighbour.days_from(today) <= _NEXT_DOOR.get(unit, -1):
            present = neighbour
    if present and (present.first - today).days > 1 and _tells_of_the_past(match):
        present = candidate(today, -1)
    # After a date of another month or year, 7일 may be in that one too. Reports do name their own day so.
    if present and last and last.period:
        gap = Period.around(present.first, unit).days_from(last.period.first)
        is_near = not _SENTENCE_END.search(match.string, last.match.end(), match.start())
        is_history = unit == YEAR and last.period.first < present.first and gap > 365
        is_elsewhere = is_history or (is_near and last.period.unit > unit and gap > 0)
        if is_elsewhere and not (present.unit == DAY and present.days_from(today) <= 1):
            return None
    return present
