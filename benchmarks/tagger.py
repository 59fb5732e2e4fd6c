"""crf_tagger beside spaCy's tagger on UD English EWT: python benchmarks/tagger.py --data FOLDER

Each trains on EWT's dev file for its config's epochs and tags the gold tokens of the test file.
"""

import argparse
import random
from pathlib import Path
from time import process_time

import numpy as np
from estimator_data import read_ewt
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import fix_random_seed, load_config, load_model_from_config, minibatch
from thinc.api import Config

from spacy_crf_ko.registry import CONFIGS

Sentences = list[list[str]]


def contenders() -> dict[str, Config]:
    ours = load_config(CONFIGS / "tagger_tok2vec.cfg", interpolate=True)
    stock = ours.copy()
    listener = stock["components"].pop("crf_tagger")["model"]["tok2vec"]
    model = {"@architectures": "spacy.Tagger.v2", "tok2vec": listener}
    stock["components"]["tagger"] = {"factory": "tagger", "model": model}
    stock["nlp"]["pipeline"] = ["tok2vec", "tagger"]
    return {
        "spaCy's tagger, tok2vec": stock,
        "crf_tagger, tok2vec": ours,
        "crf_tagger, hashed features": load_config(CONFIGS / "tagger.cfg"),
    }


def train(config: Config, words: Sentences, tags: Sentences) -> Language:
    nlp = load_model_from_config(config, auto_fill=True)
    settings = nlp.config["training"]
    examples = [
        Example(Doc(nlp.vocab, sentence), Doc(nlp.vocab, sentence, tags=gold))
        for sentence, gold in zip(words, tags, strict=True)
    ]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(settings["max_epochs"]):
        random.shuffle(examples)
        for batch in minibatch(examples, settings["batcher"]["size"]):
            nlp.update(batch, drop=settings["dropout"], sgd=optimizer)
    return nlp


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    train_words, train_tags = read_ewt(args.data, "dev")
    words, tags = read_ewt(args.data, "test")

    print("| Tagger | Tokens right | Sentences right | Tokens a second | Training |\n|---|---|---|---|---|")
    for name, config in contenders().items():
        fix_random_seed(args.seed)
        started = process_time()
        nlp = train(config, train_words, train_tags)
        training = process_time() - started
        docs = [Doc(nlp.vocab, sentence) for sentence in words]
        started = process_time()
        docs = list(nlp.pipe(docs))
        speed = sum(map(len, docs)) / (process_time() - started)
        right = [
            np.array([token.tag_ for token in doc]) == gold for doc, gold in zip(docs, tags, strict=True)
        ]
        tokens, sentences = np.concatenate(right).mean(), np.mean([row.all() for row in right])
        print(f"| {name} | {tokens:.1%} | {sentences:.1%} | {speed:,.0f} | {training:.0f} s |", flush=True)


if __name__ == "__main__":
    main()
