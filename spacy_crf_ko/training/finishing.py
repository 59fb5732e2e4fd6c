"""The last steps for a trained pipeline: make it small, calibrate it and save it."""

import shutil
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

from ..emitters.features import feature_shims
from ..errors import InputError
from ..features.units import Units
from ..formats.atomic import atomic_folder
from ..korean.analysis import analyse_all
from ..pipeline.base import CrfPipe
from ..pipeline.morph_words import WordMorphologizer
from .calibration import calibrate

_PARTS = ("cfg", "model", "words")  # the files in the folder of a component
_STEP = 0.02  # weights are rounded to multiples of this, which makes most of them zero


def finish_pipeline(
    nlp: Language, held_out: Sequence[Example], docs: Iterable[Doc | str], features: int
) -> dict[str, float]:
    """Keep the `features` that weigh most in `docs`, in 8 bits; return each component's calibration error."""
    components = [(name, pipe) for name, pipe in nlp.pipeline if isinstance(pipe, CrfPipe)]
    tables = [(pipe, shim) for _, pipe in components for shim in feature_shims(pipe.model)]
    docs = list(docs) if len(tables) > 1 else docs
    for pipe, shim in tables:
        shim.compact(map(partial(_units, pipe), minibatch(docs, 1000)), features, _STEP)
    for _, pipe in components:
        if isinstance(pipe, WordMorphologizer):
            pipe.compact()
    return {
        name: calibrate(pipe, held_out) for name, pipe in components if held_out and hasattr(pipe, "judge")
    }


def _units(pipe: CrfPipe, batch: list[Any]) -> Units:
    return Units.of(analyse_all(batch, pipe.binding)) if isinstance(batch[0], str) else pipe.units(batch)


def check_destination(folder: Path) -> None:
    """Only an earlier pipeline may be replaced, and a config.cfg alone does not make one."""
    is_pipeline = (folder / "config.cfg").exists() and (folder / "vocab").is_dir()
    if folder.exists() and not is_pipeline and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: exists and is not a pipeline; name a new or empty folder.")


def save_pipeline(nlp: Language, folder: Path) -> None:
    """Replace an earlier pipeline all at once, and keep the other files in its folder.

    The training text's words are not saved with it.
    """
    check_destination(folder)
    with atomic_folder(folder) as staged:
        nlp.to_disk(staged)
        if all(isinstance(pipe, CrfPipe) for _, pipe in nlp.components):
            (staged / "vocab" / "strings.json").write_text("[]")
        if (folder / "config.cfg").exists():
            shutil.copytree(folder, staged, True, partial(_replaced, folder, staged), dirs_exist_ok=True)


def _replaced(folder: Path, staged: Path, parent: str, names: list[str]) -> list[str]:
    """Those of the `names` in a part of the earlier pipeline's `folder` that are not the user's."""
    config = (folder / "config.cfg").read_text("utf-8", "replace")

    def is_replaced(path: Path) -> bool:
        parts = path.relative_to(folder).parts
        is_component = f"[components.{parts[0]}]" in config
        if is_component and len(parts) == 1 and path.is_dir():
            return all(map(is_replaced, path.iterdir()))
        return staged.joinpath(*parts).is_file() or (is_component and len(parts) == 2 and path.name in _PARTS)

    return [name for name in names if is_replaced(Path(parent, name))]
