"""What a trained `crf_ner` has learned, and why it reads a sentence as it does."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language

from ..batching import batches
from ..crf.chain import LikelySpan
from ..emitters.features import FeatureShim, feature_shims
from ..errors import InputError
from ..pipeline.ner import CrfEntityRecognizer, platt_scaled
from ..pipeline.route import draft_for
from .naming import FeatureNames

_LEAST_PROBABILITY = 1e-6
_NEAR_MISS = 0.1
_LONGEST_TEXT = 10_000
_BATCH_CHARACTERS = 16_000


class Feature(NamedTuple):
    name: str
    tag: str
    weight: float  # over that of "O"
    uses: int


@dataclass
class Reading:
    text: str
    label: str  # "" for no entity
    probability: float

    def __str__(self) -> str:
        return f"{self.text} as {self.label or 'no entity'} ({self.probability:.3f})"


@dataclass
class Explanation:
    """Why one reading of a span won over another.

    The evidence sums to `margin`: the best path's score less that of the best path with the runner-up.
    """

    chosen: Reading
    runner_up: Reading
    margin: float
    evidence: list[tuple[str, float]]  # strongest for the chosen reading first


def transition_matrix(ner: CrfEntityRecognizer) -> list[list[float | None]]:
    """List the scores as [from][to], in the order of `ner.tags`. None means that the step is forbidden."""
    return [
        [score if np.isfinite(score) else None for score in row] for row in ner.chain().transitions.tolist()
    ]


def strongest_features(
    nlp: Language, ner: CrfEntityRecognizer, texts: Sequence[str], top: int
) -> dict[str, list[Feature]]:
    """Find for each label the features in the texts that most favour one of its tags over "O"."""

    @cache
    def names_in(shim: FeatureShim, text: int) -> FeatureNames:
        return FeatureNames(shim.described(draft_for(ner, nlp, [texts[text]]).units), ner.cfg["binding"])

    found: dict[str, list[Feature]] = {label: [] for label in ner.labels}
    for shim in feature_shims(ner.model):
        table = shim.table
        counts = np.zeros(table.index.size + 1, np.int64)
        seen_at = np.zeros((len(counts), 3), np.int64)  # text, template, unit
        first = 0
        for batch in batches(texts, _BATCH_CHARACTERS):
            units = draft_for(ner, nlp, batch).units
            active = table.index.find(shim.keys(units, 0, len(units)))  # (templates, N)
            present, places, uses = np.unique(active, return_index=True, return_counts=True)
            templates, positions = np.unravel_index(places, active.shape)
            owners = np.searchsorted(units.offsets, positions, "right") - 1
            counts[present] += uses
            seen_at[present] = np.stack([first + owners, templates, positions - units.offsets[owners]], 1)
            first += len(batch)
        rows = np.flatnonzero(counts[1:]) + 1
        weights = table.weights[rows, : table.width] * np.float32(table.scale)
        for label, features in found.items():
            columns = [i for i, tag in enumerate(ner.tags) if tag[2:] == label]
            gains = weights[:, columns] - weights[:, :1]
            for i in np.argsort(-gains.max(axis=1), kind="stable")[:top]:
                text, template, unit = seen_at[rows[i]].tolist()
                name = names_in(shim, text).name(shim.templates[template], unit)
                tag = ner.tags[columns[gains[i].argmax()]]
                features.append(Feature(name, tag, float(gains[i].max()), int(counts[rows[i]])))
    return {label: sorted(features, key=lambda f: -f.weight)[:top] for label, features in found.items()}


class _Sentence:
    """One text with its scores and best path, against which other readings are weighed."""

    def __init__(self, nlp: Language, ner: CrfEntityRecognizer, text: str) -> None:
        self.ner, self.text, self.units = ner, text, draft_for(ner, nlp, [text]).units
        described = [(shim, shim.described(self.units)) for shim in feature_shims(ner.model)]
        self.tables = [(shim, units, FeatureNames(units, ner.cfg["binding"])) for shim, units in described]
        self.scores = ner.constrained_scores(self.units)
        self.posterior = ner.posterior(self.units, self.scores)
        self.best = ner.chain().viterbi(self.scores, self.units.offsets)

    def tags_of(self, span: LikelySpan) -> list[int]:
        size = span.end - span.start
        places = "S" if size == 1 else "B" + "I" * (size - 2) + "E"
        return [self.ner.tags.index(f"{place}-{span.label}") if span.label else 0 for place in places]

    def is_chosen(self, span: LikelySpan) -> bool:
        return self.best[span.start : span.end].tolist() == self.tags_of(span)

    def outside(self, span: LikelySpan) -> LikelySpan:
        """Make the reading in which nothing in the span belongs to an entity."""
        starts, ends = np.array([[span.start], [span.end]])
        probability = self.posterior.span_probability(starts, ends, np.zeros_like(self.best))[0]
        return span._replace(label="", probability=float(probability))

    def reading(self, span: LikelySpan) -> Reading:
        text = self.text[self.units.starts[span.start] : self.units.ends[span.end - 1]]
        platt = self.ner.cfg.get("platt")
        if span.label and platt:  # as for ent._.confidence
            return Reading(text, span.label, platt_scaled(span.probability, *platt))
        return Reading(text, span.label, span.probability)

    def explain(self, chosen: LikelySpan, rival: LikelySpan) -> Explanation:
        forced = self.scores.copy()
        forced[rival.start : rival.end] = -np.inf
        forced[np.arange(rival.start, rival.end), self.tags_of(rival)] = 0
        other = self.ner.chain().viterbi(forced, self.units.offsets)
        differ = np.flatnonzero(other != self.best)
        emitted = float((self.scores[differ, self.best[differ]] - self.scores[differ, other[differ]]).sum())
        evidence = self._features(differ, other)
        if abs(rest := emitted - sum(evidence.values())) > 1e-3:
            evidence["(neural emitter)"] = rest
        evidence["(transitions)"] = self._transitions(self.best) - self._transitions(other)
        ranked = sorted((item for item in evidence.items() if item[1]), key=lambda item: -item[1])
        first, second = self.reading(chosen), self.reading(rival)
        # The two exclude each other, but an entity's confidence is calibrated on its own.
        fixed, other_reading = (first, second) if first.label else (second, first)
        other_reading.probability = min(other_reading.probability, 1 - fixed.probability)
        return Explanation(first, second, emitted + evidence["(transitions)"], ranked)

    def _features(self, units: Iterable[int], other: NDArray[np.integer]) -> dict[str, float]:
        evidence: dict[str, float] = defaultdict(float)
        for shim, described, names in self.tables:
            for unit in map(int, units):
                rows = shim.table.rows(shim.keys(described, unit, unit + 1))[:, 0]  # (templates, K)
                gains = rows[:, self.best[unit]] - rows[:, other[unit]]
                for template in np.flatnonzero(gains):
                    evidence[names.name(shim.templates[template], unit)] += float(gains[template])
        return evidence

    def _transitions(self, path: NDArray[np.integer]) -> float:
        chain = self.ner.chain()
        return float(
            chain.start[path[0]] + chain.transitions[path[:-1], path[1:]].sum() + chain.end[path[-1]]
        )


def explain(nlp: Language, ner: CrfEntityRecognizer, text: str) -> list[Explanation]:
    """Weigh each entity against the likeliest other reading, and each near miss against no entity."""
    if not text.strip() or len(text) > _LONGEST_TEXT:
        raise InputError(f"Give a sentence to explain, of at most {_LONGEST_TEXT:,} characters.")
    sentence = _Sentence(nlp, ner, text)
    spans = sentence.posterior.likely_spans(ner.tags, _LEAST_PROBABILITY)
    explanations = []
    for span in spans:
        if sentence.is_chosen(span):
            rivals = [s for s in spans if s is not span and s.start < span.end and span.start < s.end]
            rival = max([sentence.outside(span), *rivals], key=lambda s: s.probability)
            explanations.append(sentence.explain(span, rival))
        elif span.probability >= _NEAR_MISS and not sentence.best[span.start : span.end].any():
            explanations.append(sentence.explain(sentence.outside(span), span))
    return explanations
