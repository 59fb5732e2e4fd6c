"""spaCy's Korean, with `nlp(text)` and `nlp.pipe` taking the route through a Draft."""

from collections.abc import Iterable, Iterator
from itertools import groupby, tee
from operator import itemgetter
from typing import Any

from spacy.lang.ko import Korean
from spacy.language import Language
from spacy.tokens import Doc

from ..batching import batches
from ..korean.analysis import Layout
from ..processes import map_texts
from .route import Route, find_route
from .tokenizer import MecabTokenizer

_BATCH_CHARACTERS = 100_000  # each stage first has to bring its tables back into the processor's cache


class OnePassKorean(Korean):
    """The class of every pipeline that has our tokenizer.

    In spaCy's own way the tokenizer builds a Doc, and each component reads it and builds it again
    with other tokens. Here our components share one draft, and the same Doc is built once.
    """

    tokenizer: Any

    def __call__(self, text: Any, *, disable: Iterable[str] = (), component_cfg: Any = None) -> Doc:
        route = find_route(self, disable)
        if component_cfg or not route or not route.components or not self._is_text(text):
            return super().__call__(text, disable=disable, component_cfg=component_cfg)
        (doc,) = self.tokenizer.writer.build(route.draft([text]), self.tokenizer.vocab, route.tagger)
        return super().__call__(doc, disable=self._skipped(disable, route)) if route.has_more else doc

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
        options: dict[str, Any] = {"as_tuples": as_tuples, "batch_size": batch_size}
        route = find_route(self, disable)
        # Other people's components may be the slow ones, and spaCy's own workers run those too.
        if component_cfg or not route or not route.components or (route.has_more and n_process != 1):
            options |= {"component_cfg": component_cfg, "n_process": n_process}
            yield from super().pipe(texts, disable=disable, **options)
            return
        key: Any = self._is_text
        if as_tuples:  # unpacked at once, as the caller may fill the same list again
            texts, key = ((text, context) for text, context in texts), lambda pair: self._is_text(pair[0])
        for is_text, items in groupby(texts, key):
            if not is_text:
                yield from super().pipe(items, disable=disable, n_process=n_process, **options)
                continue
            if as_tuples:
                pairs, contexts = tee(items)
                docs = self._stream(map(itemgetter(0), pairs), route, batch_size, n_process)
                items = zip(docs, map(itemgetter(1), contexts), strict=True)
            else:
                items = self._stream(items, route, batch_size, n_process)
            if route.has_more:
                items = super().pipe(items, disable=self._skipped(disable, route), **options)
            yield from items

    def _skipped(self, disable: Iterable[str], route: Route) -> list[str]:
        return [name for name in self.component_names if name in disable or name in route.components]

    def _is_text(self, given: object) -> bool:
        """spaCy takes the rest, or refuses it."""
        return isinstance(given, str) and len(given) <= self.max_length

    def _stream(self, texts: Iterable[str], route: Route, size: int | None, processes: int) -> Iterator[Doc]:
        parts = batches(texts, _BATCH_CHARACTERS, size or self.batch_size)
        for draft in map_texts(route.light_draft, parts, processes):
            yield from self.tokenizer.writer.build(draft, self.tokenizer.vocab, route.tagger)


def install_tokenizer(nlp: Language, binding: str, layout: str) -> MecabTokenizer:
    if type(nlp) is Korean:  # a config can name no subclass without changing its `lang`
        nlp.__class__ = OnePassKorean
    return MecabTokenizer(nlp.vocab, binding, Layout(layout))
