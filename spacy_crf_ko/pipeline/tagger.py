"""`crf_tagger`: one tag for each token that a Doc already has, in any language."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language
from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..errors import InputError
from ..features.table import Floats
from ..features.token_units import token_units
from ..features.units import Units
from .chain_pipe import ChainPipe
from .docs import add_entities, marked_spans
from .draft import Mention
from .entity_scores import score_entities


def score_tagger(examples: Iterable[Example], *, attribute: str, **_: Any) -> dict[str, Any]:
    return score_entities(examples) if attribute == "ents" else Scorer.score_token_attr(examples, attribute)


def build_tagger(vocab: Vocab, model: Model, name: str, attribute: str, **settings: Any) -> "TokenPipe":
    kinds: dict[str, type[TokenPipe]] = {"tag": CrfTagger, "pos": CrfTagger, "ents": CrfSpanTagger}
    if attribute not in kinds:
        raise InputError(f"{name}: attribute is {attribute!r}; it can be {', '.join(map(repr, kinds))}.")
    pipe = kinds[attribute](vocab, model, name, **settings)
    pipe.cfg["attribute"] = attribute
    return pipe


class TokenPipe(ChainPipe):
    """What tagging tokens and finding entities on tokens have in common."""

    uses_mecab = False

    def units(self, docs: Sequence[Doc]) -> Units:
        return token_units(docs)

    def aligned_tags(self, example: Example) -> Sequence[str | None]:
        """The gold tag of each predicted token, or None where it has none or the tokens disagree."""
        raise NotImplementedError

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
    ) -> None:
        self.learn_labels(get_examples, labels)
        if not self.labels:
            raise InputError(
                f"{self.name}: the training data has no {self.cfg['attribute']!r} to learn from."
            )
        self.initialize_chain(get_examples(), nlp)

    def gold_tags(self, examples: Sequence[Example], units: Units) -> NDArray[np.bool_]:
        columns = {tag: column for column, tag in enumerate(self.tags)}
        gold = [tag for example in examples for tag in self.aligned_tags(example)]
        if unknown := sorted(filter(None, set(gold) - columns.keys())):
            raise InputError(f"{self.name} has no tag {unknown[0]!r}: call add_label first.")
        known = np.array([columns[tag] if tag else -1 for tag in gold])[:, None]
        return (known == np.arange(len(columns))) | (known < 0)


class CrfTagger(TokenPipe):
    """Sets `tag_` or `pos_`. A token that has one keeps it, and its neighbours are tagged to suit."""

    @property
    def tags(self) -> tuple[str, ...]:
        return self.labels

    def allowed_transitions(self) -> tuple[NDArray[np.bool_], ...]:
        size = len(self.tags)
        return np.ones((size, size), np.bool_), np.ones(size, np.bool_), np.ones(size, np.bool_)

    def gold_labels(self, gold: Doc) -> set[str]:
        return {gold.vocab.strings[key] for key in set(self._keys(gold).tolist()) if key}

    def aligned_tags(self, example: Example) -> Sequence[str | None]:
        return example.get_aligned(self.cfg["attribute"].upper(), as_string=True)

    def _keys(self, doc: Doc) -> NDArray[Any]:
        return doc.to_array(self.cfg["attribute"].upper())

    def predict(self, docs: Iterable[Doc]) -> list[NDArray[np.uint64]]:
        """Each Doc's tags, as keys of the vocabulary's strings."""
        docs = list(docs)
        if not docs:
            return []
        units = self.units(docs)
        scores = self.emit(units)
        keys = np.array([self.vocab.strings.add(label) for label in self.labels], np.uint64)
        given = np.concatenate([self._keys(doc) for doc in docs])
        if given.any():
            matches = given[:, None] == keys
            scores[matches.any(axis=1, keepdims=True) & ~matches] = -np.inf
        best = keys[self.chain().viterbi(scores, units.offsets)]
        return np.split(np.where(given, given, best), units.offsets[1:-1])

    def set_annotations(self, docs: Sequence[Doc], tags: list[Any]) -> None:
        for doc, keys in zip(docs, tags, strict=True):
            doc.from_array([self.cfg["attribute"].upper()], keys[:, None])


class CrfSpanTagger(TokenPipe):
    """Sets entities of whole tokens, around those that the Doc already has."""

    @property
    def tags(self) -> tuple[str, ...]:
        return ("O", *(f"{place}-{label}" for label in self.labels for place in "BILU"))

    def aligned_tags(self, example: Example) -> Sequence[str | None]:
        return example.get_aligned_ner()

    def _constrained_scores(self, units: Units) -> Floats:
        scores = self.emit(units)
        for index, doc in enumerate(units.docs):
            for start, end, _ in marked_spans(doc):
                scores[slice(*units.covering(index, start, end)), 1:] = -np.inf
        return scores

    def predict(self, docs: Iterable[Doc]) -> list[list[Mention]]:
        docs = list(docs)
        found: list[list[Mention]] = [[] for _ in docs]
        if not docs:
            return found
        units = self.units(docs)
        scores = self._constrained_scores(units)
        tags = self.chain().viterbi(scores, units.offsets)
        places = np.array([tag[0] for tag in self.tags])[tags]
        firsts, lasts = (np.flatnonzero(np.isin(places, list(edges))) for edges in ("BU", "LU"))
        if len(firsts):
            texts = np.searchsorted(units.offsets, firsts, side="right") - 1
            confidences = self.posterior(units, scores).span_probability(firsts, lasts + 1, tags)
            columns = texts, units.starts[firsts], units.ends[lasts], (tags[firsts] - 1) // 4, confidences
            for text, start, end, label, confidence in zip(*(c.tolist() for c in columns), strict=True):
                found[text].append(Mention(start, end, self.cfg["labels"][label], confidence))
        return found

    def set_annotations(self, docs: Sequence[Doc], found: list[list[Mention]]) -> None:
        for doc, entities in zip(docs, found, strict=True):
            add_entities(doc, doc.text, entities, rest_outside=True)
