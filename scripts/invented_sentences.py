"""Labelled text made from the corpora: other words in the same places, and search queries."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from dictionary_labels import Dictionary, Morphemes, Sentence
from known_names import CORPUS, QUALIFIER, kind_of, lines, listed_companies
from name_pools import KOREAN_NAME
from noun_labels import NAME, NOUNS, RECENT_WORDS

from spacy_crf_ko.korean.misspelling import misspell
from spacy_crf_ko.korean.particles import last_consonant, particle_after
from spacy_crf_ko.training.swapping import invent_name

CONTEXTS = 40  # for each recent word and interjection
COUNTER_CONTEXTS = 120  # enough to list a counter that is spelled like a very common word
MEASURES = 6  # for each sentence that has one
MONEY = (
    "원",
    "달러",
    "엔",
    "유로",
    "불",
    "냥",
    "푼",
    "센트",
    "파운드",
)  # which goes with other verbs than measures
PREFIXES, LIKE_PARTICLES = "비비무미재재탈초불", "이가은는을를도의만로과와들적"
PARTICLES = (("이", "가"), ("은", "는"), ("을", "를"), ("과", "와"), ("으로", "로"))
CASES = CORPUS.parent / "tests/morphology/everyday-words.tsv"  # whose names are never drawn
# How often each kind of name is drawn. A slurred one is spelled as it sounds, and so looks like a typo.
NAME_SHARES = {"full": 24, "given": 18, "slurred": 6, "foreign": 24, "place": 16, "other": 12}

Place = tuple[Sentence, int]


def _sound(noun: str) -> tuple[bool, bool]:
    """What decides the particle that may follow."""
    return last_consonant(noun) == "", last_consonant(noun) == "ㄹ"


def places_of(sentences: Iterable[Sentence], tag: str) -> dict[tuple[bool, bool], list[Place]]:
    """By its last sound, each place where a word opens with this tag, and has no other noun or a suffix."""
    places = defaultdict(list)
    for sentence in sentences:
        for place, (text, morphemes) in enumerate(sentence):
            form, first_tag = morphemes[0] if morphemes else ("", "")
            if first_tag == tag and NAME.fullmatch(form) and text.startswith(form):
                after, after_tag = morphemes[1] if morphemes[1:] else ("", "S")
                if after_tag.startswith(("J", "S", "VCP")) or after in ("이", "씨", "님"):
                    places[_sound(form)].append((sentence, place))
    return places


def _replaced(sentence: Sentence, place: int, new: Morphemes) -> Sentence:
    """The sentence with other morphemes for the first of one word."""
    text, ((old, _), *rest) = sentence[place]
    word = "".join(form for form, _ in new) + text.removeprefix(old), (*new, *rest)
    return *sentence[:place], word, *sentence[place + 1 :]


def _around(sentence: Sentence, place: int, new: Morphemes) -> Sentence:
    """The same, cut down to the words near that one. The rest would teach nothing new."""
    return _replaced(sentence, place, new)[max(place - 4, 0) : place + 6]


def with_recent_words(sentences: Sequence[Sentence]) -> Iterator[Sentence]:
    """Sentences with a word replaced by one that is newer than MeCab's dictionary and most of the text."""
    nouns, adverbs = places_of(sentences, "NNG"), places_of(sentences, "MAG")
    for line in RECENT_WORDS.read_text(encoding="utf-8").splitlines() * CONTEXTS:
        new = tuple(item.rpartition("/")[::2] for item in line.split())
        places = adverbs if new[-1][1] == "MAG" else nouns
        yield _replaced(*random.choice(places[_sound(new[-1][0])]), new)


def with_made_up_nouns(sentences: Sequence[Sentence], count: int) -> Iterator[Sentence]:
    """Sentences in which a noun gets another's first syllable, as the list has nearly every real one."""
    places = [
        (sentence, place)
        for sentence in sentences
        for place, (text, morphemes) in enumerate(sentence)
        if len(morphemes) > 1 and morphemes[0] == (text[:2], "NNG") and morphemes[1][1] in ("XSV", "JKO")
    ]
    starts = sorted({sentence[place][0][:2] for sentence, place in places})
    for sentence, place in random.choices(places, k=count) if places else ():
        yield _replaced(sentence, place, ((random.choice(starts)[0] + sentence[place][0][1], "NNG"),))


