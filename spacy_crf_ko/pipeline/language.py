"""spaCy's Korean, with a shorter way from a string to a Doc.

In spaCy's way the tokenizer builds a Doc, and each component reads it and builds it again with
other tokens. Here our components work on one `Draft`, and the Doc is built once. It is the same Doc.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, tee
from operator import itemgetter
from typing import Any

from spacy.lang.ko import Korean
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import raise_error

from ..collector import collector_paused
from ..korean.analysis import analyse_all
from .base import batches
from .draft import Draft
from .tokenizer import MecabTokenizer

_BATCH_CHARACTERS = 100_000  # each stage first has to bring its tables back into the processor's cache


class OnePassKorean(Korean):
    """A component takes part through `sketch(draft)`, `sketch_order` and `can_sketch(binding)`."""

    tokenizer: Any

    def __call__(self, text: Any, *, disable: Iterable[str] = (), component_cfg: Any = None) -> Doc:
        sketchers, has_more = self._sketchers(disable)
        if component_cfg or not sketchers or not self._is_text(text):
            return super().__call__(text, disable=disable, component_cfg=component_cfg)
        (doc,) = self._draft([text], sketchers.values()).docs()
        return super().__call__(doc, disable=self._skipped(disable, sketchers)) if has_more else doc

    def pipe(  # type: ignore[override]
        self,
        texts: Iterable[Any],
        *,
        as_tuples: bool = False,
        batch_size: int | None = None,
        disable: Iterable[str] = (),
        component_cfg: Any = None,
        n_process: int = 1,
    ) -> Iterator[Any]:
        options: dict[str, Any] = {"as_tuples": as_tuples, "batch_size": batch_size, "n_process": n_process}
        sketchers, _ = self._sketchers(disable)
        if component_cfg or n_process != 1 or not sketchers:
            yield from super().pipe(texts, disable=disable, component_cfg=component_cfg, **options)
            return
        skipped = self._skipped(disable, sketchers)
        key: Any = self._is_text
        if as_tuples:  # unpacked at once, as the caller may fill the same list again
            texts, key = ((text, context) for text, context in texts), lambda pair: self._is_text(pair[0])
        for is_text, items in groupby(texts, key):
            if is_text and as_tuples:
                pairs, contexts = tee(items)
                docs = self._stream(map(itemgetter(0), pairs), sketchers.values(), batch_size)
                items = zip(docs, map(itemgetter(1), contexts), strict=True)
            elif is_text:
                items = self._stream(items, sketchers.values(), batch_size)
            yield from super().pipe(items, disable=skipped if is_text else disable, **options)

    def draft(self, texts: Sequence[str]) -> Draft | None:
        """For a caller that needs no Docs. None if a component does."""
        sketchers, has_more = self._sketchers(())
        return None if has_more else self._draft(texts, sketchers.values())

    def _skipped(self, disable: Iterable[str], sketchers: dict[str, Any]) -> list[str]:
        return [name for name, _ in self._components if name in disable or name in sketchers]

    def _is_text(self, given: object) -> bool:
        """spaCy takes the rest, or refuses it."""
        return isinstance(given, str) and len(given) <= self.max_length

    def _sketchers(self, disable: Iterable[str]) -> tuple[dict[str, Any], bool]:
        """The components that can work on a draft, by name, and whether any others are to run.

        They must stand first and in their order. Errors in a draft are raised, so none may have a handler.
        """
        tokenizer, sketchers, order, has_more = self.tokenizer, {}, 0, False
        is_ours = type(tokenizer) is MecabTokenizer and "make_doc" not in vars(self)
        if not is_ours or self.default_error_handler is not raise_error:
            return {}, True
        component: Any
        for name, component in self._components:
            if name in self._disabled or name in disable:
                continue
            place = vars(type(component)).get("sketch_order")  # not of a subclass, which may do otherwise
            if place is None:
                has_more = True
            elif has_more or place <= order or not component.can_sketch(tokenizer.binding):
                return {}, True  # it needs MeCab's analysis, which only the tokenizer leaves with a Doc
            else:
                sketchers[name], order = component, place
        return sketchers, has_more

    def _stream(
        self, texts: Iterable[str], sketchers: Iterable[Any], batch_size: int | None
    ) -> Iterator[Doc]:
        for batch in batches(texts, _BATCH_CHARACTERS, batch_size or self.batch_size):
            with collector_paused():
                docs = self._draft(batch, sketchers).docs()
            yield from docs

    def _draft(self, texts: Sequence[str], sketchers: Iterable[Any]) -> Draft:
        draft = Draft(self.tokenizer.vocab, analyse_all(texts, self.tokenizer.binding))
        for component in sketchers:
            component.sketch(draft)
        return draft


def install_tokenizer(nlp: Language, binding: str) -> MecabTokenizer:
    if type(nlp) is Korean:  # a config can name no subclass without changing its `lang`
        nlp.__class__ = OnePassKorean
    return MecabTokenizer(nlp.vocab, binding)
