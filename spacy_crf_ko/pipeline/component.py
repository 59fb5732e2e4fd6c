"""The base of every component: it annotates a Draft, and spaCy's methods for Docs follow from that."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any

from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.util import raise_error

from ..batching import batches
from .docs import DocWriter, read_docs
from .draft import Draft

_BATCH_TOKENS = 8_000  # the longer Docs wait in a batch, the more the garbage collector works
_DOC_METHODS = frozenset(("predict", "set_annotations", "pipe", "__call__"))


class DraftComponent(Pipe):
    """A pipeline component whose work is one method, `annotate`, which never sees a Doc.

    Neighbouring components of this kind share a draft, and the Docs are built once after them.
    """

    name: str
    makes_tokens = False
    cuts_tokens = False  # whether it adds spans that tokens have to fit
    error_handler = staticmethod(raise_error)  # spaCy's default, which it is slow to find missing

    @property
    def binding(self) -> str:
        """The MeCab binding whose analysis it reads."""
        raise NotImplementedError

    @property
    def reads_docs(self) -> bool:
        """Whether its emitter needs Docs after all, as a transformer does."""
        return False

    def annotate(self, draft: Draft) -> None:
        raise NotImplementedError

    def works_without_docs(self, binding: str) -> bool:
        """False also where a user has replaced one of spaCy's methods, which must then be called."""
        return (
            _keeps_doc_methods(type(self))  # type: ignore[arg-type]
            and vars(self).keys().isdisjoint(_DOC_METHODS)
            and self.binding == binding
            and not self.reads_docs
            and self.get_error_handler() is raise_error
        )

    @cached_property
    def _writer(self) -> DocWriter:
        return DocWriter()

    def predict(self, docs: Iterable[Doc]) -> Any:
        draft = read_docs(list(docs), self.binding)
        self.annotate(draft)
        return draft

    def set_annotations(self, docs: Sequence[Doc], draft: Any) -> None:
        self._writer.write(draft, list(docs), self if self.makes_tokens else None)

    def __call__(self, doc: Doc) -> Doc:
        self.set_annotations([doc], self.predict([doc]))
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in batches(stream, sys.maxsize if self.reads_docs else _BATCH_TOKENS, batch_size):
            try:
                self.set_annotations(docs, self.predict(docs))
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs


@cache
def _keeps_doc_methods(kind: type) -> bool:
    return all(getattr(kind, name) is getattr(DraftComponent, name) for name in _DOC_METHODS)
