"""Fit the model with which `redact` tells names from ordinary words.

It learns from KLUE-NER, the dictionary's examples, raw text, and filled templates of chat and forms. The
templates are model-labelled, and so is the raw text, by the bundled entity model.
"""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from fill_chat_templates import CORPUS, Filler
from known_names import articles, lines, listed_companies
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

import spacy_crf_ko
from spacy_crf_ko.batching import batches
from spacy_crf_ko.formats import Entity, Record, read_records
from spacy_crf_ko.korean.analysis import CHAR, END, START, analyse
from spacy_crf_ko.korean.hashing import hash_text
from spacy_crf_ko.korean.particles import last_consonant
from spacy_crf_ko.pipeline.route import draft_texts
from spacy_crf_ko.privacy import name_judge
from spacy_crf_ko.privacy.cue_words import CUES
from spacy_crf_ko.privacy.name_judge import (
    COMMON,
    FEATURES,
    FOREIGN,
    GOODS,
    HEADWORD,
    SLOTS,
    TITLE,
    WEIGHT_STEP,
    Judge,
    word_table,
)
from spacy_crf_ko.training.corpora import read_corpus

WRITTEN = CORPUS.parent / "spacy_crf_ko" / "training"
UNSURE = "?"  # the label of a span that may be a name, and is not learned from
WORD_TABLE, MOST_WORDS = 1 << 17, 90_000
PARTICLE = re.compile("(?<=..)(?:으로|에서|에게|[이가은는을를의에도만과와로])$")
CAST = re.compile(
    "(?<![가-힣])(?:민준|유민|승규|지수(?!가 [높낮오떨상하]|를 ))"
)  # of the dictionary's examples
THINGS = ("company", "brand", "product", "place")
SHOPPING = ("goods", "food", "beauty", "wear", "ware", "talk", "brand")  # slots of privacy-words.txt
THING_DEFINED = "(?:말한다|뜻한다|일종이다|음식이다|요리이다|도구이다|장치이다|물질이다|용어이다|식물이다)"
EXPLAINS_PERSON = re.compile(r"[^.]*(?:\(\d{3,4} ?[~∼]|의 주인공\.)")  # the dictionary has a few people
CALLS_BY_NAME = re.compile(r"^[^{]*\{G\}(?:\[아/야\]|\[이/\][는가도를네(]| ?[님씨])")  # 하늘이는 is no noun
STRENGTH = 0.5  # of the fit against the penalty on weights
PASSES = 15  # more change nothing, though the solver warns
EASY = -6.0  # log odds below which a span that is no name is only sampled
rng = random.Random(0)


def grade(count: int, *steps: int) -> int:
    return sum(count >= step for step in steps)


