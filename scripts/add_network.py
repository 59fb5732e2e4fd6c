"""Give a linear entity model the network of another, trained apart, for the stretches where it is unsure.

Two models that learn apart make different mistakes, so their sum is better than the two trained as one.
"""

import argparse
from pathlib import Path

import spacy
from spacy.language import Language

from spacy_crf_ko.emitters.features import feature_shims
from spacy_crf_ko.training.calibration import calibrate
from spacy_crf_ko.training.corpora import read_corpus
from spacy_crf_ko.training.examples import record_example
from spacy_crf_ko.training.finishing import save_pipeline


def add_network(nlp: Language, donor: Language, weight: float, lead: float) -> None:
    ner, donor_ner = nlp.get_pipe("crf_ner"), donor.get_pipe("crf_ner")
    network = feature_shims(ner.model)[0].network = feature_shims(donor_ner.model)[0].network
    network.settings.lead = lead
    network.outputs *= weight
    ner.transitions.scores += weight * donor_ner.transitions.scores
    ner.refresh()
    settings = donor.get_pipe_config("crf_ner")["model"]["network"]
    nlp.get_pipe_config("crf_ner")["model"]["network"] = settings | {"lead": lead}
    nlp.config["stages"] |= donor.config["stages"]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("linear", type=Path, help="an entity pipeline")
    options.add_argument("network", type=Path, help="one with the same labels and lexicon, and no templates")
    options.add_argument("--weight", type=float, required=True, help="of the network's scores")
    options.add_argument("--lead", type=float, required=True, help="of O, past which the network rests")
    options.add_argument("--dev", type=Path, required=True, help="held-out entities, to calibrate on")
    options.add_argument("--output", type=Path, required=True)
    args = options.parse_args()

    nlp = spacy.load(args.linear)
    add_network(nlp, spacy.load(args.network), args.weight, args.lead)
    held_out = [record_example(nlp, record) for record in read_corpus([args.dev])]
    calibrate(nlp.get_pipe("crf_ner"), held_out)
    nlp.meta["performance"] = {key: f for key, f in nlp.evaluate(held_out).items() if key.startswith("ents")}
    save_pipeline(nlp, args.output)


if __name__ == "__main__":
    main()
