"""What the pipeline benchmarks share: options, peers and fair timing."""

import argparse
import gc
import gzip
import os
import random
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

Run = Callable[[Sequence[str]], Iterable[Any]]


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--data", type=Path, required=True, help="the corpora, as `spacy project assets` lays them out"
    )
    parser.add_argument("--model", help="a pipeline to use in place of the bundled one")
    parser.add_argument("--spacy-peer", default="ko_core_news_lg", help="its name or folder")
    return parser


def kiwi() -> Any:
    from kiwipiepy import Kiwi

    return Kiwi(num_workers=1)


def race(runs: Mapping[str, Run], texts: Sequence[str], rounds: int = 5) -> dict[str, float]:
    """Characters a CPU second. The runs take turns on each slice, and none sees a text twice."""
    seconds = dict.fromkeys(runs, 0.0)
    for run in runs.values():
        list(
            run(
                [
                    "서울에 사는 김민수 씨는 어제 3.5km를 걸었다. 정말 좋았어요",
                    "둘째 문장은 줄이\n바뀐다. 끝\n" * 2,
                ]
            )
        )
    gc.collect()  # or one run would pay for searching what the others loaded
    for turn in range(rounds):
        part = texts[turn * len(texts) // rounds : (turn + 1) * len(texts) // rounds]
        for name, run in runs.items():
            began = time.process_time()
            for _ in run(part):
                pass
            seconds[name] += time.process_time() - began
    return {name: sum(map(len, texts)) / spent for name, spent in seconds.items()}


def wikipedia_titles(data: Path, count: int) -> list[str]:
    lines = gzip.decompress((data / "raw/kowiki-leads.tsv.gz").read_bytes()).decode().split("\n")
    titles = {line.partition("\t")[0].partition(" (")[0].strip() for line in lines} - {""}
    return random.Random(0).sample(sorted(titles), count)
