"""CRFEstimator against sklearn-crfsuite, on the same feature dicts and settings.

python benchmarks/estimator.py --data FOLDER
"""

import argparse
import gc
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import sklearn_crfsuite
from estimator_data import character_features, character_tags, read_ewt, word_features

from spacy_crf_ko.estimator import CRFEstimator, metrics
from spacy_crf_ko.formats import read_records


def tasks(data: Path, sentences: int | None) -> Iterator[tuple[str, list[tuple[list[Any], list[Any]]]]]:
    for name, column in [("EWT, universal tags", "pos"), ("EWT, Penn tags", "tag")]:
        splits = [read_ewt(data, split, column) for split in ("dev", "test")]
        yield name, [(list(map(word_features, words)), tags) for words, tags in splits]
    records = [read_records(data / "klue-ner/train.tsv")[:sentences], read_records(data / "klue-ner/dev.tsv")]
    name = f"KLUE-NER, {len(records[0]):,} sentences"
    yield (
        name,
        [
            ([character_features(r.text) for r in split], list(map(character_tags, split)))
            for split in records
        ],
    )


def timed(call: Callable[[], object]) -> tuple[float, float]:
    """Wall and CPU seconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    call()
    return time.perf_counter() - wall, time.process_time() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sentences", type=int, help="train on only this many of KLUE-NER")
    parser.add_argument("--iterations", type=int, default=100)
    parser.add_argument("--algorithm", default="lbfgs")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    penalties = {"lbfgs": {"c1": 0.1, "c2": 0.1}, "l2sgd": {"c2": 0.1}}.get(options.algorithm, {})
    settings = {
        "algorithm": options.algorithm,
        "max_iterations": options.iterations,
        "all_possible_transitions": True,
        **penalties,
    }
    print("| Task | Measure | sklearn-crfsuite | CRFEstimator | Ratio, wall | Ratio, CPU |")
    print("|---" * 6 + "|")
    for name, ((X, y), (X_test, y_test)) in tasks(options.data, options.sentences):
        gc.freeze()  # or collections would walk the feature dicts, at the cost of whoever set one off
        both = [sklearn_crfsuite.CRF(**settings), CRFEstimator(**settings, n_jobs=options.jobs)]
        for estimator in both:  # compiles and loads the kernels
            estimator.fit(X[:5], y[:5]).predict_marginals(X[:5])
            estimator.predict(X[:5])
        for method, arguments, rounds in [
            ("fit", (X, y), 1),
            ("predict", (X_test,), 3),
            ("predict_marginals", (X_test,), 1),
        ]:
            times = [
                [timed(partial(getattr(estimator, method), *arguments)) for estimator in both]
                for _ in range(rounds)
            ]
            (their_wall, their_cpu), (wall, cpu) = (min(column) for column in zip(*times, strict=True))
            ratios = f"{their_wall / wall:.1f}x | {their_cpu / cpu:.1f}x"
            print(f"| {name} | `{method}` | {their_wall:.3g} s | {wall:.3g} s | {ratios} |", flush=True)
        theirs, ours = (
            100 * metrics.flat_accuracy_score(y_test, estimator.predict(X_test)) for estimator in both
        )
        print(f"| {name} | accuracy | {theirs:.2f} | {ours:.2f} | | |")
        theirs, ours = (estimator.training_log_.last_iteration["loss"] for estimator in both)
        print(f"| {name} | last loss | {theirs:.1f} | {ours:.1f} | | |")


if __name__ == "__main__":
    main()
