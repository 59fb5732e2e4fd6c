"""`crf_morph` with a word lattice, as in the bundled pipeline."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from numpy.typing import NDArray
from spacy.language import Language
from spacy.training import Example
from thinc.api import Model, Optimizer, Shim

from ..errors import InputError
from ..features.table import Floats
from ..features.units import Units
from ..formats.records import Record
from ..korean.conventions import check_tags
from ..korean.mecab import DEFAULT_BINDING
from ..korean.spelling import UNANALYSED, cleaned
from ..morphology.nodes import Edges, Nodes
from ..morphology.word_counts import Knowledge, count_tokens, learn_word_list
from ..morphology.word_decoder import WordDecoder
from ..morphology.word_gold import RIGHT, WRONG
from ..morphology.word_list import WordList
from ..morphology.word_model import WordModel
from .base import require_same_text
from .docs import read_docs
from .morph import NO_MORPHEMES, CrfMorphologizer
from .morph_gold import gold_words

NAME = "crf_words"


class WordShim(Shim):
    """Holds the word model, since Thinc's optimizers would update all of it at every step."""

    def __init__(self, learn_rate: float, sizes: tuple[int, int, int]) -> None:
        super().__init__(None)
        self.learn_rate, self.sizes = learn_rate, sizes
        self.words: WordModel | None = None

    def finish_update(self, optimizer: Any) -> None:
        if self.words:
            self.words.step(self.learn_rate)

    def to_device(self, device_type: str, device_id: int) -> None:
        """The model stays on the CPU."""

    def to_bytes(self) -> bytes:
        return srsly.msgpack_dumps(self.words and self.words.to_dict())

    def from_bytes(self, data: bytes) -> "WordShim":
        saved = srsly.msgpack_loads(data)
        self.words = saved and WordModel.from_dict(saved)
        return self


def build_words(learn_rate: float, quick_bits: int, context_bits: int, leaning_words: int) -> Model:
    """It scores words and not characters, so only `crf_morph` can use it."""
    shim = WordShim(learn_rate, (quick_bits, context_bits, leaning_words))
    return Model(
        NAME, _refuse, dims={"nO": None}, attrs={"dropout_rate": 0.0, "reads_docs": False}, shims=[shim]
    )


def _refuse(model: Model, units: Units, is_train: bool) -> Any:
    raise InputError("spacy_crf_ko.Words.v1 gives no scores for characters: only crf_morph can use it.")


class WordMorphologizer(CrfMorphologizer):
    """Its lattice holds whole words, which come from a word list that is saved with it."""

    decoder: WordDecoder  # type: ignore[assignment]

    @property
    def label_data(self) -> Any:
        return self.labels

    @property
    def width(self) -> int:
        return len(self.labels)

    @property
    def word_list(self) -> WordList:
        return self.model.shims[0].words.words  # type: ignore[attr-defined]

    def _new_decoder(self) -> Any:
        decoder = WordDecoder(self.model.shims[0].words)  # type: ignore[attr-defined]
        decoder.refresh(self.cfg["temperature"])
        return decoder

    def refresh(self) -> None:
        if self._decoder is not None:
            self._decoder.refresh(self.cfg["temperature"])

    def candidates(self, units: Units, edges: Edges, is_wide: bool = False) -> Nodes:
        return self.decoder.candidates(units, edges, is_wide)

    def initialize(  # type: ignore[override]
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        word_list: str | None = None,
        min_count: int = 2,
    ) -> None:
        """`word_list` is a saved list's file. Without it, words seen `min_count` times are listed."""
        if word_list:
            words = WordList.from_dict(srsly.read_msgpack(Path(word_list)))
        else:
            counts = Counter(
                (cleaned(text[start:end]), tuple((form, tag) for form, tag in morphemes))
                for example in get_examples()
                for text in [example.text]
                for start, end, morphemes in gold_words(example.reference)
            )
            if not (tokens := count_tokens(counts)):
                raise InputError(NO_MORPHEMES.format(self.name))
            spellings: Counter[str] = Counter()
            for (spelling, _), count in counts.items():
                spellings[spelling] += count
            words = learn_word_list(tokens, spellings, min_count, Knowledge())
        shim: Any = self.model.shims[0]
        shim.words = WordModel.untrained(words, *shim.sizes)
        self.cfg["labels"], self._decoder = words.tags, None
        self.cfg["binding"] = getattr(getattr(nlp, "tokenizer", None), "binding", DEFAULT_BINDING)
        self.model.set_dim("nO", self.width, force=True)

    def learn(self, units: Units, get_loss: Callable[..., Any], drop: float) -> float:
        """There are no scores to hand to `get_loss`, which gathers the gradients itself."""
        return get_loss(units, drop)

    def _gold_words(self, examples: Sequence[Example]) -> list[Any]:
        for example in examples:
            require_same_text(example, example.text)
        return self._checked([gold_words(example.reference) for example in examples])

    def _checked(self, gold: list[Any]) -> list[Any]:
        tags = {tag for words in gold for word in words for _, tag in word[2]}
        check_tags(tags.difference(("", *UNANALYSED)), self.labels)  # no path spells a word with one of those
        return gold

    def loss(self, examples: Sequence[Example], units: Units, drop: float) -> float:  # type: ignore[override]
        return self.decoder.learn(units, self._gold_words(examples), self.margin, drop)

    def record_loss(self, records: Sequence[Record], units: Units, drop: float) -> float:
        return self.decoder.learn(
            units, self._checked([record.words or () for record in records]), self.margin, drop
        )

    def finish_update(self, sgd: Optimizer) -> None:
        self.model.finish_update(sgd)
        self.refresh()

    def compact(self) -> None:
        self.decoder.model.compact()
        self.refresh()

    def judge(self, examples: Sequence[Example]) -> Callable[[], tuple[Floats, NDArray[np.bool_]]]:
        draft = read_docs([example.predicted for example in examples], self.binding)
        analysis, units = draft.analysis, draft.units
        plain = WordDecoder(self.decoder.model)  # the gold knows no user words
        candidates = plain.candidates(units, np.zeros(len(units), np.uint8), is_wide=True)
        verdicts = plain.judged(units, self._gold_words(examples)).verdicts[candidates.labels]

        def judged() -> tuple[Floats, NDArray[np.bool_]]:
            plain.refresh(self.cfg["temperature"])
            tokens, path = plain.decode(analysis, 0, units, candidates)
            first, end = tokens.runs
            chosen = verdicts[path[first[first < end]]]
            is_known = np.isin(chosen, (WRONG, RIGHT))
            return tokens.confidences[first < end][is_known], chosen[is_known] == RIGHT

        return judged
