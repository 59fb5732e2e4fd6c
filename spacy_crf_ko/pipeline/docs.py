"""Between Drafts and Docs: read Docs into a Draft, build Docs from one, and write one into given Docs."""

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from spacy import attrs
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..features.units import KOREAN, Units
from ..kernels.arrays import offsets_of
from ..kernels.compiling import inner_kernel
from ..korean.analysis import Analysis, Layout, Offsets
from ..morphology.tokens import SENTENCE_START, Longs, Reading, Tokens
from ..sentences.lines import analyse_laid_out
from .draft import Draft, Mention
from .extensions import (
    register_descriptions,
    register_extensions,
    span_confidence,
    token_confidence,
    token_morphemes,
)
from .recut import (
    BEGINS,
    COLUMNS,
    DEP,
    ENT_IOB,
    ENT_TYPE,
    INSIDE,
    LEMMA,
    ORTH,
    OUTSIDE,
    POS,
    SENT_START,
    TAG,
    bounds_of,
    cut_bounds,
    read_tokens,
    recut,
    write_tokens,
)
from .user_data import CONFIDENCES, GUESSES, TOKENS, span_key

Hashes = NDArray[np.uint64]
Tagger = Callable[[Doc], Doc]

LAYOUT = "crf_layout"  # in `vocab.cfg`: the tokenizer's setting, for the Docs that it did not make
_ENTITY_COLUMNS, _TAGGED_COLUMNS = COLUMNS[: ENT_TYPE + 1], COLUMNS[: SENT_START + 1]
_SPANS_READ = [attrs.ENT_IOB, attrs.ENT_TYPE, attrs.IDX, attrs.LENGTH]
_CUTS_READ = [attrs.IDX, attrs.SENT_START, attrs.DEP]
_NO_TAGS = np.empty((0, 3), np.uint64)
_PACKED = struct.Struct("3Q")
_CACHED_READINGS = 50_000

# Neither is in doc.user_data, which is copied at every update and serialised between processes.
_analyses: WeakKeyDictionary[Doc, Analysis] = WeakKeyDictionary()
_taggers: WeakKeyDictionary[Doc, Tagger] = WeakKeyDictionary()  # tags a Doc again if an entity cuts a token

# Here and not beside the entry points, which spaCy imports also for programs that don't use this package.
register_extensions()
register_descriptions()


def layout_of(vocab: Vocab) -> Layout:
    return vocab.cfg.get(LAYOUT, Layout.RULES)  # type: ignore[attr-defined]


def analysis_of(doc: Doc, binding: str) -> Analysis:
    """MeCab runs once for a Doc, whichever tokenizer made it."""
    analysis = _analyses.get(doc)
    if analysis is None or analysis.binding != binding:
        analysis = _analyses[doc] = analyse_laid_out([doc.text], binding, layout_of(doc.vocab))
    return analysis


def keep_analysis(doc: Doc, analysis: Analysis) -> None:
    _analyses[doc] = analysis


def forget_analysis(doc: Doc) -> None:
    _analyses.pop(doc, None)


def korean_units(docs: Sequence[Doc], binding: str) -> Units:
    return Units.stack(docs, KOREAN, [analysis_of(doc, binding).table for doc in docs])


def marked_spans(doc: Doc) -> list[tuple[int, int, str]]:
    """The Doc's entities, and with the label "" the tokens that are blocked from being one."""
    spans: list[tuple[int, int, str]] = []
    for iob, label, start, length in doc.to_array(_SPANS_READ).tolist():
        if iob == BEGINS:
            spans.append((start, start + length, doc.vocab.strings[label]))
        elif iob == INSIDE and spans:
            spans[-1] = (spans[-1][0], start + length, spans[-1][2])
    return spans


def _read_entities(doc: Doc) -> list[Mention]:
    certain, guesses = doc.user_data.get(CONFIDENCES, {}), doc.user_data.get(GUESSES, {})
    keyed = [(span, span_key(*span)) for span in marked_spans(doc)]
    return [Mention(*span, certain.get(key, guesses.get(key)), key in guesses) for span, key in keyed]


