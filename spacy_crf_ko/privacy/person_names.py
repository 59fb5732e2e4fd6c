"""Korean personal names by their shape and the words around them."""

import re
from collections.abc import Iterator

from ..korean.analysis import LENGTH, SENSE, TAG, Table
from ..korean.hashing import hash_text

_SURNAME = (
    "(?:남궁|황보|제갈|선우|사공|서문|독고|[김이박최정강조윤장임한오서신권황안송전홍유고문양손배백허남"
    "심노하곽성차주우구민류나진지엄채원천방공현함변염여추도소석선설마길연위표명기반라왕금옥육인맹제모"
    "탁국어은편용예경봉피복태목형두감음빈동온호범좌팽승견갈])"
)
_SYLLABLE = (
    "[가갑강건걸겸결경계고곤관광교구국권귀규균그근금기길꽃나난남녀노누늘다단달담대덕도돈동두득라락란람"
    "랑래량려련렬령례로록롱룡루룬률름리린림마만말명모목몽무묵문미민바배백범별병보복본봄봉부분비빈빛사산"
    "삼상새샘생서석선설섭성세소솔솜송수숙순술슬승시식신실심아안애양언엘여연열엽영예오옥온완왕요용우욱운"
    "웅원월유윤율은을음의이익인일임자장재전점정제조종주준중지진찬창채천철청초총춘충치칠탁태택판팔평표풍"
    "필하학한해행향헌혁현협형혜호홍화환회효후훈휘흠흥희]"
)
_FULL_NAME = re.compile(f"{_SURNAME}({_SYLLABLE}{{2}})")
_ANY_NAME = re.compile(f"{_SURNAME}?{_SYLLABLE}{{1,2}}")

_TITLE = (
    "님|씨|쌤|선생|고객|회원|환자|학생|기사|사원|주임|대리|과장|차장|부장|팀장|실장|이사|상무|전무|대표|사장"
    "|원장|교수|매니저|책임|선임|프로|선배|언니|오빠|누나|드림|올림"
)
_PERSON_AFTER = f" ?(?:{_TITLE})|이?(?:한테|에게|한텐)|이[가는도를]"
_SPEAKS_OF_PERSON = re.compile(f"{_PERSON_AFTER}|[아야](?![가-힣])")
_FIELD = "(?:이름|성[함명]|예금주|수[령취]인|(?:입금|예약|주문|명의)자|받는 ?(?:분|사람))[은는이명]? ?:? ?"
_PARTICLE = "(?![가-힣])|[이은는가을를과와의도랑로고요예임]|입니|인데|으로|에서|라고|구요"
_CUED = re.compile(
    rf"(?<![가-힣])(?=(?P<called>{_SURNAME}{_SYLLABLE}{{2}})"
    rf"(?:{_PERSON_AFTER}|입니다|인데|이요|이에요|예요|이라고|[ /,(]{{0,3}}01\d))"
    rf"|{_FIELD}(?=(?P<field>{_SURNAME}{_SYLLABLE}{{2}})(?:{_PARTICLE}))"
)

_MAY_BE_PARTICLES = "이가은을의도아랑형"
_PROPER, _UNKNOWN = hash_text("NNP"), 1


def given_name(name: str) -> str:
    """길동 of 홍길동; empty for a name of another shape."""
    match = _FULL_NAME.fullmatch(name)
    return match[1] if match else ""


def _common_word_length(table: Table, start: int) -> int:
    """The length of the word that MeCab knows here, or 0 for a proper noun or an unknown word."""
    return 0 if table[start, TAG] == _PROPER or table[start, SENSE] == _UNKNOWN else int(table[start, LENGTH])


def cued_names(text: str, table: Table) -> Iterator[tuple[int, int]]:
    """Full names beside a word such as 님 or 예금주. `text` has a character for each row of `table`."""
    for match in _CUED.finditer(text):
        start, end = match.span(match.lastgroup or 0)
        if (
            _common_word_length(table, start) < (3 if match["field"] else 2)
            and text[end - 1] not in _MAY_BE_PARTICLES
        ):
            yield start, end


def name_odds(text: str, table: Table, start: int, end: int) -> float:
    """A factor on a name's odds from its shape. The model's long tail holds more plain nouns than names."""
    name = text[start:end]
    if len(name) == 1:
        odds = 0.3
    elif _FULL_NAME.fullmatch(name):
        odds = 1.0 if name[-1] in _MAY_BE_PARTICLES else 3.0
    elif _ANY_NAME.fullmatch(name):
        odds = 1.5
    else:
        odds = 1.0 if table[start, TAG] == _PROPER or name.isascii() else 0.4
    if _common_word_length(table, start) >= len(name):
        odds *= 0.6
    return odds * 1.5 if _SPEAKS_OF_PERSON.match(text, end) else odds
