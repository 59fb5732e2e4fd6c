"""`crf_spacer`: word spacing as SBME tags on the characters of a text without its spaces."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..errors import InputError
from ..features.units import Units
from ..kernels.arrays import Floats
from ..korean.analysis import CHAR, KIND, LAST, MIDDLE, ONLY, PLACE, TAG, analyse_all
from ..korean.cleaning import SYLLABLE
from ..korean.hashing import hash_text
from ..korean.spacing import CUT, FREE, JOIN, Rules, Unspaced, squeeze
from ..morphology.matching import DISTINCTIVE, Spellings
from .chain_pipe import ChainPipe
from .draft import Draft
from .morph import CrfMorphologizer
from .user_data import SPACED_TEXT

S, B, M, E = range(4)  # a word begins at S or B
_WORD_LENGTH = 3.6  # characters, in carefully spaced text
_LEAST_OMITTED = 0.03  # the share of its spaces that even such text is taken to lack
_USUAL_LENGTH, _RUN_ON = 5, 0.15  # each character past this length takes this share off the trust in a word
_NOUN_TAGS = ("NNG", "NNP", "SL", "SH", "XSN", "XPN")
_WORD_BONUS = 3.0  # for beginning a word where a user word does


class CrfSpacer(ChainPipe):
    reads_late = True

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str = "crf_spacer",
        *,
        scorer: Callable[..., Any] | None = None,
        margin: float = 0.0,
        trust_spaces: bool = True,
        nlp: Language | None = None,
    ) -> None:
        super().__init__(vocab, model, name, scorer, margin)
        self.trust_spaces = trust_spaces
        self.nlp = nlp  # whose crf_morph, even if it is disabled, holds the user dictionary

    @property
    def tags(self) -> tuple[str, ...]:
        return ("S", "B", "M", "E")

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        self.initialize_chain(get_examples(), nlp)
        self.cfg["counts_slips"] = True  # a model of format 1 keeps its results

    def units(self, docs: Sequence[Doc]) -> Units:
        return self._read([doc.text for doc in docs])[1]

    def _read(self, texts: Sequence[str]) -> tuple[list[Unspaced], Units]:
        analysis = analyse_all(list(map(squeeze, texts)), self.cfg["binding"])
        tables = (analysis.table[first:last] for first, last in pairwise(analysis.offsets.tolist()))
        return list(map(Unspaced.at, texts, analysis.texts, tables)), Units.of(analysis)

    def space(self, texts: Iterable[str], trust_spaces: bool | None = None) -> list[str]:
        """Return each text with its words spaced. No Doc is made, so this is the fastest way."""
        if isinstance(texts, str):
            raise TypeError("space takes a list of texts: write space([text]).")
        texts = list(texts)
        for number, text in enumerate(texts, 1):
            if not isinstance(text, str):
                raise InputError(f"Text {number} is {type(text).__name__}, not a string.")
        if not texts:
            return []
        trust_spaces = self.trust_spaces if trust_spaces is None else trust_spaces
        readings, units = self._read(texts)
        scores = self.emit(units)
        rules = np.concatenate([reading.rules(trust_spaces) for reading in readings])
        scores[rules == JOIN, :M] = scores[rules == CUT, M:] = -np.inf
        gaps = np.concatenate([reading.gaps for reading in readings])
        if trust_spaces and gaps.any():
            scores[:, :M] += self._doubts(readings, units, scores, rules)[:, None]
        begins_word = self.chain().viterbi(scores, units.offsets) < M
        if spellings := self._user_spellings():
            for start, begins in _listed_words(spellings, units, begins_word, gaps):
                scores[start, :M] += _WORD_BONUS
                for unit, is_cut in enumerate(begins, start + 1):
                    if rules[unit] == FREE:
                        scores[unit, slice(M, None) if is_cut else slice(M)] = -np.inf
            begins_word = self.chain().viterbi(scores, units.offsets) < M
        bounds = pairwise(units.offsets.tolist())
        return [r.spaced(begins_word[start:end]) for r, (start, end) in zip(readings, bounds, strict=True)]

    def _doubts(self, readings: list[Unspaced], units: Units, scores: Floats, rules: Rules) -> Floats:
        """(N,) how far the typed spaces speak against another before each unit, as a score of at most 0."""
        owners = np.repeat(np.arange(len(readings)), np.diff(units.offsets))
        widening = 1 + self.margin / 2  # of the scores, by training with a margin
        doubts = (np.array(list(map(_log_omitted, readings)), np.float32) * widening)[owners]
        if not self.cfg.get("counts_slips"):
            return doubts
        # A slip is a space that the model would add and is no matter of style. Few mean a careful writer.
        is_style = _is_style(units)
        is_slip = (self.chain().viterbi(scores, units.offsets) < M) & (rules == FREE) & ~is_style
        slips, typed = np.bincount(owners, is_slip) + 0.5, [np.count_nonzero(r.gaps) for r in readings]
        slipped = np.log(slips / (slips + typed))[owners]
        # Even a careful writer may run several words together, which makes one long word.
        words = np.cumsum(rules == CUT)
        care = np.clip(1 - _RUN_ON * (np.bincount(words)[words] - _USUAL_LENGTH), 0, 1)
        return np.where(is_style, doubts + 2 * slipped, care * (doubts + slipped))

    def _user_spellings(self) -> Spellings | None:
        components = self.nlp.components if self.nlp else ()
        return next((c.user_spellings for _, c in components if isinstance(c, CrfMorphologizer)), None)

    def annotate(self, draft: Draft) -> None:
        for data, text in zip(draft.user_data, self.space(draft.texts), strict=True):
            data[SPACED_TEXT] = text

    def gold_tags(self, examples: Sequence[Example], units: Units) -> NDArray[np.bool_]:
        """The reference's spaces are right; the predicted Doc may have any."""
        begins = []
        for example, (start, end) in zip(examples, pairwise(units.offsets.tolist()), strict=True):
            given = squeeze(example.predicted.text)
            # Docs made from words end in a space, which says nothing.
            gold = example.reference.text.rstrip() + given[len(given.rstrip()) :]
            if squeeze(gold) != given:
                raise InputError(
                    f"An Example's texts differ in more than spaces: {given[:60]!r} against {gold[:60]!r}."
                )
            begins.append(Unspaced.at(gold, given, units.values[start:end]).rules(True) == CUT)
        first = np.concatenate(begins)
        last = np.append(first[1:], True)
        return np.stack([first & last, first & ~last, ~first & ~last, ~first & last], axis=1)


