import random

from spacy_crf_ko.formats import Entity, Record, Word
from spacy_crf_ko.training.cutting import cut_record


def marks(record):
    """What is known of each character."""
    known = [[character] for character in record.text]
    for kind, spans in enumerate((record.entities, record.words)):
        for start, end, *rest in spans:
            known[start].append((kind, end - start, rest))
    for start, end in record.outside:
        for place in range(start, end):
            known[place].append("outside")
    return known


def test_the_parts_hold_all_that_the_record_did():
    rng = random.Random(0)
    for _ in range(200):
        text = "".join(rng.choices(["갔다. ", "\n", "수원", " ", "왜? ", "3.", "\r\n"], k=200))
        edges = sorted(rng.sample(range(len(text) + 1), 60))
        spans = list(zip(edges[::2], edges[1::2], strict=True))
        entities, words = [Entity(*span, "LC") for span in spans[::3]], [Word(*span) for span in spans[1::3]]
        record = Record(text, entities, words, ("LC",), outside=tuple(spans[2::3]))
        parts = list(cut_record(record))
        assert len(parts) > 10
        assert [mark for part in parts for mark in marks(part)] == marks(record)
        assert {part.complete_labels for part in parts} == {("LC",)}


def test_what_is_not_annotated_stays_so():
    assert [(part.entities, part.words) for part in cut_record(Record("갔다. " * 100, []))] == [
        ([], None)
    ] * 100