class Words:
    """Names and ordinary words to draw from, and the facts about them that the judge keeps."""

    def __init__(self, data: Path, texts: Iterable[str], filler: Filler) -> None:
        rows = [line.split("\t") for line in lines(data / "krdict/words.tsv.gz")[1:]]
        self.headwords = {row[0] for row in rows if re.fullmatch("[가-힣]{2,5}", row[0])}
        self.headwords -= {row[0] for row in rows if len(row[0]) == 3 and EXPLAINS_PERSON.match(row[-1])}
        listed = (word for slot in ("role", "field", "title", "called") for word in filler.words[slot])
        self.headwords.update(word for word in (*listed, *CUES) if re.fullmatch("[가-힣]{2,5}", word))
        self.nouns = [row[0] for row in rows if row[1] == "명사" and row[0] in self.headwords]
        self.titles = {word for slot in ("title", "role", "kin", "address_as") for word in filler.words[slot]}
        self.titles -= set("갑을부자처")  # each is far more often something else
        self.goods = {word for slot in SHOPPING for word in filler.words[slot]}
        written = [word for slot in (*SHOPPING[1:], "term") for word in filler.words[slot]]
        self.headwords.update(written)
        self.nouns += written
        self.surnames = Counter(filler.words["surname"] + filler.words["rare_surname"])
        self.given = Counter(3 * filler.words["given"])
        self.given.update(2 * filler.words["other_given"])
        self.foreign: Counter[str] = Counter()
        self.people, self.things, mononyms = set(), [], []
        self.brands = listed_companies(data)
        for name, is_main, sentence, kind in articles(data):
            if kind != "person":
                self.brands += [name] * (kind in THINGS[:3])
                is_thing = kind in THINGS or (not kind and re.search(THING_DEFINED, sentence))
                self.things += re.findall("^[가-힣]{2,5}$", name) if is_thing else []
            elif " " in name:
                self.foreign.update(re.findall(r"\b[가-힣]{2,6}\b", name))
            elif re.fullmatch("[가-힣]{3}", name) and name[0] in self.surnames:
                self.people.add(name)
                self.given[name[1:]] += bool(re.search(r"\b(?:19[2-9]|20[01])\d년", sentence[:40]))
            elif is_main and re.fullmatch("[가-힣]{3,6}", name):
                mononyms.append(name)
        self.common: Counter[str] = Counter()
        typed = Counter(word for text in texts for word in re.findall("[가-힣]{2,}", text))
        self.foreign.update(6 * [name for name in mononyms if typed[name] > 1 and name not in self.headwords])
        for word, count in typed.items():
            stem = PARTICLE.sub("", word)
            if stem in self.headwords or not (self.is_name(word) or self.is_name(stem.removesuffix("이"))):
                self.common.update(dict.fromkeys((w for w in (word, stem) if len(w) <= 4), count))

    def is_name(self, word: str) -> bool:
        is_listed = word in self.people or self.given[word] >= 6 or self.foreign[word] >= 6
        return is_listed and word not in self.headwords

    def facts(self) -> dict[str, int]:
        facts = Counter(
            {name: (1 + grade(n, 4, 15)) << 2 for name, n in self.surnames.items() if not name[1:]}
        )
        facts.update({name: grade(n, 2, 5, 20) << 2 for name, n in self.given.items()})
        facts.update({name: FOREIGN for name, n in self.foreign.items() if n >= 3})
        facts.update({word: HEADWORD for word in self.headwords if not word.endswith("다")})
        facts.update(dict.fromkeys(self.goods, GOODS))
        facts.update(dict.fromkeys(self.titles, TITLE))
        facts = +facts
        for word, count in self.common.most_common():
            if count >= 4 and (word in facts or len(facts) < MOST_WORDS):
                facts[word] += grade(count, 4, 40, 400)
        return facts

    def with_brands(self, facts: dict[str, int]) -> dict[str, int]:
        """Users' text names brands far more often than the training text does, so they count as frequent."""
        brands = [
            name for name in self.brands if re.fullmatch("[가-힣]{2,6}", name) and not self.is_name(name)
        ]
        return facts | {name: facts[name] & ~COMMON | max(facts[name] & COMMON, 2) for name in brands}


class FormFiller(Filler):
    """Fills corpus/privacy-templates.txt too, where {w} is an ordinary word and {s} a few words of text."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed, set())
        self.read_words(CORPUS / "privacy-words.txt")

    def learn(self, words: Words, sentences: list[str]) -> None:
        self.sentences, self.nouns, self.things = sentences, words.nouns, words.things
        short = [noun for noun in words.nouns if len(noun) == 2 and words.common[noun] >= 15]
        self.common = [word for word, count in words.common.items() if count >= 3 and not words.given[word]]
        self.is_common = {word for word, count in words.common.items() if count >= 10}
        self.words["noun"] = short + 2 * [noun for noun in short if words.surnames[noun[0]] > 1]
        self.wordlike = [
            name for name, count in words.given.items() if count >= 2 and name in words.headwords
        ]
        self.words["given"] = 8 * self.words["given"] + [*words.given.elements()]
        self.words["X"] = 20 * self.words["X"] + [w for w in words.foreign if words.foreign[w] >= 3]
        self.foreign = words.foreign
        self.words["any_foreign"] = [word for word in words.foreign if word not in words.headwords]
        self.words["surname"] += 2 * [*words.surnames]

    def given_name(self) -> str:
        if self.random.random() < 0.75:
            return self.pick("given")
        last = (
            self.random.choice("이은의도만가로아랑임")
            if self.random.random() < 0.2
            else self.pick("given")[-1]
        )
        name = self.pick("given")[0] + last
        return self.given_name() if name in self.is_common else name

    def word(self, slot: str) -> str:
        choice = self.random.choice
        if slot == "s":
            words = choice(self.sentences).split()
            return " ".join(words[self.random.randrange(len(words)) :][:4])
        if slot == "n":  # an ordinary word where chat may have a name
            slot = choice("nww")
        if slot == "w" and self.random.random() < 0.15:
            return choice(self.common)
        if slot == "w":
            noun = self.pick("noun")
            made = noun + self.pick("suffix"), self.pick("prefix") + noun, noun + self.pick("noun")
            return choice(
                [noun, noun, choice(self.nouns), choice(self.nouns), choice(self.things), made[0], *made]
            )
        word = super().word("colon" if slot == "_" else slot)
        return re.sub(r"\{(\w+)\}", lambda match: self.word(match[1]), word)

    def renamed(self, record: Record) -> Record:
        """With other Korean or foreign names of the same length and last sound, so that particles fit."""
        text = record.text
        for start, end, label in record.entities or ():
            for word in re.compile(r"[가-힣]+").finditer(record.text, start, end) if label == "PS" else ():
                text = text[: word.start()] + self.name_like(word[0]) + text[word.end() :]
        return Record(text, record.entities)

    def name_like(self, old: str) -> str:
        is_korean = CAST.match(old) or (len(old) == 3 and old[0] in self.words["surname"])
        while is_korean or (old in self.foreign and len(old) < 6):
            new = self.word("F" if len(old) == 3 else "G") if is_korean else self.pick("any_foreign")
            if len(new) == len(old) and bool(last_consonant(new)) == bool(last_consonant(old)):
                return new
        return old


def with_models_names(texts: list[str], words: Words) -> Iterator[Record]:
    """Raw text with the entity model's sure and unsure names, but for those that are common words."""
    nlp = spacy_crf_ko.load(exclude=["crf_morph", "crf_spacer", "crf_things"])
    for batch in batches(texts, 50_000):
        for text, found in zip(batch, draft_texts(nlp, batch).entities, strict=True):
            names = [e for e in found if e.label == "PS" and (e.confidence or 0) > 0.4]
            names = [e for e in names if text[e.start : e.end] not in words.headwords]
            yield Record(
                text, [Entity(e.start, e.end, "PS" if (e.confidence or 0) > 0.9 else UNSURE) for e in names]
            )


def training_text(data: Path, raw: Path, chat: Path, held_out: set[str]) -> tuple[list[Record], Words]:
    texts = raw.read_text("utf-8").splitlines()
    examples = [line.split("\t")[3] for line in lines(data / "krdict/train.tsv.gz")[1:]]
    filler = FormFiller(0)
    for slot in (*SHOPPING[1:], "term", "other_given") if held_out else ():
        # One model wrote these lists and the development text, which they fit better than a user's.
        filler.words[slot] = filler.words[slot][::2]
    words = Words(data, texts + examples, filler)
    cast = [
        Record(t, [Entity(*m.span(), "PS") for m in CAST.finditer(t)]) for t in examples if CAST.search(t)
    ]
    nameless = set(lines(data / "raw/chat.txt.gz"))
    records = [Record(text, []) for text in texts if text in nameless]
    texts = [text for text in texts[:170_000] if text not in nameless]
    records += with_models_names(texts + rng.sample(examples, 60_000), words)
    records = [record for record in records if not CAST.search(record.text)]
    filler.learn(words, [record.text for record in records if not record.entities])
    klue = [record for record in read_records(data / "klue-ner/train.tsv") if record.text not in held_out]
    records += klue + [filler.renamed(r) for r in rng.sample(cast, 5000) + klue] + read_records(chat)
    filler.words["opening"] += 4 * filler.words["speaker"]
    templates = (CORPUS / "chat-templates.txt").read_text("utf-8").splitlines()
    templates += 4 * [template for template in templates if "{n}" in template]
    records += [filler.sentence(template) for template in 40 * templates]
    given, filler.words["given"] = filler.words["given"], filler.wordlike + filler.words["single"]
    records += [filler.sentence(template) for template in 150 * templates if CALLS_BY_NAME.search(template)]
    filler.words["given"] = given
    records += 3 * (read_records(WRITTEN / "marked-text.txt") + read_records(WRITTEN / "ordinary-text.txt"))
    filler.words["opening"], filler.words["ending"], filler.spacings = (
        [*30 * [""], *filler.words["speaker"]],
        ["", "", "."],
        [90, 7, 3],
    )
    templates = (CORPUS / "privacy-templates.txt").read_text("utf-8").replace("{:}", "{_}").splitlines()
    records += [filler.sentence(template) for template in 1600 * templates]
    rng.shuffle(records)
    return records, words


