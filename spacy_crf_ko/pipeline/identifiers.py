"""`crf_identifiers`: phone numbers, addresses and the like as entities, by rule."""

from collections.abc import Iterable

from spacy import attrs
from spacy.tokens import Doc

from ..errors import InputError
from ..extensions import CONFIDENCES
from ..korean.analysis import Analysis
from ..morphology.nodes import FIXED_EDGE
from ..privacy.identifiers import LABELS, find_identifiers
from .draft import Draft
from .entities import Found, add_entities, marked_spans
from .tokenizer import analysis_of


class IdentifierRuler:
    """Marks the identifiers that touch no earlier entity. A later `crf_ner` works around them."""

    sketch_order = 1

    def __init__(self, binding: str, labels: Iterable[str] | None = None) -> None:
        self.binding = binding
        self.labels = LABELS if labels is None else tuple(labels)
        if unknown := set(self.labels) - set(LABELS):
            raise InputError(f"No rule finds {', '.join(sorted(unknown))}: choose from {', '.join(LABELS)}.")

    def find(self, analysis: Analysis) -> dict[int, list[Found]]:
        """By the number of each text that has any."""
        found = {}
        for text, hits in find_identifiers(analysis).items():
            if wanted := [hit for hit in hits if hit[2] in self.labels]:
                found[text] = wanted
        return found

    def can_sketch(self, binding: str) -> bool:
        return binding == self.binding

    def sketch(self, draft: Draft) -> None:
        if found := self.find(draft.analysis):
            draft.add_entities(found.items(), CONFIDENCES, FIXED_EDGE)

    def __call__(self, doc: Doc) -> Doc:
        analysis = analysis_of(doc, self.binding)
        for hits in self.find(analysis).values():
            taken = bytearray(len(analysis.text))
            for start, end, _ in marked_spans(doc) if doc.has_annotation(attrs.ENT_IOB) else ():
                taken[start:end] = b"\1" * (end - start)
            add_entities(doc, analysis.text, [hit for hit in hits if 1 not in taken[hit[0] : hit[1]]])
        return doc
