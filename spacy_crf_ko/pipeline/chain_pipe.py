"""The base of the components that put one tag on each unit."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..crf.chain import Chain, Posterior
from ..crf.constraints import allowed_transitions
from ..crf.flat import OBJECTIVES, Loss, one_of
from ..errors import InputError
from ..features.table import Floats
from ..features.units import Units
from .base import CrfPipe
from .transitions import Transitions


class ChainPipe(CrfPipe):
    """A subclass names its `tags` and says which of them the gold allows on each unit."""

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        scorer: Callable[..., Any] | None,
        margin: float,
        objective: str = "likelihood",
    ) -> None:
        super().__init__(vocab, model, name, scorer)
        self.margin = margin
        self.objective = one_of("objective", objective, OBJECTIVES)
        self._chain: Chain | None = None
        self._allowed: dict[tuple[str, ...], Any] = {}

    @property
    def tags(self) -> tuple[str, ...]:
        """The emitter's columns."""
        raise NotImplementedError

    @property
    def width(self) -> int:
        return len(self.tags)

    def gold_tags(self, examples: Sequence[Example], units: Units) -> NDArray[np.bool_]:
        """(N, K): one tag where the gold is known, several or all where it is not."""
        raise NotImplementedError

    def allowed_transitions(self) -> tuple[NDArray[np.bool_], ...]:
        return allowed_transitions(self.tags)

    def gold_labels(self, gold: Doc) -> set[str]:
        return {entity.label_ for entity in gold.ents}

    def learn_labels(self, get_examples: Callable[[], Iterable[Example]], labels: list[str] | None) -> None:
        """Add the `labels`, or else the examples', to those of `add_label`."""
        if labels is None:
            labels = sorted({label for eg in get_examples() for label in self.gold_labels(eg.reference)})
        self.cfg["labels"] = list(dict.fromkeys([*self.cfg["labels"], *labels]))

    def initialize_chain(self, examples: Iterable[Example], nlp: Language | None) -> None:
        self.transitions = Transitions(len(self.tags), len(self.tags))
        self.initialize_emitter(len(self.tags), examples, nlp)

    def add_label(self, label: str) -> int:
        if not isinstance(label, str) or not label:
            raise ValueError(f"A label is a string that is not empty, not {label!r}.")
        if label in self.cfg["labels"]:
            return 0
        is_trained = self.model.has_dim("nO")
        if is_trained and "resize_output" not in self.model.attrs:
            raise InputError(f"The trained emitter {self.model.name!r} can't take the new label {label!r}.")
        known = len(self.tags)
        self.cfg["labels"].append(label)
        if is_trained:
            self.model.attrs["resize_output"](self.model, len(self.tags))
            self.transitions = self.transitions.resized(len(self.tags), len(self.tags))
            # The new tags score 0, which would win wherever the trained ones all score less.
            self.transitions.scores[:, known:-1] -= self.cfg["temperature"]
        self.refresh()
        return 1

    def refresh(self) -> None:
        self._chain = None

    def chain(self) -> Chain:
        if self._chain is None:
            if self.tags not in self._allowed:
                self._allowed = {self.tags: self.allowed_transitions()}
            self._chain = Chain(*self.transitions.constrained(*self._allowed[self.tags]), self.objective)
        return self._chain

    def posterior(self, units: Units, scores: Floats) -> Posterior:
        """The calibrated distribution over paths."""
        return self.chain().posterior(scores, units.offsets, self.cfg["temperature"])

    def loss(self, examples: Sequence[Example], units: Units, scores: Floats) -> Loss:
        return self.chain().loss(scores, units.offsets, self.gold_tags(examples, units), self.margin)
