"""The estimator's parameters, checked and with CRFsuite's defaults filled in."""

import math
import sys
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from joblib import effective_n_jobs

from ..crf.flat import OBJECTIVES, one_of
from ..errors import InputError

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
_LONG_NAMES = {"averaged-perceptron": "ap", "passive-aggressive": "pa"}
_ABOVE_ZERO = {"max_iterations", "num_memories", "max_linesearch", "c", "variance", "gamma"}
_ABOVE_ZERO |= {"calibration_eta", "calibration_rate"}


def resolve(parameters: dict[str, Any]) -> SimpleNamespace:
    """Return the settings that training uses, or raise if a parameter is wrong."""
    algorithm = str(parameters["algorithm"] or "lbfgs").lower()
    algorithm = one_of("algorithm", _LONG_NAMES.get(algorithm, algorithm), tuple(_ALGORITHMS))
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
        kind = type(default)
        settings[name] = _number(name, value, kind) if kind in (int, float) else kind(value)
    one_of("linesearch", str(settings["linesearch"]), ("MoreThuente", "Backtracking", "StrongBacktracking"))
    one_of("pa_type", str(settings["pa_type"]), ("0", "1", "2"))
    return SimpleNamespace(**settings)


def _number(name: str, value: Any, kind: type) -> float:
    """As in CRFsuite, a number may be given as text, and a count is cut to its whole part."""
    with suppress(TypeError, ValueError):
        if 0 <= float(value) < math.inf and (kind(float(value)) or name not in _ABOVE_ZERO):
            return min(kind(float(value)), sys.maxsize) if kind is int else float(value)
    what = "a whole number" if kind is int else "a number"
    raise InputError(f"{name} must be {what} {'above' if name in _ABOVE_ZERO else 'from'} 0, not {value!r}.")
