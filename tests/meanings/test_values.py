"""Random values are written out in every style and read back."""

import random
import re
from datetime import date, datetime, timedelta
from fractions import Fraction

import pytest

from spacy_crf_ko.korean.values import read_day, read_value

FRIDAY = date(2024, 3, 15)
ONES = ["", "한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉"]
TENS = ["", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔"]


def value(marked, day=FRIDAY):
    """Of the entity in `<text:LABEL>`."""
    before, text, label, after = re.fullmatch(r"(.*)<(.*):(\w+)>(.*)", marked, re.DOTALL).groups()
    return read_value(before + text + after, len(before), len(before + text), label, day)


def by_places(number, digits):
    """Below 10,000, as 3천2백5 or 삼천이백오."""
    places = zip(f"{number:04}", ("천", "백", "십", ""), strict=True)
    silent_one = not digits[1].isdigit()
    return "".join(
        ("" if digit == "1" and place and silent_one else digits[int(digit)]) + place
        for digit, place in places
        if digit != "0"
    )


GROUP_STYLES = [
    str,
    "{:,}".format,
    lambda n: f"{n // 1000}천{n % 1000 or ''}" if n >= 1000 else str(n),
    lambda n: by_places(n, "0123456789"),
    lambda n: by_places(n, "영일이삼사오육칠팔구"),
]


def in_groups(number, style, gap):
    groups = [(number // 10 ** (4 * i) % 10_000, name) for i, name in enumerate(("", "만", "억", "조"))]
    return gap.join(style(group) + name for group, name in reversed(groups) if group)


def random_number(rng):
    digits = [rng.choice("123456789"), *(rng.choice("0000123456789") for _ in range(rng.randrange(1, 16)))]
    kept = rng.randrange(1, len(digits) + 1)
    return int("".join(digits[:kept]).ljust(len(digits), "0"))


def test_numbers_in_every_style():
    rng, units = (
        random.Random(0),
        {"원": "KRW", "달러": "USD", "유로": "EUR", "엔": "JPY", "명": "명", "km": "km"},
    )
    for _ in range(400):
        number, unit = random_number(rng), rng.choice(list(units))
        spellings = [in_groups(number, style, gap) for style in GROUP_STYLES for gap in ("", " ")]
        for numeral in (str(number), f"{number:,}", *spellings):
            text = numeral + rng.choice(("", " ")) + unit
            assert value(f"모두 <{text}:QT>이다.") == {"number": number, "unit": units[unit]}, text


def test_decimals_before_a_multiplier_are_exact():
    rng = random.Random(0)
    for _ in range(300):
        digits, power = f"{rng.randrange(1, 999)}.{rng.randrange(1, 99):02}", rng.randrange(1, 4)
        expected = {"number": Fraction(digits) * 10 ** (4 * power), "unit": "USD"}
        assert value(f"<{digits}{' 만억조'[power]} 달러:QT>") == expected


def test_native_numbers():
    for number in range(1, 100):
        numeral = "스무" if number == 20 else TENS[number // 10] + ONES[number % 10]
        assert value(f"<{numeral} 명:QT>") == {"number": number, "unit": "명"}


def test_dates_in_every_style():
    rng = random.Random(0)
    styles = [
        "{y}년 {m}월 {d}일",
        "{y}년{m}월{d}일",
        "{y}. {m}. {d}.",
        "{y}.{m:02}.{d:02}",
        "{y}-{m:02}-{d:02}",
    ]
    for _ in range(200):
        day = date(1900, 1, 1) + timedelta(rng.randrange(70_000))
        for style in (*styles, "{y}/{m}/{d}"):
            text = style.format(y=day.year, m=day.month, d=day.day)
            assert value(f"<{text}:DT>에 열렸다.", None) == {"date": day.isoformat()}
        assert value(f"<{day.year}년 {day.month}월:DT>", None) == {"date": day.isoformat()[:7]}


def test_relative_days_agree_with_a_walk_through_the_calendar():
    rng = random.Random(0)
    for _ in range(200):
        today, number, weekday = (
            FRIDAY + timedelta(rng.randrange(1500)),
            rng.randrange(1, 29),
            rng.randrange(7),
        )
        past, future = ([today + timedelta(sign * step) for step in range(1, 40)] for sign in (-1, 1))
        monday = next(day for day in future if day.weekday() == 0)
        expected = {
            "그제": past[1],
            f"지난 {number}일": next(day for day in past if day.day == number),
            f"오는 {number}일": next(day for day in future if day.day == number),
            f"{number}일 전": past[number - 1],
            f"다음 주 {'월화수목금토일'[weekday]}요일": monday + timedelta(weekday),
        }
        for text, day in expected.items():
            assert value(f"그는 <{text}:DT>", today) == {"date": day.isoformat()}, (text, today)
            assert value(f"그는 <{text}:DT>", None) is None


def test_every_time_of_day():
    for minutes in range(60, 24 * 60, 7):
        hour, minute = divmod(minutes, 60)
        spoken = f"{'오전' if hour < 12 else '오후'} {hour % 12 or 12}시 {minute}분"
        for text in (spoken, f"{hour:02}:{minute:02}"):
            assert value(f"<{text}:TI>에") == {"time": f"{hour:02}:{minute:02}"}


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("<6.55%:QT>", {"number": 6.55, "unit": "%"}),
        ("<0.25%:QT>포인트 내렸다", {"number": 0.25, "unit": "%p"}),
        ("영하 <5도:QT>", {"number": -5, "unit": "도"}),
        ("<３兆원:QT>", {"number": 3 * 10**12, "unit": "KRW"}),
        ("<10만~20만원:QT>", {"number": 100_000, "unit": "KRW", "until": 200_000}),
        ("<2~3천만원:QT>", {"number": 20_000_000, "unit": "KRW", "until": 30_000_000}),
        ("<2~30대:QT>", {"number": 20, "unit": "대", "until": 30}),
        ("<하반기:DT>에 내놓는다", {"date": "2024-07", "until": "2024-12"}),
        ("근로기준법 <제21조:QT>", {"number": 21, "unit": "조"}),
        ("제172조 <제1항:QT>", {"number": 1, "unit": "항"}),
        ("<3億弗:QT>", {"number": 3 * 10**8, "unit": "USD"}),
        ("<12개 지역:QT>에서", {"number": 12, "unit": "개"}),
        ("<3배:QT> 반으로 늘었다", {"number": 3.5, "unit": "배"}),
        ("담주 <수요일:DT>에 봐", {"date": "2024-03-20"}),
        ("<다다음 달:DT>", {"date": "2024-05"}),
        ("4월 4일(목<)~6일:DT>(토)", {"date": "2024-04-06"}),
        ("<14일:DT>이 지난 뒤에", {"duration": "P14D"}),
        ("정약용(<1762~1836:DT>)", {"date": "1762", "until": "1836"}),
        ("영조 <52년:DT> 동안", {"duration": "P52Y"}),
        ("고려는 <940년:DT> 도읍을 고쳤다", {"date": "0940"}),
        ("<작년 5월:DT>", {"date": "2023-05"}),
        ("<5년 전:DT>", {"date": "2019"}),
        ("<열흘:DT> 전 실종됐다", {"date": "2024-03-05"}),
        ("지난 <13일:DT>", {"date": "2024-03-13"}),
        ("지난달 28일부터 <2일:DT>까지", {"date": "2024-03-02"}),
        ("2019년 3월 입사해 이듬해 <5월:DT> 떠났다", {"date": "2020-05"}),
        ("<지난해 4분기:DT>", {"date": "2023-10", "until": "2023-12"}),
        ("<오후 3시 반:TI>", {"time": "15:30"}),
        ("<오후 1시 30분~5시:TI>", {"time": "13:30", "until": "17:00"}),
        ("<석 달:DT>", {"duration": "P3M"}),
        ("<이틀간:DT>", {"duration": "P2D"}),
        ("<1시간 20분:TI>", {"duration": "PT1H20M"}),
        ("<3~5일:DT> 걸린다", {"duration": "P3D", "until": "P5D"}),
        ("징역 <6월:DT>", {"duration": "P6M"}),
        ("사망 <3일 전:DT>", {"duration": "P3D"}),
    ],
)
def test_a_value_follows_its_context(marked, expected):
    assert value(marked) == expected


@pytest.mark.parametrize(
    "marked",
    [
        "<수백 명:QT>",
        "수<십억 원:QT>",
        "<2-1:QT>로 이겼다",
        "준결승 <3조:QT> 경기",
        "AK-<47:QT>",
        "<열대:QT>의 바다",
        "<영하 5~3도:QT>",
        "<3시:TI>에 만나자",
        "<후반 26분:TI>",
        "<2023년 2월 30일:DT>",
        "음력 <2월 22일:DT>",
        "매년 <3월:DT>",
        "<3분기:DT> 연속 적자",
        "<2003-04:DT> 시즌",
        "<중세 시대:DT>",
        "세종 <25년:DT>에 만들었다",
        "광무 <3년:DT>(1899년)",
        "타율은 .<285:QT>였다",
        "<2024년:PS>",
    ],
)
def test_what_is_not_certain_has_no_value(marked):
    assert value(marked) is None


def test_any_span_of_any_text_gives_a_plain_value_or_none(hard_texts):
    rng = random.Random(0)
    pieces = [
        *"0123456789 .,~-:/%년월일시분초만억조천백원반여전뒤٣²",
        "9999",
        "지난",
        "오는",
        "오후",
        "이날",
        "개월",
        "주",
    ]
    texts = [*hard_texts, *("".join(rng.choices(pieces, k=rng.randrange(1, 12))) for _ in range(4000))]
    valued = 0
    for text in texts:
        start = rng.choice((0, rng.randrange(len(text) + 1)))
        end = rng.choice((len(text), rng.randrange(start, len(text) + 1)))
        for label in ("QT", "DT"):
            found = read_value(text, start, end, label, rng.choice((None, FRIDAY, date.min, date.max)))
            valued += found is not None
            assert found is None or {type(part) for part in found.values()} <= {int, float, str}
    assert valued > 200


def test_marks_and_units_that_change_a_number():
    assert value("부채는 <3조:QT>, 자본은") == {"number": 3 * 10**12}
    assert value("<3.5조:QT>를 썼다") == {"number": 35 * 10**11}
    assert value("형법 <3조:QT>에 따라") == {"number": 3, "unit": "조"}
    assert value("오차는 <3%:QT>포인트다") == {"number": 3, "unit": "%p"}
    assert value("영업이익은 △<350억원:QT>이다") is None


def test_a_short_year_after_a_later_one_is_in_the_past():
    assert value("2023년 3월, <98년 5월:DT>에") == {"date": "1998-05"}
    assert value("1998년부터 <02년:DT>까지") == {"date": "2002"}


def test_a_texts_day_is_read_as_tables_give_it():
    written = ["2024-03-05", "2024.3.5 14:00", "2024. 3. 5.", "2024년 3월 5일", "2024-03-05T09:00:00+09:00"]
    written += ["Tue, 05 Mar 2024 14:00:00 +0900", "２０２４．３．５"]
    assert {read_day(given) for given in (*written, 20240305, datetime(2024, 3, 5, 9))} == {date(2024, 3, 5)}
    assert {read_day(given) for given in (None, " ", float("nan"), "NULL")} == {None}
    for given in ("03/05/2024", "2024-02-30", "어제", 1709596800000):
        with pytest.raises(ValueError, match="is not a date"):
            read_day(given)
