"""Join known sentences into documents as people type and lay them out, for train_sentences.py.

A document is the text that a reader gets, and what was meant: its sentences, or its unwrapped lines.
"""

import random
import re
from collections.abc import Callable, Iterable
from unicodedata import east_asian_width

from spacy_crf_ko.korean.hangul import is_syllable, join_syllable, split_syllable

chance = random.Random(0)
pick, between = chance.choice, chance.randint

FLOURISHES = re.findall(
    r"\S+",
    """~ ~~ ~! ! !! !!! .. ... .... … ~^^ ^^ ^^; ;; ♡ ♥ ★ ,, :) :D +_+ >< >_< ^_^ -_- *^^* ..! ..?
    ㅎㅎ ㅎㅎㅎ ㅎ ㅋㅋ ㅋㅋㅋㅋ ㅠㅠ ㅜㅜ ㅠ ㄷㄷ ..ㅎㅎ ~ㅎㅎ ..ㅠㅠ !ㅋㅋ
    😊 😭😭 👍 ✨ 🥹🙏 !😀 (웃음) (?)""",
)
CONNECTIVE = re.compile(
    r"(?<=[가-힣])(?:는데|은데|지만|니까|면서|[아어해라]서|으면|다가|길래|더니|하고)(?= )"
)
ENDING = "(?:[다요죠까네지어아야자냐라듯음함임됨짐옴봄남줌해봐줘돼걸게래]|구나|[구더]만)"
STOP = re.compile(r"(?<=[가-힣][다요죠까네지어냐라듯음함임해봐줘걸])[.?!]+ *$")
QUOTING = (
    "하고",
    "하고",
    "라고",
    "하면서",
    "하는",
    "하는데",
    "하셔서",
    "하더니",
    "했더니",
    "싶어서",
    "이러면서",
    "라는",
    "이런",
)
LEANING = re.compile(r"[가-힣][을를의는은에와과로]$")  # a word that the next one must complete
ITEMS = ("가나다라마바사", "ㄱㄴㄷㄹㅁㅂ", "①②③④⑤⑥⑦", "abcdef", "ABCD", *["123456789"] * 2, "ⅠⅡⅢⅣ", "㉠㉡㉢")
BULLETS = "--*•·○●■□▶※▲◦ㅇ✔>"


def often(share: float) -> bool:
    return chance.random() < share


