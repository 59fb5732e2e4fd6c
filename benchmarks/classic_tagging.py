"""HMM, MEMM and CRF on UD English EWT's Penn tags: python benchmarks/classic_tagging.py --data FOLDER

Trains on EWT's dev file and reports on its test file. Smoothing is chosen on a fifth of the former.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from estimator_data import read_ewt

from spacy_crf_ko.crf import HMM
from spacy_crf_ko.estimator import CRFEstimator
from spacy_crf_ko.estimator.utils import flatten

Sentences = list[list[str]]
SUFFIXES = ("ing", "ogy", "ed", "s", "ly", "ion", "tion", "ity", "ies")


def spelling(word: str) -> tuple[str, ...]:
    marks = {"digit": word[0].isdigit(), "capital": word[0].isupper(), "hyphen": "-" in word}
    return (*filter(marks.get, marks), *filter(word.endswith, SUFFIXES))


def hmm(spelled: bool, smoothing: float, words: Sentences, tags: Sentences, test: Sentences) -> Sentences:
    return HMM(smoothing, spelling if spelled else None).fit(words, tags).predict(test)


def discriminative(
    objective: str, spelled: bool, c2: float, words: Sentences, tags: Sentences, test: Sentences
) -> Sentences:
    def items(sentence: list[str]) -> list[list[str]]:
        names = [["bias", f"word={word}", *(spelling(word) if spelled else ())] for word in sentence]
        names[0].append("first")  # as the HMM has its start and end probabilities
        names[-1].append("last")
        return names

    estimator = CRFEstimator(
        c2=c2, max_iterations=150, all_possible_transitions=True, objective=objective, n_jobs=1
    )
    return estimator.fit(map(items, words), tags).predict(map(items, test))


def mistakes(guesses: Sentences, tags: Sentences) -> np.ndarray:
    return np.not_equal(flatten(guesses), flatten(tags))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    (words, tags), (test, gold) = read_ewt(data, "dev"), read_ewt(data, "test")
    unknown = np.isin(flatten(test), flatten(words), invert=True)
    print(f"{len(flatten(words)):,} training words; {unknown.mean():.1%} of test words are unknown\n")
    cut = len(words) * 4 // 5
    models: dict[str, Callable[..., Sentences]] = {
        "HMM": hmm,
        "MEMM": partial(discriminative, "local"),
        "CRF": partial(discriminative, "likelihood"),
    }
    print("| Model | Spelling | Smoothing or c2 | Error, % | On unknown words, % |\n|---|---|---|---|---|")
    for spelled in (False, True):
        for name, model in models.items():
            errors = {
                value: mistakes(
                    model(spelled, value, words[:cut], tags[:cut], words[cut:]), tags[cut:]
                ).mean()
                for value in ((1e-5, 1e-4, 1e-3, 1e-2) if name == "HMM" else (0.001, 0.003, 0.01, 0.03, 0.1))
            }
            best = min(errors, key=errors.__getitem__)
            wrong = 100 * mistakes(model(spelled, best, words, tags, test), gold)
            rates = f"{wrong.mean():.2f} | {wrong[unknown].mean():.1f}"
            print(f"| {name} | {'yes' if spelled else 'no'} | {best} | {rates} |")


if __name__ == "__main__":
    main()
