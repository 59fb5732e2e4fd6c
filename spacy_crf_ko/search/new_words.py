"""Find the words of a corpus that a pipeline does not know.

A word shows itself by what is attached to it: a noun takes several different particles, and a verb several
endings. The stems that do so are then checked against the dictionaries and the pipeline's own reading.
"""

import math
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

from spacy.language import Language

from ..batching import batches
from ..korean.mecab import DEFAULT_BINDING, parser
from ..korean.particles import last_consonant
from ..pipeline.morph import CrfMorphologizer
from ..pipeline.morph_words import WordMorphologizer
from ..pipeline.route import draft_texts

_RUN = re.compile(r"[가-힣A-Za-z0-9]+")
_STEM = re.compile(r"(?!.[씨님들]$)[A-Za-z가-힣][가-힣A-Za-z0-9]*[가-힣]|[가-힣]{2,}[A-Za-z0-9]+")
_LONGEST_STEM, _LONGEST_SUFFIX = 15, 6
_LEAST_ENDINGS = 3
_SAMPLES, _CONTEXT = 5, 30  # the places where the pipeline reads a word, and the characters around each
_BATCH_CHARACTERS = 50_000
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_AMOUNTS = ("DT", "TI", "QT")  # the entities that are no names

# What may follow a noun: after any sound, after a consonant alone, and after a vowel alone.
_ANY = "의 에 에서 에게 한테 도 만 까지 부터 보다 처럼 마저 조차 같은 같이 인 인데 입니다 임 씨 님 들"
_AFTER_CONSONANT = (
    "이 은 을 과 으로 으로서 으로부터 이랑 이나 이다 이고 이며 이라 이라고 이라는 이란 이었다 이네"
)
_AFTER_VOWEL = "가 는 를 와 로 로서 로부터 랑 나 다 며 라 라고 라는 란 였다 네"
_CASES = frozenset("의에을를이가과와으로한")  # how the particles begin that only a noun takes
_VERB_ENDINGS = re.compile(r"게|[았었겠].+|는[다데]|습니다|더라|으?면|으?니까|네요?|지만")
# A verb that MeCab reads as made of other words.
_DERIVED_VERB = re.compile(
    r"^([안못잘더다]/MAG |\w\w+/(NNG|MAG) )?\w+/V\w+[ +]\S*E|XS[VA]|VCP|EP|E[CF] \w+/V"
)


def _suffixes(particles: str) -> frozenset[str]:
    first = f"{_ANY} {particles}".split()
    # Some take a second particle, as in 에서는.
    pairs = (one + two for one in first if one[0] in "에과와으로까부한들씨님" for two in "는은도만의")
    titled = (title + case for title in "씨님들" for case in "이가을를과와에")
    return frozenset(("", *first, *pairs, *titled))


_BY_CONSONANT = _suffixes(_AFTER_CONSONANT)
_BY_SOUND = {"": _suffixes(_AFTER_VOWEL), "ㄹ": _suffixes(_AFTER_CONSONANT + " 로 로서")}
_ANY_SUFFIX = _BY_CONSONANT | _BY_SOUND[""]


class NewWord(NamedTuple):
    word: str
    tag: str
    count: int  # type: ignore[assignment]
    example: str


class _Sample(NamedTuple):
    context: str
    start: int  # of the stem in it


@dataclass
class _Candidate:
    """A stem, and what the corpus and the pipeline say of it."""

    suffixes: Counter[str]
    count: int  # with the compounds that it begins
    is_verb: bool = False
    spaced: int = 0  # how often it is written with a space inside
    samples: list[_Sample] = field(default_factory=list)
    readings: list[list[tuple[str, str]]] = field(default_factory=list)  # by sample: its tokens and tags
    entities: int = 0  # the samples in which it is a name

    @property
    def cases(self) -> int:
        return len({suffix[0] for suffix in self.suffixes if suffix[:1] in _CASES})


