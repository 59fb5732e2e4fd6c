"""Find values that only their surroundings make personal: birth dates, passwords, account names and so on."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from . import value_shapes as shapes
from .cue_words import (
    CUE,
    CUES,
    EXPIRY,
    LAST_DIGITS,
    MEMBER,
    NAME,
    NICKNAME,
    ROLE,
    ROOM,
    is_of_thing,
    squeezed,
)
from .id_numbers import GUESSED, SHAPED, Hit

LABELS = ("BIRTH", "ID", "SECRET")
_REACH = 30  # characters between a cue and its value
_REPLIES = 4  # sentences between a question and its answer
_LISTED = 4  # values of one cue


class _Value(NamedTuple):
    """How one kind of value looks."""

    label: str
    beside: re.Pattern[str]  # right after its cue, or as the whole of a reply
    apart: re.Pattern[str] | None  # so distinct that it may stand some words away


def _value(label: str, beside: str, apart: str | None = None) -> _Value:
    return _Value(label, re.compile(beside), re.compile(apart) if apart else None)


_VALUES = {
    NAME: _value(  # only its start counts
        NAME,
        r"(?:[가-힣] ?){1,3}?[가-힣](?=이?[요고]\b|입니|이?[에예]요)"
        r"|[가-힣a-z一-龥]+(?:[ -][가-힣a-z]+){0,3}",
    ),
    "BIRTH": _value("BIRTH", shapes.BIRTH, shapes.OLD_DATE),
    "SECRET": _value("SECRET", shapes.SECRET, shapes.DISTINCT_SECRET),
    EXPIRY: _value("SECRET", shapes.EXPIRY),
    "ID": _value("ID", shapes.HANDLE, shapes.DISTINCT_HANDLE),
    MEMBER: _value("ID", shapes.MEMBER, shapes.DISTINCT_MEMBER),
    NICKNAME: _value("ID", shapes.NICKNAME),
    LAST_DIGITS: _value("PHONE", shapes.LAST_DIGITS, shapes.DISTINCT_LAST_DIGITS),
    "RRN": _value("RRN", shapes.PART_OF_RRN),
    "PLATE": _value("PLATE", shapes.PLATE),
    "EMAIL": _value("EMAIL", shapes.USER_OF_EMAIL),
    "ADDRESS": _value("ADDRESS", shapes.ADDRESS),
    ROOM: _value("ADDRESS", shapes.FLAT),
    **{
        label: _value(label, shapes.OFFICIAL_CODE)
        for label in ("PASSPORT", "LICENSE", "INSURANCE", "CUSTOMS")
    },
    **{label: _value(label, shapes.NUMBER) for label in ("CRN", "BRN", "ACCOUNT", "CARD", "PHONE")},
}
_RULED = {"PHONE", "EMAIL", "ACCOUNT", "CARD", "RRN", "BRN", "PLATE"}  # mostly found without their cue
_LONGER_WORD = re.compile(  # that only looks like a cue
    "아이디어|암호화|계정과목|(?<=[학평])생[일년]|한자[리어락루]|자명[하한]|이름[난없]|텔레[비콤뱅마]"
    "|(?<=[가-힣])[수행직교사전차내제] ?번호|디코[딩더]|인명 ?[피사구]"
)
_JARGON = re.compile(  # that follows a cue and is no value
    "sms|ars|app|pc|api|url|dm|qr|ok|or|and|is|not?|the|reset|error|email|null|none|true|false|www|vip|atm"
    "|user"
    r"|fail(?:ed|ure)?|success(?:ful)?|attempts?|expired|invalid|required|[a-z]+_(?:dt|no|nm|cd|id|yn|at"
    r"|date|type|name)"
)

# What may stand between a cue and its value and still leave no doubt.
_FILLER = (
    "번호|코드|넘버|no|number|is|on|음력|양력|종|별|샵|열쇠|호출|누르시?고|[어음아네]|[앞뒤뒷끝]"
    r"|(?:\d{1,2}|두|세|네|여섯|일곱|여덟)? ?자리|그냥|혹시|아마|바로|일단|지금|현재|원래|새로|이제|임시|초기"
    "|그게|[그이]거|여기|끝|있는|적힌|숫자"
)
_MARKS = r"[ :=,.>|/\])→-]{0,4}"
_GAP = re.compile(
    r"(?: ?\([^()\d]{0,12}\d?[^()\d]{0,4}\)(?:일자?)?)?(?:[은는이가을를도요에]|이요|으?로|인데|같은 경우는?)?"
    rf"(?:{_MARKS}(?:{_FILLER})[은는이가요]?){{0,4}}?{_MARKS}[\[('\"“‘<「]?"
)
_WORD_START = re.compile(
    r"\n|(?<![!#-&*+0-9?-Z^-z~])[!#-&*+0-9?-Z^-z~]|(?<![가-힣一-龥])[가-힣一-龥]|(?<=[은는])[가-힣]"
)
_OTHER_FIELD = re.compile(
    r"[가-힣] ?:|번호|코드|[가-힣]{2}일자?[은는 ]|날짜|금액|모델|버전|오류|에러|아이디|비번|문의"
)
_AND = re.compile(
    r"[\])'\"]?(?:에서|이?랑|이?나|[과와]| 아니면| 아니고| 또는| 혹은| 말고| ?(?:[,/→]|->)) ?(?:[둘셋넷]째 )?"
)
_CARD_SIGN = re.compile(r"카드|card|cv[cv]|씨브이|\d{4}[- ]?\d{4}|\d\d ?/ ?\d\d|결제")
_THEN_SECRET = re.compile(rf" / ({shapes.DISTINCT_SECRET})")  # an account and its password
_THEN_CUE = re.compile(
    r"(?:(?:\(이\))?[이가은는] (?:[제내] |저희 |우리 |[a-z]{2,9} )?| ?\()$"
)  # 1234가 제 비번이에요

_ASKS = re.compile(
    r"\?|[주되하]세요|주시|부탁|알려|불러|말씀|입력|[뭐머몇]|언제|어떻게|[까은는나]요|확인|죠|리요|드렸"
    r"|보냈|발송|: ?$"
)
_MORE_ASKED = re.compile(
    "주소|연락처|번호|생년|생일|전화|말씀|알려|부탁|남겨|어떻게|확인|[뭐좀]"
)  # 성함 주소 주세요
_REPLY_OPENING = re.compile(
    # Who speaks and when, as chat logs put it, and then a few words such as 네.
    r"(?:(?:\[[^\[\]\n]{1,30}\] ?){1,3}(?:[^:\n\d]{1,12}:)?|\d[^\n]{8,28}\d:\d\d, [^:\n]{1,20} :"
    r"|[^:\n\d]{1,12}\d?:|[qa][.)])? ?"
    r"(?:(?:[네넵예아음어응저]|ㅇㅇ|잠시만요|잠깐만요?|그게|[음양]력|저는|제 ?거는?)[ ,.~!]+){0,3}[\[('\"]?"
)
_REPLY_ENDING = re.compile(
    r"[\])'\"]? ?(?:$|[\n,./~!ㅋㅎㅠ]|이?[요고야]|입니|이?[에예]요|인데|일 ?[거걸]|임|맞|번|\d)"
)

_FIELD, _LAST_WORD = re.compile(": ?([가-힣]{2,3})(?![가-힣])"), re.compile("([가-힣]+) ?$")
_SPEAKING_ROLE = re.compile(
    "고객|환자|회원|학생|직원|사원|[강교의기]사|간호사|선생님|학부모|상담[사원자]|[사이]용자|[구판]매자"
    "|보호자|관리자|내담자"
    "|면접관|설계사"
)
# These values have a sign inside or after them, which is quicker to search for than they are.
_SIGN = re.compile(
    r"@\w|-(?:ro|daero|gil)\b|:[a-f\d]{0,4}:|-[a-f\d]{2}-[a-f\d]{2}-[a-f\d]{2}-[a-f\d]{2}-"
    r"|[시군구] [가-힣\d]{1,6}[동읍면] |[가나다라마바사아자차카타파하](?<= .) ?\d{4}"
    r"|태어|세\)|생(?<=[\d년월일.) 출]생)(?![활산일년긴겼기각신선성물명존태중방])"
)
_AT_HANDLE, _BORN, _DEVICE = map(re.compile, (shapes.AT_HANDLE, shapes.BORN, shapes.IPV6_OR_MAC))
_ROMAN_ADDRESS, _IN_DISTRICT = re.compile(shapes.ROMAN_ADDRESS), re.compile(shapes.IN_DISTRICT)
_MOTORCYCLE = re.compile(shapes.MOTORCYCLE)


def find_cued_values(cleaned: str, found: Collection[int] = ()) -> Iterator[Hit]:
    """Yield the values beside a cue word or in the reply to it. They may overlap.

    A hit with the label of names only says where a name is expected to start. `found` are the starts of
    the identifiers that need no cue.
    """
    text = cleaned.lower()
    yield from _after_cues(text, found)
    for field in _FIELD.finditer(text):
        role = _LAST_WORD.search(text, max(field.start() - 8, 0), field.start())
        if role and CUES.get(role[1]) == ROLE and not _SPEAKING_ROLE.fullmatch(role[1]):
            yield *field.span(1), NAME, SHAPED
    for sign in _SIGN.finditer(text):
        at = sign.start()
        if text[at] == "@":
            value, label = _AT_HANDLE.match(text, at), "ID"
        elif text[at] == "-" and sign[0][-1] != "-":
            value, label = _ROMAN_ADDRESS.search(text, max(at - 45, 0), at + 90), "ADDRESS"
        elif text[at] in ":-":
            value, label = _DEVICE.search(text, max(at - 4, 0), at + 40), "IP"
        elif text[at] in "시군구":
            value, label = _IN_DISTRICT.search(text, max(at - 16, 0), at + 90), "ADDRESS"
        elif sign[0][-1].isdigit():
            value, label = _MOTORCYCLE.search(text, max(at - 9, 0), at + 12), "PLATE"
        else:
            value, label = _BORN.search(text, max(at - 24, 0), sign.end()), "BIRTH"
        if value:
            yield *value.span(), label, SHAPED


def _after_cues(text: str, found: Collection[int]) -> Iterator[Hit]:
    done = 0  # the end of a long value, whose own words are no cues
    for match in CUE.finditer(text):
        word = match[0] if match[0] in CUES else squeezed(match[0])
        cue, start, end = CUES[word], match.start(), match.start() + len(match[0].rstrip())
        if cue in _RULED and (end + 1 in found or end + 2 in found or end + 3 in found):
            continue
        if start < done or _is_inside_word(text, start, end) or is_of_thing(text, start, word):
            continue
        label = _VALUES[cue].label
        if cue == LAST_DIGITS:
            near = text[max(start - 12, 0) : end + 12]
            label = "CARD" if "카드" in near else "ACCOUNT" if "계좌" in near else label
        if cue == EXPIRY and not _CARD_SIGN.search(text, max(start - 10 * _REACH, 0), end + _REACH):
            continue  # food and coupons expire too
        for value in _values(text, start, end, _VALUES[cue]):
            if not (_JARGON.fullmatch(value[0]) or CUE.fullmatch(value[0].rstrip(":="))):
                first, last = value.start(), value.start() + len(value[0].rstrip(".,"))
                done = last if last - first > _REACH else done
                yield first, last, label, SHAPED if 0 <= first - end < 8 else GUESSED
                if cue == "ID" and (secret := _THEN_SECRET.match(text, value.end())):
                    yield *secret.span(1), "SECRET", GUESSED


def _is_inside_word(text: str, start: int, end: int) -> bool:
    if text[start].isascii():
        return text[start - 1 : start].encode().isalpha() or text[end : end + 1].encode().isalpha()
    return (" " in text[start:end] and text[start - 1 : start].isalpha()) or bool(
        _LONGER_WORD.match(text, start)
    )


def _values(text: str, start: int, end: int, kind: _Value) -> Iterator[re.Match[str]]:
    """The value of the cue at start:end, and any that are listed with it."""
    value = _beside(text, end, kind) or _apart(text, start, end, kind) or _in_reply(text, end, kind)
    for _ in range(_LISTED):
        if not value:
            break
        yield value
        joint = _AND.match(text, value.end())
        value = kind.apart.match(text, joint.end()) if joint and kind.apart else None


def _beside(text: str, end: int, kind: _Value) -> re.Match[str] | None:
    """The first value that only filler parts from a cue."""
    for at in _WORD_START.finditer(text, end, end + _REACH):
        if at[0] == "\n":
            break
        if _GAP.fullmatch(text, end, at.start()) and (value := kind.beside.match(text, at.start())):
            return None if kind.label == NAME and _MORE_ASKED.match(text, at.start()) else value
    return None


def _apart(text: str, start: int, end: int, kind: _Value) -> re.Match[str] | None:
    """A distinct value later in the cue's sentence, or right before the cue."""
    if value := _distinct(text, end, _sentence_end(text, end), kind):
        return value
    if kind.apart and (joint := _THEN_CUE.search(text, max(start - 6, 0), start)):
        for value in kind.apart.finditer(text, max(joint.start() - _REACH, 0), joint.start()):
            if value.end() == joint.start():
                return value
    return None


