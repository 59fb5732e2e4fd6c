"""People's names: those that the judge finds, and those that a form's or a chat log's layout tells."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache

from ..korean.analysis import Table
from ..korean.hangul import FIRST_SYLLABLE, LAST_SYLLABLE
from ..korean.hashing import Codes
from ..korean.particles import last_consonant
from .cue_words import CUE, NAME
from .id_numbers import GUESSED, SHAPED, Hit
from .name_judge import COMMON, FOREIGN, GIVEN, HEADWORD, RARE_GIVEN, bundled_judge

Opinions = dict[tuple[int, int], float]  # the log odds that each span of units is a name

FLOOR = -5.0  # less likely spans are forgotten
_BONUS = 2.5  # for a reason to expect a name, such as a question about one
_PLAIN = 1.2  # for an ordinary word with no such reason; the judge's made-up names are odder than real ones
_LONE_SURNAME = 1.0  # it tells little, so a wrong mask costs more than a miss
_CLEAR, _NEAR = 2.0, 150  # the log odds of a clear name; how many units away it speaks for others
_ALONE, _ALONE_AND_UNKNOWN = 0.7, 2.0  # for having nothing personal so near; half for one thing
_LEADING = 0.3  # a word so likely takes the other words of its name with it
_RIVAL = 0.3  # of the likeliest span's probability: a rival this likely is masked with it

_ROMAN_SURNAME = (
    "(?:Kim|Gim|Lee|Yi|Rhee|Park|Pak|Choi|Choe|J[eo]{0,2}u?ng|Chung|Kang|Cho|Jo|Yoon|Yun|Jang|Chang|Lim|Im|Han|Oh"
    "|Seo|Suh|Shin|Kwon|Hwang|Ahn|Song|Jeon|Jun|Hong|Yoo|Yu|Ko|Koh|Moon|Yang|Son|Sohn|Bae|Baek|Paik|Heo|Hur|Nam"
    "|Shim|Sim|Noh|Roh|Ha|Kwak|Sung|Seong|Cha|Joo|Woo|Koo|Min|Ryu|Ra|Na|Jin|Ji|Eom|Um|Chae|Won|Cheon|Chun|Bang"
    "|Kong|Hyun|Byun|Yeom|Pyo|Nguyen|Tran|Pham|Wang|Zhang|Chen|Liu)"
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
    rf"|[A-Za-z']{{1,15}}(?:-[A-Za-z]{{1,10}})?(?:,? {_CAPITALISED}){{0,2}})(?![A-Za-z\d@])"
)
_AFTER_PERSON = re.compile(" ?(?:님|씨|선생|쌤|교수|박사|고객|매니저|[과차부팀]장|대리|이사|한테|에게|께)")
_OTHER_SCRIPT = re.compile(r"[一-龥]{2,4}|[a-z]{2,20}(?: [a-z]{2,20}){0,2}(?![ -~])")
_SPACED_OUT = re.compile(
    r" ([가-힣] [가-힣] [가-힣])(?<!\b\w \w \w \w)(?= ?(?:$|[\n(,/]|귀하|님))"
)  # 홍 길 동 (인)
_IN_HANJA = re.compile(r" ?\(([一-龥]{2,5})[),]")
_VIETNAMESE = re.compile(  # a surname, a middle name and one or two more syllables of Vietnamese
    "(?:응우?[옌엔웬] ?[가-힣]|(?:쩐|팜|호앙|부이)(?<![가-힣].) ?[티반]|레(?<![가-힣].) [티반](?= ))"
    "(?: ?(?!님|씨)[가-힣](?:아인|[엉옌언엔안앙])?(?= [^님씨]{1,2} [님씨]))?"
    " ?(?!님|씨)[가-힣](?:아인|[엉옌언엔안앙])?"
)
_FIELD = re.compile(r"[가-힣]{1,7}(?: [가-힣]{1,7}){0,3}(?= ?(?:$|[\n,(/|]))")
_CALLED = re.compile("이(?:[는가를도](?![가-힣])|한테|에게)| ?씨(?![앗름])")
_SHORT_FOREIGN = "[존톰잭폴벤샘빌짐댄칼앤킴첸휴윌뤽닉숀롭맷맥퀸킹리]"  # names of one syllable
_WORD_BEFORE = re.compile(f"(?<![가-힣])(?:({_SHORT_FOREIGN})|([가-힣]{{2,6}})) $")
_SHORT_AFTER = re.compile(f" {_SHORT_FOREIGN}(?=[은는이가을를의와과도]?(?![가-힣]))")
_TWO_SYLLABLE_SURNAMES = ("남궁", "황보", "제갈", "선우", "사공", "서문", "독고")

# How KakaoTalk's exports name a speaker, on a computer and on a phone, and who came or went.
_CHAT_SIGN = re.compile(
    r"\] \[(?:오[전후] |[AP]M )?\d\d?:\d\d|:\d\d, | ?님(?:과 카카오톡|이 (?:들어왔|나갔)습)"
)
_SPEAKER = re.compile(
    r"(?:^|\n)(?:\[([^\[\]\n]{1,30})\] \[|\d[^\n]{8,28}:\d\d, ([^:\n]{1,30}) : "
    r"|(?:[^\n:]{0,24}:\d\d[:,] )?([^\n:]{1,20}?) ?님(?:과 카카오톡|이 (?:들어왔|나갔)습))"
)
_WORD = re.compile("[^ ]+")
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


def judged(text: str, table: Table, codes: Codes, cued: Iterable[int]) -> Opinions:
    """The judge's opinions of one text, and what it can't see. `cued` are units where a name is expected."""
    starts, opinions, clear_end = set(cued), {}, -_NEAR
    spans, scores = bundled_judge().names(table, codes, FLOOR - _BONUS * bool(starts))
    for (start, end), score in zip(spans.tolist(), scores.tolist(), strict=True):
        if end - start == 1:
            score -= _LONE_SURNAME
        elif score < _CLEAR and (
            start in starts or _is_listed(text, clear_end, start, end) or _is_called(text, start, end)
        ):
            score += _BONUS
        elif FLOOR + _PLAIN <= score < _CLEAR and _is_plain(text[start:end]):
            score -= _PLAIN
        if score >= FLOOR:
            opinions[start, end] = score
            clear_end = end if score >= _CLEAR else clear_end
    return opinions


def _is_plain(word: str) -> bool:
    """Whether it is an ordinary word, or holds one and no given name, as 관리비 and 총매출 do."""
    if len(word) > 2 and has_surname(word) and bundled_judge().facts(word[1:]) & GIVEN > RARE_GIVEN:
        return False
    return is_ordinary(word) or (len(word) > 2 and (is_ordinary(word[:2]) or is_ordinary(word[-2:])))


def _is_listed(text: str, name_end: int, start: int, end: int) -> bool:
    """Whether the span is the next item of a list after a name."""
    is_next = 0 < start - name_end < 3 and text[name_end:start] in (", ", "·")
    return is_next and has_surname(text[start]) and not text[end : end + 1].isalpha()


def _is_called(text: str, start: int, end: int) -> bool:
    """Whether a given name stands as no noun does: before 씨, or with an 이 before its particle."""
    called = _CALLED.match(text, start + 1 if text[end - 1] == "이" else end)
    if not called or not _is_korean(text[start:end]):
        return False
    return called[0][-1] == "씨" or (
        bool(last_consonant(text[called.start() - 1]))
        and not bundled_judge().facts(text[start : called.start() + 1]) & HEADWORD
    )


def add_second_opinion(opinions: Opinions, text: str, span: tuple[int, int], probability: float) -> None:
    """Raise the log odds of each word of a span that a pipeline's entity model takes for a name."""
    if probability < 0.5:  # its long tail holds more plain nouns than names
        return
    probability = min(probability, 0.99)
    for word in _WORD.finditer(text, *span):
        first = opinions.get(word.span(), FLOOR)
        opinions[word.span()] = max(first, (first + math.log(probability / (1 - probability))) / 2)


