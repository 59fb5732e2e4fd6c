"""Gold morphemes: read from a Doc, spread over characters, and compared with predictions."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.training import Example

from ..korean.cleaning import clean
from ..korean.conventions import neutral
from ..korean.hashing import to_text
from ..korean.spelling import Label, Morpheme, spell
from .extensions import token_morphemes
from .user_data import GOLD_WORDS, TOKENS

GoldWord = tuple[int, int, tuple[Morpheme, ...]]  # no morphemes: unknown
_FORM = re.compile(r"(.+?)(?:\+|$)")  # a form may itself be "+"


def gold_words(doc: Doc) -> Sequence[GoldWord]:
    """From our readers, from a Doc that crf_morph analysed, or as `spacy convert` stores CoNLL-U."""
    if GOLD_WORDS in doc.user_data:
        return doc.user_data[GOLD_WORDS]
    words = []
    for token in doc:
        tags = token.tag_.split("+")
        forms = _FORM.findall(token.lemma_) if len(tags) > 1 else [token.lemma_ or token.text]
        paired = zip(forms, tags, strict=True) if token.tag and len(forms) == len(tags) else ()
        if not token.is_space:
            words.append(
                (
                    token.idx,
                    token.idx + len(token),
                    tuple(token_morphemes(token) if TOKENS in doc.user_data else paired),
                )
            )
    return words


def gold_labels(doc: Doc, text: str) -> Iterator[tuple[int, str, tuple[Label, ...]]]:
    """(first unit, cleaned word, its labels) for each word whose morphemes are known and fit it."""
    _, codes, _, bounds = clean(text)
    cleaned = to_text(codes)
    for start, end, morphemes in gold_words(doc):
        if len(cleaned) != len(text):
            start, end = bounds.searchsorted([start, end]).tolist()
        labels = spell(cleaned[start:end], morphemes)
        if labels:
            yield start, cleaned[start:end], labels


def score_morphemes(examples: Iterable[Example], **_: Any) -> dict[str, Any]:
    """F1 of (form, tag) pairs and of forms alone, and the share of spaced words that are all right."""
    tagged, segmented, right = PRFScore(), PRFScore(), []
    for example in examples:
        starts = [match.start() for match in re.finditer(r"\S+", example.reference.text)]
        gold: list[list[Morpheme]] = [[] for _ in starts]
        found: list[list[Morpheme]] = [[] for _ in starts]
        unknown = set()
        for start, _end, morphemes in gold_words(example.reference):
            gold[bisect_right(starts, start) - 1] += [neutral(*morpheme) for morpheme in morphemes]
            if not morphemes:
                unknown.add(bisect_right(starts, start) - 1)
        for token in example.predicted:
            if not token.is_space:
                found[bisect_right(starts, token.idx) - 1] += [neutral(*m) for m in token_morphemes(token)]
        words = [(gold[i], found[i]) for i in range(len(starts)) if gold[i] and i not in unknown]
        right += [expected == predicted for expected, predicted in words]
        for score, width in ((tagged, 2), (segmented, 1)):
            wanted, given = (Counter(m[:width] for word in words for m in word[side]) for side in (0, 1))
            hits = (wanted & given).total()
            score += PRFScore(tp=hits, fp=given.total() - hits, fn=wanted.total() - hits)
    if not right:
        return dict.fromkeys(("morpheme_f", "word_acc", "segmentation_f"))
    return {
        "morpheme_f": tagged.fscore,
        "word_acc": sum(right) / len(right),
        "segmentation_f": segmented.fscore,
    }
