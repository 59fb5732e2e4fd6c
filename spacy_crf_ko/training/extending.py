"""Teach a trained `crf_ner` some labels, and leave its others as they are."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ..emitters.features import feature_shims
from ..formats import Record
from ..pipeline.ner import CrfEntityRecognizer


def marking_only(records: Sequence[Record], labels: Sequence[str]) -> list[Record]:
    """The records, with their unmarked text unknown for every label but these."""
    return [
        replace(record, complete_labels=tuple(labels)) if record.complete_labels is None else record
        for record in records
    ]


@contextmanager
def extending(ner: CrfEntityRecognizer, labels: Sequence[str]) -> Iterator[None]:
    """Add those of the labels that are new. Within the block, no other label's weights learn."""
    first_new = len(ner.tags)
    unmarked = set(ner.labels) - set(labels)
    for label in labels:
        ner.add_label(label)
    new = slice(first_new, len(ner.tags))
    # A new label starts as a copy of "outside", so it has only to learn how it differs from that.
    for shim in feature_shims(ner.model):
        shim.table.weights[:, new] = shim.table.weights[:, :1]
    scores = ner.transitions.scores
    scores[new] = scores[0]
    scores[:, new] = scores[:, :1]
    ner.refresh()
    if unmarked:
        ner.frozen_tags = [i for i, tag in enumerate(ner.tags) if tag == "O" or tag[2:] in unmarked]
    try:
        yield
    finally:
        ner.frozen_tags = []
