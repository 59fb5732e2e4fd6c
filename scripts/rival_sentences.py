"""Sentences in which only the context tells two stems apart, as it does 걷다 and 걸다 in 걸었다."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from dictionary_labels import Dictionary, Morphemes, Sentence

from spacy_crf_ko.korean.joining import join_morphemes
from spacy_crf_ko.korean.particles import particle_after
from spacy_crf_ko.korean.tagset import Morpheme

# Endings that can stand for each other, by the tag of the last. Those after | go on verbs alone.
ENDINGS = {
    "EF": "었/EP+다 었/EP+어요 어요 었/EP+습니다 ㅂ니다 었/EP+어 | ㄴ다 세요",
    "EC": "어서 었/EP+는데 으면 었/EP+지만 으니 으니까 어도 으며 었/EP+고 | 으면서 으려고",
    "ETM": "은 을 었/EP+던 | 는",
}
EXAMPLES_OF_A_RIVAL, MOST_REPEATS = 800, 20
NEAR = 3  # words


def _endings(last_tag: str, tag: str) -> Iterator[Morphemes]:
    for ending in ENDINGS[last_tag].partition("|" if tag == "VA" else "#")[0].replace("|", "").split():
        yield tuple(item.rpartition("/")[::2] for item in f"{ending}/{last_tag}".split("+"))


def ambiguous_forms(dictionary: Dictionary) -> dict[Morpheme, dict[str, list[tuple[str, Morphemes]]]]:
    """By stem and kind of ending, the forms that another stem has too: 걸었다 is of 걷다 and 걸다."""
    readings = defaultdict(list)
    for stem in dictionary.words():
        if stem[1] in ("VV", "VA") and len(dictionary.parts(stem)) == 1 and len(stem[0]) <= 3:
            for last_tag in ENDINGS:
                for ending in _endings(last_tag, stem[1]):
                    readings[join_morphemes((stem, *ending))].append((stem, *ending))
    forms: dict[Morpheme, Any] = defaultdict(lambda: defaultdict(list))
    for text, rivals in readings.items():
        for morphemes in rivals if len({rival[0] for rival in rivals}) > 1 else ():
            forms[morphemes[0]][morphemes[-1][1]].append((text, morphemes))
    return forms


def made_ambiguous(sentences: Iterable[Sentence], forms: Any) -> dict[Morpheme, list[tuple[Sentence, int]]]:
    """By stem, the sentences and places where one of its ambiguous forms could stand."""
    places = defaultdict(list)
    for sentence in sentences:
        for place, (_, morphemes) in enumerate(sentence):
            if morphemes and morphemes[0] in forms:
                tags = [tag for _, tag in morphemes[1:] if tag not in ("SF", "SP")]
                following = sentence[place + 1][1][:1] if place + 1 < len(sentence) else ()
                is_free = all(tag[:1] == "E" for tag in tags) and not any(t == "VX" for _, t in following)
                if tags and is_free and tags[-1] in forms[morphemes[0]]:
                    places[morphemes[0]].append((sentence, place))
    return places


def reconjugated(sentence: Sentence, place: int, forms: Any) -> Sentence:
    morphemes = sentence[place][1]
    marks = tuple(morpheme for morpheme in morphemes if morpheme[1] in ("SF", "SP"))
    text, new = random.choice(forms[morphemes[0]][morphemes[-1 - len(marks)][1]])
    word = text + "".join(mark for mark, _ in marks), new + marks
    return *sentence[:place], word, *sentence[place + 1 :]


def with_similar_nouns(sentence: Sentence, place: int, similar: Callable[[str], list[str]]) -> Sentence:
    """The sentence, with each subject and object just before a place replaced by a similar noun."""
    words = list(sentence)
    for before in range(max(place - NEAR, 0), place):
        morphemes = sentence[before][1]
        if [tag for _, tag in morphemes] in (["NNG", "JKS"], ["NNG", "JKO"]) and similar(morphemes[0][0]):
            noun, tag = random.choice(similar(morphemes[0][0])), morphemes[1][1]
            particle = particle_after(noun, *("이가" if tag == "JKS" else "을를"))
            words[before] = noun + particle, ((noun, "NNG"), (particle, tag))
    return tuple(words)


def rival_sentences(
    sentences: Iterable[Sentence], dictionary: Dictionary, similar: Callable[[str], list[str]]
) -> Iterator[Sentence]:
    """A rare stem's sentences are repeated, every other time with `similar` nouns in place of their own."""
    forms = ambiguous_forms(dictionary)
    for places in made_ambiguous(sentences, forms).values():
        repeated = (random.sample(places, len(places)) * MOST_REPEATS)[:EXAMPLES_OF_A_RIVAL]
        for number, (sentence, place) in enumerate(repeated):
            if number // len(places) % 2:
                sentence = with_similar_nouns(sentence, place, similar)
            yield reconjugated(sentence, place, forms)
