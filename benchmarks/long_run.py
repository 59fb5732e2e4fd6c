"""Memory over ever-new text in one process, and on texts of a million characters."""

import gzip
import random
import resource
import subprocess
import sys
import time

import peers
import psutil
from spacy.util import minibatch

from spacy_crf_ko.bundled import open_pipeline

RUNS = {
    "no spaces": "",
    "one syllable": "가",
    "one letter": "a",
    "one digit": "1",
    "dots": ".",
    "emoji": "😀",
}


def main() -> None:
    parser = peers.options(__doc__)
    parser.add_argument("--characters", type=int, default=100_000_000)
    parser.add_argument("--run", choices=RUNS, help="only this text of a million characters")
    args = parser.parse_args()
    nlp = open_pipeline(args.model)
    nlp("먼저 한 번. 둘째 문장")
    with gzip.open(args.data / "raw/kowiki.txt.gz", "rt", encoding="utf-8") as file:
        if args.run:
            text = (
                RUNS[args.run] * 1_000_000
                or "".join(file.read(1_400_000).replace(".", "").split())[:1_000_000]
            )
            began = time.process_time()
            nlp(text)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(
                f"A million characters, {args.run}: {time.process_time() - began:.1f} s, peak {peak:.0f} MiB"
            )
            return
        for run in RUNS:  # each in a process of its own, for its own peak
            subprocess.run([sys.executable, *sys.argv, "--run", run], check=True)

        done, syllables, rng = 0, [chr(code) for code in range(0xAC00, 0xD7A4)], random.Random(0)
        while done < args.characters:
            file.seek(0)
            # At each pass, a hundred syllables stand for others, which makes new words of old ones.
            common = sorted(set(file.read(9000)).intersection(syllables))
            swapped = str.maketrans("".join(rng.sample(common, 100)), "".join(rng.sample(syllables, 100)))
            for lines in minibatch(file, 10_000):
                with nlp.memory_zone():
                    for _ in nlp.pipe(line.translate(swapped) for line in lines):
                        pass
                done += sum(map(len, lines))
                print(
                    f"{done / 1e6:.0f}M characters: {psutil.Process().memory_info().rss / 2**20:.0f} MiB",
                    flush=True,
                )
                if done >= args.characters:
                    break


if __name__ == "__main__":
    main()
