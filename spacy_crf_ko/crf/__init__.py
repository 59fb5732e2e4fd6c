"""Conditional random fields: Torch layers, and the flat NumPy structures that they stand on."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spacy_crf_ko.errors import require_extra

if TYPE_CHECKING:  # for editors and type checkers
    from .chain import Chain as Chain
    from .constraints import allowed_transitions as allowed_transitions
    from .document import GaussianCRF as GaussianCRF
    from .document import SkipChainCRF as SkipChainCRF
    from .hmm import HMM as HMM
    from .lattice import Lattice as Lattice
    from .lattice_layer import LatticeCRF as LatticeCRF
    from .layer import CRF as CRF
    from .semi_markov import SemiMarkovCRF as SemiMarkovCRF
    from .states import LatentCRF as LatentCRF
    from .states import SecondOrderCRF as SecondOrderCRF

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
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    """Import on demand, so that the flat structures work without Torch."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name.endswith("CRF"):
        require_extra(name, "torch", "torch")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