def _read_guesses(docs: Sequence[Doc], key: str) -> list[list[Mention]] | None:
    """A span group, if it is just as a model left it. A user word may yet lie across its edges."""
    found = []
    for doc in docs:
        if key not in doc.spans or doc.spans[key].attrs or any(s.kb_id or s.id for s in doc.spans[key]):
            return None
        places = [(span.start_char, span.end_char, span.label_) for span in doc.spans[key]]
        guesses = doc.user_data.get(GUESSES, {})
        if any(span_key(*place) not in guesses for place in places):
            return None
        found.append([Mention(*place, guesses[span_key(*place)], True) for place in places])
    return found if any(found) else None


def read_docs(docs: Sequence[Doc], binding: str) -> Draft:
    """A draft of the Docs' texts, with what they already hold as its constraints."""
    draft = Draft([_analyses[doc].text if doc in _analyses else doc.text for doc in docs], binding)
    draft.docs, draft.entities = docs, list(map(_read_entities, docs))
    if docs:
        draft.analyse = lambda: Analysis.join([analysis_of(doc, binding) for doc in docs])
        draft.spans = {key: found for key in docs[0].spans if (found := _read_guesses(docs, key))}
    for text, doc in enumerate(docs):
        starts, sentence_starts, relations = doc.to_array(_CUTS_READ)[1:].T
        cuts = starts[(sentence_starts == 1) | (relations != 0)].tolist()
        for key, group in doc.spans.data.items():
            if key not in draft.spans:
                cuts += [edge for span in group for edge in (span.start_char, span.end_char)]
        draft.cuts += [(text, cut) for cut in cuts]
    return draft


def read_results(docs: Sequence[Doc], binding: str) -> Draft:
    """A finished draft that says what the Docs say, whichever components made them."""
    draft = read_docs(docs, binding)
    offsets, tokens = offsets_of(map(len, docs)), [token for doc in docs for token in doc]
    rows = [(token.idx, token.idx + len(token), 1 if token.is_sent_start else -1) for token in tokens]
    draft.tokens = Tokens(
        offsets=offsets,
        rows=np.array(rows, np.int64).reshape(-1, 3).T.copy(),
        confidences=np.array(list(map(token_confidence, tokens)), np.float32),
        readings=[Reading(tuple(token_morphemes(t)), t.tag_, t.pos_, t.lemma_) for t in tokens],
    )
    for text, doc in enumerate(docs):
        ids = {entity.start_char: entity.kb_id_ or entity.id_ for entity in doc.ents}
        draft.entities[text] = [e._replace(id=ids[e.start]) for e in draft.entities[text] if e.label]
        for key, group in doc.spans.items():
            mentions = [Mention(s.start_char, s.end_char, s.label_, span_confidence(s)) for s in group]
            draft.spans.setdefault(key, [[] for _ in docs])[text] = mentions
        draft.user_data[text] = doc.user_data
    if any(token.dep for token in tokens):
        draft.parse = [(t.dep_, next((a for a in t.ancestors if not a.is_space), t).i) for t in tokens]
    return draft


class _PackedReadings(dict[Reading, bytes]):
    """Each reading's row of `DocWriter._hashes`. Its strings join the vocab when it is first looked up."""

    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __missing__(self, reading: Reading) -> bytes:
        add = self.vocab.strings.add
        row = self[reading] = _PACKED.pack(add(reading.tag), POS_IDS[reading.pos], add(reading.lemma))
        return row


