"""`spacy-crf-ko train`"""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError
from .options import CorpusFormat, Data, Encoding, SkipInvalid, note, on_invalid, say

_BUNDLED = "bundled"


def _with_progress(items: Any) -> Iterator[Any]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    yield from track(items, "", console=console, transient=True, disable=not console.is_terminal)


def _for_marked_labels(listed: dict[str, list[str]], marked: set[str]) -> dict[str, list[str]]:
    """With no raw text to label, a list can only add names to a label that the data marks."""
    if not all(listed.values()):
        raise InputError("Token patterns label raw text, and every text in DATA is annotated.")
    if len(listed) == len(marked) == 1:  # drugs.txt is meant for DRUG
        return dict(zip(marked, listed.values(), strict=True))
    if unmarked := listed.keys() - marked:
        raise InputError(
            f"--words lists {', '.join(sorted(unmarked))}, but DATA marks {', '.join(sorted(marked))}. "
            "Give the words one of those labels, or add raw text for them to label."
        )
    return listed


def train(
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", help="The pipeline's folder.")],
    dev: Annotated[
        list[Path] | None, typer.Option(help="Validation data.", show_default="a tenth of DATA")
    ] = None,
    base: Annotated[
        str | None, typer.Option(help=f'A pipeline to add to: "{_BUNDLED}", a folder or a package.')
    ] = None,
    complete: Annotated[
        bool, typer.Option("--complete", help="The base's labels that DATA never uses do not occur in it.")
    ] = False,
    words: Annotated[
        list[Path] | None,
        typer.Option(
            "--words",
            "--patterns",
            help="More names to learn, or spaCy patterns. They label DATA's raw texts.",
        ),
    ] = None,
    max_epochs: Annotated[int, typer.Option(min=1, help="Stop here if scores are still rising.")] = 30,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
    skip_invalid: SkipInvalid = False,
    format_name: CorpusFormat = None,
    encoding: Encoding = None,
) -> None:
    """Train entities, morphemes or both, on whichever the data marks."""
    from ..bundled import blank, open_pipeline
    from ..formats.summary import summarize
    from ..report.printouts import scores_text
    from ..training.corpora import read_corpus
    from ..training.finishing import check_destination, save_pipeline
    from ..training.trainer import Trainer, split_validation
    from ..training.validation import names_in
    from ..training.weak import Patterns, label_weakly

    check_destination(output)
    records = read_corpus(data, on_invalid(skip_invalid), format_name, encoding)
    validation = read_corpus(dev or (), on_invalid(skip_invalid), format_name, encoding)
    if dev and all(record.entities is None and record.words is None for record in validation):
        raise InputError(f"{dev[0]}: validation data needs annotations.")
    nlp = blank() if base is None else open_pipeline(None if base == _BUNDLED else base)
    listed: dict[str, list[str]] = {}
    if words:
        patterns, raw = Patterns(nlp, words), [record for record in records if record.entities is None]
        listed = patterns.words_by_label()
        if raw:
            annotated = [record for record in records if record.entities is not None]
            records = annotated + label_weakly(nlp, raw, patterns)
        else:
            listed = _for_marked_labels(listed, set(names_in(records)))
    if not dev:
        records, validation = split_validation(records)
    note(f"{summarize(records, validation)}\n")

    trainer = Trainer(
        nlp, max_epochs, seed, complete, say=note, track=_with_progress, words=listed, learns_dev=not dev
    )
    scores = trainer.train(records, validation)
    nlp.meta["training"]["command"] = shlex.join(["spacy-crf-ko", *sys.argv[1:]])
    nlp.config["paths"].update(train=str(data[0]), dev=str(dev[0]) if dev else None)
    save_pipeline(nlp, output)
    if not scores:
        note("There is no validation data, so the model is neither scored nor calibrated.")
    elif any(record.outside for record in validation):
        note("These scores compare with the matches, not the truth. For real ones, give annotated --dev.")
    say(f"{scores_text(scores)}\nSaved to {output}".lstrip("\n"))
