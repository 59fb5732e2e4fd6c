"""Train the bundled entity model on KLUE-NER and chat sentences, with configs/ner_lexicon.cfg."""

import argparse
import random
from pathlib import Path

from spacy.util import fix_random_seed, load_config, load_model_from_config, minibatch

from spacy_crf_ko.emitters.features import BUNDLED
from spacy_crf_ko.registry import CONFIGS
from spacy_crf_ko.training.finishing import finish_pipeline, save_pipeline
from spacy_crf_ko.training.readers import RecordCorpus

FEATURES = 1_250_000
LATER_CHAT = 1500  # sentences an epoch after the first; more would make the model see names everywhere
THRESHOLD = 0.43  # an entity helps F1 when its probability is above half of F1


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "validation", "chat", "lexicon", "output"):
        options.add_argument(f"--{name}", type=Path, required=True)
    args = options.parse_args()

    fix_random_seed(0)
    overrides = {
        "components.crf_ner.model.lexicon": str(args.lexicon),
        "components.crf_ner.threshold": THRESHOLD,
    }
    nlp = load_model_from_config(load_config(CONFIGS / "ner_lexicon.cfg", overrides), auto_fill=True)
    settings = nlp.config["training"]
    train, validation, chat = (
        list(RecordCorpus(path)(nlp)) for path in (args.train, args.validation, args.chat)
    )
    optimizer = nlp.initialize(lambda: train)
    for epoch in range(settings["max_epochs"]):
        examples = train + (random.sample(chat, LATER_CHAT) if epoch else chat)
        random.shuffle(examples)
        for batch in minibatch(examples, settings["batcher"]["size"]):
            nlp.get_pipe("crf_ner").update(batch, drop=settings["dropout"], sgd=optimizer)
    finish_pipeline(nlp, validation, (example.predicted for example in train + chat), FEATURES)
    print(f"Validation macro F1 {100 * nlp.evaluate(validation)['ents_macro_f']:.2f}")
    nlp.get_pipe_config("crf_ner")["model"]["lexicon"] = BUNDLED  # as it is about to be
    save_pipeline(nlp, args.output)


if __name__ == "__main__":
    main()
