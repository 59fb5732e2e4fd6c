"""`crf_identifiers`: phone numbers, addresses and the like as entities, by rule."""

from collections.abc import Iterable

from spacy import attrs
from spacy.tokens import Doc

from ..errors import InputError
from ..korean.identifiers import LABELS, find_identifiers
from .entities import add_entities, marked_spans
from .tokenizer import analysis_of


class IdentifierRuler:
    """Marks the identifiers that touch no earlier entity. A later `crf_ner` works around them."""

    def __init__(self, binding: str, labels: Iterable[str] | None = None) -> None:
        self.binding = binding
        self.labels = LABELS if labels is None else tuple(labels)
        if unknown := set(self.labels) - set(LABELS):
            raise InputError(f"No rule finds {', '.join(sorted(unknown))}: choose from {', '.join(LABELS)}.")

    def __call__(self, doc: Doc) -> Doc:
        analysis = analysis_of(doc, self.binding)
        found = find_identifiers(analysis.table)
        if not found:
            return doc
        taken = bytearray(len(analysis.text))
        for start, end, _ in marked_spans(doc) if doc.has_annotation(attrs.ENT_IOB) else ():
            taken[start:end] = b"\1" * (end - start)
        free = [hit for hit in found if hit[2] in self.labels and 1 not in taken[hit[0] : hit[1]]]
        add_entities(doc, analysis.text, free)
        return doc
