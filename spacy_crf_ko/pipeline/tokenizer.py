"""The MeCab tokenizer."""

from typing import Any

from spacy.tokens import Doc
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab

from ..korean.analysis import Layout
from ..korean.mecab import DEFAULT_BINDING, parser
from .docs import LAYOUT, DocWriter, keep_analysis
from .draft import Draft
from .lexemes import adapt_vocab


class MecabTokenizer(DummyTokenizer):
    """Cuts text into MeCab's morphemes. `doc.text` is always the text as given."""

    def __init__(self, vocab: Vocab, binding: str = DEFAULT_BINDING, layout: Layout = Layout.WRAPPED) -> None:
        parser(binding)  # a wrong name fails here, not at the first text
        adapt_vocab(vocab)
        self.vocab = vocab
        self.binding, self.layout = binding, layout
        vocab.cfg.setdefault(LAYOUT, layout)  # type: ignore[attr-defined]
        self.writer = DocWriter()

    def __call__(self, text: str) -> Doc:
        draft = Draft([text], self.binding, self.layout)
        (doc,) = self.writer.build(draft, self.vocab)
        keep_analysis(doc, draft.analysis)
        return doc

    def __reduce__(self) -> tuple[Any, ...]:
        return MecabTokenizer, (self.vocab, self.binding, self.layout)