def likely_names(text: str, opinions: Opinions, signs: list[int]) -> list[Hit]:
    """One span for each set of rivals, with their summed probability. It covers every strong rival.

    `signs` are the units where other personal information starts. Far from it, names are rarer.
    """
    signs, names = sorted(signs), sorted(start for (start, _), score in opinions.items() if score >= _CLEAR)
    hits: list[Hit] = []
    best: list[float] = []
    owners: dict[int, int] = {}  # by unit, its place in `hits`
    for (start, end), score in sorted(opinions.items(), key=lambda item: -item[1]):
        if score < _CLEAR + _ALONE_AND_UNKNOWN:
            score -= _loneliness(text, start, end, signs, names)
        probability = 1 / (1 + math.exp(-score))
        owner = next((owners[unit] for unit in range(start, end) if unit in owners), None)
        if owner is None:
            owners.update(dict.fromkeys(range(start, end), len(hits)))
            hits.append((start, end, NAME, probability))
            best.append(probability)
            continue
        first, last, _, total = hits[owner]
        if probability >= _RIVAL * best[owner]:  # the 도 of 최성도 may be a particle, and may not
            first, last = min(first, start), max(last, end)
        hits[owner] = first, last, NAME, total + probability * (1 - total)
    return _joined(text, sorted(hits))


def _loneliness(text: str, start: int, end: int, signs: list[int], names: list[int]) -> float:
    """What a span loses for having little that is personal near it. Both lists are sorted."""
    near = bisect_left(signs, start + _NEAR) - bisect_left(signs, start - _NEAR)
    if near > 1:
        return 0.0
    word, first, last = text[start:end], max(start - _NEAR, 0), start + _NEAR
    is_known = given_name(word) or _is_korean(word) or _is_listed_foreign(word)
    if not is_known:  # it may be a brand, and names in other sentences don't speak for it
        first, stop = max(text.rfind("\n", first, start), first), text.find("\n", end, last)
        last = last if stop < 0 else stop
    near += bisect_left(names, last) - bisect_left(names, first)
    return 0.0 if near > 1 else (_ALONE if is_known else _ALONE_AND_UNKNOWN) / (1 + near)


