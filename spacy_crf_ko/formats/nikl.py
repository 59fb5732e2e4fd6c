"""The JSON corpora of the National Institute of Korean Language (모두의 말뭉치)."""

import re
from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from .json_fields import entities_of, fields_of, items_of, offset_of, place_of
from .records import Morpheme, Record, Word


def nikl_sentences(corpus: dict[str, Any]) -> Iterator[Any]:
    """Yield the sentences of a corpus's documents. Raw corpora have paragraphs or utterances instead."""
    for document in items_of(corpus, "document"):
        fields = fields_of(document, "a document")
        key = next((key for key in ("sentence", "paragraph", "utterance") if key in fields), None)
        if key is None:
            raise InputError(f'a document has no "sentence" list among {list(fields)[:10]}')
        yield from items_of(fields, key)


def read_sentence(record: Record, sentence: dict[str, Any]) -> None:
    """Fill the record with a sentence's text, entities and morphemes."""
    record.text = sentence["form"]
    if sentence.get("ne") is not None:
        record.entities = entities_of(items_of(sentence, "ne"), record.text)
    morphemes: dict[int, list[Morpheme]] = {}
    for item in items_of(sentence, "morpheme") or items_of(sentence, "mp"):
        fields = fields_of(item, "a morpheme")
        form, tag = fields.get("form"), fields.get("label")
        if not (isinstance(form, str) and isinstance(tag, str) and "word_id" in fields):
            raise InputError(f"a morpheme needs a form, a label and a word_id, not {str(item)[:80]}")
        morphemes.setdefault(offset_of(fields["word_id"]), []).append((form, tag))
    if morphemes:
        places = dict(_words(sentence, record.text))
        if unknown := morphemes.keys() - places.keys():
            raise InputError(f"a morpheme belongs to word {min(unknown)}, which the sentence lacks")
        record.words = [
            Word(*place, tuple(own := morphemes.get(number, ())), "+".join(tag for _, tag in own))
            for number, place in places.items()
        ]


def _words(sentence: dict[str, Any], text: str) -> Iterator[tuple[int, tuple[int, int]]]:
    """Yield each word's number and place. Without a list of words, spaces part them."""
    if not (words := items_of(sentence, "word")):
        yield from enumerate((match.span() for match in re.finditer(r"\S+", text)), 1)
    for word in (fields_of(word, "a word") for word in words):
        start, end = place_of(word)
        if word.get("form", text[start:end]) != text[start:end]:
            raise InputError(f"word {start}-{end} covers {text[start:end]!r} but quotes {word['form']!r}")
        yield offset_of(word.get("id")), (start, end)
