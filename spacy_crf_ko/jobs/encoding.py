"""Analyses as JSON, which every output format is made from.

Reading a Token's attributes costs more than analysing it. So a batch's tokens are read as one array,
and each distinct token is encoded once.
"""

from collections.abc import Sequence
from itertools import accumulate, chain
from json.encoder import encode_basestring as quote
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy import attrs
from spacy.parts_of_speech import NAMES as POS_NAMES
from spacy.tokens import Doc, Span

from ..extensions import TOKENS, register_extensions
from ..pipeline.draft import COLUMNS, Draft

_WORD = [attrs.ORTH, attrs.TAG, attrs.POS, attrs.LEMMA, attrs.DEP]
_READ = np.array([*_WORD, attrs.IDX, attrs.LENGTH, attrs.SENT_START, attrs.IS_SPACE], np.uint64).tolist()
_ORTH, _, _, _, _DEP, _IDX, _LENGTH, _SENT_START, _IS_SPACE = range(len(_READ))
_MIXERS = np.array([1, 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x100000001B3], np.uint64)
_CACHED_WORDS = 200_000
_STEPS = 1000  # confidences have three decimals
_CONFIDENCES = [f',"confidence":{c}}}' for c in (*(np.arange(_STEPS + 1) / _STEPS), "null")]
_TOKEN_ENDINGS = np.array([ending.encode() for ending in _CONFIDENCES], object)

Morphemes = Sequence[tuple[str, str]]


class DocEncoder:
    def __init__(self) -> None:
        register_extensions()
        self._confidence: Any = Span.get_extension("confidence")[2]
        self._words: dict[int, bytes] = {}
        self._starts = self._ends = np.empty(0, object)

    def encode(self, docs: Sequence[Doc], texts: Sequence[str]) -> list[bytes]:
        """For each Doc, the members `"ents":[...],"sents":[...],"tokens":[...]`. Whitespace is no token."""
        if not docs:
            return []
        table: Any = np.concatenate([doc.to_array(_READ).reshape(-1, len(_READ)) for doc in docs])
        offsets = [0, *accumulate(map(len, docs))]
        entities = [
            [
                _entity(text, e.start_char, e.end_char, e.label_, self._confidence(e), e.kb_id_ or e.id_)
                for e in doc.ents
            ]
            for doc, text in zip(docs, texts, strict=True)
        ]
        heads = [head for doc in docs for head in _heads(doc)] if table[:, _DEP].any() else []
        return self._encode(
            docs[0].vocab.strings, table, offsets, *_readings(docs, offsets, table), entities, heads
        )

    def encode_draft(self, draft: Draft) -> list[bytes]:
        """The same as for its Docs, which are built only if they would say more or less than it does."""
        texts, tokens = draft.analysis.texts, draft.tokens
        if tokens is None or draft.finish or not tokens.keys:
            return self.encode(list(draft.docs()), texts)
        words, offsets, orths, _, columns = draft.words()
        table = np.zeros((len(words), len(_READ)), np.uint64)
        table[:, [_READ.index(attribute) for attribute in COLUMNS[2:]]] = columns[:, 2:]
        table[:, _ORTH], table[:, _IS_SPACE] = orths, np.fromiter(map(str.isspace, words), np.bool_)
        table[:, _IDX], table[:, _LENGTH] = tokens.bounds[0], tokens.bounds[1] - tokens.bounds[0]
        entities = [
            [_entity(text, *entity) for entity in draft.entities(index)] for index, text in enumerate(texts)
        ]
        morphemes = [reading.morphemes for reading in tokens.readings]
        return self._encode(draft.vocab.strings, table, offsets, morphemes, tokens.confidences, entities, [])

    def _encode(
        self,
        strings: Any,
        table: NDArray[np.uint64],
        offsets: list[int],
        morphemes: Sequence[Morphemes],
        confidences: NDArray[np.float32],
        entities: list[list[str]],
        heads: list[int],
    ) -> list[bytes]:
        """`table` is (T, len(_READ)), and a confidence is NaN where there is none."""
        starts, ends = _bounds(table)
        if ends.max(initial=0) >= len(self._ends):
            numbers = range(2 * ends.max(initial=0) + 1)
            self._starts = np.array([b',"start":%d' % n for n in numbers], object)
            self._ends = np.array([b',"end":%d' % n for n in numbers], object)
        cells = np.empty((len(table), 4), object)
        cells[:, 0] = self._encode_words(strings, table[:, : len(_WORD)], morphemes)
        cells[:, 1], cells[:, 2] = self._starts[starts], self._ends[ends]
        cells[:, 3] = _TOKEN_ENDINGS[
            np.rint(np.nan_to_num(confidences * np.float64(_STEPS), nan=-1)).astype(np.int64)
        ]
        if heads:
            cells[:, 2] += np.array([b',"head":%d' % head for head in heads], object)

        kept = np.flatnonzero(table[:, _IS_SPACE] == 0)
        pieces, places = cells[kept].ravel().tolist(), kept.searchsorted(offsets)
        openers = kept.searchsorted(np.flatnonzero(table[:, _SENT_START] == 1))
        edges = np.union1d(openers, places)  # of sentences, among the tokens that are kept
        sentences = [
            b'{"start":%d,"end":%d}' % bounds
            for bounds in zip(starts[kept[edges[:-1]]].tolist(), ends[kept[edges[1:] - 1]].tolist())  # noqa: B905
        ]
        token_at, sentence_at = (4 * places).tolist(), edges.searchsorted(places).tolist()
        return [
            b'"ents":[%b],"sents":[%b],"tokens":[%b]'
            % (
                ",".join(own).encode(),
                b",".join(sentences[sentence_at[i] : sentence_at[i + 1]]),
                b"".join(pieces[token_at[i] : token_at[i + 1]])[1:],
            )
            for i, own in enumerate(entities)
        ]

    def _encode_words(self, strings: Any, table: NDArray[np.uint64], morphemes: Sequence[Morphemes]) -> Any:
        """(T,) what a token's JSON holds wherever the token stands, after a comma."""
        if len(self._words) > _CACHED_WORDS:
            self._words.clear()
        hashes = table @ _MIXERS + np.fromiter(map(hash, morphemes), np.int64, len(table)).view(np.uint64)
        distinct, which = np.unique(hashes, return_inverse=True)
        examples = np.empty(len(distinct), np.int64)
        examples[which] = np.arange(len(table))
        keys = distinct.tolist()
        words = list(map(self._words.get, keys))
        new = [i for i, word in enumerate(words) if word is None]
        for i, t, row in zip(new, examples[new].tolist(), table[examples[new]].tolist(), strict=True):
            orth, tag, pos, lemma, dep = row
            text = quote(strings[orth])
            pairs = ",".join(
                [f"[{quote(form) if form else text},{quote(name)}]" for form, name in morphemes[t]]
            )
            relation = f',"dep":{quote(strings[dep])}' if dep else ""
            words[i] = self._words[keys[i]] = (
                f',{{"text":{text},"lemma":{text if lemma == orth else quote(strings[lemma])},'
                f'"tag":{quote(strings[tag])},"pos":"{POS_NAMES[pos]}","morphemes":[{pairs}]{relation}'
            ).encode()
        return np.array(words, object)[which]


