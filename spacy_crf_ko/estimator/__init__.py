"""The scikit-learn interface, which stands in for sklearn-crfsuite."""

# ruff: noqa: E402
from spacy_crf_ko.errors import require_extra

require_extra("CRFEstimator", "sklearn", "sklearn")

from spacy_crf_ko.estimator import metrics, scorers, utils
from spacy_crf_ko.estimator.estimator import CRFEstimator

CRF = CRFEstimator  # its name in sklearn-crfsuite

__all__ = ["CRF", "CRFEstimator", "metrics", "scorers", "utils"]