class Writer:
    """Draws passages of each genre, and makes the parts of documents from them."""

    def __init__(self, passages: dict[str, list[list[str]]]) -> None:
        self.passages = passages

    def passage(self, genre: str) -> list[str]:
        *sentences, last = pick(self.passages[genre])
        return [*sentences, last + " "]

    def heading(self) -> str:
        while (phrase := self.passage("phrase")[0].strip(". ")).endswith("다"):
            pass
        return phrase

    def noun(self) -> str:
        return self.heading().split()[-1]

    def name(self) -> str:
        return pick("김이박최정강조윤장임") + "".join(chance.choices("민서지현수영준우진호은정희성", k=2))

    def value(self) -> str:
        number, month, day = between(1, 9999), between(1, 12), between(1, 28)
        words = self.name(), self.heading(), self.noun(), f"{self.noun()}시 {self.noun()}로 {day}길 {month}"
        numbers = (
            f"{number * 100:,}원",
            f"{number}",
            f"{day}.{month}%",
            f"010-{number:04}-{between(0, 9999):04}",
        )
        dates = (
            f"20{day:02}-{month:02}-{day:02}",
            f"20{day:02}. {month}. {day}.",
            f"{month}월 {day}일 {month}시",
        )
        return pick((*words, *numbers, *dates, f"user{number}@example.com", f"https://example.com/{number}"))

    def note(self) -> str:
        """A phrase as reviews and minutes write it: 값이 싸다 becomes 값 쌈."""
        while not re.search(r"[가-힣]다\. $", phrase := self.passage("phrase")[0]):
            pass
        stem = re.sub(r"(?<=[가-힣])[이가을를](?= )", "", phrase[:-3]) if often(0.7) else phrase[:-3]
        lead, vowel, tail = split_syllable(stem[-1])
        if tail in ("", "ㄹ"):
            return stem[:-1] + join_syllable(lead, vowel, "ㄻ" if tail else "ㅁ")
        if tail == "ㅂ" and stem[-1] not in "입잡좁씹업접뽑집":
            return stem[:-1] + join_syllable(lead, vowel) + "움"
        return stem + "음"

    def aside(self) -> str:
        number = between(1, 30)
        labels = self.heading(), self.heading(), f"{self.noun()} {number}", f"{self.name()}, 20{number:02}"
        remarks = self.note(), self.passage("polite")[0].strip(), self.passage("book")[0].strip()
        inside = pick((*labels, *remarks, self.value(), f"{self.noun()}: {self.value()}"))
        return pick(("({})", "({})", "({})", "[{}]")).format(inside)

    def markers(self) -> Iterable[str]:
        if often(0.3):
            return [pick(BULLETS) + " "] * 9
        letters = pick(ITEMS)
        shape = "{} " if letters[0] in "①㉠" else pick(("{}. ", "{}. ", "{}) ", "({}) "))
        shape = (
            pick((shape, shape, shape, "제{}조 ", "1.{} ", "2-{}. ", "Q{}. ")) if letters[0] == "1" else shape
        )
        return [shape.format(letter) for letter in letters[pick((0, 0, 1, 2)) :]]

    def annotated(self, sentence: str) -> str:
        """With a footnote mark, an aside, a date or a label, each of which belongs to it."""
        body = sentence.rstrip()
        if not body.endswith(".") or not often(0.3):
            return sentence
        number, bare = between(1, 150), body[:-1]
        notes = f"[{number}][{number + 1}]", f"[주 {number % 9}]", f"[{self.heading()}]"
        note = pick((f"[{number}]", f"[{number}]", *notes))
        date = f"20{number % 30:02}. {number % 12 + 1}. 7."
        label = pick((f"[{self.noun()}={self.noun()}]", f"(주){self.noun()}", date))
        noted = *[body + note] * 3, f"{bare}{note}.", f"{body} [{number}]", f"{body}{number % 20})"
        asides = f"{bare} {self.aside()}.", f"{bare}{self.aside()}.", body + self.aside()
        led = (
            f"{label} {body}",
            pick("'’") + f"{number % 100:02}년 {body}",
            pick(("“{}”", '"{}"')).format(body),
        )
        return pick((*noted, *asides, f"{body} ({self.heading()})", *led)) + " "

    def relaxed(self, sentence: str, bare: float) -> str:
        """As in a blog or a message: its full stop is dropped, or gives way to a flourish."""
        body = sentence.rstrip()
        if often(0.25):
            flourish = pick(("", " ")) + pick([f for f in FLOURISHES if "!" not in f and "?" not in f])
            body = CONNECTIVE.sub(lambda match: match[0] + flourish, body, count=1)
        if not (body.endswith(".") and len(body) > 2 and is_syllable(body[-2])):
            return body + (pick(("", " ")) + pick(FLOURISHES) if often(0.15) else "") + " "
        body = body[:-1]
        if body[-1] in "요다네지죠" and often(0.1):
            body = body[:-1] + pick(
                (join_syllable(*split_syllable(body[-1])[:2], "ㅇ"), body[-1].replace("요", "여"))
            )
        if often(bare):
            return body + ("" if body.endswith(("요", "니다")) and often(0.05) else " ")
        body += pick((".", pick(("", "", " ", ". ")) + pick(FLOURISHES)))
        if often(0.03):
            body += f" #{self.noun()} #{self.noun()}" if often(0.5) else f" https://t.co/a{between(1, 999)}"
            return body + " "
        return body + ("" if often(0.08) and body[-1] not in "D)" else " ")

    def quoting(self, sentence: str) -> str:
        """With reported speech after its first word, in quotation marks or not."""
        speech = self.passage(pick(("polite", "chat")))[0].strip()
        speech = pick(('"{}"', "“{}”", "'{}'", "{}")).format(
            speech.rstrip(".") + pick(("", "", "!", "~", ".."))
        )
        first, _, rest = sentence.partition(" ")
        return f"{first} {speech} {pick(QUOTING)} {rest}" if rest.strip() else sentence

    def paragraph(self, genre: str, size: int) -> list[str]:
        """At least `size` sentences, each with the space after it."""
        sentences: list[str] = []
        bare, is_relaxed = pick((0.1, 0.5, 0.9)), often(0.7 if genre == "polite" else 0.2)
        while len(sentences) < size:
            if genre == "note":
                drawn = [self.note() + pick((" ", " ", " ", ". "))]
            elif genre in ("casual", "chat"):
                drawn = [STOP.sub(" ", text) if often(bare / 2) else text for text in self.passage(genre)]
                if not re.search(rf"[^가-힣A-Za-z0-9] $|{ENDING} $", drawn[-1]):
                    drawn[-1] = drawn[-1][:-1] + pick((". ", "\n", "\n"))  # else nothing shows its end
            elif is_relaxed and genre != "english":
                drawn = [self.relaxed(sentence, bare) for sentence in self.passage(genre)]
            else:
                drawn = list(map(self.annotated, self.passage(genre)))
                if not re.search(r"[.?!\])”\"] $", drawn[-1]):
                    drawn[-1] = drawn[-1][:-1] + "\n"
            if genre != "english" and often(0.03):
                drawn[0] = self.quoting(drawn[0])
            sentences += drawn
        return sentences

    def items(self, gap: str) -> list[str]:
        """A list, with `gap` after each item. One that is run together has whole sentences."""
        sentence = lambda: self.passage(pick(("book", "polite", "news")))[0].strip()  # noqa: E731
        field = lambda: f"{self.noun()}: {self.value()}"  # noqa: E731
        item = sentence if gap == " " else pick((sentence, sentence, self.heading, self.note, field))
        return [marker + item() + gap for marker in list(self.markers())[: between(2, 6)]]

    def rows(self) -> list[str]:
        """The lines of a table, a form or a list of values."""
        separator, columns = pick(("\t", " | ", ",", "   ", " ", " / ")), between(2, 6)
        first = [self.value() for _ in range(columns)]
        row = pick(
            (
                lambda: separator.join(self.value() for _ in first),
                lambda: separator.join([self.name(), *(_like(value) for value in first)]),
                lambda: _like(first[0]),
                lambda: (
                    f"{self.noun()}{separator if separator == ' ' else pick((': ', ' : '))}{self.value()}"
                ),
                self.heading,
                self.note,
                lambda: self.passage("headline")[0].strip(),
            )
        )
        return [row() for _ in range(between(2, 9))]

    def messages(self) -> list[str]:
        names = self.name(), pick((self.name(), self.noun()))
        logged = "{0}: {2}", "[{0}] [오후 {1}] {2}", "2024. 3. 9. 오전 {1}, {0} : {2}", "{1} {0} {2}"
        shape = pick(("{2}", "{2}", "{2}", *logged))
        genre = pick(("chat", "chat", "casual", "polite"))
        lines = ["".join(self.passage(genre)).strip().removesuffix(pick(". ")) for _ in range(between(2, 10))]
        return [shape.format(pick(names), f"{between(1, 12)}:{between(10, 59)}", line) for line in lines]


