"""The scikit-learn interface, which stands in for sklearn-crfsuite."""

from spacy_crf_ko.estimator import metrics, scorers, utils
from spacy_crf_ko.estimator.estimator import CRFEstimator

CRF = CRFEstimator  # its name in sklearn-crfsuite

__all__ = ["CRF", "CRFEstimator", "metrics", "scorers", "utils"]
