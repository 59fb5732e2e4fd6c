"""The MeCab tokenizer, and the analyses that it leaves for the components."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from spacy.tokens import Doc
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab

from ..features.units import KOREAN, Units
from ..korean.analysis import Analysis, analyse
from ..korean.mecab import DEFAULT_BINDING, parser
from .draft import Draft
from .lexemes import adapt_vocab

# Not in doc.user_data, which is copied at every update and serialised between processes.
_analyses: WeakKeyDictionary[Doc, Analysis] = WeakKeyDictionary()


class MecabTokenizer(DummyTokenizer):
    """Cuts text into MeCab's morphemes. `doc.text` is always the text as given."""

    def __init__(self, vocab: Vocab, binding: str = DEFAULT_BINDING) -> None:
        parser(binding)  # a wrong name fails here, not at the first text
        adapt_vocab(vocab)
        self.vocab = vocab
        self.binding = binding

    def __call__(self, text: str) -> Doc:
        analysis = analyse(text, self.binding)
        (doc,) = Draft(self.vocab, analysis).docs()
        _analyses[doc] = analysis
        return doc

    def __reduce__(self) -> tuple[Any, ...]:
        return MecabTokenizer, (self.vocab, self.binding)


def analysis_of(doc: Doc, binding: str) -> Analysis:
    """MeCab runs once for a Doc, whichever tokenizer made it."""
    analysis = _analyses.get(doc)
    if analysis is None or analysis.binding != binding:
        analysis = _analyses[doc] = analyse(doc.text, binding)
    return analysis


def forget_analysis(doc: Doc) -> None:
    _analyses.pop(doc, None)


def korean_units(docs: Sequence[Doc], binding: str) -> Units:
    return Units.stack(docs, KOREAN, [analysis_of(doc, binding).table for doc in docs])
