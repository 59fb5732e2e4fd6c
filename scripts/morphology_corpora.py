"""The bundled morphology's corpora: Kiwi's labels and gold in one set of conventions, and variations."""

import random
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from dictionary_labels import Dictionary, Morphemes, Sentence
from label_with_kiwi import GENRES
from noun_labels import correct_nouns, without_fragments
from reconcile import Reconciler
from spacy.language import Language
from verb_labels import Stems

from spacy_crf_ko.formats import Record, Word, read_records
from spacy_crf_ko.korean.hangul import is_syllable
from spacy_crf_ko.korean.misspelling import misspell, with_chat_tail
from spacy_crf_ko.korean.spelling import UNANALYSED

# How often KLUE must show a rule for it to change Kiwi's labels. Its conventions are those of news.
SUPPORT, NO_RULES = {"news": 1, "headlines": 1}, 10**9


def is_held_out(sentence: Sentence, one_in: int) -> bool:
    return zlib.crc32("".join(text for text, _ in sentence).encode()) % one_in == 0


def read_silver(path: Path, stems: Stems, convert: Callable[[str, Morphemes], Morphemes]) -> list[Sentence]:
    """Equal words are stored once: as Records, they would take many gigabytes."""

    @cache
    def word(line: str) -> tuple[str, Morphemes]:
        text, analysis = line.split("\t")
        morphemes = without_fragments(tuple(map(morpheme, analysis.split(" + "))))
        return text, tuple(map(shared, convert(text, stems.listed(morphemes))))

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


def read_corpora(
    data: Path, labels: Path, dictionary: Dictionary, entities: Language
) -> dict[str, list[Sentence]]:
    """Each of Kiwi's genres, and the gold "klue", "ksl" and "ksl_dev". `entities` finds the names."""
    klue = read_records(data / "klue-dp/train.tsv")
    reconciler = Reconciler(klue, read_records(labels / "klue.txt"), dictionary.whole)
    stems = Stems(dictionary)
    corpora = {
        genre: read_silver(labels / f"{genre}.txt", stems, reconciler.converter(SUPPORT.get(genre, NO_RULES)))
        for genre in (*GENRES, "stems")
    }
    corpora = correct_nouns(corpora, data, dictionary, entities)
    corpora["examples"] = list(map(dictionary.corrected, corpora["examples"]))
    stems.learn_company(chain.from_iterable(corpora.values()))
    corpora = {genre: list(map(stems.corrected, sentences)) for genre, sentences in corpora.items()}
    corpora["klue"] = read_gold(klue, dictionary.whole)
    for name, part in (("ksl", "train"), ("ksl_dev", "dev")):
        records = read_records(data / f"ud-korean-ksl/{part}.conllu")
        corpora[name] = read_gold(records, reconciler.converter(NO_RULES))
    return corpora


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


def without_particles(sentence: Sentence) -> Sentence:
    """The sentence as in a headline or in chat, where most subjects and objects go unmarked."""
    words = []
    for text, morphemes in sentence:
        tags = [tag for _, tag in morphemes[-2:]]
        is_marked = tags in (["NNG", "JKS"], ["NNG", "JKO"], ["NNB", "JKO"], ["NNP", "JKS"], ["NNP", "JKO"])
        if is_marked and text[:-1].endswith(morphemes[-2][0]) and random.random() < 0.8:
            text, morphemes = text[:-1], morphemes[:-1]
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
        if random.random() < self.share / 2:
            sentence = without_particles(sentence)
        if random.random() < self.share:
            typos, by_sound = random.choice([(0.1, 0), (0.3, 0), (0.5, 0.05), (0, 0.5), (0.05, 0.9), (0, 0)])
            sentence = misspelled(sentence, typos, by_sound, 0.3)
            tight = random.choice([0, 0, 0, 0.3] if typos + by_sound else [0.3, 0.6, 1])
        return as_record(sentence, tight, random.random() < self.share / 2)
