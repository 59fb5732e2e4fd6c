"""A pipeline that takes any amount of text in constant memory."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ..bundled import open_pipeline
from ..formats.tables.batches import text_fault
from ..pipeline.draft import Draft
from ..pipeline.route import draft_texts

# A pipeline with other people's components makes Docs, whose words stay in the vocab. The first words,
# among them the common ones, are kept for good, and each later memory zone lasts until it holds this many.
_WORDS_A_ZONE = 200_000


class Drafter:
    """A loaded pipeline with its user dictionaries. With `things`, its `crf_things` is on, if it has one."""

    def __init__(
        self, model: str | Path | None = None, words: Sequence[str | Path] = (), things: bool = False
    ) -> None:
        self._nlp = nlp = open_pipeline(model, words)
        if things and "crf_things" in nlp.disabled:
            nlp.enable_pipe("crf_things")
        self._zone = ExitStack()
        self._word_limit = len(nlp.vocab.strings) + _WORDS_A_ZONE

    def faults(self, texts: Sequence[object]) -> dict[int, str]:
        """Find the places of the values that can't be analysed, each with its cause."""
        causes = {i: cause for i, text in enumerate(texts) if (cause := text_fault(text))}
        limit = self._nlp.max_length
        for i, text in enumerate(texts):
            if isinstance(text, str) and len(text) > limit:
                causes[i] = f"the text has {len(text):,} characters, and the limit is {limit:,}"
        return causes

    def draft(self, texts: Sequence[str]) -> Draft:
        if len(self._nlp.vocab.strings) > self._word_limit:
            self._zone.close()
            self._zone.enter_context(self._nlp.memory_zone())
            self._word_limit = len(self._nlp.vocab.strings) + _WORDS_A_ZONE
        return draft_texts(self._nlp, texts)
