"""Train a pipeline from a config with stages. `--paths.NAME FILE` and the like override its settings."""

import argparse
from pathlib import Path

from spacy.cli._util import parse_config_overrides, setup_gpu

from spacy_crf_ko.training.finishing import save_pipeline
from spacy_crf_ko.training.recipes import train_recipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--gpu-id", type=int, default=-1)
    args, overrides = parser.parse_known_args()
    setup_gpu(args.gpu_id, silent=True)
    save_pipeline(train_recipe(args.recipe, overrides=parse_config_overrides(overrides)), args.output)


if __name__ == "__main__":
    main()
