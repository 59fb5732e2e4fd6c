"""Make chat sentences with KLUE's entity types by filling corpus/chat-templates.txt. Model-labelled.

In a template, `(a|b)` is a choice, `[이/가]` is a particle after a consonant or a vowel, and `{slot}` is
a name or a word from corpus/chat-words.txt. There `_` is a space, `*3` a weight, `#` a digit and `%d`
a number. Brackets that are text are written 〈〉 and 【】.
"""

import random
import re
from pathlib import Path

import typer

from spacy_crf_ko.formats import Entity, Record, read_records, write_records
from spacy_crf_ko.korean.hangul import is_syllable, split_syllable

CORPUS = Path(__file__).parent.parent / "corpus"
LABELS = {
    **dict.fromkeys("NCFGSXE", "PS"),
    **dict.fromkeys(["O", "bank"], "OG"),
    **dict.fromkeys(["L", "address"], "LC"),
    **dict.fromkeys(["P", "Q", "H", "age", "class"], "QT"),
    "D": "DT",
    "T": "TI",
}
# N is any name, C a Korean one, F a full one, G a given name, S a surname, X and E foreign or in Latin.
MIXES = {"N": "FFFFFFGGGX", "C": "FGG"}
NUMBERS = {"m": (1, 12), "d": (1, 28), "y": (15, 29), "h": (1, 9), "i": (10, 59), "g": (1, 6)}
TYPOS = {
    "습니다": "슴다",
    "세요": "세여",
    "어요": "어용",
    "했": "햇",
    "있": "잇",
    "돼": "되",
    "예요": "에요",
    "뭐": "머",
}
BRACKETS = str.maketrans("〈〉【】", "()[]")


class Filler:
    def __init__(self, seed: int, unused_names: set[str]) -> None:
        self.random = random.Random(seed)
        self.unused_names = unused_names
        self.words: dict[str, list[str]] = {}
        self.spacings = [62, 23, 15]  # how often all, most and none of a sentence's spaces stay
        self.read_words(CORPUS / "chat-words.txt")

    def read_words(self, path: Path) -> None:
        for line in path.read_text("utf-8").splitlines():
            slot, _, words = line.partition(": ")
            weighted = (word.replace("_", " ").partition("*") for word in words.split())
            self.words[slot] = [word for word, _, weight in weighted for _ in range(int(weight or 1))]

    def pick(self, slot: str) -> str:
        word = self.random.choice(self.words[slot])
        word = re.sub(r"%(\w)", lambda match: str(self.random.randint(*NUMBERS[match[1]])), word)
        return re.sub("#", lambda _: str(self.random.randrange(10)), word)

    def given_name(self) -> str:
        return self.pick("given") if self.random.random() < 0.4 else self.pick("first") + self.pick("second")

    def word(self, slot: str) -> str:
        slot = self.random.choice(MIXES[slot]) if slot in MIXES else slot
        while True:
            if slot == "F":
                rare = self.random.choices(["", "single", "long"], [91, 6, 3])[0]
                own = self.pick(rare) if rare else self.given_name()
                word = self.pick("surname") + own
            else:
                word = own = (
                    self.given_name() if slot == "G" else self.pick("surname" if slot == "S" else slot)
                )
            if self.unused_names.isdisjoint((word, own)):
                return word

    def sentence(self, template: str) -> Record:
        template = re.sub(r"\(([^()]*)\)", lambda match: self.random.choice(match[1].split("|")), template)
        spacing = self.random.choices([1, 0.6, 0], self.spacings)[0]  # the share of spaces that stay
        text, entities = self.pick("opening"), []
        for slot, closed, open_, plain in re.findall(r"\{(\w+)\}|\[(\w*)/(\w*)\]|([^{\[]+)", template):
            piece = self.word(slot) if slot else plain or _particle(text, closed, open_)
            if slot not in LABELS:
                piece = re.sub(" ", lambda _: " " * (self.random.random() < spacing), piece)
                if self.random.random() < 0.15:
                    piece = re.sub("|".join(TYPOS), lambda match: TYPOS[match[0]], piece)
            else:
                entities.append(Entity(len(text), len(text) + len(piece), LABELS[slot]))
            text += piece
        return Record((text + self.pick("ending")).translate(BRACKETS), entities)


def _particle(text: str, closed: str, open_: str) -> str:
    last = text.rstrip()[-1]
    if is_syllable(last):
        tail = split_syllable(last)[2]
    else:
        tail = "ㄹ" if last in "178l" else "ㅇ" if last in "036mn" else ""
    return closed if tail and not (tail == "ㄹ" and closed == "으로") else open_


def held_out_names() -> set[str]:
    """The names of the chat that measures the model, whole and without a surname."""
    names = {
        record.text[start:end]
        for part in ("dev", "test")
        for record in read_records(CORPUS / f"chat-{part}.txt")
        for start, end, label in record.entities or ()
        if label == "PS" and end - start > 1
    }
    return names | {name[-2:] for name in names}


def chat_sentences(count: int, seed: int) -> list[Record]:
    templates = (CORPUS / "chat-templates.txt").read_text("utf-8").splitlines()
    # Without many ordinary nouns in the places of names, a model takes any word in chat for a name.
    templates += 3 * [template for template in templates if "{n}" in template]
    filler = Filler(seed, held_out_names())
    return [filler.sentence(templates[i % len(templates)]) for i in range(count)]


def main(output: Path, sentences: int = 10_000, seed: int = 0) -> None:
    write_records(chat_sentences(sentences, seed), output)


if __name__ == "__main__":
    typer.run(main)
