"""Choose the sentences whose annotation would teach `crf_ner` most."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from spacy.language import Language
from spacy.util import minibatch

from ..formats import Entity, Record
from ..formats.summary import text_key
from ..korean.cleaning import BREAK, clean
from ..pipeline.ner import CrfEntityRecognizer
from ..pipeline.route import draft_for

_LEAST_PROBABILITY = 0.02
_SHORTLIST = 10  # candidates kept for each sentence wanted
_OVERHEAD = 40  # what opening a sentence costs an annotator, in characters of reading


class _Candidate(NamedTuple):
    record: Record
    doubts: dict[str, float]  # for each string that may be an entity, p(1 - p) summed over its labels

    def worth(self, settled: set[str]) -> float:
        doubt = sum(value for string, value in self.doubts.items() if string not in settled)
        return doubt / (len(self.record.text) + _OVERHEAD)


def _sentences(texts: Iterable[str], seen: set[str]) -> Iterator[str]:
    for text in texts:
        _, _, kinds, bounds = clean(text)
        for start, end in pairwise([0, *bounds[:-1][kinds == BREAK].tolist(), len(text)]):
            sentence = text[start:end].strip()
            if sentence and text_key(Record(sentence)) not in seen:
                yield sentence


def _candidates(nlp: Language, ner: CrfEntityRecognizer, sentences: Iterable[str]) -> Iterator[_Candidate]:
    for texts in minibatch(sentences, 256):
        draft = draft_for(ner, nlp, texts)
        draft.rival_floor = _LEAST_PROBABILITY
        ner.annotate(draft)
        for index, (text, found) in enumerate(zip(texts, draft.entities, strict=True)):
            doubts: dict[str, float] = {}
            for rival in draft.rivals.get(index, ()):
                string, probability = text[rival.start : rival.end], rival.confidence or 0.0
                doubts[string] = doubts.get(string, 0) + probability * (1 - probability)
            yield _Candidate(Record(text, [Entity(*e[:3]) for e in found], complete_labels=()), doubts)


def pick_sentences(
    nlp: Language, ner: CrfEntityRecognizer, texts: Iterable[str], count: int, done: Iterable[Record] = ()
) -> list[Record]:
    """Pre-labelled sentences with the most doubt for their length. A string's doubt counts only once."""
    seen = {text_key(Record(sentence)) for sentence in _sentences((r.text for r in done), set())}
    settled: set[str] = set()
    candidates = _candidates(nlp, ner, _sentences(texts, seen))
    shortlist: dict[str, _Candidate] = {}
    for batch in minibatch(candidates, count * _SHORTLIST + 1000):
        shortlist |= {text_key(candidate.record): candidate for candidate in batch}
        best = heapq.nlargest(count * _SHORTLIST, shortlist.items(), key=lambda item: item[1].worth(settled))
        shortlist = dict(best)
    # Worth only falls as strings are settled, so a candidate that stays on top when updated is the best.
    heap = [(-candidate.worth(settled), key) for key, candidate in shortlist.items()]
    heapq.heapify(heap)
    picked: list[Record] = []
    while heap and len(picked) < count:
        stated, key = heapq.heappop(heap)
        if (worth := shortlist[key].worth(settled)) < -stated:
            heapq.heappush(heap, (-worth, key))
        else:
            picked.append(shortlist[key].record)
            settled.update(shortlist[key].doubts)
    return picked