def with_interjections(sentences: Sequence[Sentence], dictionary: Dictionary) -> Iterator[Sentence]:
    """Sentences that open with one of the dictionary's interjections, some of them in quotation marks."""
    for word in [word for word in dictionary.words() if word[1] == "IC"] * CONTEXTS:
        mark, quote = (
            random.choice([(",", "SP"), (",", "SP"), ("!", "SF")]),
            random.choice(["", "", '"', "'"]),
        )
        *words, (text, morphemes) = (word[0] + mark[0], (word, mark)), *random.choice(sentences)
        if quote and morphemes:
            words[0] = quote + words[0][0], ((quote, "SS"), *words[0][1])
            text, morphemes = text + quote, (*morphemes, (quote, "SS"))
        yield *words, (text, morphemes)


def with_derived_nouns(
    sentences: Sequence[Sentence], dictionary: Dictionary, count: int
) -> Iterator[Sentence]:
    """Sentences with a new noun made of a listed one and a suffix or a prefix, which is then not a name."""
    nouns = {noun for noun, tags in dictionary.tags.items() if "NNG" in tags}
    roots = sorted(noun for noun in nouns if len(noun) == 2 and noun + "하" in dictionary.stems)
    suffixes = sorted(noun[2] for noun in nouns if len(noun) == 3 and noun[:2] in nouns)
    places = places_of(sentences, "NNG")
    for root in random.choices(roots, k=count):
        suffix, prefix = random.choice(suffixes), random.choice(PREFIXES)
        is_new = root + suffix not in nouns and suffix not in LIKE_PARTICLES and random.random() < 0.7
        new = ((root + suffix, "NNG"),) if is_new else ((prefix, "XPN"), (root, "NNG"))
        yield _around(*random.choice(places[_sound(new[-1][0])]), new)
    polite = [
        (sentence, place)
        for sentence in sentences
        for place, (text, morphemes) in enumerate(sentence)
        if morphemes[1:2] == (("드리", "VV"),) and morphemes[0] == (text[:2], "NNG")
    ]
    for root in roots if polite else ():  # 안내드립니다
        yield _around(*random.choice(polite), ((root, "NNG"),))


def _counted(sentences: Iterable[Sentence]) -> Iterator[Place]:
    """The places of counters that stand apart from their numbers."""
    for sentence in sentences:
        for place, (text, morphemes) in enumerate(sentence[1:], 1):
            follows_number = any(tag in ("NR", "MMN") for _, tag in sentence[place - 1][1][-1:])
            if follows_number and morphemes and morphemes[0][1] == "NNB" and text.startswith(morphemes[0][0]):
                yield sentence, place


def with_other_counters(sentences: Sequence[Sentence], dictionary: Dictionary) -> Iterator[Sentence]:
    """Sentences in which a number counts something else, as most counters are also common nouns."""
    places = defaultdict(list)
    for sentence, place in _counted(sentences):
        places[_sound(sentence[place][1][0][0])].append((sentence, place))
    for counter in sorted(set(dictionary.counters)) * COUNTER_CONTEXTS:
        yield _around(*random.choice(places[_sound(counter)]), ((counter, "NNB"),))


def with_measures(sentences: Sequence[Sentence], dictionary: Dictionary) -> Iterator[Sentence]:
    """Sentences in which the measure before a verb is another one, and an object: 두 바퀴를 걸었다."""
    for sentence, place in _counted(sentences):
        following = [tag for _, morphemes in sentence[place + 1 : place + 2] for _, tag in morphemes[:1]]
        is_object = [tag for _, tag in sentence[place][1][1:]] in ([], ["JKO"])
        if is_object and following == ["VV"] and sentence[place][1][0][0] not in MONEY:
            for counter in (c for c in random.sample(dictionary.counters, MEASURES) if c not in MONEY):
                particle = particle_after(counter, "을", "를")
                word = counter + particle, ((counter, "NNB"), (particle, "JKO"))
                yield *sentence[:place], word, *sentence[place + 1 :]


