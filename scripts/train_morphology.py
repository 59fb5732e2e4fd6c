"""Make the corpora and the word list of the bundled morphology, and train it by morph_bundled.cfg."""

import argparse
import gc
import random
import tempfile
from itertools import chain
from pathlib import Path

import spacy
import srsly
from dictionary_labels import Dictionary, Sentence
from invented_sentences import (
    drawn_names,
    queries,
    remarks,
    with_bare_nouns,
    with_derived_nouns,
    with_interjections,
    with_made_up_nouns,
    with_measures,
    with_other_counters,
    with_other_names,
    with_recent_words,
)
from morphology_corpora import Varied, is_held_out, read_corpora
from morphology_words import build_word_list, similar_nouns, word_vectors
from rival_sentences import rival_sentences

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


def prepare(data: Path, corpora: Corpora, dictionary: Dictionary, word_list: Path) -> dict[str, Varied]:
    """Write the word list, and return the corpora that the recipe names."""
    held_out, untrained = split_held_out(corpora), corpora.pop("definitions") + corpora.pop("stems")
    examples, chat, reviews = corpora["examples"], corpora["chat"], corpora["reviews"]
    articles = corpora["news"] + corpora["wikipedia"]
    corpora["recent"] = [*with_recent_words(examples + reviews), *with_other_counters(examples, dictionary)]
    vectors = word_vectors([*chain.from_iterable(corpora.values()), *untrained])
    srsly.write_msgpack(word_list, build_word_list(corpora, vectors, dictionary).to_dict())
    # What follows is not in the word list, and so teaches what an unlisted word is like.
    sources = chain(untrained, examples, chat, reviews, articles)
    rivals = list(rival_sentences(sources, dictionary, similar_nouns(*vectors)))
    rivals += [
        *with_measures(rivals, dictionary),
        *with_bare_nouns(examples + articles + reviews, dictionary),
    ]
    corpora["invented"] = [
        *with_made_up_nouns(examples, len(examples) // 100),
        *with_interjections(chat, dictionary),
        *with_derived_nouns(examples + reviews, dictionary, len(examples) // 20),
    ]
    names = drawn_names(data, dictionary, len(examples) // 6)
    bare, genres = len(names) // 4, (examples, articles, reviews + corpora["comments"])
    corpora["names"] = list(with_other_names(genres, names[bare:]))
    corpora["queries"] = list(queries(articles + examples[::4], names[:bare], 3 * bare))
    dev = [*held_out["klue"], *held_out["ksl_dev"], *held_out["reviews"][:200], *held_out["examples"][:200]]
    varied = {name: Varied(sentences, VARIED) for name, sentences in corpora.items()}
    varied["remarks"] = Varied(list(remarks(chat + reviews[::8])), 4 * VARIED)
    return varied | {"rivals": Varied(rivals, VARIED / 4), "dev": Varied(dev, 0)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--labels", type=Path, required=True, help="the folder that label_with_kiwi.py wrote")
    parser.add_argument("--entities", required=True, help="a pipeline with crf_ner, which finds the names")
    parser.add_argument("--output", type=Path, required=True)
    args = parser.parse_args()

    random.seed(0)
    gc.set_threshold(1_000_000)  # or millions of tuples would be searched for cycles again and again
    dictionary, entities = Dictionary(args.data / "krdict"), spacy.load(args.entities, enable="crf_ner")
    corpora = read_corpora(args.data, args.labels, dictionary, entities)
    with tempfile.NamedTemporaryFile() as word_list:
        varied = prepare(args.data, corpora, dictionary, Path(word_list.name))
        gc.freeze()
        nlp = train_recipe(RECIPE, varied, {"paths.word_list": word_list.name})
    nlp.config["paths"]["word_list"] = None
    save_pipeline(nlp, args.output)


if __name__ == "__main__":
    main()
