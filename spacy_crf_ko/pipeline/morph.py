"""`crf_morph`: tokens, morphemes, tags, lemmas and sentences."""

import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from numpy.typing import NDArray
from spacy.language import Language
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..crf.flat import Loss
from ..errors import InputError
from ..features.table import Floats
from ..features.units import Units
from ..formats.user_words import UserWord, phrase_words, read_user_words
from ..korean.spelling import Label
from ..morphology.dictionary import checked_word
from ..morphology.inventory import Inventory, learn_inventory
from ..morphology.matching import Spellings
from ..morphology.nodes import NO_LABEL, Edges, Ints, Nodes
from ..morphology.syllable_decoder import SyllableDecoder
from ..morphology.tokens import Tokens
from .base import CrfPipe, require_same_text
from .docs import analysis_of, read_docs
from .draft import Draft
from .morph_gold import gold_labels
from .transitions import Transitions
from .user_entities import settle_user_words

NO_MORPHEMES = "{} found no morphemes in its training data: give it KLUE-DP or CoNLL-U."
_compiling = threading.Lock()


class CrfMorphologizer(CrfPipe):
    """Cuts text into tokens and gives each its morphemes, tag and lemma. It holds the user dictionary."""

    makes_tokens = True

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str = "crf_morph",
        *,
        scorer: Callable[..., Any] | None = None,
        margin: float = 0.0,
    ) -> None:
        super().__init__(vocab, model, name, scorer)
        self.margin = margin
        self._words: dict[tuple[str, str], UserWord] = {}  # by word and tag
        self._uncompiled: list[UserWord] = []
        self._decoder: Any = None

    @property
    def label_data(self) -> Any:
        return self.cfg.get("inventory")

    @property
    def width(self) -> int:
        return len(self.decoder.inventory.columns)

    @property
    def user_words(self) -> tuple[UserWord, ...]:
        return tuple(self._words.values())

    @property
    def user_spellings(self) -> Spellings | None:
        return self.decoder.dictionary.spellings if self._words else None

    def add_word(self, word: str, tag: str = "", label: str = "", id: str = "", weight: float = 0.0) -> None:
        """Teach a word, by default a proper noun. With a `label` it becomes an entity, which `id` names."""
        self.add_entries([checked_word(UserWord(word, tag, label or "", id or "", weight), self._tags())])

    def add_words(self, source: str | Path | Iterable[Any]) -> int:
        """Add a file's words or an `entity_ruler` or its patterns, all or none. Returns how many."""
        if isinstance(source, str | PathLike):
            place, entries = f"{source}:", read_user_words(source)
        else:
            place, entries = (
                "pattern ",
                phrase_words(enumerate(getattr(source, "patterns", source), 1), "pattern "),
            )
        words, tags = [], self._tags()
        for number, entry in entries:
            try:
                words.append(checked_word(entry, tags))
            except InputError as error:
                raise InputError(f"{place}{number}: {error}") from None
        self.add_entries(words)
        return len(words)

    def _tags(self) -> list[str]:
        if not self.cfg["labels"]:
            raise InputError(f"{self.name} has no weights: train it, or use spacy_crf_ko.load().")
        return self.cfg["labels"]

    def add_entries(self, words: Sequence[UserWord]) -> None:
        """Add entries that are already checked, such as another component's `user_words`."""
        with _compiling:
            expected = len(self._words) + len(words)
            self._words.update((word[:2], word) for word in words)
            self._uncompiled += words
            if len(self._words) < expected:  # an entry was replaced
                self._decoder = None

    @property
    def decoder(self) -> SyllableDecoder:
        decoder = self._decoder
        if decoder is not None and not self._uncompiled:
            return decoder
        with _compiling:
            if self._decoder is None:
                self._tags()
                self._uncompiled = list(self._words.values())
                self._decoder = self._new_decoder()
            if self._uncompiled:
                self._decoder.dictionary.add(self._uncompiled)
                self._uncompiled = []
            return self._decoder

    def _new_decoder(self) -> Any:
        decoder = SyllableDecoder(Inventory(self.cfg["inventory"]))
        decoder.set_transitions(self.transitions.scores, self.cfg["temperature"])
        return decoder

    def refresh(self) -> None:
        if self._decoder is not None:
            self._decoder.set_transitions(self.transitions.scores, self.cfg["temperature"])

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: dict[str, Any] | None = None,
        min_count: int = 1,
    ) -> None:
        """`min_count` is how often a character must have a label for it to be a candidate there."""
        if labels is None:
            words = Counter(word[1:] for eg in get_examples() for word in gold_labels(eg.reference, eg.text))
            counts: Counter[tuple[str, Label]] = Counter()
            for (word, spelled), count in words.items():
                for pair in zip(word, spelled, strict=True):
                    counts[pair] += count
            if not counts:
                raise InputError(NO_MORPHEMES.format(self.name))
            labels = learn_inventory(counts, min_count)
        self.cfg["inventory"], self.cfg["labels"], self._decoder = labels, labels["tags"], None
        self.transitions = Transitions(2 * len(self.labels), 3 * len(self.labels))
        self.initialize_emitter(len(self.decoder.inventory.columns), get_examples(), nlp)

    def candidates(self, units: Units, edges: Edges, is_wide: bool = False) -> Nodes:
        """The lattice of some texts. A wide one keeps less likely readings too."""
        return self.decoder.candidates(units, self.emit(units), edges, is_wide)

    def annotate(self, draft: Draft) -> None:
        decoder, analysis, edges, parts = self.decoder, draft.analysis, draft.edges(marks_names=True), []
        for first, start, window in self.windows(draft.units):
            nodes = self.candidates(window, edges[start : start + len(window.values)])
            tokens, _ = decoder.decode(analysis, first, window, nodes, draft.wants_confidences)
            parts.append((first, tokens))
        draft.set_tokens(Tokens.join(parts, len(draft.texts)))
        if self._words:
            settle_user_words(draft, self._words)

    def _gold(self, examples: Sequence[Example], units: Units) -> Ints:
        """(N,) label ids. A spelling that the inventory lacks is unknown."""
        inventory = self.decoder.inventory
        gold = [NO_LABEL] * len(units)
        for example, offset in zip(examples, units.offsets.tolist(), strict=False):
            text = analysis_of(example.predicted, self.cfg["binding"]).text
            require_same_text(example, text)
            for start, word, labels in gold_labels(example.reference, text):
                gold[offset + start : offset + start + len(word)] = inventory.label_ids(labels)
        return np.array(gold, np.int32)

    def loss(self, examples: Sequence[Example], units: Units, scores: Floats) -> Loss:
        return self.decoder.loss(units, scores, self._gold(examples, units), self.margin)

    def judge(self, examples: Sequence[Example]) -> Callable[[], tuple[Floats, NDArray[np.bool_]]]:
        """A function that gives the tokens' confidences at the present temperature, and which are right."""
        draft = read_docs([example.predicted for example in examples], self.binding)
        analysis, units = draft.analysis, draft.units
        candidates = self.candidates(units, np.zeros(len(units), np.uint8))

        def decode() -> tuple[Tokens, Ints]:
            self.refresh()
            return self.decoder.decode(analysis, 0, units, candidates)

        tokens, path = decode()
        path = path[: tokens.runs.max(initial=0)]
        wanted = self._gold(examples, units)[candidates.starts[path]]
        wrong, unknown = (
            np.append(0, flags.cumsum()) for flags in (wanted != candidates.labels[path], wanted < 0)
        )
        first, end = tokens.runs
        judged = (unknown[first] == unknown[end]) & (first < end)
        return lambda: (decode()[0].confidences[judged], (wrong[first] == wrong[end])[judged])

    def saved_parts(self) -> dict[str, Callable[[], bytes]]:
        return super().saved_parts() | {"words": lambda: zlib.compress(srsly.msgpack_dumps(self.user_words))}

    def loaded_parts(self) -> dict[str, Callable[[bytes], Any]]:
        self._decoder = None
        return super().loaded_parts() | {"words": self._load_words}

    def _load_words(self, data: bytes) -> None:
        saved = srsly.msgpack_loads(zlib.decompress(data), use_list=False)
        # Format 1 has no `is_literal`, and its words all are.
        words = (UserWord._make((*fields, True)[: len(UserWord._fields)]) for fields in saved)
        self._words = {word[:2]: word for word in words}
