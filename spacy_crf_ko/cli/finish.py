"""`spacy-crf-ko finish`"""

from pathlib import Path
from typing import Annotated

import typer


def finish(
    model: Annotated[str, typer.Argument(help="A pipeline that `spacy train` wrote.")],
    data: Annotated[Path, typer.Argument(help="Annotated text that it was not trained on.")],
    output: Annotated[Path, typer.Option(help="The folder to write.")],
    features: Annotated[int, typer.Option(min=1, help="The most features that a table keeps.")] = 1_000_000,
    text: Annotated[
        Path | None,
        typer.Option(help="A corpus, such as the training data, that shows which features are common."),
    ] = None,
) -> None:
    """Prune and quantise a trained pipeline, and calibrate its confidences."""
    from ..bundled import open_pipeline
    from ..training.finishing import finish_pipeline, save_pipeline
    from ..training.readers import RecordCorpus

    nlp = open_pipeline(model)
    docs = (example.predicted for example in RecordCorpus(text or data)(nlp))
    for name, error in finish_pipeline(nlp, list(RecordCorpus(data)(nlp)), docs, features).items():
        typer.echo(f"{name}: calibration error {error:.3f}")
    save_pipeline(nlp, output)