def _distinct(text: str, start: int, stop: int, kind: _Value) -> re.Match[str] | None:
    """The first distinct value within reach, unless another field's name comes before it."""
    value = kind.apart.search(text, start, min(stop, start + 2 * _REACH)) if kind.apart else None
    if not value or value.start() - start > _REACH:
        return None
    is_shared = text.startswith(("/", "·", " 및"), start)  # 생년월일/성별: 850312/여
    is_own = is_shared or not _OTHER_FIELD.search(text, start, value.start())
    return kind.beside.match(text, value.start()) if is_own else None


def _in_reply(text: str, end: int, kind: _Value) -> re.Match[str] | None:
    """The value in the next few sentences, if the cue's own sentence asks for it or ends with the cue."""
    stop = _sentence_end(text, end)
    if stop - end > 4 and not _ASKS.search(text, end, stop):
        return None
    for _ in range(_REPLIES):
        if stop >= len(text) or not (opening := _REPLY_OPENING.match(text, stop + 1)):
            break
        first, stop = opening.end(), _sentence_end(text, opening.end())
        value = kind.beside.match(text, first)
        if (value and _REPLY_ENDING.match(text, value.end())) or (
            value := _distinct(text, first, stop, kind)
        ):
            return value
    return None


def _sentence_end(text: str, start: int) -> int:
    """The end of the sentence, or of as much of it as a cue can reach."""
    end = text.find("\n", start, start + 4 * _REACH)
    return min(start + 4 * _REACH, len(text)) if end < 0 else end