def sampled(records: list[Record], judges: list[Judge], share: float) -> tuple[csr_matrix, ...]:
    """Features, answers and weights of the names, the hard other spans, and a share of the easy ones."""
    generator, parts = np.random.default_rng(0), []
    for number, batch in enumerate(batches(records, 20_000, length=lambda record: len(record.text))):
        text, names, at = "\n".join(record.text for record in batch), [], 0
        unsure = np.zeros(len(text) + 1, np.int64)
        for record in batch:
            for start, end, label in record.entities or ():
                if label == UNSURE or (
                    label == "PS" and not re.fullmatch("[가-힣 ]+", text[at + start : at + end])
                ):
                    unsure[at + start + 1 : at + end + 1] = 1
                elif label == "PS":  # each word of a name is one
                    words = re.compile("[가-힣]+").finditer(text, at + start, at + end)
                    names += [word.start() << 32 | word.end() for word in words]
            at += len(record.text) + 1
        table, judge = analyse(text).table, judges[number % len(judges)]
        codes, unsure = table[:, CHAR].copy(), unsure.cumsum()
        spans, scores = judge.names(table, codes, -np.inf)
        starts, ends = (
            table[spans[:, 0], START].astype(np.int64),
            table[spans[:, 1] - 1, END].astype(np.int64),
        )
        is_name = np.isin(starts << 32 | ends, names)
        is_hard = is_name | ((scores > EASY) & judge.weights.any())
        kept = (is_hard | (generator.random(len(spans)) < share)) & (unsure[ends] == unsure[starts])
        parts.append(
            (judge.features(table, codes, spans[kept]), is_name[kept], np.where(is_hard, 1, 1 / share)[kept])
        )
    slots, answers, weights = map(np.concatenate, zip(*parts, strict=True))
    rows = np.arange(0, slots.size + 1, FEATURES)
    return (
        csr_matrix((np.ones(slots.size, np.float32), slots.ravel(), rows), (len(slots), SLOTS)),
        answers,
        weights,
    )


def fitted(records: list[Record], judges: list[Judge], share: float) -> list[Judge]:
    features, answers, weights = sampled(records, judges, share)
    model = LogisticRegression(
        C=STRENGTH, solver="liblinear", dual=True, fit_intercept=False, max_iter=PASSES, random_state=0
    )
    model.fit(features, answers, weights)
    print(f"{answers.sum():,} names among {len(answers):,} spans")
    rounded = np.clip(np.round(model.coef_[0] / WEIGHT_STEP), -127, 127).astype(np.int8)
    return [judge._replace(weights=rounded) for judge in judges]


def main(
    data: Annotated[Path, typer.Option(help="The corpus folder.")],
    raw: Annotated[Path, typer.Option(help="Sentences from sample_raw.py.")],
    chat: Annotated[Path, typer.Option(help="Chat from fill_chat_templates.py.")],
    without: Annotated[
        Path | None, typer.Option(help="Sentences of KLUE-NER to leave out, with half of the listed words.")
    ] = None,
    output: Path = name_judge.WEIGHTS,
) -> None:
    held_out = {record.text for record in read_corpus([without])} if without else set()
    records, words = training_text(data, raw, chat, held_out)
    facts = words.facts()
    # Users' text has more words that the list lacks than this text, from which the list was made.
    thinned = {
        word: known for word, known in facts.items() if not word[1:] or known & 2 or rng.random() < 0.4
    }
    untrained = np.zeros(SLOTS, np.int8)
    judges = [Judge(word_table(each, WORD_TABLE), untrained, hash_text("NNP")) for each in (facts, thinned)]
    judges = fitted(records[::5], [judges[0], *judges], 0.1)
    judge = fitted(records, judges, 0.01)[0]
    np.savez_compressed(output, words=word_table(words.with_brands(facts), WORD_TABLE), weights=judge.weights)


if __name__ == "__main__":
    typer.run(main)