def with_bare_nouns(sentences: Iterable[Sentence], dictionary: Dictionary) -> Iterator[Sentence]:
    """Sentences in which a noun without its particle looks like a shorter noun with one: 종이."""
    places = defaultdict(list)
    for sentence in sentences:
        for place, (text, morphemes) in enumerate(sentence):
            if (
                len(morphemes) == 2
                and morphemes[0] == (text[:-1], "NNG")
                and morphemes[1][1] in ("JKS", "JKO")
            ):
                places[text[:-1]].append((sentence, place))
    for noun, own in places.items():
        front, last = noun[:-1], noun[-1]
        fits = last in "도의만" or any(last == particle_after(front, *pair) for pair in PARTICLES)
        if fits and "NNG" in dictionary.tags.get(front, ()):
            for sentence, place in random.sample(own, min(len(own), 2 * CONTEXTS)):
                yield *sentence[:place], (noun, ((noun, "NNG"),)), *sentence[place + 1 :]


def drawn_names(data: Path, dictionary: Dictionary, count: int) -> list[str]:
    """Names of one word from Wikipedia's titles and the exchange's list. Some are made up of two."""
    pools = defaultdict(list, other=listed_companies(data))
    for line in lines(data / "raw/kowiki-leads.tsv.gz")[::2]:  # search is measured on the other lines
        title, _, sentence = line.partition("\t")
        name, kind = QUALIFIER.sub("", title), kind_of("", sentence)
        if kind == "person" and KOREAN_NAME.fullmatch(name):
            pools["full"].append(name)
            pools["given"].append(name[1:])
            if (slurred := misspell(name[1:], 0.2, 1, random)) != name[1:]:  # type: ignore[arg-type]
                pools["slurred"].append(random.choice(["", "", name[0]]) + slurred)
        elif kind in ("person", "character"):
            pools["foreign"] += name.split()
        elif kind in ("place", "station"):
            pools["place"].append(name)
        elif kind in ("company", "brand", "band", "media"):
            pools["other"].append(name)
    pools = {kind: sorted(set(filter(NAME.fullmatch, names))) for kind, names in pools.items()}
    names = [
        invent_name(pools[kind], random) if random.random() < 0.2 else random.choice(pools[kind])  # type: ignore[arg-type]
        for kind in random.choices(list(NAME_SHARES), list(NAME_SHARES.values()), k=count)
    ]
    cases = CASES.read_text(encoding="utf-8")
    return [n for n in names if NAME.fullmatch(n) and n not in dictionary.tags and n not in cases]


def with_other_names(corpora: Iterable[Sequence[Sentence]], names: Iterable[str]) -> Iterator[Sentence]:
    """For each name, the words around a name's place in one of the corpora, with this name there."""
    genres = [places_of(sentences, "NNP") for sentences in corpora]
    for name in names:
        if places := random.choice(genres)[_sound(name)]:
            yield _around(*random.choice(places), ((name, "NNP"),))


def queries(sentences: Sequence[Sentence], names: Iterable[str], count: int) -> Iterator[Sentence]:
    """Names and runs of nouns with no sentence around them, as in a search box or a table's cell."""
    yield from (((name, ((name, "NNP"),)),) for name in names)
    for sentence in random.choices(sentences, k=count):
        words = []
        for text, morphemes in sentence[random.randrange(len(sentence)) :]:
            nouns = tuple(takewhile(lambda morpheme: morpheme[1] in NOUNS, morphemes))
            spelling = "".join(form for form, _ in nouns)
            if len(spelling) > 1 and text.startswith(spelling):
                words.append((spelling, nouns))
            if spelling != text:
                break
        if words:
            yield tuple(words)


def remarks(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """The last word or two of each sentence that ends in a verb, which in chat are a message of their own."""
    for sentence in sentences:
        if any(tag == "EF" for _, tag in sentence[-1][1]) and sentence[-1][1][0][1] != "VX":
            yield sentence[-random.randint(1, 2) :]
