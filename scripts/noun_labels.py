"""Correct the nouns of Kiwi, which cuts a word that it does not know into pieces."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from statistics import fmean

from dictionary_labels import NOMINAL, Dictionary, Morphemes, Sentence
from known_names import CORPUS, articles
from spacy.language import Language
from spacy.tokens import Span

from spacy_crf_ko.korean.mecab import DEFAULT_BINDING, parser
from spacy_crf_ko.morphology.word_gold import ANYTHING

RECENT_WORDS = CORPUS / "recent-words.txt"
NAME = re.compile("[가-힣]{2,10}")  # no unlisted word is longer
NOUNS = ("NNG", "NNP")
SURE, VERY_SURE = 0.7, 0.9  # an entity's confidence, to join nouns and to overrule any other reading
SIGHTINGS, RARELY = 3, 0.15  # a noun seen so often, and an entity in no greater share, may be a common one
# The entity corpus calls these organisations and places, and KLUE-DP calls them common nouns.
GENERIC = ("정부", "당국", "경찰", "검찰", "대표팀", "지역")
DOUBTFUL = ((("이", "VCP"),), (("는", "JX"),))  # after a noun, which is unknown if MeCab reads a verb there
POSITIONS = "앞뒤옆위밑안밖속때중후전내외"  # words of their own, which often lose the space before them


def _mecab_tag(form: str) -> str:
    """The tag of a word that MeCab's dictionary lists. A word that it merely guesses has no reading."""
    match = re.match(f"{re.escape(form)}\t(\\w+),[^,]*,[TF],[^*]", parser(DEFAULT_BINDING)(form))
    return match[1] if match else ""


def without_fragments(morphemes: Morphemes) -> Morphemes:
    """A spaced word's morphemes, with a noun of one syllable joined to the noun that it is a piece of."""
    done: list[tuple[str, str]] = []
    is_piece = False
    for form, tag in morphemes:
        last, last_tag = done[-1] if done else ("", "")
        follows_noun = len(form) == 1 and tag == "NNG" and last_tag in NOUNS
        if follows_noun and ((is_piece and form not in POSITIONS) or _mecab_tag(last + form) in NOUNS):
            done[-1] = last + form, last_tag
        else:
            done.append((form, tag))
            is_piece = len(form) == 1 and form not in POSITIONS
    return tuple(done)


def _names(entity: Span, dictionary: Dictionary) -> Iterator[re.Match[str]]:
    """The words of an entity that are one proper noun each."""
    label, words = entity.label_, [*re.finditer(r"\S+", entity.text)]
    if (label in ("PS", "LC") or (label == "OG" and len(words) == 1)) and entity._.confidence >= SURE:
        for word in words:
            is_common = label != "PS" and (word[0] in dictionary.tags or word[0].endswith(GENERIC))
            if NAME.fullmatch(word[0]) and not is_common:
                yield word


def _with_name(text: str, morphemes: Morphemes, start: int, end: int, overrules: bool) -> Morphemes:
    """A spaced word's morphemes, with those from `start` to `end` as one name."""
    edges = [0, *accumulate(len(form) for form, _ in morphemes)]
    if end - start > 2 and end in edges and morphemes[edges.index(end) - 1] == ("이", "XSN"):
        end -= 1  # an entity takes in the 이 after a given name
    name = text[start:end], "NNP"
    if start in edges and end in edges:
        first, last = edges.index(start), edges.index(end)
        parts = morphemes[first:last]
        if sum(tag == "NNP" and len(form) > 1 for form, tag in parts) > 1:  # two names without their space
            return morphemes
        is_spelled = "".join(form for form, _ in parts) == name[0]
        if is_spelled and (overrules or all(tag in NOMINAL for _, tag in parts)):
            return (*morphemes[:first], name, *morphemes[last:])
    if overrules and start == 0:
        return (name,) if end == len(text) else (name, ANYTHING)
    return morphemes


