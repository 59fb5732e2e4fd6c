"""Times of day: 오후 3시 반, 14:30, 정오."""

import re

from .numerals import NATIVE, SINO, read_number
from .passage import Passage, Value

_NOON, _DAY = 12 * 3600, 24 * 3600  # seconds
# The first of the twelve hours that a part of the day may mean: 밤 2시 is 02:00, and 낮 2시 is 14:00.
_FIRST_HOUR = {"오전": 0, "새벽": 0, "아침": 0, "am": 0, "낮": 7, "점심": 7, "오후": 12, "pm": 12}
_FIRST_HOUR |= {"저녁": 13, "밤": 18, "심야": 18, "야간": 18}

_PART = "|".join(_FIRST_HOUR)
_TIME = re.compile(
    rf"(?:(?P<part>{_PART}) ?)?(?<![\d:.])(?:"
    rf"(?P<hour>\d\d?|(?:(?<![가-힣])|(?<=[전후벽침낮녁밤])){NATIVE}) ?시(?![간즌리])"
    rf"(?: ?(?P<minute>\d\d?|{SINO})여? ?분(?: ?(?P<second>\d\d?) ?초)?| ?(?P<half>반))?"
    r"|(?P<digits>\d\d?:\d\d(?::\d\d)?)(?!\d)(?: ?(?P<suffix>[ap]m))?)|(?P<word>정오|자정)",
    re.IGNORECASE,
)
_MINUTES_OUTSIDE = re.compile(r"(?<=시) ?(?:\d\d? ?분|반(?:(?![가-힣])|(?=[에쯤께경]|부터|까지)))|(?<=\d)분")
_RANGE = re.compile("(?:께|경|쯤)? ?(?:[~-]|부터|에서) ?")
_LINK = re.compile(f"{_RANGE.pattern}|[와과,·] ?")
_TAIL = re.compile("(?: ?(?:께|경|쯤|정각|무렵|까지|부터|이후|이전|전|후|현재|사이|[에를을가은는]))*")
_TO_THE_HOUR = re.compile(r" ?전(?![가-힣])| ?전에")  # 3시 10분 전 is 2:50, or any time before 3:10
_REACH = 40  # characters before the entity in which an earlier time may say which half of the day it is


def read_time(passage: Passage) -> tuple[Value | None, Passage | None] | None:
    """Read a time of day. Returns its value if that is certain, and any words before it, such as a day.

    Returns None if the entity is no time of day.
    """
    if outside := _MINUTES_OUTSIDE.match(passage.text + passage.after, len(passage.text)):
        passage = passage.moved(0, outside.end())
    line, start = passage.before + passage.text, len(passage.before)
    own: list[tuple[re.Match[str], int | None]] = []
    earlier, earlier_end = None, 0
    for match in _TIME.finditer(line, max(start - _REACH, 0)):
        earlier = _seconds(match, earlier if _LINK.fullmatch(line, earlier_end, match.start()) else None)
        earlier_end = match.end()
        if match.end() > start:
            own.append((match, earlier))
    if not own:
        return None
    first, last = own[0][0], own[-1][0]
    day = passage.moved(0, len(line[start : first.start()].rstrip())) if first.start() > start else None
    is_whole = len(own) == 1 or (len(own) == 2 and _RANGE.fullmatch(line, first.end(), last.start()))
    is_unclear = last["minute"] and _TO_THE_HOUR.match(line + passage.after, last.end())
    times = [_iso(seconds) for _, seconds in own if seconds is not None]
    if not is_whole or is_unclear or len(times) < len(own) or not _TAIL.fullmatch(line, last.end()):
        return None, None
    return dict(zip(("time", "until"), times, strict=False)), day


def _seconds(match: re.Match[str], earlier: int | None) -> int | None:
    """Count the seconds since midnight. A bare 3시 has none, unless it goes on from an `earlier` time."""
    if match["word"]:
        return _NOON if match["word"] == "정오" else 0
    written = [match["hour"], "30" if match["half"] else match["minute"] or "0", match["second"] or "0"]
    if match["digits"]:
        written = [*match["digits"].split(":"), "0"][:3]
    hour, minute, second = (-1 if number is None else int(number) for number in map(read_number, written))
    if not (0 <= hour <= 24 and 0 <= minute < 60 and 0 <= second < 60):
        return None
    seconds = hour * 3600 + minute * 60 + second
    part = (match["part"] or match["suffix"] or "").lower()
    if hour > 12 or (hour == 0 and part != "오후") or (written[0].startswith("0") and not part):
        return seconds % _DAY
    if part:
        earliest = _FIRST_HOUR[part] * 3600
        return None if (part, hour) == ("오전", 12) else (earliest + (seconds - earliest) % _NOON) % _DAY
    if earlier is not None:
        return (earlier + (seconds - earlier - 1) % _NOON + 1) % _DAY
    return seconds if match["digits"] and hour >= 7 else None


def _iso(seconds: int) -> str:
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}"
    return f"{clock}:{seconds % 60:02}" if seconds % 60 else clock
