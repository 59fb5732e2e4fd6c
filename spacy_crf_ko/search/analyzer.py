"""Morphemes and search terms for plain strings, with no Docs and no entities."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..batching import batches
from ..bundled import open_pipeline
from ..errors import InputError
from ..formats.user_words import UserWord
from ..korean.headwords import Piece, find_headwords
from ..korean.joining import join_morphemes
from ..korean.tagset import Morpheme
from ..morphology.tokens import Tokens
from ..pipeline.docs import layout_of
from ..pipeline.draft import Draft
from ..pipeline.morph import CrfMorphologizer
from ..processes import map_texts, process_count
from .negation import with_negation
from .terms import find_nouns, find_terms, fold

Texts = str | Iterable[str]
_BATCH_CHARACTERS = 50_000
_MOST_ANALYSES, _LONGEST_RANKED = 1000, 2000
LIGHT_VERBS = frozenset(("하다", "못하다", "되다", "있다", "없다", "같다", "대하다", "위하다", "통하다"))


class Analyzer:
    """Each method takes a string and gives a list, or takes many strings and gives a list for each.

    `model` is a pipeline's folder or package, or a loaded pipeline, whose user words are then shared.
    `n_jobs` is the number of processes for many strings, as in scikit-learn: -1 is every core.
    """

    def __init__(self, model: str | Path | Language | None = None, *, n_jobs: int | None = None) -> None:
        process_count(n_jobs)  # a wrong number fails here
        self.n_jobs = n_jobs
        if isinstance(model, str | Path) and Path(model).exists():
            model = Path(model).resolve()  # a pickle may be opened from another folder
        self._model = model
        self._borrowed = model is None  # the bundled component serves all Analyzers until one adds a word
        self._morph = _bundled(()) if model is None else _morphologizer(model)

    def morphs(self, text: Texts) -> list[Any]:
        """Every morpheme: 했다 → 하, 였, 다."""
        return self._map(_forms, text)

    def pos(self, text: Texts, *, join: bool = False) -> list[Any]:
        """(morpheme, tag) pairs, or with `join` strings such as 학교/NNG."""
        return self._map(partial(_pairs, join), text)

    def nouns(self, text: Texts) -> list[Any]:
        """Common and proper nouns, each with its affixes: 비대면, 가능성, 2차전지."""
        return self._map(find_nouns, text)

    def lemmas(self, text: Texts) -> list[Any]:
        """The words as a dictionary lists them, without particles and endings: 공부했어요 → 공부하다."""
        return self._map(_lemmas, text)

    def terms(
        self,
        text: Texts,
        *,
        tags: Collection[str] | None = None,
        stop_words: Collection[str] = LIGHT_VERBS,
        offsets: bool = False,
        negation: bool = False,
    ) -> list[Any]:
        """Content words for an index: in dictionary form, lower case, and compounds with their parts.

        `tags` keeps the terms whose tag starts with one of them. With `offsets`, each is a `Term`.
        With `negation`, both 안 좋아요 and 좋지 않아요 give "안 좋다".
        """
        prefixes = ("",) if tags is None else tuple(map(str.upper, _several(tags)))
        stops = stop_words if stop_words is LIGHT_VERBS else set(map(fold, _several(stop_words)))
        return self._map(partial(_terms, self._morph.binding, prefixes, stops, offsets, negation), text)

    def analyses(self, text: Texts, n: int = 5) -> list[Any]:
        """Up to `n` analyses, the likeliest first. Each is pairs as from `pos`, and a probability."""
        if not (isinstance(n, int) and 1 <= n <= _MOST_ANALYSES):
            raise InputError(f"n is a whole number from 1 to {_MOST_ANALYSES}, not {n!r}.")
        if not isinstance(text, str):
            return [self.analyses(one, n) for one in _strings(text)]
        if len(text) > _LONGEST_RANKED:
            raise InputError(
                f"A text of {len(text):,} characters is too long to rank: give one sentence at a time."
            )
        morph, draft = self._morph, Draft([text], self._morph.binding, layout_of(self._morph.vocab))
        candidates = morph.candidates(draft.units, draft.edges(), is_wide=True)
        found: dict[tuple[Morpheme, ...], float] = defaultdict(float)
        # Two paths may cut the same morphemes into different tokens.
        for tokens, probability in morph.decoder.ranked(draft.analysis, candidates, 2 * n):
            found[tuple(_pairs(False, next(_pieces([text], tokens))))] += probability
        ranked = sorted(found.items(), key=lambda item: -item[1])[:n]
        return [(list(pairs), min(probability, 1.0)) for pairs, probability in ranked]

    def join(self, morphemes: Iterable[Morpheme | str]) -> str:
        """The text of (form, tag) pairs, or of strings such as 걷/VV. Verbs conjugate and particles agree."""
        return join_morphemes(map(_morpheme, morphemes))

    def add_word(self, word: str, tag: str = "", weight: float = 0.0) -> None:
        """Teach a word, by default a proper noun."""
        self._own_morph().add_word(word, tag, weight=weight)

    def add_words(self, path: str | Path) -> int:
        """Add the words of a user dictionary file. Returns how many there were."""
        return self._own_morph().add_words(path)

    def _own_morph(self) -> CrfMorphologizer:
        if self._borrowed:
            self._morph, self._borrowed = _with_words(_morphologizer(None), self._morph.user_words), False
        return self._morph

    def _map(self, read: Callable[[list[Piece]], list[Any]], text: Texts) -> list[Any]:
        if isinstance(text, str):
            return read(next(self._pieces([text])))
        parts = batches(_strings(text), _BATCH_CHARACTERS)
        return list(chain.from_iterable(map_texts(partial(self._read, read), parts, self.n_jobs)))

    def _read(self, read: Callable[[list[Piece]], list[Any]], texts: list[str]) -> list[Any]:
        return list(map(read, self._pieces(texts)))

    def _pieces(self, texts: list[str]) -> Iterator[list[Piece]]:
        draft = Draft(texts, self._morph.binding, layout_of(self._morph.vocab))
        draft.wants_confidences = draft.wants_sentences = False
        self._morph.annotate(draft)
        assert draft.tokens is not None
        return _pieces(texts, draft.tokens)

    def __getstate__(self) -> tuple[Any, ...]:
        return self._model, self._morph.user_words, self.n_jobs

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._model, words, self.n_jobs = state
        self._borrowed = self._model is None
        self._morph = _bundled(words) if self._borrowed else _with_words(_morphologizer(self._model), words)


def _pieces(texts: list[str], tokens: Tokens) -> Iterator[list[Piece]]:
    spans = zip(tokens.readings, *tokens.bounds.tolist(), strict=True)
    for text, (first, last) in zip(texts, pairwise(tokens.offsets.tolist()), strict=True):
        yield [
            (form or text[start:end], tag, start, end)
            for reading, start, end in islice(spans, last - first)
            for form, tag in reading.morphemes
        ]


def _morpheme(given: Any) -> Morpheme:
    match given.rpartition("/")[::2] if isinstance(given, str) else given:
        case (str(form), str(tag)) if form and tag:
            return form, tag
    raise InputError(
        f"join takes a list of (form, tag) pairs or of strings such as 걷/VV, and {given!r} is neither."
    )


# Named functions, as they may be sent to another process.
def _forms(pieces: list[Piece]) -> list[str]:
    return [piece[0] for piece in pieces]


def _lemmas(pieces: list[Piece]) -> list[str]:
    return [word.text for word in find_headwords(pieces)]


def _pairs(join: bool, pieces: list[Piece]) -> list[Any]:
    return [f"{piece[0]}/{piece[1]}" if join else piece[:2] for piece in pieces]


def _terms(
    binding: str,
    prefixes: tuple[str, ...],
    stops: Collection[str],
    offsets: bool,
    negation: bool,
    pieces: list[Piece],
) -> list[Any]:
    terms = find_terms(pieces, binding)
    return [
        term if offsets else term.text
        for term in (with_negation(terms, pieces) if negation else terms)
        if term.text not in stops and term.tag.upper().startswith(prefixes)
    ]


def _morphologizer(model: str | Path | Language | None) -> CrfMorphologizer:
    unneeded = ["crf_identifiers", "crf_ner", "crf_things", "crf_spacer"]
    nlp = model if isinstance(model, Language) else open_pipeline(model, exclude=unneeded)
    for _, component in nlp.components:
        if isinstance(component, CrfMorphologizer):
            return component
    raise InputError("An Analyzer needs a pipeline with a crf_morph component.")


@lru_cache(maxsize=2)
def _bundled(words: tuple[UserWord, ...]) -> CrfMorphologizer:
    """Kept, as scikit-learn and joblib copy an Analyzer for every task."""
    return _with_words(_morphologizer(None), words)


def _with_words(morph: CrfMorphologizer, words: tuple[UserWord, ...]) -> CrfMorphologizer:
    morph.add_entries(words)
    return morph


def _several(strings: Collection[str]) -> Collection[str]:
    return [strings] if isinstance(strings, str) else strings


def _strings(texts: Any) -> Iterator[str]:
    for number, text in enumerate(texts if isinstance(texts, Iterable) else [texts], 1):
        if not isinstance(text, str):
            raise InputError(f"Text {number} is {type(text).__name__}, not a string.")
        yield text
