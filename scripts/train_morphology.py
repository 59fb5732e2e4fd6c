"""Make the corpora and the word list of the bundled morphology, and train it by morph_bundled.cfg."""

import argparse
import gc
import random
import tempfile
from itertools import chain
from pathlib import Path

import srsly
from dictionary_labels import Dictionary, Sentence
from morphology_corpora import (
    Varied,
    is_held_out,
    read_corpora,
    rival_sentences,
    with_interjections,
    with_made_up_nouns,
    with_recent_words,
)
from morphology_words import build_word_list

from spacy_crf_ko.training.finishing import save_pipeline
from spacy_crf_ko.training.recipes import train_recipe

RECIPE = Path(__file__).with_name("morph_bundled.cfg")
HELD_OUT = {
    "klue": 8,
    "ksl_dev": 4,
    "examples": 40,
    "reviews": 100,
    "wikipedia": 100,
}  # one sentence in so many
VARIED = 0.12  # the share of sentences that get typos or lose spaces

Corpora = dict[str, list[Sentence]]


def split_held_out(corpora: Corpora) -> Corpora:
    """Take the validation sentences out of the corpora, and return them."""
    held_out = {name: [s for s in corpora[name] if is_held_out(s, n)] for name, n in HELD_OUT.items()}
    for name, n in HELD_OUT.items():
        corpora[name] = [sentence for sentence in corpora[name] if not is_held_out(sentence, n)]
    return held_out


def prepare(data: Path, labels: Path, word_list: Path) -> dict[str, Varied]:
    """Write the word list, and return the corpora that the recipe names."""
    dictionary = Dictionary(data / "krdict")
    corpora = read_corpora(data, labels, dictionary)
    held_out, definitions = split_held_out(corpora), corpora.pop("definitions")
    corpora["recent"] = list(with_recent_words(corpora["examples"]))
    srsly.write_msgpack(word_list, build_word_list(corpora, definitions, dictionary).to_dict())
    sources = chain(
        definitions, *(corpora[name] for name in ("examples", "chat", "news", "reviews", "wikipedia"))
    )
    rivals = list(rival_sentences(sources, dictionary))
    corpora["invented"] = [
        *with_made_up_nouns(corpora["examples"], len(corpora["examples"]) // 100),
        *with_interjections(corpora["chat"], dictionary),
    ]
    dev = [*held_out["klue"], *held_out["ksl_dev"], *held_out["reviews"][:200], *held_out["examples"][:200]]
    varied = {name: Varied(sentences, VARIED) for name, sentences in corpora.items()}
    return varied | {"rivals": Varied(rivals, VARIED / 4), "dev": Varied(dev, 0)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--labels", type=Path, required=True, help="the folder that label_with_kiwi.py wrote")
    parser.add_argument("--output", type=Path, required=True)
    args = parser.parse_args()

    random.seed(0)
    gc.disable()  # or millions of tuples would be searched for cycles again and again
    with tempfile.NamedTemporaryFile() as word_list:
        varied = prepare(args.data, args.labels, Path(word_list.name))
        gc.freeze()
        gc.enable()
        nlp = train_recipe(RECIPE, varied, {"paths.word_list": word_list.name})
    nlp.config["paths"]["word_list"] = None
    save_pipeline(nlp, args.output)


if __name__ == "__main__":
    main()
