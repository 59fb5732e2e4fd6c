"""The training loop. The `train` command and every bundled model go through it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..emitters.features import feature_shims
from ..errors import InputError
from ..features.units import Units
from ..formats import Record
from ..korean.analysis import analyse_all
from ..pipeline.spacer import CrfSpacer
from ..pipeline.transitions import Transitions
from .examples import record_example
from .lessons import Lesson, lesson_loss
from .mixing import Corpus, Mixture
from .raw_text import spacing_example

Item = Record | Example
Track = Callable[[Mixture], Iterable[Item]]  # wraps an epoch's items, to show progress


@dataclass
class Stage:
    """A number of epochs over a mixture of corpora. A setting that is None stays as the component has it."""

    corpora: Mapping[str, float]  # each corpus's name, and its passes an epoch: 3, or 0.25
    epochs: int = 1
    batch_characters: int = 900  # some 16 sentences
    dropout: float = 0.0
    learn_rate: float | None = None  # of the feature tables
    decay: bool = False  # whether that rate falls to zero, so that the last batches leave no noise
    evidence: float | None = None
    margin: float | None = None
    fixed_transitions: bool = False


class Loop:
    """Trains one initialised component of `nlp`, a stage at a time, on corpora of Records or Examples."""

    def __init__(
        self, nlp: Language, component: str, corpora: Mapping[str, Corpus], seed: int = 0, track: Track = iter
    ) -> None:
        self.nlp = nlp
        self.pipe: Any = nlp.get_pipe(component)
        self.corpora = corpora
        self.track = track
        self._generator = np.random.default_rng(seed)

    def mixture(self, passes: Mapping[str, float]) -> Mixture:
        if unknown := passes.keys() - self.corpora.keys():
            raise InputError(f"A stage reads {', '.join(sorted(unknown))}, and no corpus has that name.")
        return Mixture([(self.corpora[name], times) for name, times in passes.items()], self._generator)

    def examples(self, items: Iterable[Item]) -> Iterator[Example]:
        """They are made when they are needed: holding them all would take most of the memory."""
        vocab = Vocab()  # not the pipeline's, which would keep every line of a spacer's text
        for item in items:
            if isinstance(item, Example):
                yield item
            elif isinstance(self.pipe, CrfSpacer):
                yield spacing_example(vocab, item.text)
            else:
                yield record_example(self.nlp, item)

    def inputs(self, items: Iterable[Item]) -> Iterator[Doc | str]:
        """What the component reads of each item: its text, where that will do, or else a Doc."""
        if hasattr(self.pipe, "record_loss") and not self.pipe.reads_docs:
            return (item.text for item in items)
        return (example.predicted for example in self.examples(items))

    def score(self, items: Iterable[Item]) -> dict[str, Any]:
        examples = list(self.examples(items))
        docs = self.pipe.pipe([example.predicted.copy() for example in examples])
        return self.pipe.score([Example(doc, eg.reference) for doc, eg in zip(docs, examples, strict=True)])

    def learn(self, batch: list[Any], dropout: float) -> float:
        """Gather a batch's gradients and return its loss.

        A component with a `record_loss` method learns from Records without Docs, which take most of the time.
        """
        pipe = self.pipe
        if lessons := sum(isinstance(item, Lesson) for item in batch):
            if lessons < len(batch) or pipe.reads_docs:
                raise InputError("Lessons need a stage of their own, and an emitter that reads no Docs.")
        elif (
            pipe.reads_docs or not hasattr(pipe, "record_loss") or any(isinstance(x, Example) for x in batch)
        ):
            return pipe.update(list(self.examples(batch)), drop=dropout)[pipe.name]
        get_loss = partial(lesson_loss, pipe) if lessons else pipe.record_loss
        units = Units.of(analyse_all([record.text for record in batch], pipe.binding))
        return pipe.learn(units, partial(get_loss, batch), dropout)

    def run(self, stage: Stage) -> None:
        for _ in self.epochs(stage):
            pass

    def epochs(self, stage: Stage) -> Iterator[float]:
        """Train, and yield each epoch's loss. The caller may score the component in between, or stop."""
        pipe, mixture, optimizer = self.pipe, self.mixture(stage.corpora), self.nlp.create_optimizer()
        shims = [shim for layer in pipe.model.walk() for shim in layer.shims if hasattr(shim, "learn_rate")]
        rates = [stage.learn_rate or shim.learn_rate for shim in shims]
        if stage.margin is not None:
            pipe.margin = stage.margin
        if stage.evidence is not None:
            for shim in feature_shims(pipe.model):
                shim.admission.evidence = stage.evidence
        done, total = 0, stage.epochs * len(mixture)
        for _ in range(stage.epochs):
            loss = 0.0
            for batch in _batches(self.track(mixture), stage.batch_characters):
                for shim, rate in zip(shims, rates, strict=True):
                    shim.learn_rate = rate * (1 - stage.decay * done / total)
                loss += self.learn(batch, stage.dropout)
                (pipe.model if stage.fixed_transitions else pipe).finish_update(optimizer)
                optimizer.step_schedules()
                done += len(batch)
            for shim, rate in zip(shims, rates, strict=True):
                shim.learn_rate = rate
            if stage.fixed_transitions:
                pipe.transitions = Transitions.of(pipe.transitions.scores)  # without the unused gradient
            yield loss


def _batches(items: Iterable[Item], characters: int) -> Iterator[list[Item]]:
    batch, length = [], 0
    for item in items:
        batch.append(item)
        length += len(item.text)
        if length >= characters:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch
