"""The pipelines that come with the package."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import spacy
import srsly
from spacy.language import Language
from spacy.util import load_config, load_meta

from . import registry  # noqa: F401
from .errors import InputError

MODEL = Path(__file__).parent / "model"
_SPACY_FILES: dict[str, Callable[[Path], Any]] = {
    "meta.json": load_meta,
    "config.cfg": load_config,
    "vocab/strings.json": srsly.read_json,
    "vocab/vectors.cfg": srsly.read_json,
    "vocab/vectors": np.load,
    "vocab/key2row": srsly.read_msgpack,
    "vocab/lookups.bin": srsly.read_msgpack,
}


def _load(name: str | Path, **options: Any) -> Language:
    if options.get("enable"):  # spaCy refuses to enable what the config disables, as it does crf_spacer
        options["config"] = {"nlp.disabled": [], **options.get("config", {})}
    return spacy.load(name, **options)


def load(**options: Any) -> Language:
    """The trained pipeline. Takes `spacy.load`'s keywords, such as `exclude` and `config`."""
    return _load(MODEL, **options)


def blank(binding: str = "mecab-python3") -> Language:
    """A Korean pipeline with the MeCab tokenizer and no components."""
    tokenizer = {"@tokenizers": "spacy_crf_ko.MecabTokenizer.v2", "binding": binding}
    return spacy.blank("ko", config={"nlp": {"tokenizer": tokenizer}})


def component_of(nlp: Language, factory: str) -> Any:
    """Return the pipeline's first component of that kind, even if it is disabled."""
    for name, component in nlp.components:
        if nlp.get_pipe_meta(name).factory == factory:
            return component
    raise InputError(f"This needs a {factory}, and the pipeline has {nlp.component_names}.")


def open_pipeline(name: str | Path | None, words: Iterable[str | Path] = (), **options: Any) -> Language:
    """Load a folder, an installed package or, for None, the bundled pipeline, and add user dictionaries."""
    name = MODEL if name is None else name
    try:
        nlp = _load(name, **options)
    except (InputError, ImportError):
        raise
    except Exception as error:  # spaCy passes on whatever its parsers raise, without the file's name
        for file, read in _SPACY_FILES.items():
            if (path := Path(name, file)).is_file():
                try:
                    read(path)
                except Exception:
                    raise InputError(
                        f"{path}: truncated or damaged. Copy or train the model again."
                    ) from error
        if isinstance(error, OSError):
            raise InputError(f"{name}: not a pipeline's folder or package. {error}") from None
        cause = str(error).strip()
        raise InputError(f"{Path(name, 'config.cfg')}: truncated, or not this model's. {cause}") from error
    for dictionary in words:
        component_of(nlp, "crf_morph").add_words(dictionary)
    return nlp
