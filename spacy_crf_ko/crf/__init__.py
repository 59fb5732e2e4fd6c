"""Conditional random fields: Torch layers, and the flat NumPy structures that they stand on."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spacy_crf_ko.errors import require_extra

if TYPE_CHECKING:
    from spacy_crf_ko.crf.chain import Chain
    from spacy_crf_ko.crf.constraints import allowed_transitions
    from spacy_crf_ko.crf.document import GaussianCRF, SkipChainCRF
    from spacy_crf_ko.crf.hmm import HMM
    from spacy_crf_ko.crf.lattice import Lattice
    from spacy_crf_ko.crf.lattice_layer import LatticeCRF
    from spacy_crf_ko.crf.layer import CRF
    from spacy_crf_ko.crf.semi_markov import SemiMarkovCRF
    from spacy_crf_ko.crf.states import LatentCRF, SecondOrderCRF

__all__ = [
    "CRF",
    "HMM",
    "Chain",
    "GaussianCRF",
    "LatentCRF",
    "Lattice",
    "LatticeCRF",
    "SecondOrderCRF",
    "SemiMarkovCRF",
    "SkipChainCRF",
    "allowed_transitions",
]

_MODULES = {
    "CRF": "layer",
    "HMM": "hmm",
    "Chain": "chain",
    "GaussianCRF": "document",
    "LatentCRF": "states",
    "Lattice": "lattice",
    "LatticeCRF": "lattice_layer",
    "SecondOrderCRF": "states",
    "SemiMarkovCRF": "semi_markov",
    "SkipChainCRF": "document",
    "allowed_transitions": "constraints",
}


def __getattr__(name: str) -> Any:
    """Import on demand, so that the flat structures work without Torch."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name.endswith("CRF"):
        require_extra(name, "torch", "torch")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
