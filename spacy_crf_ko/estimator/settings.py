"""The estimator's parameters, checked and with CRFsuite's defaults filled in."""

import sys
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any

from joblib import effective_n_jobs

from spacy_crf_ko.crf.flat import OBJECTIVES, one_of
from spacy_crf_ko.errors import InputError

_ALGORITHMS: dict[str, dict[str, Any]] = {
    "lbfgs": {
        "c1": 0.0,
        "c2": 1.0,
        "max_iterations": sys.maxsize,
        "num_memories": 6,
        "epsilon": 1e-5,
        "period": 10,
        "delta": 1e-5,
        "linesearch": "Backtracking",
        "max_linesearch": 20,
    },
    "l2sgd": {
        "c2": 1.0,
        "max_iterations": 1000,
        "period": 10,
        "delta": 1e-6,
        "calibration_eta": 0.1,
        "calibration_rate": 2.0,
        "calibration_samples": 1000,
        "calibration_candidates": 10,
        "calibration_max_trials": 20,
    },
    "ap": {"max_iterations": 100, "epsilon": 0.0},
    "pa": {
        "max_iterations": 100,
        "epsilon": 0.0,
        "pa_type": 1,
        "c": 1.0,
        "error_sensitive": True,
        "averaging": True,
    },
    "arow": {"max_iterations": 100, "epsilon": 0.0, "variance": 1.0, "gamma": 1.0},
}
_OBJECTIVES = {"lbfgs": ("likelihood", "local", "softmax"), "l2sgd": OBJECTIVES}
_ABOVE_ZERO = {
    "max_iterations",
    "num_memories",
    "max_linesearch",
    "c",
    "variance",
    "gamma",
    "calibration_eta",
    "calibration_rate",
}


def resolve(parameters: dict[str, Any]) -> SimpleNamespace:
    algorithm = one_of("algorithm", parameters["algorithm"] or "lbfgs", tuple(_ALGORITHMS))
    one_of(
        f"With {algorithm}, objective", parameters["objective"], _OBJECTIVES.get(algorithm, OBJECTIVES[:1])
    )
    for name in ("model_filename", "trainer_cls"):
        if parameters[name] is not None:
            raise InputError(
                f"{name} belongs to CRFsuite itself. Fit this estimator, and keep it with save() or pickle."
            )
    own = _ALGORITHMS[algorithm] | {"min_freq": 0.0}
    defaults = {name: value for values in _ALGORITHMS.values() for name, value in values.items()} | own
    settings = (
        parameters | defaults | {"algorithm": algorithm, "n_jobs": effective_n_jobs(parameters["n_jobs"])}
    )
    for name, default in defaults.items():
        value = parameters[name]
        if value is None:
            continue
        if name not in own:
            raise InputError(f"{algorithm} has no parameter {name}; it has {', '.join(own)}.")
        if type(default) in (int, float):
            is_whole = isinstance(default, int)
            if (
                not isinstance(value, Integral if is_whole else Real)
                or not 0 <= float(value) < float("inf")
                or (name in _ABOVE_ZERO and value == 0)
            ):
                kind = "a whole number" if is_whole else "a number"
                raise InputError(
                    f"{name} must be {kind} {'above' if name in _ABOVE_ZERO else 'from'} 0, not {value!r}."
                )
        settings[name] = type(default)(value)
    one_of("linesearch", str(settings["linesearch"]), ("MoreThuente", "Backtracking", "StrongBacktracking"))
    one_of("pa_type", str(settings["pa_type"]), ("0", "1", "2"))
    return SimpleNamespace(**settings)
