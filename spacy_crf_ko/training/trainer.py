"""From records to a finished pipeline in one step."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.training import Example
from thinc.api import Config, fix_random_seed

from ..errors import InputError
from ..features.index import MAX_ROWS
from ..formats import Record
from ..formats.summary import text_key
from ..registry import CONFIGS, default_settings
from .cutting import cut_record
from .examples import record_example
from .extending import extending, marking_only
from .finishing import finish_pipeline
from .loop import Loop, Stage, Track
from .readers import split_off

_VALIDATION_SHARE, _MOST_VALIDATION = 0.1, 1000
_LEAST_GAIN = 0.002
_PATIENCE_UPDATES = 50  # a small corpus needs more epochs to show a gain
_LEAST_PATIENCE, _MOST_PATIENCE = 2, 5  # in epochs
# Past this many characters, a feature waits for evidence before it takes up memory.
_LARGE_CORPUS, _EVIDENCE = 3_000_000, 2.0
_FEATURES = 500_000


class Task(NamedTuple):
    component: str
    config: str
    score: str
    layer: str  # the field of a Record that it learns from


ENTITIES = Task("crf_ner", "ner_lexicon.cfg", "ents_f", "entities")
MORPHEMES = Task("crf_morph", "morph.cfg", "morpheme_f", "words")


def _settings(task: Task) -> dict[str, Any]:
    """The task's config, less the templates that learned from KLUE's labels: the user's are their own."""
    settings = default_settings(task.config, task.component)
    model = settings["model"]
    model["templates"] = [template for template in model["templates"] if "leaning" not in template]
    return settings


def _teaches(task: Task, record: Record) -> bool:
    if task is MORPHEMES:
        return any(word.morphemes for word in record.words or ())
    return record.entities is not None and bool(record.text.strip())


def tasks_of(records: Sequence[Record]) -> list[Task]:
    """What the records can teach."""
    tasks = [MORPHEMES] if any(_teaches(MORPHEMES, record) for record in records) else []
    return [ENTITIES, *tasks] if any(record.entities for record in records) else tasks


def split_validation(records: Sequence[Record]) -> tuple[list[Record], list[Record]]:
    """(training, validation): a tenth of each task's texts, with no text on both sides."""
    held_out: set[str] = set()
    for task in tasks_of(records):
        keys = list(dict.fromkeys(text_key(record) for record in records if _teaches(task, record)))
        held_out.update(split_off(keys, min(int(len(keys) * _VALIDATION_SHARE), _MOST_VALIDATION))[1])
    sides: tuple[list[Record], list[Record]] = ([], [])
    for record in records:
        sides[text_key(record) in held_out].append(record)
    return sides


