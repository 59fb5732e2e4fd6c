"""Train a pipeline of one component from a config that lists its stages."""

import time
from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import load_config, load_model, load_model_from_config
from thinc.api import fix_random_seed

from ..emitters.features import feature_shims
from .corpora import read_corpus, stream_corpus
from .finishing import finish_pipeline
from .lessons import SUFFIX, LessonFile
from .loop import Loop, Stage
from .mixing import Corpus

_COUNTED = 100_000  # texts that show which features are common


def train_recipe(
    recipe: Path,
    corpora: Mapping[str, Corpus] | None = None,
    overrides: Mapping[str, Any] | None = None,
    say: Callable[[str], None] = print,
) -> Language:
    """Run the `[stages]` of a spaCy config in order, and return the pipeline.

    A stage has the fields of `Stage`. It may also have `features`, the number to keep after it, in 8 bits.
    A corpus that is not in `corpora` is read from the file or folder of that name in `[paths]`. Three names
    are special, and optional: "initialize" gives the labels, in place of the first stage's corpora; "common"
    shows which features are common, in place of the stage's; and "dev" scores and calibrates.
    Training begins from the weights at `paths.start`, if given, whose templates may be fewer.
    """
    config = load_config(recipe, dict(overrides or {}))
    settings = config.interpolate()
    stages = {name: dict(stage) for name, stage in settings["stages"].items()}
    names = {"initialize", "common", "dev"}.union(*(stage["corpora"] for stage in stages.values()))
    paths = {name: Path(path) for name, path in settings.get("paths", {}).items() if name in names and path}
    corpora = dict(corpora or {})
    for name in paths.keys() - corpora.keys():
        corpora[name] = _opened(paths[name])

    nlp = load_model_from_config(config, auto_fill=True)
    seed = nlp.config["system"]["seed"]
    fix_random_seed(seed)
    (component,) = nlp.pipe_names
    loop = Loop(nlp, component, corpora, seed)
    first = {"initialize": 1} if "initialize" in corpora else next(iter(stages.values()))["corpora"]
    if not loop.pipe.model.has_dim("nO"):  # else its `source` is a trained pipeline
        nlp.initialize(lambda: loop.examples(loop.mixture(first)))
    if start := settings.get("paths", {}).get("start"):
        earlier: Any = load_model(start, enable=component).get_pipe(component)
        feature_shims(loop.pipe.model)[0].table = feature_shims(earlier.model)[0].table
        loop.pipe.transitions = earlier.transitions
    dev = list(loop.mixture({"dev": 1})) if "dev" in corpora else []
    for name, fields in stages.items():
        features = fields.pop("features", None)
        for epoch, loss in enumerate(loop.epochs(Stage(**fields)), 1):
            scores = loop.score(dev) if dev else {}
            shown = "".join(f"  {key} {100 * f:.2f}" for key, f in scores.items() if key.endswith("_f") and f)
            say(f"{name}: epoch {epoch}  loss {loss:,.0f}{shown}  ({time.process_time():.0f} CPU seconds)")
        if features:
            common = islice(
                loop.mixture({"common": 1} if "common" in corpora else fields["corpora"]), _COUNTED
            )
            finish_pipeline(nlp, list(loop.examples(dev)), loop.inputs(common), features)
    if dev:
        nlp.meta["performance"] = loop.score(dev)
    return nlp


def _opened(path: Path) -> Corpus:
    if path.is_dir():
        return stream_corpus(path)
    return LessonFile(path) if path.suffix == SUFFIX else read_corpus([path])
