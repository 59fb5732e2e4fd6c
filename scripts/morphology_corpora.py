"""The bundled morphology's corpora: Kiwi's labels and gold in one set of conventions, and variations."""

import random
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from dictionary_labels import Dictionary, Morphemes, Sentence
from label_with_kiwi import GENRES
from reconcile import Reconciler

from spacy_crf_ko.formats import Record, Word, read_records
from spacy_crf_ko.korean.hangul import is_syllable
from spacy_crf_ko.korean.joining import join_morphemes
from spacy_crf_ko.korean.misspelling import misspell, with_chat_tail
from spacy_crf_ko.korean.particles import last_consonant
from spacy_crf_ko.korean.spelling import UNANALYSED
from spacy_crf_ko.korean.tagset import Morpheme

RECENT_WORDS = Path(__file__).parent.parent / "corpus/recent-words.txt"
CONTEXTS = 40  # for each recent word
# How often KLUE must show a rule for it to change Kiwi's labels. Its conventions are those of news.
SUPPORT, NO_RULES = {"news": 1, "headlines": 1}, 10**9
# Endings that can stand for each other, by the tag of the last. Those after | go on verbs alone.
ENDINGS = {
    "EF": "었/EP+다 었/EP+어요 어요 었/EP+습니다 ㅂ니다 었/EP+어 | ㄴ다 세요",
    "EC": "어서 었/EP+는데 으면 었/EP+지만 으니 으니까 어도 으며 었/EP+고 | 으면서 으려고",
    "ETM": "은 을 었/EP+던 | 는",
}
EXAMPLES_OF_A_RIVAL, MOST_REPEATS = 700, 5


def is_held_out(sentence: Sentence, one_in: int) -> bool:
    return zlib.crc32("".join(text for text, _ in sentence).encode()) % one_in == 0


def read_silver(path: Path, convert: Callable[[str, Morphemes], Morphemes]) -> list[Sentence]:
    """Equal words are stored once: as Records, they would take many gigabytes."""

    @cache
    def word(line: str) -> tuple[str, Morphemes]:
        text, analysis = line.split("\t")
        return text, tuple(map(shared, convert(text, tuple(map(morpheme, analysis.split(" + "))))))

    morpheme, shared = cache(lambda item: item.rpartition("/")[::2]), cache(lambda morpheme: morpheme)
    blocks = path.read_text(encoding="utf-8").split("\n\n")
    return [tuple(map(word, block.split("\n"))) for block in blocks if block]


def read_gold(records: Iterable[Record], convert: Callable[[str, Morphemes], Morphemes]) -> list[Sentence]:
    sentences = []
    for record in records:
        words: list[tuple[str, Morphemes]] = []
        for start, end, morphemes, *_ in record.words or ():
            text, morphemes = record.text[start:end], tuple(morphemes)
            is_known = morphemes and not any(tag in UNANALYSED for _, tag in morphemes)
            morphemes = convert(text, morphemes) if is_known else ()
            if start and not record.text[start - 1].isspace():
                front, known = words.pop()
                text, morphemes = front + text, known + morphemes if known and morphemes else ()
            words.append((text, morphemes))
        sentences.append(tuple(words))
    return sentences


def read_corpora(data: Path, labels: Path, dictionary: Dictionary) -> dict[str, list[Sentence]]:
    """Each of Kiwi's genres, and the gold "klue", "ksl" and "ksl_dev"."""
    klue = read_records(data / "klue-dp/train.tsv")
    reconciler = Reconciler(klue, read_records(labels / "klue.txt"), dictionary.whole)
    corpora = {
        genre: read_silver(labels / f"{genre}.txt", reconciler.converter(SUPPORT.get(genre, NO_RULES)))
        for genre in GENRES
    }
    corpora["examples"] = list(map(dictionary.corrected, corpora["examples"]))
    corpora["klue"] = read_gold(klue, dictionary.whole)
    for name, part in (("ksl", "train"), ("ksl_dev", "dev")):
        records = read_records(data / f"ud-korean-ksl/{part}.conllu")
        corpora[name] = read_gold(records, reconciler.converter(NO_RULES))
    return corpora


