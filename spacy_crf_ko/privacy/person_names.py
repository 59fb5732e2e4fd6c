"""People's names: those that the models find, and those that a form's or a chat log's layout tells."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..korean.hangul import FIRST_SYLLABLE, LAST_SYLLABLE
from ..pipeline.draft import Mention
from .cue_words import CUE, CUES, NAME, NO_VALUE, ROLE
from .id_numbers import GUESSED, SHAPED, Hit
from .name_evidence import HOLDS, Chances
from .name_judge import COMMON, GIVEN, HEADWORD, RARE_GIVEN, TITLE, Spans, bundled_judge

_FLOOR = -4.5  # log odds; less likely spans are forgotten
_LEADING = 0.3  # a word so likely takes the other words of its name with it
_LINKED = 0.2  # the chance that a name holds a space, from which the words beside it are one name
_RIVAL = 0.3  # of the likeliest span's probability: a rival this likely is masked with it

_ROMAN_SURNAME = (
    "(?:Kim|Gim|Lee|Yi|Rhee|Park|Pak|Choi|Choe|J[eo]{0,2}u?ng|Chung|Kang|Cho|Jo|Yoon|Yun|Jang|Chang|Lim|Im"
    "|Han|Oh"
    "|Seo|Suh|Shin|Kwon|Hwang|Ahn|Song|Jeon|Jun|Hong|Yoo|Yu|Ko|Koh|Moon|Yang|Son|Sohn|Bae|Baek|Paik|Heo|Hur"
    "|Nam"
    "|Shim|Sim|Noh|Roh|Ha|Kwak|Sung|Seong|Cha|Joo|Woo|Koo|Min|Ryu|Ra|Na|Jin|Ji|Eom|Um|Chae|Won|Cheon|Chun"
    "|Bang"
    "|Kong|Hyun|Byun|Yeom|Pyo|Nguyen|Tran|Pham|Wang|Zhang|Chen|Liu|Li|Wu|Xu|Zhao|Zhou|Huang|Lin|Hoang|Phan"
    "|Vu|Dang|Bui|Sato|Suzuki|Tanaka|Yamada|Singh|Kumar|Khan|Yeo|Gu|Ku|Gil|Bong|Tak|Seok|Seol|Maeng|Gwak"
    "|Gwon|Jeong|Pae|Byeon|Ham|Myung|Yook|Namgung)"
)
_ROMAN_SURNAMES = re.compile(rf"(?<![A-Za-z])(?i:{_ROMAN_SURNAME})(?![A-Za-z])")
_ENGLISH_GIVEN = re.compile(
    "(?i:James|John|Robert|Michael|David|William|Richard|Joseph|Thomas|Chris(?:topher|tine)?|Daniel|Matthew"
    "|Anthony|Andrew|Paul|Peter|Kevin|Brian|George|Edward|Ste(?:ve|ven|phen)|Ryan|Eric|Jason|Justin|Tom|Alex"
    "|Mary|Maria|Jennifer|Linda|Elizabeth|Susan|Jessica|Sarah|Karen|Lisa|Emily|Emma|Olivia|Sophia|Anna|Jane"
    "|Amy|Laura|Rachel|Michelle|Hannah|Julia) "
)
_CAPITALISED = r"[A-Z][A-Za-z']{1,15}(?:-[A-Za-z]{1,10})?"
_LATIN_NAME = re.compile(rf"{_CAPITALISED}(?:,? (?:[A-Z]\.? )?{_CAPITALISED}){{0,3}}")
_LATIN_RUN = re.compile(
    rf"[A-Z](?<![A-Za-z\d][A-Z])(?:(?P<title>(?<=[MD])(?:rs?|s|ear(?: [MD][rs]{{1,2}})?)\.? ?"
    rf"{_CAPITALISED}(?: {_CAPITALISED})?)"
    rf"|[A-Za-z']{{1,15}}(?:-[A-Za-z]{{1,10}})?(?:(?:,? |/){_CAPITALISED}){{0,2}})(?![A-Za-z\d@])"
)
_AFTER_PERSON = re.compile(" ?(?:님|씨|선생|쌤|교수|박사|고객|매니저|[과차부팀]장|대리|이사|한테|에게|께)")
_OF_PERSON = re.compile(
    rf"{_AFTER_PERSON.pattern}|\W{{1,3}}(?:01\d|\d{{6}}-|인\)|서명|\d\d?[세)·]|[남여]\W)|입니다"
)
_COUNTED = re.compile(r"(?<=\d)[호동층번년월일시분개명원세회차]")  # the 호예요 of 1106호예요
_OTHER_SCRIPT = re.compile(r"[一-龥]{2,4}|[a-z]{2,20}(?: [a-z]{2,20}){0,2}(?![ -~])")
_SPACED_OUT = re.compile(
    r" [가-힣](?<=(?<![가-힣])[가-힣] .)(?: [가-힣])*(?=[^가-힣]|$|이?[요고]|입니|이?[에예]요)"
)
_PARTLY_HIDDEN = re.compile(
    r"[*○◯oOxX](?<=(?<![가-힣])[가-힣].)(?:[*○◯oOxX](?![*A-Za-z])|(?<=[*○◯])[가-힣](?=\W|$|님|씨))"
)
_SPACED_HEADING = re.compile(r"[\W\d]{0,6}([가-힣](?: (?![씨님군양모])[가-힣]){1,7})(?![가-힣])")
_ENDS_FIELD = re.compile(r" ?(?:$|[\n(,/|\d]|귀하|님|이?[요고]|입니|이?[에예]요)")
_IN_TWO_FIELDS = re.compile(
    r"성(?<![가-힣]성)(?:\):? ?([가-힣]{1,2}) ?\((?:명|이름)\):? ?([가-힣]{1,5})"
    r"|(?:은|씨는|이) ([가-힣])(?=$|[\n,.]| ?씨|이고|이?[에예]요|입니))"
)
_VIETNAMESE = re.compile(  # a surname, a middle name and one or two more syllables of Vietnamese
    "(?:응우?[옌엔웬] ?[가-힣]|(?:쩐|팜|호앙|부이)(?<![가-힣].) ?[티반]|레(?<![가-힣].) [티반](?= ))"
    "(?: ?(?!님|씨)[가-힣](?:아인|[엉옌언엔안앙])?(?= [^님씨]{1,2} [님씨]))?"
    " ?(?!님|씨)[가-힣](?:아인|[엉옌언엔안앙])?"
)
_FIELD = re.compile(r"[가-힣]{1,7}(?: [가-힣]{1,7}){0,3}(?= ?(?:$|[\n,(/|]))")
_REST_OF_HANDLE = re.compile(r"[._]?[a-z\d][a-z\d._]{0,30}(?<!\.)")  # the .park of jiho.park
_LABEL_OR_TITLE = re.compile(r"(?i:[HCM][./]?P|Tel|Fax|Mob(?:ile)?|Phone|E-?mail|Dr|Mrs?|Ms|Prof)\.?")
_CUE_OPENINGS = {word[:2] for word in CUES}
_AFTER_HEADING = re.compile(r"(?<=[^별]명 )[가-힣]{3}(?<![은는을를요다])(?![가-힣])")  # as in 환자명 최하랑
_IN_HANDLE = re.compile(r"[a-z][_\d]")
_SUFFIXES = "일비료액금률량권증서지처원자용성감력품"
_GOES_ON = re.compile(r" ?[가-힣]|\(\d\d?[)·,세]|[○oO*]{2}|(?<=[一-龥]),")
_NO_SURNAME = re.compile("[위현동상부](?! ?[씨모님군양])")  # 위 본인, 현 임차인, 동대표
_TWO_SYLLABLE_SURNAMES = ("남궁", "황보", "제갈", "선우", "사공", "서문", "독고")

# How KakaoTalk's exports, on a computer and on a phone, and other logs name a speaker, and who came or went.
_CHAT_SIGN = re.compile(
    r"\] \[(?:오[전후] |[AP]M )?\d\d?:\d\d|:\d\d(?:, |\] )|님(?:과 카카오톡|이 (?:들어왔|나갔)습)"
)
_SPEAKER = re.compile(
    r"(?:^|\n)(?:\[([^\[\]\n]{1,30})\] \[|\d[^\n]{8,28}:\d\d, ([^:\n]{1,30}) : "
    r"|\[[^\[\]\n]{0,20}\d:\d\d\] ((?![A-Z]+:)[\w.]{2,20}) ?: "
    r"|(?:[^\n:]{0,24}:\d\d[:,] )?([^\n:]{1,20}?) ?님(?:과 카카오톡|이 (?:들어왔|나갔)습))"
)
_WORDS = re.compile(r"\w(?:.*\w)?")


def is_ordinary(word: str) -> bool:
    """Whether the word is in the dictionary, or frequent in text as something other than a name."""
    facts = bundled_judge().facts(word)
    return bool(facts & HEADWORD) or facts & COMMON > 1


def may_be_name(words: str) -> bool:
    """False for what holds only ordinary words that nobody is called, such as 엄마 and 해당 없음."""
    facts = bundled_judge().facts
    return any(
        not is_ordinary(word.removesuffix("님"))
        or facts(word) & GIVEN
        or (len(word) < 4 and given_name(word))
        for word in words.split()
    ) and words not in ("나", "저", "본인")


def given_name(name: str) -> str:
    """길동 of 홍길동; empty for a name of another shape."""
    if len(name) == 4 and name.startswith(_TWO_SYLLABLE_SURNAMES):
        return name[2:]
    return name[1:] if len(name) == 3 and has_surname(name) else ""


def has_surname(name: str) -> bool:
    return name[0] in _surnames()


@cache
def _surnames() -> set[str]:
    syllables = map(chr, range(FIRST_SYLLABLE, LAST_SYLLABLE + 1))
    return {syllable for syllable in syllables if bundled_judge().facts(syllable) & GIVEN}


def likely_names(text: str, spans: Spans, scores: NDArray[np.float32], chances: Chances) -> list[Hit]:
    """One span for each set of rivals, with their summed probability. It covers every strong rival.

    `scores` are the log odds of the (S, 2) `spans`.
    """
    hits: list[Hit] = []
    best: list[float] = []
    owners: dict[int, int] = {}  # by unit, its place in `hits`
    kept = (scores >= _FLOOR).nonzero()[0]
    for score, (start, end) in sorted(
        zip(scores.take(kept).tolist(), spans.take(kept, 0).tolist(), strict=True), reverse=True
    ):
        probability, owner = 1 / (1 + math.exp(-score)), None
        for unit in range(start, end):
            owner = owners.get(unit, owner)
        if owner is None:
            owners.update(dict.fromkeys(range(start, end), len(hits)))
            hits.append((start, end, NAME, probability))
            best.append(probability)
            continue
        first, last, _, total = hits[owner]
        if probability >= _RIVAL * best[owner]:  # the 도 of 최성도 may be a particle, and may not
            first, last = min(first, start), max(last, end)
        hits[owner] = first, last, NAME, total + probability * (1 - total)
    return _joined(text, sorted(hits), chances)


def _is_cue(text: str, start: int, end: int) -> bool:
    """Whether the span is a part of a cue word (병록번호), or is one (비번은) and no Korean name (주민)."""
    word = text[start:end].lower()
    if word[:2] not in _CUE_OPENINGS and len(word) > 1:
        return len(word) == 2 and text.startswith(("번호", "코드"), end) and is_ordinary(word)
    if ((cue := CUE.match(text, start)) and cue.end() > end) or (len(word) > 2 and word in CUES):
        return True
    if word[-1] in "은는이가님" and word[:-1] in CUES:
        word = word[:-1]
    return word in CUES and not bundled_judge().facts(word) & GIVEN


def _is_form_word(text: str, start: int, end: int, probability: float) -> bool:
    """Whether a guess is a word of forms. One that nobody is called needs a title or a number after it."""
    word = text[start:end]
    if probability < 0.5 and _COUNTED.match(text, start):
        return True
    if _is_derived(word):
        facts = bundled_judge().facts
        is_called = has_surname(word) and (facts(word[1:]) & GIVEN or facts(word[:2]) & COMMON < 2)
        return probability < _LEADING or not (is_called or _OF_PERSON.match(text, end))
    return probability < _LEADING and (word in ("이하", "양력", "음력") or bool(NO_VALUE.fullmatch(word)))


def _is_derived(word: str) -> bool:
    """Whether it is an ordinary word with a suffix, as 신청일 is, and holds no common given name."""
    if len(word) != 3 or word[2] not in _SUFFIXES or not is_ordinary(word[:2]):
        return False
    return not has_surname(word) or bundled_judge().facts(word[1:]) & GIVEN <= RARE_GIVEN


def _joined(text: str, hits: list[Hit], chances: Chances) -> list[Hit]:
    """Make one name of the words of a foreign one, and of a surname that is typed apart."""
    joined: list[Hit] = []
    for start, end, _, probability in hits:
        if _is_cue(text, start, end) or _is_form_word(text, start, end, probability):
            continue
        if text[start].isascii():
            end = rest.end() if (rest := _REST_OF_HANDLE.match(text, end)) else end
            # The key of a key and value, what stands before a phone number, or a title.
            if text.startswith(('":', "="), end) or _LABEL_OR_TITLE.fullmatch(text, start, end):
                continue
            if _IN_HANDLE.search(text, start, end):
                joined.append((start, end, "ID", probability))
                continue
        if joined and text[joined[-1][1] : start] == " " and max(probability, joined[-1][3]) > _LEADING:
            first, last, _, earlier = joined[-1]
            if chances[last, HOLDS] > _LINKED or text[first:last] in _TWO_SYLLABLE_SURNAMES:
                start, probability = joined.pop()[0], max(earlier, probability)
        joined.append((start, end, NAME, probability))
    return [hit for hit in joined if hit[1] - hit[0] > 1 or _may_stand_alone(text, hit[0], hit[3])]


def _may_stand_alone(text: str, at: int, probability: float) -> bool:
    """A surname alone has a title, a particle or an age after it; the 남 that ends a row has none."""
    if probability <= 0.5 and (not _GOES_ON.match(text, at + 1) or _NO_SURNAME.match(text, at)):
        return False
    return not _is_spaced_word(text, at)


def names_by_layout(text: str, cued: Collection[int]) -> Iterator[Hit]:
    """Names that fill a form's field, names in Latin letters, and the speakers of a chat log."""
    for start in cued:
        if match := _LATIN_NAME.match(text, start) or _OTHER_SCRIPT.match(text, start):
            if match[0].split()[0].lower() not in CUES:
                yield *match.span(), NAME, SHAPED
        elif (match := _AFTER_HEADING.match(text, start)) and has_surname(match[0]):
            if not is_ordinary(match[0]) and not _is_derived(match[0]):
                yield *match.span(), NAME, GUESSED
        elif match := _FIELD.match(text, start):
            words = match[0].split()
            is_filled = ":" in text[max(start - 2, 0) : start] and (len(words) > 1 or len(match[0]) < 4)
            if (
                is_filled
                and not NO_VALUE.fullmatch(match[0])
                and may_be_name(match[0])
                and _are_one_name(words)
            ):
                yield *match.span(), NAME, SHAPED
    for run in _SPACED_OUT.finditer(text):
        yield from _spaced_name(text, run.start() - 1, run.end(), cued)
    for match in _PARTLY_HIDDEN.finditer(text):
        if has_surname(text[match.start() - 1]):
            yield match.start() - 1, match.end(), NAME, GUESSED
    for match in _IN_TWO_FIELDS.finditer(text):
        yield from (
            (*match.span(part), NAME, SHAPED)
            for part in (1, 2, 3)
            if match[part] and (part < 3 or has_surname(match[3]))
        )
    for match in _VIETNAMESE.finditer(text):
        yield *match.span(), NAME, GUESSED
    for run in _LATIN_RUN.finditer(text):
        has_words = " " in run[0] or ("/" in run[0] and run[0].isupper())  # HONG/GILDONG, on a ticket
        is_full = has_words and (_ROMAN_SURNAMES.search(run[0]) or _ENGLISH_GIVEN.match(run[0]))
        is_addressed = run["title"] or (not run[0].isupper() and _AFTER_PERSON.match(text, run.end()))
        if (is_full or is_addressed) and not _NO_PERSON.search(run[0]):
            yield *run.span(), NAME, GUESSED


