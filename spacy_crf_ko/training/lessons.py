"""Distillation: what a slow entity model believes about texts, saved so that a fast one can learn it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from spacy.tokens import Doc

from ..crf.flat import Loss
from ..errors import InputError
from ..features.table import Floats
from ..features.units import Units
from ..formats import Record
from ..formats.atomic import atomic_path
from ..pipeline.ner import B, CrfEntityRecognizer, E, I, S

SUFFIX = ".lessons"
_FLOOR = 0.01  # a span that is less likely is left out

Chance = tuple[int, int, str, float]  # a span's start, end and label, and its probability
_LINE = msgspec.json.Decoder(tuple[str, list[Chance]])


@dataclass
class Lesson(Record):
    """A text with every span that a teacher thinks may be an entity. The spans may overlap."""

    chances: Sequence[Chance] = ()


class LessonFile(Sequence[Lesson]):
    """The lessons of a file, which has a JSON list [text, chances] on each line. Each is parsed when read."""

    def __init__(self, path: Path) -> None:
        self._path, self._lines = path, path.read_bytes().splitlines()

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, index: int) -> Lesson:  # type: ignore[override]
        try:
            text, chances = _LINE.decode(self._lines[index])
        except msgspec.DecodeError as error:
            raise InputError(f"{self._path}:{index + 1}: not a lesson ({error})") from None
        return Lesson(text, chances=chances)


def write_lessons(lessons: Iterable[Lesson], path: Path) -> None:
    with atomic_path(path) as staged, staged.open("wb") as file:
        file.writelines(msgspec.json.encode((lesson.text, lesson.chances)) + b"\n" for lesson in lessons)


def teach(teacher: CrfEntityRecognizer, records: Sequence[Record], docs: Sequence[Doc]) -> list[Lesson]:
    """The teacher's beliefs about the records' Docs, given whatever the records already say."""
    units = teacher.units(docs)
    scores = np.where(teacher.allowed_tags(records, units), teacher.emit(units), np.float32(-np.inf))
    chances: list[list[Chance]] = [[] for _ in records]
    for text, span in teacher.likely_spans(units, scores, _FLOOR):
        chances[text].append((span.start, span.end, span.label, round(span.confidence or 0, 2)))
    return [Lesson(record.text, chances=spans) for record, spans in zip(records, chances, strict=True)]


def lesson_loss(
    student: CrfEntityRecognizer, lessons: Sequence[Lesson], units: Units, scores: Floats
) -> Loss:
    """The gradient of the cross entropy with the teacher. Its size stands in for the loss, which is unknown.

    The margins are those of `record_loss`, in proportion to how sure the teacher is.
    """
    chain, taught = student.chain(), _marginals(lessons, units, student.labels)
    costed = scores + np.float32(student.margin) * (1 - taught)
    costed[:, 0] += student.margin * (1 - taught[:, 0])
    own = chain.posterior(costed, units.offsets)
    d_scores = own.marginals - taught
    d_transitions = own.transition_counts - _transition_counts(taught, units, chain.transitions > -np.inf)
    d_start, d_end = d_scores[units.offsets[:-1]].sum(0), d_scores[units.offsets[1:] - 1].sum(0)
    return student.tied(Loss(float(np.abs(d_scores).sum()), d_scores, d_transitions, d_start, d_end))


def _marginals(lessons: Sequence[Lesson], units: Units, labels: Sequence[str]) -> Floats:
    """(N, K) each tag's probability: the sum over the spans that give a unit that tag."""
    marginals = np.zeros((len(units), 4 * len(labels) + 1), np.float32)
    for text, lesson in enumerate(lessons):
        for start, end, label, probability in lesson.chances:
            (first, stop), tags = units.covering(text, start, end), 4 * labels.index(label)
            if stop - first == 1:
                marginals[first, tags + S] += probability
            else:
                marginals[first, tags + B] += probability
                marginals[first + 1 : stop - 1, tags + I] += probability
                marginals[stop - 1, tags + E] += probability
    marginals[:, 0] = np.maximum(1 - marginals.sum(axis=1), 0)
    return marginals


def _transition_counts(marginals: Floats, units: Units, allowed: np.ndarray) -> Floats:
    """(K, K) how often each transition is taken, if each tag follows those it may by their probabilities."""
    earlier, later = marginals[:-1], marginals[1:].copy()
    later[units.offsets[1:-1] - 1] = 0  # nothing leads from one text into the next
    return allowed * (earlier.T @ (later / np.maximum(earlier @ allowed.astype(np.float32), 1e-6)))
