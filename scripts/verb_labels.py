"""Correct Kiwi's verbs. It keeps typos in stems, and leans to one stem where a form has two.

Above all it overlooks a dropped ㄹ: it reads 사는 as of 사다 even in 섬에 사는, where the verb is 살다.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, pairwise
from random import Random

from dictionary_labels import Dictionary, Morphemes, Sentence
from rival_sentences import ambiguous_forms

from spacy_crf_ko.korean.hangul import join_syllable, split_syllable
from spacy_crf_ko.korean.joining import join_morphemes
from spacy_crf_ko.korean.misspelling import misspell
from spacy_crf_ko.korean.tagset import Morpheme

DROP_RIEUL = tuple("는느네니시세")  # the endings before which Kiwi overlooks it
TYPOS_OF_A_STEM = 30  # random tries, which find nearly all the likely ones
RARER = 3  # a stem with so many times less company than its rival is too rare to doubt Kiwi for

Company = set[tuple[Morpheme, str]]  # nouns, each with the tag of its particle


class Stems:
    """Corrects stems by the dictionary, and then by the nouns that each is seen with."""

    def __init__(self, dictionary: Dictionary) -> None:
        self.dictionary, stems, random = dictionary, sorted(dictionary.stems), Random(0)
        self.meant = {misspell(stem, 0.5, 0, random): stem for stem in stems * TYPOS_OF_A_STEM if stem[1:]}
        self.meant |= {stem.replace("루어", "뤄"): stem for stem in stems}
        self.with_rieul = {
            stem[:-1] + join_syllable(lead, vowel, ""): stem
            for stem in stems
            for lead, vowel, tail in [split_syllable(stem[-1])]
            if tail == "ㄹ"
        }
        readings, self.rivals = defaultdict(set), defaultdict(set)
        for (stem, _), by_ending in ambiguous_forms(dictionary).items():
            for text, _ in chain.from_iterable(by_ending.values()):
                readings[text].add(stem)
        for alike in readings.values():
            for stem in alike:
                self.rivals[stem] |= alike - {stem}
        self.others = cache(self._others)
        self.company: dict[str, Company] = defaultdict(set)

    def listed(self, morphemes: Morphemes) -> Morphemes:
        """A word's morphemes, with the dictionary's stems. Nothing, if it lacks a stem of one syllable."""
        done = []
        for (form, tag), (after, _) in pairwise([*morphemes, ("", "")]):
            if tag[:2] in ("VV", "VA", "VX") and form not in self.dictionary.stems:
                form = self.with_rieul.get(form, form) if after.startswith(DROP_RIEUL) else form
                if len(form) == 1 and form not in self.dictionary.stems and tag != "VX":
                    return ()
                form = self.meant.get(form, form)
            done.append((form, tag))
        return tuple(done)

    def _others(self, morphemes: Morphemes) -> list[str]:
        """The other stems that would spell this word."""
        (form, tag), *endings = [morpheme for morpheme in morphemes if morpheme[1][:1] != "S"]
        if not all(tag[:1] == "E" for _, tag in endings):
            return []
        text = join_morphemes([(form, tag), *endings])
        return [other for other in self.rivals[form] if join_morphemes([(other, tag), *endings]) == text]

    def _uses(self, sentence: Sentence) -> Iterator[tuple[int, bool, Company]]:
        """Where a stem with rivals stands, whether its form or the dictionary proves it, and its company."""
        for place, (_, morphemes) in enumerate(sentence):
            if morphemes and morphemes[0][1] in ("VV", "VA") and self.rivals.get(morphemes[0][0]):
                headwords = self.dictionary.headwords.get(" ".join(text for text, _ in sentence), ())
                before = [ms for _, ms in sentence[max(place - 2, 0) : place] if ms and ms[0][1] == "NNG"]
                is_sure = not self.others(morphemes) or morphemes[0] in headwords
                yield place, is_sure, {(ms[0], ms[-1][1]) for ms in before}

    def learn_company(self, sentences: Iterable[Sentence]) -> None:
        for sentence in sentences:
            for place, is_sure, nouns in self._uses(sentence):
                self.company[sentence[place][1][0][0]] |= nouns if is_sure else set()

    def _in_company(self, morphemes: Morphemes, nouns: Company) -> Morphemes:
        (form, tag), *rest = morphemes
        favoured = {stem for stem in (form, *self.others(morphemes)) if nouns & self.company[stem]}
        longer = self.with_rieul.get(form, "")
        if longer in self.others(morphemes) and rest and rest[0][0].startswith(DROP_RIEUL):
            if favoured == {longer}:
                return (longer, tag if tag in self.dictionary.stems[longer] else "VA"), *rest
            if favoured != {form} and RARER * len(self.company[longer]) > len(self.company[form]):
                return ()
        return () if favoured and form not in favoured else morphemes

    def corrected(self, sentence: Sentence) -> Sentence:
        """The sentence, with a stem changed or left unknown where its company speaks for a rival."""
        words = list(sentence)
        for place, (text, morphemes) in enumerate(sentence):
            if morphemes and morphemes[0][1] == "VX" and morphemes[0][0] in ("만들", "들", "굴"):
                before = sentence[place - 1][1] if place else ()
                # Kiwi also takes 만드는 and 드는 for auxiliaries, wherever they stand.
                if morphemes[0][0] == "만들" or not any(tag[:1] == "E" for _, tag in before):
                    words[place] = text, ((morphemes[0][0], "VV"), *morphemes[1:])
        for place, is_sure, nouns in self._uses(sentence):
            if not is_sure:
                words[place] = sentence[place][0], self._in_company(sentence[place][1], nouns)
        return tuple(words)
