"""Korean morphology, named entities and word spacing for spaCy, on a CRF core."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `spacy_crf_ko.crf` needs no spaCy and spaCy's start needs no Numba.
_PUBLIC = {
    "AnalyzeBatch": "jobs.mapper",
    "Analyzer": "search.analyzer",
    "RedactionReport": "privacy.review",
    "blank": "bundled",
    "load": "bundled",
    "make_example": "training.examples",
    "redact": "privacy.redaction",
    "restore": "privacy.redaction",
}
__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_PUBLIC[name]}"), name)