def _listed_words(
    spellings: Spellings, units: Units, begins_word: NDArray[np.bool_], gaps: NDArray[np.int64]
) -> Iterator[tuple[int, list[bool]]]:
    """The first unit of each user word, and whether its entry has a space before each of the others.

    Of overlapping words the first and longest counts. A short word is often there by chance, so it counts
    only where the model, whose choice is the (N,) `begins_word`, begins a word too.
    """
    table, reached = units.values, 0
    matches = spellings.match(table, units.offsets, np.zeros(len(table), np.uint8)).tolist()
    for start, end, number in sorted(matches, key=lambda match: (match[0], -match[1])):
        text, _, guides_spacer = spellings.listed[number]
        is_whole = not gaps[start + 1 : end].any()
        if not isinstance(text, str):
            text, is_meant = "_" * (end - start), is_whole
        else:
            ends_well = end - start > 2 or table[end - 1, PLACE] in (LAST, ONLY)
            is_meant = end - start >= DISTINCTIVE or (is_whole and begins_word[start] and ends_well)
        if guides_spacer and is_meant and start >= reached:
            reached = end
            yield start, [place == 0 for word in text.split() for place in range(len(word))][1:]


def _is_style(units: Units) -> NDArray[np.bool_]:
    """(N,) whether careful writers differ over a space before each unit.

    They do inside compounds and beside marks, digits and letters, but not after a stop that follows Hangul.
    """
    table = units.values
    is_noun = (table[:, TAG, None] == list(map(hash_text, _NOUN_TAGS))).any(1)
    is_hangul, is_stop = table[:, KIND] == SYLLABLE, (table[:, CHAR, None] == list(b".,?!")).any(1)
    is_style = (table[:, PLACE] == MIDDLE) | (table[:, PLACE] == LAST)
    is_style[1:] |= (is_noun[1:] & is_noun[:-1]) | ~(is_hangul[1:] & is_hangul[:-1])
    is_stop[units.offsets[units.offsets < len(table)]] = False  # the Hangul before it is another text's
    is_style[2:] &= ~(is_hangul[:-2] & is_stop[1:-1] & is_hangul[2:])
    return is_style


def _log_omitted(reading: Unspaced) -> float:
    """The more spaces a writer has typed, the less likely it is that any other was left out."""
    expected = len(reading.table) / _WORD_LENGTH - 1
    return math.log(max(1 - np.count_nonzero(reading.gaps) / max(expected, 1), _LEAST_OMITTED))


def score_words(found: Iterable[str], expected: Iterable[str]) -> PRFScore:
    """A word is right when both of its ends are."""
    score = PRFScore()
    for texts in zip(found, expected, strict=True):
        score.score_set(*(set(pairwise(accumulate(map(len, text.split()), initial=0))) for text in texts))
    return score


def score_spacing(examples: Iterable[Example], **_: Any) -> dict[str, float]:
    examples = list(examples)
    score = score_words(
        (example.predicted.user_data.get(SPACED_TEXT, example.predicted.text) for example in examples),
        (example.reference.text for example in examples),
    )
    return {"spacing_p": score.precision, "spacing_r": score.recall, "spacing_f": score.fscore}
