"""Road-name and lot addresses, from the province down to 동 and 호. A place with no number is not one."""

import re
from collections.abc import Iterator

from ..korean.analysis import SENSE, TAG, Table
from ..korean.hashing import hash_text
from .id_numbers import COUNTERS, GUESSED, SHAPED, Hit

SURNAME_COUNTERS = "조박장권백차배주마천편"  # after a house number, these may begin a name
_PROVINCE = (
    "(?:서울|부산|대구|인천|광주|대전|울산|세종|경기|강원|충[북남]|전[북남]|경[북남]|제주|(?:충청|전라"
    "|경상)[북남])"
    "(?:특별시|광역시|특별자치[시도]|시|도)?"
)
_BUILDING = (
    "(?:아파트|빌라|빌딩|타워|오피스텔|맨션|하우스|주택|연립|센터|플라자|프라자|상가|타운|캐슬|자이|래미안"
    "|푸르지오"
    "|힐스테이트|편한세상|더샵|위브|리버뷰|스퀘어|시티|기숙사|생활관|파크|팰리스|하이츠|원룸|고시원|단지"
    "|마을|빌|(?i:apt))"
)
_WORD = r"[가-힣A-Za-z0-9○@]{1,15}(?<![은는을를에서고요면며로다데])"
_BLOCK = r"(?:\d{1,4}(?:-\d)?|[A-Za-z가나다라])동"
_ROOM = r"(?:지하 ?)?[A-Za-z]?-?\d{1,4}(?:-\d{1,4})? ?(?:호(?![선점])|층|F(?![A-Za-z]))"
_UNIT = (
    rf"(?:{_BLOCK}(?: ?\d{{3,4}}(?![-\d호층{COUNTERS}]))?|{_ROOM}|반지하|지층|옥탑방?"
    r"|(?:\d{1,4}|[A-Z])-\d{3,4}(?![-\d])|\d{3}(?:/|에 )\d{3,4}(?![-/,\d원]))"
)
_DETAILS = re.compile(
    rf"(?:,? ?{_UNIT}| ?\([가-힣0-9]{{1,8}}[동리가](?:, ?[^()\n]{{1,24}})?\)"
    rf"|,? ?(?:{_WORD} ){{0,2}}?{_WORD} ?(?<!\d){_UNIT}"
    rf"|,? ?[가-힣A-Za-z0-9]{{0,12}}{_BUILDING}){{0,6}}"
)
_NUMBER = (
    rf"(?:산|지하)? ?\d{{1,5}}+(?>(?:-\d{{1,4}}+)?)"
    rf"(?: ?번지|(?![\d{COUNTERS}]|호|(?<= \d)동|[-.,:~]\d|[a-z])|(?=[일가] )"
    rf"|(?P<doubtful>(?=만 (?![원명])|[{SURNAME_COUNTERS}][가-힣]{{2}}|,\d+,)))"
)
_STREET = re.compile(
    rf"(?:(?<=[가-힣\dA-Z])(?<!으)(?P<road>[로길])(?: ?\d{{1,4}} ?[가-힣]?길|\d가)?"
    rf"|(?<=[가-힣])(?:(?: ?\d{{1,2}})?동(?:\d가)?|\d가|\d{{0,2}}리|[읍면])) ?{_NUMBER}"
)
_FLAT = re.compile(
    rf"(?<![\dA-Za-z])(?:{_BLOCK},? ?[A-Z]?\d{{1,4}} ?호|(?:\d{{3,4}}|[A-Z])동 ?\d{{3,4}}(?![-\d{COUNTERS}]))"
    r"|(?<![-\dA-Za-z])\d{3}-\d{3,4}(?:호|(?=에? ?[사살거]))"
    r"|(?<![-\dA-Za-z])\d{3,4}호(?=에? ?(?:입주|주민|세대|거주|사는|살))"
    rf"|(?<=[가-힣A-Za-z\d]){_BUILDING} ?"
    rf"(?!\d+ ?층|\D동|반지하){_UNIT}"
)
_BRAND_BEFORE = re.compile(rf"(?<![^ ])[가-힣A-Za-z]{{0,10}}{_BUILDING} {_WORD} $")  # 래미안 퍼스티지
_NUMBERS = re.compile(r"\d\d*(?:\D{1,5}\d+)*")
_MAY_BE_ADDRESS = re.compile(r"[로길동리읍면가] ?(?:산|지하)? ?\d|\d ?[동호F]|-(?<!\d{5}-)\d{3,4}(?![-\d])")
_NAMES_BUILDING = re.compile(  # as do these builders and their brands
    f"(?:{_BUILDING}|주공|한신|현대|삼성|우성|대림|벽산|쌍용|금호|한양|중흥|호반|부영|우미|센트럴|포레"
    f"|스위첸|데시앙|어울림"
    "|하늘채|꿈에그린|휴먼시아|휴플러스)(?![가-힣]*[은는을를에서고요면며로다데] )"
)
_LAST_WORD = re.compile(r"(?:[가-힣A-Za-z0-9]|(?<=\d)[.·](?=\d)){0,30}")  # matched on reversed text
_PROVINCE_NAME = re.compile(_PROVINCE)
_DISTRICT = re.compile(r"[가-힣]{1,12}\d{0,2}[시군구읍면동리]")
_NOT_DISTRICT = re.compile(".*친구|반드시|또?다시|당시|[입출]구|화면|[이운]동|[자거처관정]리")
_ANNOUNCED = re.compile(r"(?:주소지?|배송지|거주지|소재지)[는은가]?")
_AFTER_CITY = re.compile(f"(?:{_PROVINCE}|[가-힣]{{2}}[시군]) $")
_IN_DISTRICT = re.compile("[가-힣][시군구읍면]")
_ENDS_AS_ADDRESS = re.compile(r"\d\d(?:으?로|에|입니다|이?요|이에요|예요|인데|$)")
_PLACE, _PERSON = hash_text("지명"), hash_text("인명")
_NOUNS = tuple(map(hash_text, ("NNG", "NNP")))
_NOMINAL = (*_NOUNS, *map(hash_text, ("NNB", "NNBC", "XSN", "SL")))


