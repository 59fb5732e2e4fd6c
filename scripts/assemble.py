"""Put components that were trained apart into one pipeline, with its credits and licence."""

import argparse
import shutil
from pathlib import Path

import spacy

import spacy_crf_ko
from spacy_crf_ko.emitters.features import feature_shims
from spacy_crf_ko.training.finishing import save_pipeline

HERE = Path(__file__).parent
OPTIONAL = ("crf_things", "crf_spacer")  # saved with the pipeline, and off until someone enables it


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", help="in order: trained pipelines, or names of rule components")
    parser.add_argument("--output", type=Path, required=True)
    args = parser.parse_args()

    nlp = spacy_crf_ko.blank()
    for part in args.parts:
        if nlp.has_factory(part):
            nlp.add_pipe(part)
            continue
        source = spacy.load(part)
        for name in source.component_names:
            nlp.add_pipe(name, source=source)
            if "stages" in source.config:  # so that the pipeline's config says how it was trained
                nlp.config.setdefault("stages", {})[name] = source.config["stages"]
            if (model := nlp.get_pipe_config(name).get("model", {})).get("lexicon"):
                model["lexicon"] = "bundled"  # as it is about to be
            if name in OPTIONAL:
                nlp.disable_pipe(name)
            if name == "crf_things":  # it was trained with the lexicon that the bundled crf_ner holds
                feature_shims(nlp.get_pipe(name).model)[0].shares_lexicon = True
    nlp.meta |= {
        "name": "crf",
        "version": "0.1.0",
        "description": "Korean morphemes, lemmas, sentences and named entities, with confidences.",
        "license": "CC BY-SA 4.0",
    }
    save_pipeline(nlp, args.output)
    shutil.copy(HERE / "model-credits.md", args.output / "LICENSES_SOURCES")


if __name__ == "__main__":
    main()