class DocWriter:
    """Makes Docs say what a draft says. It remembers the string hashes of the readings that it has met."""

    def __init__(self) -> None:
        self._known: _PackedReadings | None = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return DocWriter, ()

    def build(self, draft: Draft, vocab: Vocab, tagger: Tagger | None = None) -> Iterator[Doc]:
        """New Docs. Each is built only when it is asked for, so the garbage collector seldom meets one."""
        offsets, bounds = draft.token_bounds()
        words, found = draft.words(offsets, bounds)
        orths = np.fromiter(map(vocab.strings.add, words), np.uint64, len(words)).take(found[0])
        del words  # for a long text these and the analysis take more memory than the Doc
        tokens, columns = draft.tokens, _ENTITY_COLUMNS
        if tokens is not None:
            columns = _TAGGED_COLUMNS
            draft.release_analysis()
        table = np.zeros((len(orths), len(columns)), np.uint64)
        is_annotated = tokens is not None or draft.has_all_entities or any(draft.entities)
        if is_annotated:
            spans, outside = _span_array(vocab, draft.entities), OUTSIDE if draft.has_all_entities else 0
            tags = _NO_TAGS if tokens is None else self._hashes(vocab, tokens.readings)
            _annotate(table, offsets, bounds, spans, outside, tags, orths)
        for text, (first, last) in enumerate(pairwise(offsets.tolist())):
            doc = Doc(vocab, orths[first:last].tolist(), found[1, first:last].tolist())
            if is_annotated:
                doc.from_array(columns, table[first:last])  # type: ignore[arg-type]
            _write_the_rest(doc, draft, text, first, last)
            if tagger and not draft.has_all_entities:
                _taggers[doc] = tagger
            yield doc

    def write(self, draft: Draft, docs: Sequence[Doc], tagger: Tagger | None = None) -> None:
        """Into the Docs that the draft was read from, which keep all else that they hold."""
        tokens = draft.tokens
        offsets = [0] * (len(docs) + 1) if tokens is None else tokens.offsets.tolist()
        tags = _NO_TAGS if tokens is None or not docs else self._hashes(docs[0].vocab, tokens.readings)
        for text, (doc, (first, last)) in enumerate(zip(docs, pairwise(offsets), strict=True)):
            bounds = None if tokens is None else tokens.rows[:, first:last].copy()
            was_cut = len(doc) > 0 and _write_tokens(doc, draft, text, bounds, tags[first:last])
            _write_the_rest(doc, draft, text, first, last)
            if tagger:
                _taggers[doc] = tagger
                if doc.has_annotation(attrs.ENT_IOB, require_complete=True):  # nothing more needs MeCab
                    forget_analysis(doc)
            elif was_cut and doc in _taggers:
                _taggers[doc](doc)

    def _hashes(self, vocab: Vocab, readings: list[Reading]) -> Hashes:
        """(T, 3) tag, part of speech and lemma, with 0 for a lemma that is the token's text."""
        known = self._known
        if vocab.in_memory_zone:  # type: ignore[attr-defined]
            known = _PackedReadings(vocab)  # its strings die with the zone, so each batch adds its own again
        elif known is None or known.vocab is not vocab or len(known) > _CACHED_READINGS:
            known = self._known = _PackedReadings(vocab)
        return np.frombuffer(bytearray().join(map(known.__getitem__, readings)), np.uint64).reshape(-1, 3)


def add_entities(doc: Doc, text: str, found: Iterable[tuple[Any, ...]], rest_outside: bool = False) -> None:
    """Add entities, each a `Mention`'s fields, and cut tokens to fit them. `text` is `doc.text`.

    With `rest_outside`, tokens of unknown status become "outside".
    """
    draft = Draft([text])
    draft.entities, draft.has_all_entities = [_read_entities(doc)], rest_outside
    draft.add_entities(0, [Mention(*entity) for entity in found])
    DocWriter().write(draft, [doc])


def _span_array(vocab: Vocab, entities: Iterable[Iterable[Mention]]) -> Hashes:
    """Flat: the text, first character, end character and label of each entity in turn."""
    add = vocab.strings.add
    spans: list[int] = []
    for text, mentions in enumerate(entities):
        for mention in mentions:
            spans += text, mention.start, mention.end, add(mention.label)
    return np.array(spans, np.uint64)


