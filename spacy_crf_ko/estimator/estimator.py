"""A CRF over feature dicts, with sklearn-crfsuite's interface."""

import json
import math
import time
import zlib
from collections.abc import Iterable, Sequence
from itertools import chain, islice, pairwise, repeat
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..errors import InputError
from ..features.crfpp import CrfppTemplates
from ..formats.atomic import atomic_path
from ..kernels.arrays import Floats, Ints
from . import lbfgs, perceptron, sgd
from .dataset import Dataset
from .layout import Layout
from .log import TrainingLog, held_out_figures
from .model import Model
from .settings import resolve
from .vocabulary import Vocabulary

Sequences = Iterable[Iterable[Any]]
_FORMAT_VERSION = 1
_PRINTED = ("num", "time", "loss", "active_features", "feature_norm", "avg_f1", "item_accuracy_float")
_BATCH = 256  # sequences predicted at a time


class CRFEstimator(BaseEstimator):
    """A scikit-learn estimator that labels sequences. X is sequences of feature dicts, and y of labels.

    The parameters up to `trainer_cls` are sklearn-crfsuite's, with None for the algorithm's default.
    docs/estimator.md explains them all.
    """

    def __init__(
        self,
        algorithm: str | None = None,
        min_freq: float | None = None,
        all_possible_states: bool | None = None,
        all_possible_transitions: bool | None = None,
        c1: float | None = None,
        c2: float | None = None,
        max_iterations: int | None = None,
        num_memories: int | None = None,
        epsilon: float | None = None,
        period: int | None = None,
        delta: float | None = None,
        linesearch: str | None = None,
        max_linesearch: int | None = None,
        calibration_eta: float | None = None,
        calibration_rate: float | None = None,
        calibration_samples: int | None = None,
        calibration_candidates: int | None = None,
        calibration_max_trials: int | None = None,
        pa_type: int | None = None,
        c: float | None = None,
        error_sensitive: bool | None = None,
        averaging: bool | None = None,
        variance: float | None = None,
        gamma: float | None = None,
        verbose: bool = False,
        model_filename: None = None,
        keep_tempfiles: bool = False,
        trainer_cls: None = None,
        *,
        objective: str = "likelihood",
        template: str | Path | None = None,
        warm_start: bool = False,
        n_jobs: int | None = -1,
        random_state: int | None = 0,
    ) -> None:
        arguments = locals()
        for name in CRFEstimator._get_param_names():
            setattr(self, name, arguments[name])

    def fit(
        self,
        X: Sequences,
        y: Sequences,
        X_dev: Sequences | None = None,
        y_dev: Sequences | None = None,
        sample_weight: Any = None,
    ) -> Self:
        """Train the model. A label may be None or a set of choices; `sample_weight` is one a sequence."""
        if (X_dev is None) != (y_dev is None):
            raise InputError("Pass both X_dev and y_dev, or neither.")
        settings = resolve(self.get_params())
        templates = None if self.template is None else CrfppTemplates.read(self.template)
        earlier: Model | None = getattr(self, "model_", None) if self.warm_start else None
        vocabulary = Vocabulary(earlier.vocabulary.names() if earlier else ())
        items = vocabulary.encode(_expanded(X, templates), grow=True)
        data = Dataset(items, y, sample_weight, earlier.labels if earlier else ())
        unseen_too = bool(self.all_possible_states), bool(self.all_possible_transitions)
        features = data.features(vocabulary.size, settings.min_freq, *unseen_too)
        if templates and not templates.has_transitions:
            features = features[features >= 0]
        weights = np.zeros(len(features), np.float32)
        if earlier:
            inherited = earlier.features_among(len(data.labels))
            features = np.union1d(features, inherited)
            weights = np.zeros(len(features), np.float32)
            weights[np.searchsorted(features, inherited)] = earlier.weights
        layout = Layout(features, len(data.labels), np.bincount(items.attributes, minlength=vocabulary.size))
        data.renumber(layout)
        held_out = None
        if X_dev is not None and y_dev is not None:
            held_out = Dataset(vocabulary.encode(_expanded(X_dev, templates)), y_dev, None, data.labels)
            held_out.renumber(layout)
        weights, self.training_log_ = self._train(data, held_out, layout, weights[layout.placement], settings)
        self.model_ = Model.pruned(data.labels, vocabulary, layout, weights, self.objective)
        self.templates_ = templates
        return self

    def _train(
        self, data: Dataset, held_out: Dataset | None, layout: Layout, weights: Floats, settings: Any
    ) -> tuple[Floats, TrainingLog]:
        trainer: Any = {"lbfgs": lbfgs, "l2sgd": sgd}.get(settings.algorithm, perceptron)
        log, lowest, clock = TrainingLog([], len(weights)), [np.inf], time.perf_counter()
        steps = islice(trainer.train(data, layout, weights, settings), settings.max_iterations)
        for number, (weights, figures) in enumerate(steps, 1):
            if not np.isfinite(loss := figures["loss"]):
                raise InputError("Training diverged. Scale down any features that have very large values.")
            sizes = {
                "active_features": int(np.count_nonzero(weights != 0)),
                "feature_norm": lbfgs.length_of(weights),
            }
            entry = {"num": number, **figures, **sizes, "scores": {}}
            if held_out:
                table = layout.table(weights)
                scores = layout.scores(table, held_out.items, np.arange(len(held_out.gold.rows)))
                path = layout.chain(table, self.objective).viterbi(scores, held_out.items.offsets)
                entry |= held_out_figures(held_out, path)
            entry["time"], clock = time.perf_counter() - clock, time.perf_counter()
            log.iterations.append(entry)
            if self.verbose:
                print("  ".join(f"{name}={round(entry[name], 4)}" for name in _PRINTED if name in entry))
            lowest.append(min(lowest[-1], loss))
            may_stop = trainer is not perceptron and 0 < settings.period < number
            if may_stop and lowest[-1 - settings.period] - lowest[-1] < settings.delta * loss:
                break
        return weights, log

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    @property
    def _model(self) -> Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self.model_

    def _batches(self, X: Sequences) -> Iterable[tuple[Floats, Ints]]:
        """Yield scores and offsets, a few sequences at a time so that they stay in the processor's cache."""
        model, sequences, done = self._model, iter(_expanded(X, self.templates_)), 0
        while batch := list(islice(sequences, _BATCH)):
            yield model.scores(batch, done)
            done += len(batch)

    def predict(self, X: Sequences) -> NDArray[np.object_]:
        """Return an array with a list of labels for each sequence."""
        model, results = self._model, []
        for scores, offsets in self._batches(X):
            path = model.chain.viterbi(scores, offsets).tolist()
            results += _parted(list(map(model.labels.__getitem__, path)), offsets)
        return np.fromiter(results, object, len(results))

    def predict_marginals(self, X: Sequences) -> NDArray[np.object_]:
        """Return an array with a list of {label: probability} for each sequence."""
        model, results = self._model, []
        for scores, offsets in self._batches(X):
            rows = model.chain.posterior(scores, offsets).marginals.astype(np.float64)
            rows /= rows.sum(1, keepdims=True)
            results += _parted(list(map(dict, map(zip, repeat(model.labels), rows.tolist()))), offsets)
        return np.fromiter(results, object, len(results))

    def predict_nbest(self, X: Sequences, n: int) -> list[list[tuple[list[str], float]]]:
        """List for each sequence up to `n` pairs of labels and their probability, the most probable first."""
        model, results = self._model, []
        for batch in self._batches(X):
            totals = model.chain.posterior(*batch).log_partition.tolist()
            for paths, total in zip(model.chain.nbest(*batch, n), totals, strict=True):
                named = ((list(map(model.labels.__getitem__, path)), score) for path, score in paths)
                results.append([(labels, min(1.0, math.exp(score - total))) for labels, score in named])
        return results

    def predict_single(self, xseq: Sequence[Any]) -> list[str]:
        return self.predict([xseq])[0]

    def predict_marginals_single(self, xseq: Sequence[Any]) -> list[dict[str, float]]:
        return self.predict_marginals([xseq])[0]

    def score(self, X: Sequences, y: Sequences, sample_weight: Any = None) -> float:
        """The share of items that get their label, or one of their set. Unknown ones don't count."""
        right = known = 0.0
        y = list(y)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        for guesses, labels, weight in zip(self.predict(X), y, weights, strict=True):
            pairs = [pair for pair in zip(guesses, labels, strict=True) if pair[1] is not None]
            right += weight * sum(
                guess == label if isinstance(label, str) else guess in label for guess, label in pairs
            )
            known += weight * len(pairs)
        return float(right / known) if known else float("nan")

    @property
    def classes_(self) -> list[str]:
        """The labels, in the order of first appearance."""
        return list(self._model.labels)

    @property
    def state_features_(self) -> dict[tuple[str, str], float]:
        """{(attribute, label): weight} for the weights that are not zero."""
        return self._model.state_features

    @property
    def transition_features_(self) -> dict[tuple[str, str], float]:
        """{(from, to): weight} for the weights that are not zero."""
        return self._model.transition_features

    @property
    def attributes_(self) -> list[str]:
        return self._model.vocabulary.names()

    @property
    def num_attributes_(self) -> int:
        return self._model.vocabulary.size

    @property
    def size_(self) -> int:
        """The bytes of the names and the weights."""
        return (
            sum(map(len, map(str.encode, chain(self.attributes_, self.classes_))))
            + self._model.weights.nbytes
        )

    def save(self, path: str | Path) -> None:
        """Write a file of plain arrays which, unlike a pickle, is safe to load from a stranger."""
        labels, names, features, weights, frequency, objective = self._model.arguments()
        header = {
            "format": _FORMAT_VERSION,
            "parameters": self.get_params(),
            "labels": labels,
            "names": names,
            "objective": objective,
            "templates": self.templates_ and self.templates_.text,
        }
        text = json.dumps(
            header, default=lambda value: value.item() if isinstance(value, np.generic) else str(value)
        )
        with atomic_path(path) as temporary, open(temporary, "wb") as file:
            encoded = np.frombuffer(text.encode(), np.uint8)
            np.savez_compressed(file, header=encoded, features=features, weights=weights, frequency=frequency)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            with np.load(path, allow_pickle=False) as saved:
                header = json.loads(saved["header"].tobytes())
                if header["format"] > _FORMAT_VERSION:
                    raise ValueError("a later spacy_crf_ko wrote it: upgrade")
                arrays = saved["features"], saved["weights"], saved["frequency"]
            estimator = cls(**header["parameters"])
            estimator.model_ = Model(header["labels"], header["names"], *arrays, header["objective"])
            estimator.templates_ = CrfppTemplates(header["templates"]) if header["templates"] else None
        except (OSError, EOFError, ValueError, LookupError, TypeError, BadZipFile, zlib.error) as error:
            raise InputError(f"{path}: not a model that CRFEstimator.save wrote ({error})") from error
        return estimator


def _expanded(X: Sequences, templates: CrfppTemplates | None) -> Sequences:
    return X if templates is None else map(templates.expand, map(list, X))


def _parted(values: list[Any], offsets: Ints) -> list[list[Any]]:
    return [values[first:stop] for first, stop in pairwise(offsets.tolist())]
