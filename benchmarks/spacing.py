"""Word spacing beside Kiwi's: word F1 and speed on the text of KLUE-DP dev and others, on one thread."""

import gzip
import random
from functools import partial

import peers

from spacy_crf_ko.bundled import open_pipeline
from spacy_crf_ko.formats import read_records
from spacy_crf_ko.pipeline.spacer import score_words


def without_spaces(texts: list[str], share: float) -> list[str]:
    chance = random.Random(0)
    return ["".join(c for c in text if c != " " or chance.random() >= share) for text in texts]


def main() -> None:
    args = peers.options(__doc__).parse_args()
    texts = [record.text for record in read_records(args.data / "klue-dp/dev.tsv")]
    nlp, kiwi = open_pipeline(args.model, enable=["crf_spacer"]), peers.kiwi()
    spacer = nlp.get_pipe("crf_spacer")
    runs = {
        "space(texts)": spacer.space,
        "space([text])": partial(map, lambda text: spacer.space([text])),
        "nlp.pipe": nlp.pipe,
        "Kiwi": partial(map, kiwi.space),
    }
    speeds = peers.race(runs, without_spaces(texts, 1))
    for name, speed in speeds.items():
        print(f"{name}: {speed:,.0f} characters a second, {speed / speeds['Kiwi']:.1f}x Kiwi")
    books = [record.text for record in read_records(args.data / "ud-korean-kaist/test.conllu")]
    lines = gzip.decompress((args.data / "krdict/test.tsv.gz").read_bytes()).decode().splitlines()
    others = ("books", books, 1.0), ("dictionary", [line.split("\t")[-1] for line in lines[1::4]], 1.0)
    for genre, gold, share in (*(("KLUE-DP", texts, share) for share in (1, 0.5, 0)), *others):
        given = without_spaces(gold, share)
        ours, theirs = (
            100 * score_words(runs[name](given), gold).fscore for name in ("space(texts)", "Kiwi")
        )
        print(f"{genre}, {share:.0%} of the spaces removed: word F1 {ours:.1f}, Kiwi {theirs:.1f}")


if __name__ == "__main__":
    main()
