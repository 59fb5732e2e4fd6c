"""The scikit-learn interface, which stands in for sklearn-crfsuite."""

# ruff: noqa: E402
from ..errors import require_extra

require_extra("CRFEstimator", "sklearn", "sklearn")

from . import metrics, scorers, utils
from .estimator import CRFEstimator

CRF = CRFEstimator  # its name in sklearn-crfsuite

__all__ = ["CRF", "CRFEstimator", "metrics", "scorers", "utils"]
