"""The linear emitter: a unit's scores are the sum of its features' weights."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import srsly
from thinc.api import Model, Shim, to_numpy

from ..errors import InputError
from ..features.admission import Admission
from ..features.lexicon import Lexicon
from ..features.network import Network, Settings, read_settings
from ..features.table import Floats, WeightTable, teaching
from ..features.templates import Keys, Templates, drop_keys, parse_template
from ..features.topic import Topic
from ..features.units import KOREAN, Schema, Units

NAME = "crf_features"
BUNDLED = "bundled"  # names the lexicon of the bundled entity model
_BUNDLED_EMITTER = Path(__file__).parents[1] / "model" / "crf_ner" / "model"
_lexicons: WeakValueDictionary[int, Lexicon] = WeakValueDictionary()


class FeatureShim(Shim):
    """Holds the table, since Thinc's optimizers would update all of it at every step."""

    def __init__(self, templates: Sequence[str], learn_rate: float, evidence: float = 0.0) -> None:
        super().__init__(None)
        self.templates = list(templates)
        self.learn_rate = learn_rate
        self.table = WeightTable(1)
        self.admission = Admission(evidence)
        self.lexicon: Lexicon | None = None
        self.network: Network | None = None
        self.topic = Topic() if Topic.is_read_by(templates) else None
        self.shares_lexicon = False  # whether to save the bundled one by name: for the package's own files
        self._compiled: dict[bool, Templates] = {}  # by whether they are the network's
        self._pending: list[tuple[Keys, Floats]] = []

    def described(self, units: Units) -> Units:
        """The units with the lexicon's attributes, which only Korean characters have."""
        if not self.lexicon or units.schema is not KOREAN:
            return units
        units = self.lexicon.describe(units)
        return self.topic.describe(units) if self.topic else units

    def _templates_for(self, schema: Schema, network: Network | None = None) -> Templates:
        compiled = self._compiled.get(network is not None)
        if compiled is None or compiled.schema is not schema:
            templates = network.settings.templates if network else self.templates
            compiled = self._compiled[network is not None] = Templates(templates, schema)
        return compiled

    def keys(self, units: Units, start: int, end: int) -> Keys:
        """(templates, end - start)"""
        units = self.described(units)
        return self._templates_for(units.schema).keys(units.values, start, end)

    def score(self, units: Units) -> Floats:
        """(N, K)"""
        units = self.described(units)
        scores = self.table.score_units(self._templates_for(units.schema), units.values)
        if network := self.network:
            network.correct(self._templates_for(units.schema, network), units.values, scores)
        return scores

    def score_to_learn(self, units: Units, dropout: float) -> tuple[Floats, Callable[[Floats], None]]:
        """(N, K) scores under dropout, and the function that takes their gradient."""
        units = self.described(units)
        keys = drop_keys(self.keys(units, 0, len(units)), dropout)
        scores = self.table.score(keys) / np.float32(1 - dropout)
        if network := self.network:
            templates = self._templates_for(units.schema, network)
            backprop_network = network.correct_to_learn(
                templates, units.values, scores, dropout, self.admission
            )

        def backprop(d_scores: Floats) -> None:
            taught = teaching(d_scores)
            gradients = d_scores[taught]
            self._pending.append(
                (self.admission.admitted(self.table.index, keys[:, taught], gradients), gradients)
            )
            if network:
                backprop_network(d_scores)

        return scores, backprop

    def finish_update(self, optimizer: Any) -> None:
        if self._pending:
            keys, gradients = zip(*self._pending, strict=True)
            self._pending = []
            self.table.learn(np.concatenate(keys, axis=1), np.concatenate(gradients), self.learn_rate)
        if self.network:
            self.network.finish_update(self.learn_rate)

    def compact(self, batches: Iterable[Units], most: int, step: float) -> None:
        """Keep the `most` features that weigh most in this text, rounded to multiples of `step`."""
        network = self.network if self.network and not self.network.is_finished else None
        uses, network_uses = self.table.uses(), (network or self).table.uses()
        for units in map(self.described, batches):
            uses += self.table.uses(self.keys(units, 0, len(units)))
            if network:
                templates = self._templates_for(units.schema, network)
                network_uses += network.table.uses(templates.keys(units.values, 0, len(units)))
        self.table = self.table.compacted(uses, most, step)
        if network:
            network.table = network.table.compacted(network_uses, network.settings.features, step)

    def to_device(self, device_type: str, device_id: int) -> None:
        """The table stays on the CPU."""

    def to_bytes(self) -> bytes:
        lexicon = BUNDLED if self.shares_lexicon else self.lexicon and self.lexicon.to_dict()
        saved = {"templates": self.templates, "table": self.table.to_dict(), "lexicon": lexicon}
        parts = {"topic": self.topic, "network": self.network}
        return srsly.msgpack_dumps(saved | {name: part.to_dict() for name, part in parts.items() if part})

    def from_bytes(self, data: bytes) -> "FeatureShim":
        saved = srsly.msgpack_loads(data)
        self.templates, self._compiled = list(saved["templates"]), {}
        self.table = WeightTable.from_dict(saved["table"])
        self.topic = Topic.from_dict(saved["topic"]) if "topic" in saved else None
        self.network = Network.from_dict(saved["network"]) if "network" in saved else None
        lexicon = saved.get("lexicon")
        self.lexicon = _bundled_lexicon() if lexicon == BUNDLED else lexicon and _shared(lexicon)
        return self


