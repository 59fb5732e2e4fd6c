"""`crf_identifiers`: phone numbers, addresses and the like as entities, by rule."""

from collections.abc import Iterable

from ..errors import InputError
from ..pipeline.component import DraftComponent
from ..pipeline.draft import Draft, Mention
from .identifiers import LABELS, find_identifiers


class IdentifierRuler(DraftComponent):
    """Marks the identifiers that touch no earlier entity. A later `crf_ner` works around them."""

    cuts_tokens = True

    def __init__(self, name: str, binding: str, labels: Iterable[str] | None = None) -> None:
        self.name, self._binding = name, binding
        self._labels = LABELS if labels is None else tuple(labels)
        if unknown := set(self._labels) - set(LABELS):
            raise InputError(f"No rule finds {', '.join(sorted(unknown))}: choose from {', '.join(LABELS)}.")

    @property
    def binding(self) -> str:
        return self._binding

    @property
    def labels(self) -> tuple[str, ...]:
        return self._labels

    def annotate(self, draft: Draft) -> None:
        for text, hits in find_identifiers(draft.analysis).items():
            draft.add_entities(text, [Mention(*hit) for hit in hits if hit[2] in self._labels])
