"""`spacy-crf-ko inspect`"""

from pathlib import Path
from typing import Annotated

import typer

from ..formats.atomic import atomic_file
from .options import CorpusFormat, Encoding, ModelName, entity_recognizers, note, say
from .streams import refuse_overwriting


def inspect(
    text: Annotated[str | None, typer.Argument(help="A sentence whose entities to explain.")] = None,
    model: ModelName = None,
    data: Annotated[
        list[Path] | None,
        typer.Option(help="A corpus or raw text, from which to name the strongest features."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, max=1000, help="How many features to show in each list.")] = 10,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="An HTML page to write.")] = None,
    format_name: CorpusFormat = None,
    encoding: Encoding = None,
) -> None:
    """Show what crf_ner has learned, or why it reads a sentence as it does."""
    from ..bundled import open_pipeline
    from ..report.inspection import explain, strongest_features, transition_matrix
    from ..report.pages import render_page
    from ..report.printouts import explanations_text, features_text, transitions_text
    from ..training.corpora import read_corpus

    if output:
        refuse_overwriting(output, data or (), model)
    texts = [record.text for record in read_corpus(data or (), None, format_name, encoding)]
    nlp = open_pipeline(model)
    ner = entity_recognizers(nlp)[-1]
    matrix = transition_matrix(ner)
    explanations = [] if text is None else explain(nlp, ner, text)
    features = strongest_features(nlp, ner, texts, top) if data else {}
    say(transitions_text(ner.tags, matrix) if text is None else explanations_text(explanations, top))
    if features:
        say(f"\n{features_text(features)}")
    elif text is None:
        note("Features are stored as hashes. Add --data with some text to list the strongest by name.")
    if output:
        parts = {"tags": ner.tags, "matrix": matrix, "features": features, "explanations": explanations}
        with atomic_file(output) as file:
            file.write(
                render_page(
                    "inspection", subject=model or "The bundled pipeline", text=text, top=top, **parts
                )
            )
