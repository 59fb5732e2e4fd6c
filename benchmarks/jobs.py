"""`analyze --format jsonl` against `nlp.pipe`, and two processes against one.

python benchmarks/jobs.py --data DIR --characters 30000000 [--text reviews] [--runs pipe one two]

Each run is a fresh process on the same text. `nlp.pipe` is timed from its first text, and throws its Docs
away; `analyze` is timed whole, with its start, reading and writing. Wall times need two idle cores.
"""

import argparse
import filecmp
import gzip
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

TEXTS = {"wikipedia": "kowiki.txt.gz", "reviews": "nsmc.txt.gz"}
PIPE = """
import sys, time, spacy_crf_ko
nlp = spacy_crf_ko.load()
nlp("서울에 갔다.")
with open(sys.argv[1], encoding="utf-8") as file:
    started = time.process_time()
    for doc in nlp.pipe(line.removesuffix("\\n") for line in file):
        pass
print(time.process_time() - started)
"""


class Run(NamedTuple):
    cpu: float
    wall: float
    megabytes: float  # the peak of its largest process
    output: str


def run(*arguments: str | Path) -> Run:
    started = time.perf_counter()
    command = [sys.executable, *arguments]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env=os.environ | {"OMP_NUM_THREADS": "1"}
    ) as child:
        output = child.stdout.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Run(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, megabytes, output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--characters", type=int, default=30_000_000)
    parser.add_argument("--text", choices=TEXTS, default="wikipedia")
    parser.add_argument("--runs", nargs="+", choices=("pipe", "one", "two"), default=("pipe", "one", "two"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, size = Path(name), 0
        text = folder / "in.txt"
        source = options.data / "raw" / TEXTS[options.text]
        with gzip.open(source, "rt", encoding="utf-8") as lines, open(text, "w", encoding="utf-8") as file:
            while size < options.characters and (line := lines.readline()):
                size += file.write(line)
        analyze = ("-m", "spacy_crf_ko", "analyze", "--format", "jsonl", "--quiet")
        run(*analyze, "서울에 갔다.")  # compiles the kernels
        start = run(*analyze, "서울에 갔다.")
        print(f"{size:,} characters of {options.text}; analyze takes {start.cpu:.1f} CPU seconds to start")

        runs = {}
        for kind in options.runs:
            if kind == "pipe":
                result = run("-c", PIPE, text)
                result = result._replace(cpu=float(result.output))
            else:
                result = run(*analyze, "-i", text, "-o", folder / kind, "-j", "1" if kind == "one" else "2")
            runs[kind] = result
            print(
                f"{kind:5}{result.cpu:8.1f} CPU s{result.wall:8.1f} wall s"
                f"{size / result.cpu:10,.0f} characters a CPU second{result.megabytes:7,.0f} MB",
                flush=True,
            )
        if {"pipe", "one"} <= runs.keys():
            pipe, one = runs["pipe"].cpu, runs["one"].cpu
            print(f"analyze / nlp.pipe: {pipe / one:.0%}; without its start {pipe / (one - start.cpu):.0%}")
        if {"one", "two"} <= runs.keys():
            if not filecmp.cmp(folder / "one", folder / "two", shallow=False):
                sys.exit("two processes wrote something else than one")
            one, two = runs["one"], runs["two"]
            print(f"two / one: {one.wall / two.wall:.2f}x by the clock, with the same output")
            print(f"  the most that their CPU seconds allow: {2 * one.cpu / two.cpu:.2f}x")


if __name__ == "__main__":
    main()