_NO_PERSON = re.compile(
    r"(?i:\b(?:co|inc|ltd|corp|hotel|city|tower|theme|national|central|water|car|my|the|of|customer|team"
    r"|all|sir|madam)\b)"
)


def _spaced_name(text: str, start: int, end: int, cued: Collection[int]) -> Iterator[Hit]:
    """The name among syllables that are typed apart, as in 신 청 인 홍 길 동 (인)."""
    syllables, facts = text[start:end:2], bundled_judge().facts
    for size in (3, 4, 2):
        name, first = syllables[-size:], end - 2 * size + 1
        if len(name) < size or not (has_surname(name) if size < 4 else given_name(name)):
            continue
        role = "".join(text[max(first - 9, 0) : first].split())
        is_last = text[end : end + 1] in "\n,/(" and not facts(name[-1]) & TITLE
        is_asked = first in cued or any(
            CUES.get(role[-n:]) in (NAME, ROLE) or (is_last and facts(role[-n:]) & TITLE) for n in (2, 3, 4)
        )
        is_whole = size == len(syllables) == 3 and _ENDS_FIELD.match(text, end)
        if (is_asked and (size > 2 or _ENDS_FIELD.match(text, end)) and name not in CUES) or (
            is_whole and facts(name[1:]) & GIVEN and not is_ordinary(name)
        ):
            yield first, end, NAME, SHAPED if is_asked else GUESSED
            return


def _is_spaced_word(text: str, at: int) -> bool:
    """Whether a syllable is one of a heading that is typed apart, such as 근 무 장 소."""
    run = _SPACED_HEADING.match(text, text.rfind("\n", max(at - 20, 0), at) + 1)
    return bool(run and at < run.end() and (len(run[1]) > 3 or is_ordinary(run[1][::2])))


def _are_one_name(words: list[str]) -> bool:
    """홍 길 동 and 응우옌 반 안 are, and 홍길동 과장 is not."""
    return len(words) == 1 or not any(is_ordinary(word) or given_name(word) for word in words[1:])


def speakers(typed: str) -> list[Mention]:
    """The speakers of a chat log, whatever they call themselves, in the text as typed."""
    found, verdicts = [], {}
    for line in _SPEAKER.finditer(typed) if _CHAT_SIGN.search(typed) else ():
        if name := _WORDS.search(typed, *line.span(line.lastindex or 0)):
            if name[0] not in verdicts:
                verdicts[name[0]] = may_be_name(unicodedata.normalize("NFC", name[0]))
            found += [Mention(*name.span(), NAME, SHAPED)] * verdicts[name[0]]
    return found