def _sound(noun: str) -> tuple[bool, bool]:
    """What decides the particle that may follow."""
    return last_consonant(noun) == "", last_consonant(noun) == "ㄹ"


def with_recent_words(sentences: Sequence[Sentence]) -> Iterator[Sentence]:
    """Sentences with a noun replaced by a word that is newer than MeCab's dictionary and most of the text."""
    for line in RECENT_WORDS.read_text(encoding="utf-8").splitlines() * CONTEXTS:
        new = tuple(item.rpartition("/")[::2] for item in line.split())
        noun = "".join(form for form, _ in new)
        while True:
            sentence = random.choice(sentences)
            place = random.randrange(len(sentence))
            text, ((old, tag), *rest) = sentence[place][0], sentence[place][1] or [("", "")]
            fits = tag == "NNG" and text.startswith(old) and _sound(old) == _sound(noun)
            if fits and all(tag[:1] == "J" for _, tag in rest):
                word = noun + text.removeprefix(old), (*new, *rest)
                yield *sentence[:place], word, *sentence[place + 1 :]
                break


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
        text, morphemes = sentence[place]
        text = random.choice(starts)[0] + text[1:]
        yield *sentence[:place], (text, ((text[:2], "NNG"), *morphemes[1:])), *sentence[place + 1 :]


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


def rival_sentences(sentences: Iterable[Sentence], dictionary: Dictionary) -> Iterator[Sentence]:
    """Sentences in which only the context tells two stems apart. Rare stems get as many as can be made."""
    forms = ambiguous_forms(dictionary)
    for places in made_ambiguous(sentences, forms).values():
        for sentence, place in (random.sample(places, len(places)) * MOST_REPEATS)[:EXAMPLES_OF_A_RIVAL]:
            yield reconjugated(sentence, place, forms)


def as_record(sentence: Sentence, tight: float = 0.0, compounds: bool = False) -> Record:
    """`tight` is the chance that a space is left out. With `compounds`, so is each between two nouns."""
    text, words = "", list[Word]()
    for spelling, morphemes in sentence:
        if text and not (tight and random.random() < tight):
            meeting = [*words[-1].morphemes[-1:], *morphemes[:1]] if compounds else []
            text += "" if [tag[:2] for _, tag in meeting] == ["NN", "NN"] else " "
        words.append(Word(len(text), len(text) + len(spelling), morphemes))
        text += spelling
    return Record(text, words=words)


def misspelled(sentence: Sentence, typos: float, by_sound: float, chatty: float = 0.0) -> Sentence:
    words = []
    for text, morphemes in sentence:
        if not any(tag == "NNP" for _, tag in morphemes):
            text, bare = misspell(text, typos, by_sound, random), text.rstrip(".?!~")  # type: ignore[arg-type]
            if (
                any(tag == "EF" for _, tag in morphemes[-2:])
                and is_syllable(bare[-1:] or ".")
                and random.random() < chatty
            ):
                end = len(bare)
                text = text[: end - 1] + with_chat_tail(text[end - 1], random) + text[end:]  # type: ignore[arg-type]
        words.append((text, morphemes))
    return tuple(words)


class Varied(Sequence[Record]):
    """Sentences as Records. A share of them is varied anew whenever it is read, as people type."""

    def __init__(self, sentences: Sequence[Sentence], share: float) -> None:
        self.sentences, self.share = sentences, share

    def __len__(self) -> int:
        return len(self.sentences)

    def __getitem__(self, index: Any) -> Any:
        sentence, tight = self.sentences[index], 0.0
        text, morphemes = sentence[-1]
        if len(morphemes) > 1 and morphemes[-1] == (".", "SF") and random.random() < 2 * self.share:
            sentence = (*sentence[:-1], (text[:-1], morphemes[:-1]))
        if random.random() < self.share:
            typos, by_sound = random.choice([(0.1, 0), (0.3, 0), (0.5, 0.05), (0, 0.5), (0.05, 0.9), (0, 0)])
            sentence = misspelled(sentence, typos, by_sound, 0.3)
            tight = random.choice([0, 0, 0, 0.3] if typos + by_sound else [0.3, 0.6, 1])
        return as_record(sentence, tight, random.random() < self.share / 2)
