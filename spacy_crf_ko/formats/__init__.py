"""Corpus readers and writers, to and from plain records."""

from spacy_crf_ko.formats.files import read_records
from spacy_crf_ko.formats.records import Entity, Morpheme, Record, Word

__all__ = ["Entity", "Morpheme", "Record", "Word", "read_records"]