def _write_tokens(doc: Doc, draft: Draft, text: int, bounds: Longs | None, tags: Hashes) -> bool:
    """Give a Doc the draft's tokens, or else cut its own to fit. Returns whether they changed."""
    present, wanted = set(marked_spans(doc)), draft.entities[text]
    new = [entity for entity in wanted if entity[:3] not in present]
    if bounds is None and not (new or draft.spans or draft.has_all_entities):
        return False
    table = read_tokens(doc)
    old_bounds = bounds_of(table)
    for start, end, label in present.difference(entity[:3] for entity in wanted):
        table[slice(*old_bounds[0].searchsorted([start, end])), [ENT_IOB, ENT_TYPE]] = OUTSIDE, 0
        del doc.user_data[GUESSES][span_key(start, end, label)]
        if not doc.user_data[GUESSES]:
            del doc.user_data[GUESSES]
    if bounds is None:
        mentions = [*new, *(span for group in draft.spans.values() for span in group[text])]
        bounds = cut_bounds(old_bounds, [edge for mention in mentions for edge in mention[:2]])
    is_recut = not np.array_equal(bounds[:2], old_bounds)
    if is_recut:
        table = recut(doc, draft.texts[text], bounds[:2], table)
    if len(tags):  # a parse has decided where sentences start
        table[(table[:, DEP] != 0) & (table[:, SENT_START] == 0), SENT_START] = -1
    hashes, outside = table.view(np.uint64), OUTSIDE if draft.has_all_entities else 0
    offsets, spans = np.array([0, len(table)], np.int64), _span_array(doc.vocab, [new])
    _annotate(hashes, offsets, bounds, spans, outside, tags, hashes[:, ORTH].copy())
    if is_recut or len(tags):
        write_tokens(doc, table)
    else:
        doc.from_array(_ENTITY_COLUMNS, hashes[:, : len(_ENTITY_COLUMNS)])  # type: ignore[arg-type]
    return is_recut


def _write_the_rest(doc: Doc, draft: Draft, text: int, first: int, last: int) -> None:
    """Confidences, morphemes, ids and span groups. The Doc's tokens are first:last of the draft's."""
    data, tokens = doc.user_data, draft.tokens
    data.update(draft.user_data[text])
    mentions = draft.entities[text]
    for key, group in draft.spans.items():
        doc.spans[key] = [doc.char_span(*span[:3]) for span in group[text]]  # type: ignore[misc]
        mentions = mentions + group[text]
    for start, end, label, confidence, guessed, _ in mentions:
        if confidence is not None:
            data.setdefault(GUESSES if guessed else CONFIDENCES, {})[span_key(start, end, label)] = confidence
    if tokens is not None and first < last:
        data[TOKENS] = tokens.packed(first, last)
        for t in draft.named_tokens.get(text, ()):
            token, word = doc[t - first], tokens.readings[t]
            token.ent_id_ = token.ent_id_ or word.id
            if word.label and word.label == token.ent_type_:
                token.ent_kb_id_ = token.ent_kb_id_ or word.id


@inner_kernel
def _annotate(
    table: Hashes, offsets: Offsets, rows: Longs, spans: Hashes, outside: int, tags: Hashes, orths: Hashes
) -> None:
    """Write a `_span_array` into the first columns of a token table, and the `tags` if there are any.

    `rows` are as in `Tokens`. A token of unknown status gets `outside`; a sentence mark that is set stays.
    """
    s = 0
    for text in range(len(offsets) - 1):
        for t in range(offsets[text], offsets[text + 1]):
            start = rows[0, t]
            while s < len(spans) and (spans[s] < text or (spans[s] == text and spans[s + 2] <= start)):
                s += 4
            if s < len(spans) and spans[s] == text and spans[s + 1] <= start:
                opens = t == offsets[text] or rows[0, t - 1] < spans[s + 1]
                table[t, ENT_IOB], table[t, ENT_TYPE] = BEGINS if opens else INSIDE, spans[s + 3]
            elif table[t, ENT_IOB] == 0:
                table[t, ENT_IOB] = outside
            if len(tags):
                tag, part_of_speech, lemma = tags[t, 0], tags[t, 1], tags[t, 2]
                table[t, TAG], table[t, POS], table[t, LEMMA] = (
                    tag,
                    part_of_speech,
                    lemma if lemma else orths[t],
                )
                if table[t, SENT_START] == 0:
                    table[t, SENT_START] = -1 if table[t, ENT_IOB] == INSIDE else rows[SENTENCE_START, t]
