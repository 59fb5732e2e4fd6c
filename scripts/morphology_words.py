"""The word list of the bundled morphology, with a vector for each content word."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain

import numpy as np
from dictionary_labels import Dictionary, Sentence, mecab_words
from label_with_kiwi import WITH_TYPOS
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.linalg import svds

from spacy_crf_ko.korean.spelling import cleaned
from spacy_crf_ko.korean.tagset import Morpheme
from spacy_crf_ko.morphology.word_counts import Knowledge, count_tokens, learn_word_list
from spacy_crf_ko.morphology.word_list import FROM_DICTIONARY, FROM_MECAB, WordList

CONTENT = ("NNG", "NNP", "VV", "VA", "MAG", "XR")
DIMENSIONS, VECTOR_WORDS, WINDOW = 64, 40_000, 5
MIN_COUNT = 2
NEIGHBOURS, COMMON_NOUNS = 10, 8000  # a noun's neighbours are sought among so many of the commonest
CHAT_ENDINGS = {
    "(?<=[네어아세나에구게데까께])여(?=\tEF)": "요",
    "(?<=ㄹ)께(?=요?\tE)": "게",
    "(읍니다|슴다)(?=\tE)": "습니다",
}

Vectors = tuple[list[Morpheme], NDArray[np.int8]]  # words, and a row for each


def word_vectors(sentences: Sequence[Sentence]) -> Vectors:
    """The singular vectors of the positive mutual information between nearby words. Verbs come first."""
    counts = Counter(
        m for sentence in sentences for _, morphemes in sentence for m in morphemes if m[1] in CONTENT
    )
    words = sorted((word for word, _ in counts.most_common(VECTOR_WORDS)), key=lambda word: word[1][0] != "V")
    rows, size = {word: row for row, word in enumerate(words)}, len(words)
    gap = [size] * WINDOW
    text = np.fromiter(
        chain.from_iterable(
            [rows[m] for _, morphemes in s for m in morphemes if m in rows] + gap for s in sentences
        ),
        np.int32,
    )
    near = csr_array((size, size), dtype=np.float32)
    for distance in range(1, WINDOW + 1):
        both = (text[:-distance] < size) & (text[distance:] < size)
        pairs = text[:-distance][both], text[distance:][both]
        near += coo_array((np.full(both.sum(), distance**-0.5, np.float32), pairs), (size, size)).tocsr()
    near = (near + near.T).tocoo()
    totals = near.sum(axis=1)
    smoothed = totals**0.75 / (totals**0.75).sum()
    information = np.log(near.data / totals[near.row] / smoothed[near.col]).clip(0)
    near.data = (information * near.data / (near.data + 0.5)).astype(np.float32)  # one sighting says little
    left, strengths, _ = svds(near.tocsr(), DIMENSIONS + 1, tol=0.01, rng=0)
    vectors = (left * strengths**0.5)[
        :, np.argsort(-strengths)[1:]
    ]  # the first only tells how common a word is
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    return words, np.rint(vectors * 127).astype(np.int8)


def similar_nouns(words: Sequence[Morpheme], vectors: NDArray[np.int8]) -> Callable[[str], list[str]]:
    """A function from a common noun to those whose vectors are nearest to its own."""
    rows = {form: row for row, (form, tag) in enumerate(words) if tag == "NNG"}
    nouns, own = list(rows)[:COMMON_NOUNS], vectors.astype(np.float32)
    table = own[[rows[noun] for noun in nouns]]

    @cache
    def similar(noun: str) -> list[str]:
        return [nouns[i] for i in np.argsort(-table @ own[rows[noun]])[:NEIGHBOURS]] if noun in rows else []

    return similar


def with_standard_endings(words: WordList) -> WordList:
    """The list, changed so that a chat ending that Kiwi keeps as typed is read in standard spelling."""
    lines = words.morphemes.decode().split("\n")
    for entry, typed in enumerate(lines):
        for pattern, meant in CHAT_ENDINGS.items() if "\tE" in typed else ():
            lines[entry] = re.sub(pattern, meant, lines[entry])
        if lines[entry] != typed:
            words.entries["as_typed"][entry] = 0
    return replace(words, morphemes="\n".join(lines).encode())


def _counted(corpora: Iterable[Iterable[Sentence]]) -> Counter:
    counts = Counter(chain.from_iterable(chain.from_iterable(corpora)))
    total: Counter = Counter()
    for (text, morphemes), count in counts.items():
        total[cleaned(text), morphemes] += count
    return total


def build_word_list(
    corpora: Mapping[str, Sequence[Sentence]], vectors: Vectors, dictionary: Dictionary
) -> WordList:
    """The words of the corpora, the dictionary and MeCab, each with its vector if it has one."""
    listed, from_mecab = dictionary.words(), mecab_words()
    sources = dict.fromkeys(from_mecab, FROM_MECAB) | dict.fromkeys(listed, FROM_DICTIONARY)
    tokens = count_tokens(_counted(corpora.values()))
    roots = {morphemes[0][0] for _, morphemes in tokens if morphemes[0][1] in ("NNG", "MAG")}
    extra = [
        word
        for word in sorted(sources)
        if len(dictionary.parts(word)) == 1 and not (word[0][-1] == "하" and word[0][:-1] in roots)
    ]
    well_spelled: Counter[str] = Counter()
    for (text, _), count in _counted(
        c for name, c in corpora.items() if name not in WITH_TYPOS and "ksl" not in name
    ).items():
        well_spelled[text] += count
    words = learn_word_list(tokens, well_spelled, MIN_COUNT, Knowledge(sources, extra, *vectors))
    return with_standard_endings(words)
