"""Train the bundled crf_things on konec, on copies with other titles, and on the dictionary's examples."""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from known_names import lines
from konec import read_konec, settled
from thing_pools import dictionary_things, listed_things, titles

from spacy_crf_ko.formats import Entity, Record
from spacy_crf_ko.korean.glossary import THINGS, label_of
from spacy_crf_ko.training.finishing import save_pipeline
from spacy_crf_ko.training.readers import split_off
from spacy_crf_ko.training.recipes import train_recipe
from spacy_crf_ko.training.swapping import swap_names

RECIPE = Path(__file__).with_name("bundled_things.cfg")
VALIDATION = 1000
SWAPPED_COPIES, EXAMPLES_OF_A_WORD = 3, 4
RECENT_SHARE = 0.4
PARTICLE = re.compile(r"(?:들)?(?:[이가은는을를의에과와도로만]|으로|에게|에서|처럼)?(?= )")


def only_things(record: Record) -> Record:
    """With labels in place of kinds. The other classes' entities become text that holds no thing."""
    entities = [entity._replace(label=label_of(entity.label)) for entity in record.entities or ()]
    others = [entity[:2] for entity in entities if entity.label not in THINGS]
    outside = () if record.complete_labels is None else tuple(sorted([*record.outside, *others]))
    return replace(record, entities=[e for e in entities if e.label in THINGS], outside=outside)


def with_other_titles(records: Sequence[Record], pools: dict[str, list[str]]) -> Iterator[Record]:
    rng, recent = random.Random(0), listed_things("recent-things.txt")

    def choose(name: str, entity: Entity) -> str:
        if entity.label in recent and rng.random() < RECENT_SHARE * min(1, len(recent[entity.label]) / 20):
            return rng.choice(recent[entity.label])
        pool = pools.get(entity.label)
        if not pool:
            return name
        title = pool[int(len(pool) * rng.random() ** 2)]  # an older article is on a better known subject
        return title.replace(" ", "") if rng.random() < 0.25 else title

    for record in [record for record in records if record.complete_labels is None] * SWAPPED_COPIES:
        if (new := swap_names(record, choose)).text != record.text:
            yield new


def dictionary_examples(data: Path) -> Iterator[Record]:
    """Sentences in which only the word that they illustrate, and its particle, are labelled."""
    kinds, counts = dictionary_things(data), Counter[str]()
    for line in lines(data / "krdict/train.tsv.gz")[1:]:
        word, _, form, text = line.split("\t")
        if word in kinds and form == "sentence" and counts[word] < EXAMPLES_OF_A_WORD:
            start = f" {text}".find(f" {word}")
            if start >= 0 and (particle := PARTICLE.match(text, start + len(word))) and particle[0]:
                counts[word] += 1
                thing = Entity(start, particle.start(), kinds[word])
                yield Record(text, [thing], complete_labels=(), outside=(particle.span(),))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    options.add_argument("--output", type=Path, required=True)
    options.add_argument("--lexicon", default="bundled", help="that of the entity model to go with")
    args = options.parse_args()

    train, validation = split_off(list(settled(read_konec(args.data, "train"))), VALIDATION)
    corpora = {
        "konec": train,
        "swapped": with_other_titles(train, titles(args.data)),
        "dictionary": dictionary_examples(args.data),
        "dev": validation,
    }
    things = {name: list(map(only_things, records)) for name, records in corpora.items()}
    things["initialize"] = [Record("가", [Entity(0, 1, label)]) for label in THINGS]
    nlp = train_recipe(RECIPE, things, {"components.crf_things.model.lexicon": args.lexicon})
    save_pipeline(nlp, args.output)


if __name__ == "__main__":
    main()