@dataclass
class Trainer:
    """Trains the components that the data has annotations for, adding those that `nlp` lacks."""

    nlp: Language
    max_epochs: int = 30
    seed: int = 0
    complete: bool = False  # whether a trained label that the data never uses is absent, not unmarked
    say: Callable[[str], None] = lambda message: None
    track: Track = iter

    def train(self, train: Sequence[Record], dev: Sequence[Record]) -> dict[str, Any]:
        """Returns the scores on `dev`, and records them and the settings in the pipeline."""
        tasks = tasks_of(train)
        if not tasks:
            raise InputError(
                "The training data marks no entities and no morphemes. For raw text, add --words."
            )
        fix_random_seed(self.seed)
        self.nlp.config["system"]["seed"] = self.seed
        scores: dict[str, Any] = {}
        for task in tasks:
            scores |= self._train(task, *([r for r in part if _teaches(task, r)] for part in (train, dev)))
        self.nlp.meta["performance"] = scores
        return scores

    def _train(self, task: Task, train: list[Record], dev: list[Record]) -> dict[str, Any]:
        nlp, name = self.nlp, task.component
        labels = sorted({entity.label for record in (*train, *dev) for entity in record.entities or ()})
        pipe: Any = (
            nlp.get_pipe(name) if name in nlp.component_names else nlp.add_pipe(name, config=_settings(task))
        )
        if is_new := not pipe.model.has_dim("nO"):
            self._initialize(task, pipe, train, labels)
        context: AbstractContextManager[None] = nullcontext()
        if task is ENTITIES and not is_new:
            unmarked = [] if self.complete else [label for label in pipe.labels if label not in labels]
            if unmarked:
                self.say(f"The data never marks {', '.join(unmarked)}: these stay as they are.")
                train, dev = marking_only(train, labels), marking_only(dev, labels)
            context = extending(pipe, labels if unmarked else [*pipe.labels, *labels])
        parts = [part for record in train for part in cut_record(record)]
        loop = Loop(nlp, name, {"train": parts}, self.seed, self.track)
        with context:
            epochs = self._fit(task, loop, dev)
        self._finish(pipe, train, dev, is_new)
        sizes = {"texts": len(train), "validation": len(dev), "epochs": epochs}
        nlp.meta.setdefault("training", {})[name] = sizes
        return loop.score(dev) if dev else {}

    def _initialize(self, task: Task, pipe: Any, train: list[Record], labels: list[str]) -> None:
        if task is ENTITIES and all(r.complete_labels == () and not r.outside for r in train):
            raise InputError("The labels are all partial, so nothing shows what is not an entity.")
        pipe.initialize(
            lambda: self._examples(train), nlp=self.nlp, labels=labels if task is ENTITIES else None
        )

    def _finish(self, pipe: Any, train: list[Record], dev: list[Record], is_new: bool) -> None:
        held_out = list(self._examples(record for record in dev if _can_calibrate(record, pipe)))
        docs = (self.nlp.make_doc(record.text) for record in train)
        with self.nlp.select_pipes(enable=pipe.name):
            # This data does not show which of a base's features matter, so all of them stay.
            errors = finish_pipeline(self.nlp, held_out, docs, _FEATURES if is_new else MAX_ROWS)
        if pipe.name in errors:
            self.say(f"{pipe.name}: confidences calibrated, to an error of {errors[pipe.name]:.3f}")

    def _fit(self, task: Task, loop: Loop, dev: list[Record]) -> int:
        """Train until the validation score stops rising, and return the number of epochs."""
        config = Config().from_disk(CONFIGS / task.config, interpolate=False)
        stage = Stage({"train": 1}, self.max_epochs, dropout=config["training"]["dropout"])
        characters = sum(len(record.text) for record in loop.mixture(stage.corpora))
        if characters > _LARGE_CORPUS:
            stage.evidence = _EVIDENCE
        patience = _PATIENCE_UPDATES * stage.batch_characters / characters
        best, stale = -1.0, 0
        for epoch, loss in enumerate(loop.epochs(stage), 1):
            score = loop.score(dev)[task.score] if dev else None
            shown = "" if score is None else f"  validation F1 {100 * score:5.1f}"
            self.say(f"{task.component}: epoch {epoch:2}  loss {loss:10,.1f}{shown}")
            if score is not None:
                best, stale = (score, 0) if score >= best + _LEAST_GAIN else (best, stale + 1)
                if stale >= min(max(patience, _LEAST_PATIENCE), _MOST_PATIENCE):
                    break
        self.nlp.config["corpora"] = config["corpora"]
        self.nlp.config["training"].update(config["training"], max_epochs=epoch)
        return epoch

    def _examples(self, records: Iterable[Record]) -> Iterator[Example]:
        return (record_example(self.nlp, record) for record in records)


def _can_calibrate(record: Record, pipe: Any) -> bool:
    """Partial labels say nothing of how sure to be of the rest, nor does a tag that was never trained."""
    if pipe.name == MORPHEMES.component:
        return {tag for word in record.words or () for _, tag in word.morphemes} <= set(pipe.labels)
    return record.complete_labels is None
