"""The feature emitter with its templates from a CRF++ file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from thinc.api import Model

from ..features.crfpp import CrfppTemplates
from .features import build_features, feature_shims


def build_crfpp_features(path: str | Path, columns: Sequence[str], learn_rate: float) -> Model:
    """The file is read at initialisation. A saved model holds its templates, and so loads without it."""
    model = build_features([], learn_rate)
    initialize_table = model.init

    def initialize(model: Model, X: Any = None, Y: Any = None) -> None:
        feature_shims(model)[0].templates = CrfppTemplates.read(path).in_attributes(columns)
        initialize_table(model, X, Y)

    model.init = initialize
    return model
