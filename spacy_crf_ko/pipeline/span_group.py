"""A `crf_ner` with a `spans_key`, such as `crf_things`. It writes to that span group, not to `doc.ents`."""

from collections.abc import Iterable, Sequence
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import filter_spans

from ..features.units import Units
from ..kernels.arrays import Bools
from .draft import Draft, Mention
from .ner import CrfEntityRecognizer


class CrfSpanRecognizer(CrfEntityRecognizer):
    """Finds spans as `crf_ner` finds entities. They may overlap the entities, but not one another.

    It learns from the gold Doc's span group of the same name or, if that has none, from its entities.
    """

    reads_late = True

    def __init__(self, *arguments: Any, spans_key: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.spans_key = spans_key

    def annotate(self, draft: Draft) -> None:
        found: list[list[Mention]] = [[] for _ in draft.texts]
        for first_text, _, units in self.windows(draft.units):
            for text, span in self.find(units, self.constrained_scores(units)):
                found[first_text + text].append(span)
        draft.spans[self.spans_key] = found

    def _as_entities(self, doc: Doc) -> Doc:
        if self.spans_key not in doc.spans:
            return doc
        copy = doc.copy()
        copy.set_ents(filter_spans(copy.spans[self.spans_key]))
        return copy

    def _with_gold(self, examples: Iterable[Example]) -> list[Example]:
        return [Example(example.predicted, self._as_entities(example.reference)) for example in examples]

    def gold_labels(self, gold: Doc) -> set[str]:
        return super().gold_labels(self._as_entities(gold))

    def gold_tags(self, examples: Sequence[Example], units: Units) -> Bools:
        return super().gold_tags(self._with_gold(examples), units)

    def judge(self, examples: Sequence[Example]) -> Any:
        return super().judge(self._with_gold(examples))

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        """The scores of entities, named as spaCy names a span group's: `spans_things_f` and so on."""
        pairs = [Example(*map(self._as_entities, (eg.predicted, eg.reference))) for eg in examples]
        scores = super().score(pairs, **settings)
        return {key.replace("ents", f"spans_{self.spans_key}", 1): score for key, score in scores.items()}
