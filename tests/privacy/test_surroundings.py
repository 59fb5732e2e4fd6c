"""Every kind of identifier stays found, whole, whatever stands beside it."""

import random
import re

import pytest

from spacy_crf_ko.privacy.finder import Finder

# `#` is any digit, `%` one from 1 to 8, `@` a date of six digits and `=` the number's separator.
SHAPES = {
    "PHONE": ["010=%###=####", "02=%##=###%", "031=%##=###%", "+82 10=%###=####", "010=****=####"],
    "RRN": ["@=%#####%", "@=%******", "******=%######"],
    "CARD": ["4##%=####=####=###%", "5###=##**=****=####"],
    "ACCOUNT": ["11%=###=#####%", "3333=0%=######%", "계좌 %##=##=###%", "계좌번호는 %###=###%"],
    "BRN": ["%##-##-####%"],
    "LICENSE": ["1%-##-######-##"],
    "PASSPORT": ["M########", "M###A####"],
    "PLATE": ["%#머%##%", "%##하 %##%"],
    "CUSTOMS": ["P############"],
    "IP": ["1%#.1#.%#.%#"],
    "EMAIL": ["kim##@example.com", "kim##@예시.한국"],
    "CRN": ["법인등록번호 11011%=######%"],
    "INSURANCE": ["건강보험증 %-#########%"],
    "BIRTH": ["생년월일 @", "생일은 19#%년 %월 1#일", "생년월일: 19#%.0%.2%", "#%년생"],
    "SECRET": ["비밀번호는 Ab!%###", "현관 비번 %###*", "인증번호 [%#####]", "CVC %##"],
    "ID": ["아이디 kim_%#", "사번: %#####", "학번은 20%######"],
    "ADDRESS": [
        "서울 마포구 양화로 %#",
        "부산 해운대구 APEC로 %#",
        "제주시 한림읍 귀덕%리 %##-%",
        "10%동 %0%호",
    ],
}
SEPARATORS = ["-", "-", "", " ", ".", " - ", "─", "•", "﹣", "–", "_", "·"]
BEFORE = [
    "",
    "합계 ",
    "금액: ",
    "홍길동,",
    "7,홍길동,",
    "홍길동_",
    "[",
    "(",
    '"',
    "2024-03-15 ",
    "3. ",
    "번호는",
    "\t",
]
BEFORE += ["35,", "메모|", "010-0000-1234 / ", "010-0000-1234,", "**", "네\n", "😀"]
AFTER = [
    "",
    "만 알려드릴게요",
    " 원본 보냅니다",
    " 원하시면",
    ",35,서울",
    ",123,12/25",
    "_사본.pdf",
    "]",
    ")",
    "입니다",
]
AFTER += [
    "이요",
    "으로",
    ".",
    "\t42",
    "|서울",
    "_01000001234.pdf",
    " 2024-03-15",
    "\n3개",
    " 명의로",
    "조민수",
    '",',
]


def filled(shape, rng):
    separator = rng.choice(SEPARATORS)
    date = f"{rng.randrange(50, 100)}{rng.randint(1, 12):02}{rng.randint(1, 28):02}"
    digits = re.sub("[#%]", lambda m: str(rng.randint(*((0, 9) if m[0] == "#" else (1, 8)))), shape)
    return re.sub("@(?![a-z예])", date, digits).replace("=", separator)


@pytest.mark.parametrize("label", SHAPES)
def test_nothing_beside_an_identifier_hides_it(label):
    rng = random.Random(label)
    cases = [
        (rng.choice(BEFORE), filled(rng.choice(SHAPES[label]), rng), rng.choice(AFTER)) for _ in range(300)
    ]
    # A bare run of digits that is called a sum is one, unless it has an identifier's shape.
    cases = [c for c in cases if not (label == "ACCOUNT" and c[1].isdigit() and c[0][:2] in ("합계", "금액"))]
    found = Finder()(["".join(case) for case in cases])
    left = []
    for number, (before, identifier, after) in enumerate(cases):
        covered = {i for start, end, *_ in found[number] for i in range(start, end)}
        if any(c.isdigit() and i not in covered for i, c in enumerate(identifier, len(before))):
            left.append(before + identifier + after)
    assert not left, (len(left), left[:25])