def _entity(text: str, start: int, end: int, label: str, confidence: float | None, name: str = "") -> str:
    canonical = f',"id":{quote(name)}' if name else ""
    return (
        f'{{"start":{start},"end":{end},"label":{quote(label)},"text":{quote(text[start:end])}'
        f"{canonical}{_CONFIDENCES[-1 if confidence is None else round(confidence * _STEPS)]}"
    )


def _bounds(table: NDArray[np.uint64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    return table[:, _IDX].astype(np.int64), (table[:, _IDX] + table[:, _LENGTH]).astype(np.int64)


def _readings(
    docs: Sequence[Doc], offsets: list[int], table: NDArray[np.uint64]
) -> tuple[list[Morphemes], NDArray[np.float32]]:
    """Each token's morphemes, and its confidence or NaN."""
    starts, ends = (column.tobytes() for column in _bounds(table))
    morphemes, confidences = [], []
    for doc, first, last in zip(docs, offsets, offsets[1:], strict=False):
        bounds, certain, spelled = doc.user_data.get(TOKENS, (None, None, None))
        if bounds != starts[8 * first : 8 * last] + ends[8 * first : 8 * last]:  # not crf_morph's tokens
            spelled = [tuple(map(tuple, token._.morphemes)) for token in doc]
            certain = np.array([token._.confidence for token in doc], np.float32).tobytes()
        morphemes.append(spelled)
        confidences.append(certain)
    return list(chain.from_iterable(morphemes)), np.frombuffer(b"".join(confidences), np.float32)


def _heads(doc: Doc) -> list[int]:
    """Each token's head, counted without whitespace tokens. A root is its own head."""
    places = np.cumsum([not token.is_space for token in doc]) - 1
    return [places[next((a for a in token.ancestors if not a.is_space), token).i] for token in doc]
