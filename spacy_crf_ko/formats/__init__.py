"""Corpus readers and writers, to and from plain records."""

from .files import FORMATS, read_records, write_records
from .records import Entity, Morpheme, Record, Word

__all__ = ["FORMATS", "Entity", "Morpheme", "Record", "Word", "read_records", "write_records"]
