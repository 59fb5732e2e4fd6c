"""`spacy-crf-ko combine`"""

from pathlib import Path
from typing import Annotated

import typer


def combine(
    models: Annotated[list[str], typer.Argument(help="Trained pipelines with one and the same component.")],
    output: Annotated[Path, typer.Option(help="The folder to write.")],
    weight: Annotated[
        list[float] | None, typer.Option(help="Give it once for each pipeline; by default they weigh alike.")
    ] = None,
) -> None:
    """Sum the emitters of pipelines that were trained apart."""
    from ..bundled import open_pipeline
    from ..training.combining import combine_pipelines
    from ..training.finishing import save_pipeline

    save_pipeline(combine_pipelines({model: open_pipeline(model) for model in models}, weight), output)
