"""Train the bundled entity model on KLUE-NER, chat sentences, and raw text that a teacher labelled."""

import argparse
import random
from pathlib import Path

from spacy.util import fix_random_seed, load_config, load_model_from_config, minibatch

from spacy_crf_ko.emitters.features import BUNDLED, feature_shims
from spacy_crf_ko.registry import CONFIGS
from spacy_crf_ko.training.finishing import finish_pipeline, save_pipeline
from spacy_crf_ko.training.readers import RecordCorpus

FEATURES = 600_000
LEARN_RATE, DROPOUT = 0.09, 0.2  # for six times as much text as ner_lexicon.cfg expects
# With that much text these add little, and every template costs time.
DROPPED = """
    glyph[-1] char+place+length+tag form+tag+place+word_place part+part_tag form[-1]+form+place
    form[2]+tag[1]+tag+place head[1]+tag+place head[-1]+place+word_place cluster[-1]+place
    group+tag+place+word_place leaning+tag+length+place+word_place head_leaning[-2]+word_place
    head_leaning[1]+tag+word_place head_leaning[2]+word_place name+place+word_place
"""
LAST_CHAT = 1500  # sentences in the last epoch; more would make the model see names everywhere
THRESHOLD = 0.43  # an entity helps F1 when its probability is above half of F1


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "validation", "chat", "taught", "lexicon", "output"):
        options.add_argument(f"--{name}", type=Path, required=True)
    args = options.parse_args()

    fix_random_seed(0)
    config = load_config(CONFIGS / "ner_lexicon.cfg", {"components.crf_ner.threshold": THRESHOLD})
    model = config["components"]["crf_ner"]["model"]
    model["lexicon"] = str(args.lexicon)
    model["templates"] = [template for template in model["templates"] if template not in DROPPED.split()]
    nlp = load_model_from_config(config, auto_fill=True)
    train, validation, chat, taught = (
        list(RecordCorpus(path)(nlp)) for path in (args.train, args.validation, args.chat, args.taught)
    )
    ner, optimizer = nlp.get_pipe("crf_ner"), nlp.initialize(lambda: train)
    feature_shims(ner.model)[0].learn_rate = LEARN_RATE
    for examples in (train + taught + chat, train + taught + chat, train + random.sample(chat, LAST_CHAT)):
        random.shuffle(examples)
        for batch in minibatch(examples, config["training"]["batcher"]["size"]):
            ner.update(batch, drop=DROPOUT, sgd=optimizer)
    finish_pipeline(nlp, validation, (example.predicted for example in train + taught + chat), FEATURES)
    print(f"Validation macro F1 {100 * nlp.evaluate(validation)['ents_macro_f']:.2f}")
    nlp.get_pipe_config("crf_ner")["model"]["lexicon"] = BUNDLED  # as it is about to be
    save_pipeline(nlp, args.output)


if __name__ == "__main__":
    main()
