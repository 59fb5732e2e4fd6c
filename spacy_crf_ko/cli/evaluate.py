"""`spacy-crf-ko evaluate`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..formats.atomic import atomic_file
from .options import (
    CorpusFormat,
    Data,
    Encoding,
    ModelName,
    SkipInvalid,
    entity_recognizers,
    note,
    on_invalid,
    say,
)
from .streams import refuse_overwriting


def evaluate(
    data: Data,
    model: ModelName = None,
    output: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", help="A report to write: .json or .html. Repeatable."),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(min=0, max=1, help="Drop entities whose confidence is below this.")
    ] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="DATA marks only the labels that it uses: score only those.")
    ] = False,
    skip_invalid: SkipInvalid = False,
    format_name: CorpusFormat = None,
    encoding: Encoding = None,
) -> None:
    """Score a pipeline on annotated text."""
    for path in output or ():
        refuse_overwriting(path, data, model)
        if path.suffix.lower() not in (".json", ".html"):
            raise InputError(f"{path}: a report's name ends in .json or .html.")

    from ..bundled import open_pipeline
    from ..report import evaluation
    from ..report.pages import render_page
    from ..report.printouts import evaluation_text
    from ..training.corpora import read_corpus
    from ..training.examples import marking_only

    records = read_corpus(data, on_invalid(skip_invalid), format_name, encoding)
    labels = sorted({entity.label for record in records for entity in record.entities or ()})
    nlp = open_pipeline(model)
    if threshold is not None:
        for recognizer in entity_recognizers(nlp):
            recognizer.threshold = threshold
    report = evaluation.evaluate(nlp, marking_only(records, labels) if partial else records)
    say(evaluation_text(report))
    absent = sorted(report.get("entities", {}).get("per_type", {}).keys() - set(labels))
    if absent and not partial and any(record.complete_labels is None for record in records):
        note(f"The data has no {', '.join(absent)}. If it leaves those unmarked, add --partial.")
    for name, layer in (("entities", "entities"), ("morphemes", "words")):
        if name not in report and any(getattr(record, layer) for record in records):
            note(f"The data's {name} are not scored: the pipeline does not predict them.")
    subject = f"{model or 'The bundled pipeline'} on {', '.join(map(str, data))}"
    for path in output or ():
        with atomic_file(path) as file:
            if path.suffix.lower() == ".json":
                json.dump(report, file, ensure_ascii=False, indent=1)
            else:
                file.write(render_page("evaluation", subject=subject, report=report))