def find_addresses(text: str, table: Table) -> Iterator[Hit]:
    """`text` has a character for each row of `table`. Hits may overlap; the earlier one is the better."""
    # Each has a number, so the patterns need only look at the text around numbers.
    windows = [(max(match.start() - 7, 0), match.end() + 5) for match in _NUMBERS.finditer(text)]
    windows = [window for window in windows if _MAY_BE_ADDRESS.search(text, *window)]
    done = 0
    for street in (match for window in windows for match in _STREET.finditer(text, *window)):
        if street.start() >= done and (hit := _street_address(text, table, street)):
            done = hit[1]
            yield hit
    done = 0
    for flat in (match for window in windows for match in _FLAT.finditer(text, *window)):
        if flat.start() >= done:
            start = _building_start(text, table, _word_start(text, flat.start()))
            done = _details_end(text, flat.end())
            yield _region_start(text, table, start), done, "ADDRESS", SHAPED


def _street_address(text: str, table: Table, street: re.Match[str]) -> Hit | None:
    """로 and 리 also end ordinary words (카드로 3, 빨리 10), so something more must speak for an address."""
    suffix = street.start()
    word = _word_start(text, suffix)
    if suffix == word:
        return None
    start, end = _region_start(text, table, word), _details_end(text, street.end())
    in_region = start < word or _PROVINCE_NAME.search(text, word, suffix - 1) is not None
    in_district = in_region and _IN_DISTRICT.search(text, start, suffix) is not None
    if street["doubtful"] is not None and not in_district:
        return None
    is_noun, is_place = table[suffix, TAG] in _NOUNS, _PLACE in table[word : suffix + 1, SENSE]
    is_name = is_place or (street["road"] is not None and table[suffix - 1, TAG] == _NOUNS[1])
    evidence = (
        2 * (street[0].endswith("번지") or "길" in street[0][1:])
        + (in_region + is_place + (is_noun and street["road"] is not None) + ("-" in street[0]))
        + (end > street.end()) * (1 + (suffix - word > 2))
        + in_district
        + 3 * (is_name and _ENDS_AS_ADDRESS.match(text, street.end() - 2) is not None)
        + (_ANNOUNCED.search(text, max(start - 12, 0), suffix) is not None)
    )
    if evidence < 2 + (not is_noun and not in_region) + (text[suffix - 1].isascii() and not in_region):
        return None
    return start, end, "ADDRESS", SHAPED if in_region else GUESSED


def _word_start(text: str, end: int) -> int:
    word = _LAST_WORD.match(text[max(end - 30, 0) : end][::-1])
    return end - (word.end() if word else 0)


def _building_start(text: str, table: Table, start: int) -> int:
    """Where the building's name, up to two nouns before `start`, begins."""
    if brand := _BRAND_BEFORE.search(text, max(start - 30, 0), start):
        start = brand.start()
    for _ in range(2):
        if start < 2 or text[start - 1] != " ":
            break
        earlier = _word_start(text, start - 1)
        is_name = _NOUNS[1] in table[earlier:start, TAG] and table[start - 2, SENSE] != _PERSON
        is_noun = table[start - 2, TAG] in _NOMINAL and (is_name or _follows_district(text, earlier))
        if not (is_noun or _NAMES_BUILDING.search(text, earlier, start)):
            break
        start = earlier
    return start


def _follows_district(text: str, start: int) -> bool:
    return start > 1 and _DISTRICT.fullmatch(text, _word_start(text, start - 1), start - 1) is not None


def _details_end(text: str, start: int) -> int:
    details = _DETAILS.match(text, start)
    return details.end() if details else start


def _region_start(text: str, table: Table, start: int) -> int:
    """Where the names of the province, city and district before `start` begin."""
    for _ in range(5):
        if start < 2 or text[start - 1] != " ":
            break
        end = start - 1
        earlier = _word_start(text, end)
        if not _is_region(text, table, earlier, end):
            break
        start = earlier
    lead_in = _ANNOUNCED.search(text, start, start + 8)  # typed without a space: 주소는서울시
    return lead_in.end() if lead_in and text[lead_in.end() : lead_in.end() + 1].isalpha() else start


def _is_region(text: str, table: Table, start: int, end: int) -> bool:
    word = text[start:end]
    if table[end - 1, SENSE] == _PLACE or re.search(_PROVINCE + "$", word):
        return True
    if not _DISTRICT.fullmatch(word) or _NOT_DISTRICT.fullmatch(word):
        return False
    # MeCab misreads many names of districts, so their shape and place count too.
    return (
        table[end - 1, TAG] in _NOMINAL
        or (len(word) > 2 and word[-1] in "시군구읍")
        or _AFTER_CITY.search(text, max(start - 8, 0), start) is not None
    )
