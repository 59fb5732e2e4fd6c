"""Examples made by character offsets, so that no entity is dropped for not fitting the tokens."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..errors import InputError
from ..formats.records import Entity, Record
from ..pipeline.docs import add_entities, forget_analysis
from ..pipeline.recut import cut_at
from ..pipeline.user_data import COMPLETE_LABELS, GOLD_WORDS

_WORD = re.compile(r"\S+")


def make_example(
    nlp: Language,
    text: str,
    entities: Iterable[tuple[int, int, str]],
    complete_labels: Iterable[str] | None = None,
) -> Example:
    """An Example from (start, end, label) offsets.

    Unmarked text is taken to hold no entity. If only some labels were marked, name them in
    `complete_labels`: unmarked text is then unknown for all others.
    """
    complete = None if complete_labels is None else tuple(complete_labels)
    return record_example(nlp, Record(text, [Entity(*entity) for entity in entities], None, complete))


def marking_only(records: Iterable[Record], labels: Sequence[str]) -> list[Record]:
    """The records, with their unmarked text unknown for every label but these."""
    return [replace(r, complete_labels=tuple(labels)) if r.complete_labels is None else r for r in records]


def record_example(nlp: Language, record: Record) -> Example:
    """The record's words, if it has any, are the gold tokens; else the tokenizer's are."""
    predicted = nlp.make_doc(record.text)
    forget_analysis(predicted)  # spaCy trains on copies, so it would only take up memory
    gold = predicted.copy() if record.words is None else _word_doc(nlp.vocab, record)
    return Example(predicted, _annotate(gold, record))


def record_doc(vocab: Vocab, record: Record) -> Doc:
    """The gold Doc alone, for a DocBin that stores user data. It needs no tokenizer."""
    return _annotate(_word_doc(vocab, record), record)


def _word_doc(vocab: Vocab, record: Record) -> Doc:
    text = record.text
    words = {word[:2]: word for word in record.words or ()}
    spans, position = [], 0
    for start, end in [*(words or (match.span() for match in _WORD.finditer(text))), (len(text), len(text))]:
        position += position > 0 and position < start and text[position] == " "
        spans += [span for span in ((position, start), (start, end)) if span[0] < span[1]]
        position = end
    spaces = [end < start for (_, end), (start, _) in pairwise([*spans, (len(text), len(text))])]
    doc = Doc(vocab, [text[start:end] for start, end in spans], spaces)
    if any(word.tag or word.pos for word in words.values()):
        for token, span in zip(doc, spans, strict=True):
            if span in words:
                token.tag_, token.pos_ = words[span].tag, words[span].pos
    return doc


def _annotate(doc: Doc, record: Record) -> Doc:
    if record.words is not None:
        doc.user_data[GOLD_WORDS] = tuple(word[:3] for word in record.words)
    if record.entities is not None:
        add_entities(doc, record.text, _checked(record), rest_outside=record.complete_labels is None)
        if record.outside:
            cut_at(doc, record.text, chain.from_iterable(record.outside))
            spans = [doc.char_span(*stretch, alignment_mode="contract") for stretch in record.outside]
            doc.set_ents([], outside=[span for span in spans if span], default="unmodified")
        if record.complete_labels:
            doc.user_data[COMPLETE_LABELS] = record.complete_labels
    return doc


def _checked(record: Record) -> Sequence[Entity]:
    where = record.origin or repr(record.text[:40])
    entities = []
    for start, end, label in sorted(set(record.entities or ())):
        quoted = record.text[start:end]
        if not (0 <= start < end <= len(record.text) and quoted.strip() and label):
            raise InputError(f"{where}: the entity {(start, end, label)} is empty or outside the text.")
        start += len(quoted) - len(quoted.lstrip())
        entities.append(Entity(start, start + len(quoted.strip()), label))
    for earlier, later in pairwise(entities):
        if later.start < earlier.end:
            raise InputError(f"{where}: the entities {tuple(earlier)} and {tuple(later)} overlap.")
    return entities