def _like(value: str) -> str:
    return re.sub(r"\d", lambda _: str(between(0, 9)), value)


GENRES = ("wiki", "news", "book", "polite", "casual", "chat", "note", "english")
SHARES = (14, 8, 9, 25, 33, 5, 5, 1)


def sentence_document(writer: Writer) -> tuple[str, list[str]]:
    if often(0.06):
        sentences = writer.paragraph("book", between(0, 1)) + writer.items(pick(" \n\n"))
    else:
        sentences = writer.paragraph(chance.choices(GENRES, SHARES)[0], between(1, 8))
    return "".join(sentences), sentences


MEASURES: tuple[Callable[[str], float], ...] = (
    lambda character: 1,
    lambda character: 1,
    lambda character: 1 if east_asian_width(character) in "WF" else 0.5,
    lambda character: 1 if east_asian_width(character) in "WF" else 0.3 if character in " .," else 0.55,
)


class Wrapper:
    """Wraps the paragraphs of one document as a mail program, a typesetter or a blogger would."""

    def __init__(self) -> None:
        self.style = chance.choices(("none", "words", "anywhere", "ragged"), (30, 32, 32, 6))[0]
        self.measure, self.width = pick(MEASURES), pick((between(14, 30), between(28, 50), between(28, 80)))
        self.is_justified = self.measure is MEASURES[-1]
        self.strips, self.indent = often(0.65), " " * pick((0,) * 8 + (2, 4))

    def wrap(self, paragraph: str) -> str:
        if self.style == "none":
            return paragraph
        lines, line, used, room = [], "", 0.0, self._room()
        for piece in paragraph if self.style == "anywhere" else re.findall(r"\S+|\s+", paragraph):
            size = sum(map(self.measure, piece))
            may_break = self.style != "ragged" or LEANING.search(line.rstrip())
            hangs = piece.isspace() and (self.style != "anywhere" or self.is_justified)
            if used + size > room and line.strip() and may_break and not hangs:
                lines.append(line)
                line, used, room = "", len(self.indent) / 2, self._room()
            line, used = line + piece, used + size
        return ("\n" + self.indent).join(part.strip() if self.strips else part for part in [*lines, line])

    def _room(self) -> float:
        if self.style == "ragged":
            return between(10, 24)
        return self.width * (chance.uniform(0.96, 1.04) if self.is_justified else 1)


def wrapped_document(writer: Writer) -> tuple[str, list[str]]:
    wrapper, blocks, meant = Wrapper(), [], []
    genre = chance.choices(GENRES, (35, 20, 15, 17, 9, 0, 1, 3))[0]
    for _ in range(pick((1, 1, 2, 3, 5))):
        kind = chance.choices(("prose", "list", "rows", "messages", "lines"), (60, 12, 12, 10, 6))[0]
        if kind == "prose":
            lines = "".join(writer.paragraph(genre, pick((1, 1, 2, 4, 7)))).splitlines()
        elif kind == "lines":
            lines = ["".join(writer.passage(genre.replace("note", "chat"))) for _ in range(between(2, 6))]
        else:
            lines = (
                writer.items("") if kind == "list" else writer.rows() if kind == "rows" else writer.messages()
            )
        if often(0.3):
            title = pick(
                (writer.heading, writer.heading, writer.noun, lambda: writer.passage("headline")[0])
            )()
            lines.insert(0, pick(("", "", "# ", *writer.markers())[: pick((3, 5))]) + title)
        lines = [line.strip() for line in lines if line.strip()]
        meant += lines
        is_prose = kind in ("prose", "list")
        blocks.append("\n".join(wrapper.wrap(line) if is_prose else line for line in lines))
    return pick(("\n", "\n", "\n\n")).join(blocks), meant
