"""The pipelines that come with the package."""

from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from . import registry  # noqa: F401
from .errors import InputError

MODEL = Path(__file__).parent / "model"


def _load(name: str | Path, **options: Any) -> Language:
    if options.get("enable"):  # spaCy refuses to enable what the config disables, as it does crf_spacer
        options["config"] = {"nlp.disabled": [], **options.get("config", {})}
    return spacy.load(name, **options)


def load(**options: Any) -> Language:
    """The trained pipeline. Takes `spacy.load`'s keywords, such as `exclude` and `config`."""
    return _load(MODEL, **options)


def blank(binding: str = "mecab-python3") -> Language:
    """A Korean pipeline with the MeCab tokenizer and no components."""
    tokenizer = {"@tokenizers": "spacy_crf_ko.MecabTokenizer.v1", "binding": binding}
    return spacy.blank("ko", config={"nlp": {"tokenizer": tokenizer}})


def open_pipeline(name: str | Path | None, **options: Any) -> Language:
    """A `--model` option's pipeline: a folder, an installed package or, for None, the bundled one."""
    try:
        return _load(MODEL if name is None else name, **options)
    except OSError as error:
        raise InputError(f"{name}: not a pipeline's folder or package. {error}") from None