def build_features(
    templates: Sequence[str],
    learn_rate: float,
    evidence: float = 0.0,
    lexicon: str | None = None,
    network: Mapping[str, Any] | None = None,
) -> Model[Units, Floats]:
    """`lexicon` is read at initialisation. A saved model holds its own copy, and so loads without it."""
    settings = None if network is None else read_settings(network)
    for template in [*templates, *(settings.templates if settings else ())]:
        parse_template(template)
    return Model(
        NAME,
        _forward,
        init=partial(_initialize, lexicon, settings),
        dims={"nO": None},
        attrs={"dropout_rate": 0.0, "reads_docs": False, "resize_output": _resize},
        shims=[FeatureShim(templates, learn_rate, evidence)],
    )


def feature_shims(model: Model) -> list[FeatureShim]:
    """The feature tables of an emitter, which may be a sum of several."""
    return [shim for layer in model.walk() for shim in layer.shims if isinstance(shim, FeatureShim)]


def read_lexicon(name: str) -> Lexicon:
    """The bundled lexicon, or one from a file that scripts/build_lexicon.py wrote."""
    if name == BUNDLED:
        return _bundled_lexicon()
    try:
        return Lexicon.from_dict(srsly.read_msgpack(name))
    except (OSError, ValueError, KeyError, TypeError, zlib.error) as error:
        raise InputError(f"{name}: not a lexicon's file, nor the word {BUNDLED!r} ({error})") from None


@cache
def _bundled_lexicon() -> Lexicon:
    ((shim,),) = srsly.read_msgpack(_BUNDLED_EMITTER)["shims"]
    return _shared(srsly.msgpack_loads(shim)["lexicon"])


def _shared(saved: dict[str, Any]) -> Lexicon:
    """Models that hold the same lexicon get one copy of it in memory."""
    key = hash(srsly.msgpack_dumps(saved))
    return _lexicons.get(key) or _lexicons.setdefault(key, Lexicon.from_dict(saved))


def _initialize(
    lexicon: str | None, network: Settings | None, model: Model, X: Units | None = None, Y: Any = None
) -> None:
    shim = feature_shims(model)[0]
    shim.table = WeightTable(model.get_dim("nO"))
    shim.lexicon = None if lexicon is None else read_lexicon(lexicon)
    shim.network = None if network is None else Network.new(network, shim.table.width)
    if network and Topic.is_read_by(network.templates):
        shim.topic = shim.topic or Topic()


def _resize(model: Model, width: int) -> Model:
    shim = feature_shims(model)[0]
    shim.table.widen(width)
    if shim.network:
        shim.network.widen(width)
    model.set_dim("nO", width, force=True)
    return model


def _forward(model: Model, units: Units, is_train: bool) -> tuple[Floats, Callable[[Floats], Units]]:
    shim: Any = model.shims[0]
    if is_train:
        scores, learn = shim.score_to_learn(units, model.attrs["dropout_rate"])
    else:
        scores, learn = shim.score(units), None

    def backprop(d_scores: Floats) -> Units:
        (learn or shim.score_to_learn(units, 0.0)[1])(to_numpy(d_scores))
        return units

    return model.ops.asarray(scores), backprop  # type: ignore[return-value]
