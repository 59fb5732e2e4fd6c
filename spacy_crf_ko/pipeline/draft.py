"""The Draft: a batch of texts and all that the components have found in them."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..features.units import Units
from ..kernels.arrays import Bools, offsets_of
from ..kernels.compiling import inner_kernel, kernel
from ..korean.analysis import START, Analysis, Layout, Offsets, Table
from ..korean.cleaning import code_points
from ..korean.hashing import Codes, hash_codes
from ..korean.mecab import DEFAULT_BINDING
from ..korean.mecab_tokens import mecab_tokens
from ..morphology.nodes import FIXED_EDGE, GUESSED_EDGE, IN_NAME, Edges
from ..morphology.tokens import SENTENCE_START, Longs, Tokens
from ..sentences.lines import analyse_laid_out
from ..sentences.marking import mark_sentences, mend_split_words
from ..sentences.unwrapping import Unwrapped

_REMEMBERED = 1 << 15  # words
_PERSON = "PS"
_SURE = 0.7  # the least confidence of a person who overrules the morphology


class Mention(NamedTuple):
    """An entity, or another labelled span, by its characters in one text.

    The label "" marks text that another component has blocked from being an entity.
    """

    start: int
    end: int
    label: str
    confidence: float | None = None
    guessed: bool = False  # by a model, so that a user word may replace it
    id: str = ""


class Draft:
    """B texts and their annotations. Each component adds to it in its `annotate` method.

    Docs, strings and records are all made from a finished draft. It holds no Vocab, so it
    leaves no strings behind and can be sent from one process to another.
    """

    def __init__(
        self, texts: Sequence[str], binding: str = DEFAULT_BINDING, layout: Layout = Layout.WRAPPED
    ) -> None:
        self.texts, self.binding, self.layout = texts, binding, layout
        self.entities: list[list[Mention]] = [[] for _ in texts]  # each text's are sorted and disjoint
        self.has_all_entities = False  # else the text between them is of unknown status
        self.spans: dict[str, list[list[Mention]]] = {}  # by span group, then by text
        self.cuts: list[tuple[int, int]] = []  # (text, character) where a given Doc needs a token to begin
        self.tokens: Tokens | None = None  # until crf_morph has run, MeCab's serve
        self.named_tokens: dict[int, list[int]] = {}  # by text: the tokens that are user words with an id
        self.parse: list[tuple[str, int]] = []  # each token's relation and head, if a parser has run
        self.user_data: list[dict[Any, Any]] = [{} for _ in texts]  # to be added to each Doc's

        self.wants_confidences = True  # of tokens; without them crf_morph is faster
        self.wants_sentences = True
        # If this is above 0, crf_ner lists every span that is so likely, even off its best path.
        self.rival_floor = 0.0
        self.rivals: dict[int, list[Mention]] = {}  # by text

        self.docs: Sequence[Any] = ()  # if the texts came as Docs; only an emitter may read them
        self.analyse: Callable[[], Analysis] | None = None  # a quicker way to MeCab's analysis
        self._analysis: Analysis | None = None
        self._units: Units | None = None
        self._mecab_tokens: tuple[Offsets, Longs] | None = None

    @property
    def analysis(self) -> Analysis:
        """MeCab's reading of the texts' N units, made when it is first needed."""
        if self._analysis is None:
            self._analysis = (
                self.analyse() if self.analyse else analyse_laid_out(self.texts, self.binding, self.layout)
            )
        return self._analysis

    def unwrapped(self) -> list[Unwrapped]:
        """Each text with its wrapped lines joined."""
        texts = list(map(Unwrapped, self.texts))
        if any("\n" in text for text in self.texts):
            for number, wraps in groupby(self.analysis.wraps, lambda wrap: wrap.text):
                texts[number] = Unwrapped.of(self.texts[number], wraps)
        return texts

    @property
    def units(self) -> Units:
        if self._units is None:
            self._units = Units.of(self.analysis, self.docs)
        return self._units

    def set_tokens(self, tokens: Tokens) -> None:
        """Take the tokens that a component cut from the units, and mark where sentences start."""
        analysis = self.analysis
        self.tokens = mend_split_words(analysis, tokens) if analysis.wraps else tokens
        if self.wants_sentences:
            mark_sentences(analysis, self.tokens)

    def add_entities(self, text: int, found: Iterable[Mention]) -> None:
        """Add those of one text's disjoint entities that overlap none that it has."""
        present = self.entities[text]
        if present:
            taken = bytearray(len(self.texts[text]))
            for entity in present:
                taken[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
            found = [entity for entity in found if 1 not in taken[entity.start : entity.end]]
        present += found
        present.sort()

    def taken(self) -> Bools:
        """(N,) whether a unit lies in an entity, or is blocked from one."""
        units = self.units
        taken = np.zeros(len(units.values), np.bool_)
        for text, entities in enumerate(self.entities):
            for entity in entities:
                taken[slice(*units.covering(text, entity.start, entity.end))] = True
        return taken

    def edges(self, marks_names: bool = False) -> Edges:
        """(N,) where a token must begin, to fit the entities, the spans and the `cuts`.

        With `marks_names`, the units of the people that a model is sure of are also flagged IN_NAME.
        """
        places: list[int] = []
        for text, entities in enumerate(self.entities):
            for start, end, label, confidence, guessed, _ in entities:
                is_name = marks_names and guessed and label == _PERSON and (confidence or 0) >= _SURE
                places += text, start, end, GUESSED_EDGE if guessed else FIXED_EDGE, IN_NAME if is_name else 0
        for group in self.spans.values():
            for text, spans in enumerate(group):
                for span in spans:
                    places += text, span.start, span.end, GUESSED_EDGE if span.guessed else FIXED_EDGE, 0
        for text, cut in self.cuts:
            places += text, cut, cut, FIXED_EDGE, 0
        analysis = self.analysis
        edges = np.zeros(len(analysis.table), np.uint8)
        if places:
            _mark_edges(analysis.table, analysis.offsets, np.array(places, np.int64), edges)
        return edges

    def token_bounds(self) -> tuple[Offsets, Longs]:
        """(B + 1,) each text's first token, and an array whose first two rows are the T starts and ends."""
        if self.tokens is not None:
            return self.tokens.offsets, self.tokens.rows
        return self._mecab_tokens or mecab_tokens(self.analysis, self.edges())

    def sentence_starts(self) -> Longs:
        """The tokens that start a sentence other than their text's first. None does inside an entity."""
        if self.tokens is None:
            return np.zeros(0, np.int64)
        starts, offsets = self.tokens.bounds[0], self.tokens.offsets
        is_start = self.tokens.rows[SENTENCE_START] == 1
        is_start[offsets[:-1][offsets[:-1] < len(starts)]] = False
        later = np.flatnonzero(is_start)
        texts = offsets.searchsorted(later, "right") - 1
        for t, text, start in zip(later.tolist(), texts.tolist(), starts[later].tolist(), strict=True):
            entities = self.entities[text]
            before = bisect_left(entities, (start,))
            is_start[t] = not before or entities[before - 1].end <= start
        return np.flatnonzero(is_start)

    def words(self, offsets: Offsets, bounds: Longs) -> tuple[list[str], Longs]:
        """The texts of the T `token_bounds`, few of them twice, and (2, T) numbers for each token.

        Those are the index of its text, and 1 if a space follows it.
        """
        if self._analysis is None:
            typed, bases = code_points(self.texts), offsets_of(map(len, self.texts))
        else:
            typed, bases = self._analysis.typed, self._analysis.bases
        found, joined = np.empty((4, bounds.shape[1]), np.int64), "".join(self.texts)
        starts, ends = found[2:, : _find_words(typed, bases, offsets, bounds, found)].tolist()
        return [joined[start:end] for start, end in zip(starts, ends)], found[:2]  # noqa: B905

    def release_analysis(self) -> None:
        """Let go of MeCab's table, which is far larger than the results. Nothing more may be added."""
        if self.tokens is None:
            self._mecab_tokens = self.token_bounds()
        self._analysis = self._units = None


@inner_kernel
def _mark_edges(table: Table, offsets: Offsets, places: NDArray[np.int64], edges: Edges) -> None:
    """`places` is flat: each span's text, first and end character, kind of edge, and a flag for its units."""
    for p in range(0, len(places), 5):
        text, start, end, edge, flag = places[p], places[p + 1], places[p + 2], places[p + 3], places[p + 4]
        unit, high = offsets[text], offsets[text + 1]
        while unit < high:  # the first unit that starts at the character or after it
            middle = (unit + high) // 2
            unit, high = (middle + 1, high) if table[middle, START] < start else (unit, middle)
        for i in range(unit, offsets[text + 1]):
            is_past = table[i, START] >= end
            if i == unit or is_past:
                edges[i] = edges[i] & IN_NAME | max(edges[i] & ~IN_NAME, edge)
            if is_past:
                break
            edges[i] |= flag


@kernel
def _find_words(typed: Codes, bases: Offsets, offsets: Offsets, bounds: Longs, found: Longs) -> int:
    """Fill (4, T) `found` with the rows of `Draft.words`, and where in `typed` each word starts and ends.

    Returns the number of words.
    """
    latest = np.zeros(min(bounds.shape[1], _REMEMBERED), np.int32)  # the last word with each hash
    indices, spaces, starts, ends = found[0], found[1], found[2], found[3]
    count = 0
    for text in range(len(offsets) - 1):
        base, last = bases[text], offsets[text + 1]
        for t in range(offsets[text], last):
            starts[count], ends[count] = start, end = base + bounds[0, t], base + bounds[1, t]
            slot = hash_codes(typed, start, end) * len(latest) >> 32
            word = latest[slot]
            is_known = word < count and ends[word] - starts[word] == end - start
            for k in range(end - start if is_known else 0):
                is_known &= typed[starts[word] + k] == typed[start + k]
            if not is_known:
                latest[slot], count = count, count + 1
            indices[t] = latest[slot]
            spaces[t] = end < (base + bounds[0, t + 1] if t + 1 < last else bases[text + 1])
    return count