def with_whole_names(sentence: Sentence, entities: Sequence[Span], dictionary: Dictionary) -> Sentence:
    """The sentence, with each name that the entity model is sure of as one proper noun, as typed."""
    words, starts = list(sentence), [0, *accumulate(len(text) + 1 for text, _ in sentence)]
    for entity in entities:
        overrules = entity.label_ == "PS" and entity._.confidence >= VERY_SURE
        for name in _names(entity, dictionary):
            place = bisect_right(starts, entity.start_char + name.start()) - 1
            start, (text, morphemes) = entity.start_char + name.start() - starts[place], words[place]
            if (name[0], "NNP") not in morphemes and ANYTHING not in morphemes:
                words[place] = text, _with_name(text, morphemes, start, start + len(name[0]), overrules)
    return tuple(words)


def _mecab_verbs(sentence: Sentence) -> set[int]:
    """Where a verb or an adjective starts in MeCab's reading, counted in characters other than spaces."""
    lines = parser(DEFAULT_BINDING)(" ".join(text for text, _ in sentence)).split("\n")[:-2]
    starts = accumulate((line.index("\t") for line in lines), initial=0)
    return {start for start, line in zip(starts, lines, strict=False) if re.search("\tV[VA]", line)}


def without_false_nouns(sentence: Sentence) -> Sentence:
    """The sentence, less the short nouns that Kiwi often reads into verbs: 아 in 아는, 뻔 in 뻔한 이야기."""
    words, start, verbs = list(sentence), 0, None
    for place, (text, morphemes) in enumerate(sentence):
        if morphemes[:2] == (("뻔", "NNB"), ("하", "XSA")):
            if not any(tag == "ETM" for _, before in sentence[place - 1 : place] for _, tag in before[-1:]):
                words[place] = text, (("뻔하", "VA"), *morphemes[2:])
        elif morphemes[1:2] in DOUBTFUL and morphemes[0][1] in ("NNG", "NP") and len(morphemes[0][0]) <= 2:
            verbs = _mecab_verbs(sentence) if verbs is None else verbs
            words[place] = text, () if start in verbs else morphemes
        start += len(text)
    return tuple(words)


def common_nouns(data: Path, shares: Mapping[str, float]) -> set[str]:
    """Of Kiwi's proper nouns, the common ones, such as 설치류. `shares` is how often each is an entity."""
    named, concepts = set(), set()
    for article in articles(data):
        if article.kind or article.is_main:
            (named if article.kind else concepts).add(article.name)
    recent = re.findall(r"^(\w+)/NNG$", RECENT_WORDS.read_text(encoding="utf-8"), re.MULTILINE)
    return set(recent) | {
        form
        for form, share in shares.items()
        if share <= RARELY and form not in named and (form in concepts or _mecab_tag(form) == "NNG")
    }


def as_common(sentences: Sequence[Sentence], common: set[str]) -> list[Sentence]:
    """The sentences, with the `common` nouns tagged so."""

    @cache
    def retagged(word: tuple[str, Morphemes]) -> tuple[str, Morphemes]:
        new = tuple((m[0], "NNG") if m[1] == "NNP" and m[0] in common else m for m in word[1])
        return word if new == word[1] else (word[0], new)

    return [tuple(map(retagged, sentence)) for sentence in sentences]


def correct_nouns(
    corpora: Mapping[str, Sequence[Sentence]], data: Path, dictionary: Dictionary, nlp: Language
) -> dict[str, list[Sentence]]:
    """The corpora with the corrections that depend on the sentence. `nlp` finds entities."""
    corrected: dict[str, list[Sentence]] = {genre: [] for genre in corpora}
    is_entity = defaultdict(list)
    for genre, sentences in corpora.items():
        docs = nlp.pipe(" ".join(text for text, _ in sentence) for sentence in sentences)
        for sentence, doc in zip(sentences, docs, strict=True):
            sentence = with_whole_names(without_false_nouns(sentence), doc.ents, dictionary)
            corrected[genre].append(sentence)
            for form in (m[0] for _, morphemes in sentence for m in morphemes if m[1] == "NNP" and m[0][1:]):
                is_entity[form].append(any(form in entity.text for entity in doc.ents))
    shares = {form: fmean(flags) for form, flags in is_entity.items() if len(flags) >= SIGHTINGS}
    common = common_nouns(data, shares)
    return {genre: as_common(sentences, common) for genre, sentences in corrected.items()}