def _joined(text: str, hits: list[Hit]) -> list[Hit]:
    """Make one name of the words of a foreign one, and of a surname that is typed apart."""
    joined: list[Hit] = []
    for start, end, _, probability in hits:
        if (cue := CUE.match(text, start)) and cue.end() > end:  # the 병록 of 병록번호
            continue
        if joined and start - joined[-1][1] < 4 and max(probability, joined[-1][3]) > _LEADING:
            first, last, _, earlier = joined[-1]
            if _are_one(text[first:last], text[last:start], text[start:end], min(earlier, probability)):
                start, probability = joined.pop()[0], max(earlier, probability)
        if probability > _LEADING / 3 and not _is_korean(text[start:end]):
            before = _WORD_BEFORE.search(text, max(start - 8, joined[-1][1] if joined else 0), start)
            if before and (before[1] or _is_listed_foreign(before[2])):
                start = before.start()
            after = _SHORT_AFTER.match(text, end)
            end = after.end() if after else end
        joined.append((start, end, NAME, probability))
    return joined


def _are_one(left: str, gap: str, right: str, probability: float) -> bool:
    """Whether two neighbours, the less likely of which has this probability, are one name."""
    if left in _TWO_SYLLABLE_SURNAMES or (len(left) == 1 and left not in "나전제이" and len(right) == 2):
        return gap == " " and probability > 0.03
    is_near = gap == " " or (len(gap) == 3 and gap[::2] == "  ")  # 루트비히 판 베토벤
    return is_near and _is_foreign(left) and _is_foreign(right)


def _is_foreign(name: str) -> bool:
    """Whether a name is shaped like no Korean one and like no ordinary word."""
    word = name.rpartition(" ")[2]
    return _is_listed_foreign(word) or not (_is_korean(word) or is_ordinary(word))


def _is_korean(name: str) -> bool:
    return bool(bundled_judge().facts(given_name(name) or name) & GIVEN)


def _is_listed_foreign(word: str) -> bool:
    return bundled_judge().facts(word) & (FOREIGN | HEADWORD) == FOREIGN


def names_by_layout(text: str, cued: Iterable[int]) -> Iterator[Hit]:
    """Names that fill a form's field, names in Latin letters, and the speakers of a chat log."""
    for start in cued:
        if match := _LATIN_NAME.match(text, start) or _OTHER_SCRIPT.match(text, start):
            yield *match.span(), NAME, SHAPED
        elif match := _FIELD.match(text, start):
            words = match[0].split()
            is_filled = ":" in text[max(start - 2, 0) : start] and (len(words) > 1 or len(match[0]) < 4)
            is_spaced = 1 < len(words) == len(match[0]) // 2 + 1 and has_surname(words[0])
            if (is_filled or is_spaced) and may_be_name(match[0]) and _are_one_name(words):
                yield *match.span(), NAME, SHAPED
    for match in _SPACED_OUT.finditer(text):
        if has_surname(match[1]) and bundled_judge().facts(match[1][2::2]) & GIVEN:
            yield *match.span(1), NAME, GUESSED
    for match in _VIETNAMESE.finditer(text):
        yield *match.span(), NAME, GUESSED
    for run in _LATIN_RUN.finditer(text):
        is_full = " " in run[0] and (_ROMAN_SURNAMES.search(run[0]) or _ENGLISH_GIVEN.match(run[0]))
        is_addressed = run["title"] or (not run[0].isupper() and _AFTER_PERSON.match(text, run.end()))
        if (is_full or is_addressed) and not _NO_PERSON.search(run[0]):
            yield *run.span(), NAME, GUESSED


_NO_PERSON = re.compile(
    r"(?i:\b(?:co|inc|ltd|corp|hotel|city|tower|theme|national|central|water|car|my|the|of|customer|team|all|sir|madam)\b)"
)


def _are_one_name(words: list[str]) -> bool:
    """홍 길 동 and 응우옌 반 안 are, and 홍길동 과장 is not."""
    return len(words) == 1 or not any(is_ordinary(word) or given_name(word) for word in words[1:])


def hanja_beside(text: str, end: int) -> Hit | None:
    """The Chinese characters in brackets after a name."""
    match = _IN_HANJA.match(text, end)
    return (*match.span(1), NAME, GUESSED) if match else None


def speakers(typed: str) -> Iterator[Hit]:
    """The speakers of a chat log, whatever they call themselves, by their characters in the text as typed."""
    for line in _SPEAKER.finditer(typed) if _CHAT_SIGN.search(typed) else ():
        name = _WORDS.search(typed, *line.span(line.lastindex or 0))
        if name and may_be_name(name[0]):
            yield *name.span(), NAME, SHAPED