def find_words(nlp: Language, texts: Sequence[str], min_count: int = 5) -> list[NewWord]:
    """The unknown words that occur at least `min_count` times, the most frequent first."""
    texts = [unicodedata.normalize("NFC", text) for text in texts]
    runs = Counter(run for text in texts for run in _RUN.findall(text))
    parse = parser(getattr(nlp.tokenizer, "binding", DEFAULT_BINDING))
    morphs = [pipe for _, pipe in nlp.components if isinstance(pipe, CrfMorphologizer)]
    listed = {entry.word.replace(" ", "") for morph in morphs for entry in morph.user_words}
    for morph in morphs:
        if isinstance(morph, WordMorphologizer):
            listed |= morph.word_list.dictionary_words()
    candidates = {}
    for stem, candidate in _candidates(runs, min_count):
        if listed.isdisjoint((stem, stem + "다")) and not _in_dictionary(stem, candidate.is_verb, parse):
            candidates[stem] = candidate
    _gather_contexts(candidates, texts)
    _read_samples(candidates, nlp)
    found = []
    for stem, candidate in candidates.items():
        if tag := _likely_tag(candidate):
            example = max((sample.context for sample in candidate.samples), key=len)
            found.append(NewWord(stem + "다" * candidate.is_verb, tag, candidate.count, example))
    return sorted(found, key=lambda word: (-word.count, word.word))


def _candidates(runs: Counter[str], min_count: int) -> Iterator[tuple[str, _Candidate]]:
    """Give a run to the stem that takes the most kinds of suffix: 고양이 to itself, not to 고양."""
    nouns: dict[str, Counter[str]] = defaultdict(Counter)
    verbs: dict[str, Counter[str]] = defaultdict(Counter)
    for run, count in runs.items():
        for cut in range(max(len(run) - _LONGEST_SUFFIX, 2), min(len(run), _LONGEST_STEM) + 1):
            stem, suffix = run[:cut], run[cut:]
            if suffix in _ANY_SUFFIX and suffix in _BY_SOUND.get(last_consonant(stem), _BY_CONSONANT):
                nouns[stem][suffix] = count
            if _VERB_ENDINGS.fullmatch(suffix):
                verbs[stem][suffix] = count
    verbs = {stem: endings for stem, endings in verbs.items() if len(endings) >= _LEAST_ENDINGS}
    ordered, taken = sorted(runs), set[str]()
    totals = list(accumulate(map(runs.__getitem__, ordered), initial=0))
    for stems in (verbs, nouns):
        frequent = [stem for stem in stems if 2 * stems[stem].total() >= min_count and _STEM.fullmatch(stem)]
        for stem in sorted(frequent, key=lambda stem: (-len(stems[stem]), -len(stem))):
            own = Counter({suffix: n for suffix, n in stems[stem].items() if stem + suffix not in taken})
            count = totals[bisect_left(ordered, stem + "\uffff")] - totals[bisect_left(ordered, stem)]
            count = count if count <= 2 * own.total() else own.total()  # else it begins other words by chance
            if count >= min_count and (stems is verbs or stem not in verbs):
                taken.update(stem + suffix for suffix in own)
                yield stem, _Candidate(own, count, is_verb=stems is verbs)


def _in_dictionary(stem: str, is_verb: bool, parse: Callable[[str], str]) -> bool:
    """Whether MeCab has the word, or can derive the verb from words that it has."""

    def entries(text: str) -> list[list[str]]:
        return [re.split("[\t,]", line) for line in parse(text).splitlines()[:-1]]

    if is_verb:
        spelled = (" ".join(f"{form}/{tag}" for form, tag, *_ in entries(stem + end)) for end in "다고")
        return stem[-1] in "하되이다라" or any(map(_DERIVED_VERB.search, spelled))
    # A noun may be cut wrongly where it stands alone. Only a guessed word has no reading.
    firsts = (entries(text)[0] for text in (stem, stem + "에서"))
    return any(form == stem and reading != "*" for form, _, _, _, reading, *_ in firsts)


def _gather_contexts(candidates: dict[str, _Candidate], texts: Iterable[str]) -> None:
    stems = {stem + suffix: stem for stem, candidate in candidates.items() for suffix in candidate.suffixes}
    for text in texts:
        previous = ""
        for match in _RUN.finditer(text):
            run = match[0]
            if previous + run in stems and len(stems[previous + run]) > len(previous) > 0:
                candidates[stems[previous + run]].spaced += 1
            if run in stems and len(samples := candidates[stems[run]].samples) < _SAMPLES:
                samples.append(_sample(text, *match.span()))
            previous = run


def _sample(text: str, start: int, end: int) -> _Sample:
    """One line of whole words. It begins with a letter, so that no spreadsheet takes it for a formula."""
    before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
    before = re.sub(r"^\w*\W*" if start > _CONTEXT else r"^\W*", "", _BLANKS.sub(" ", before))
    after = re.sub(r"\w+$", "", after) if end + _CONTEXT < len(text) else after
    return _Sample(before + text[start:end] + _BLANKS.sub(" ", after).rstrip(), len(before))


def _read_samples(candidates: dict[str, _Candidate], nlp: Language) -> None:
    places = ((stem, sample.start) for stem, candidate in candidates.items() for sample in candidate.samples)
    contexts = (sample.context for candidate in candidates.values() for sample in candidate.samples)
    for batch in batches(contexts, _BATCH_CHARACTERS):
        draft = draft_texts(nlp, batch)
        assert draft.tokens is not None
        (starts, ends), readings = draft.tokens.bounds.tolist(), draft.tokens.readings
        for number, (first, last) in enumerate(pairwise(draft.tokens.offsets.tolist())):
            (stem, start), text = next(places), batch[number]
            candidate, end = candidates[stem], start + len(stem)
            own = range(bisect_right(ends, start, first, last), bisect_left(starts, end, first, last))
            candidate.readings.append([(text[starts[t] : ends[t]], readings[t].tag.upper()) for t in own])
            names = (entity[:2] for entity in draft.entities[number] if entity.label not in _AMOUNTS)
            candidate.entities += (start, end) in names


def _likely_tag(candidate: _Candidate) -> str:
    """The tag, or "" for what is only an inflected word, a plain compound or a phrase without its space."""
    if candidate.is_verb:
        is_action = any(ending.startswith("는") for ending in candidate.suffixes)
        return "" if 5 * candidate.spaced > candidate.count else "VV" if is_action else "VA"
    half = len(candidate.readings) / 2
    if candidate.entities >= half and candidate.spaced <= 2 * candidate.count:
        return "NNP"
    whole = [
        reading[0][1]
        for reading in candidate.readings
        if len(reading) == 1 and reading[0][1] in ("NNP", "NNG")
    ]
    if len(whole) > half and candidate.spaced <= candidate.count:
        return Counter(whole).most_common(1)[0][0]
    doubts = sorted(map(_particles_needed, candidate.readings))
    is_noun = candidate.cases + (candidate.suffixes[""] > 1) >= doubts[len(doubts) // 2]
    if not (is_noun and candidate.cases and 5 * candidate.spaced <= candidate.count):
        return ""
    has_name = any(tag == "NNP" for reading in candidate.readings for _, tag in reading)
    return "NNP" if candidate.entities or has_name else "NNG"


def _particles_needed(reading: list[tuple[str, str]]) -> float:
    """How many kinds of particle show that a stem is a word, where the pipeline read these tokens and tags.

    Standing alone counts as one kind. No number does for a way in which Korean makes nouns out of words.
    """
    form, tag = reading[-1]
    last = tag.rpartition("+")[2]
    is_compound = all(tag in ("XPN", "XSN") or (tag[0] == "N" and len(form) > 1) for form, tag in reading)
    if any(tag == "NNP" for _, tag in reading):
        return 2
    if last in ("ETN", "NNB", "NP", "NR") or (last[0] == "E" and form[-1] in "지가냐까") or is_compound:
        return math.inf
    is_phrase = any(tag.endswith("ETM") or tag.startswith(("MM", "NP")) for _, tag in reading)
    return 4 if is_phrase or last[0] in "EJ" or last == "XSN" else 2
