import csv
import unicodedata

import pytest
from typer.testing import CliRunner

import spacy_crf_ko
from spacy_crf_ko.cli import app
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.search.new_words import find_words

LINES = [
    '="뭉그라핀은 어제 나온 약이다',
    "의사가\t뭉그라핀을 권해서 고양이가 먹었다",
    "뭉그라핀의 값은, 고양이의 사료보다 비싸다",
    "고양이는 뭉그라핀에 관심이 없어서 먹기를 거부했다",
    "고양이를 보면 먹기가 미안하고 먹기에 바쁘다",
    "이 약은 정말 킹받네",
    "값을 보면 킹받는다",
    "킹받게 하지 마",
]


def run(*arguments):
    return CliRunner().invoke(
        app, ["find-words", "--min-count", "3", *map(str, arguments)], catch_exceptions=False
    )


def test_the_list_is_a_dictionary_of_what_is_new(tmp_path):
    (tmp_path / "texts.txt").write_text("\r\n".join(LINES), encoding="utf-16")
    run(tmp_path / "texts.txt", "-o", tmp_path / "found.tsv")
    rows = list(csv.DictReader((tmp_path / "found.tsv").read_text("utf-8").splitlines(), delimiter="\t"))
    assert [(row["word"], row["tag"][:2], row["count"]) for row in rows] == [
        ("뭉그라핀", "NN", "4"),
        ("킹받다", "VV", "3"),
    ]
    assert all(row["word"][:2] in row["example"] and row["example"][0].isalpha() for row in rows)

    nlp = spacy_crf_ko.load()
    assert nlp.get_pipe("crf_morph").add_words(tmp_path / "found.tsv") == 2
    run(tmp_path / "texts.txt", "-o", tmp_path / "found.csv")
    assert (tmp_path / "found.csv").read_text("utf-8").startswith("\ufeffword,tag,")
    assert nlp.get_pipe("crf_morph").add_words(tmp_path / "found.csv") == 2
    assert nlp("뭉그라핀값이 킹받았다")[0].text == "뭉그라핀"
    assert (
        run(tmp_path / "texts.txt", "--words", tmp_path / "found.tsv").stdout == "word\ttag\tcount\texample\n"
    )
    with pytest.raises(InputError, match="would replace"):
        run(tmp_path / "texts.txt", "-o", tmp_path / "texts.txt")


def test_awkward_text_changes_nothing(nlp, hard_texts):
    texts = [unicodedata.normalize("NFD", line) for line in LINES] + hard_texts[:200]
    assert {"뭉그라핀", "킹받다"} <= {word.word for word in find_words(nlp, texts, 3)}
    assert find_words(nlp, []) == []


def test_a_dictionary_word_is_not_new(nlp):
    texts = ["첫사랑이 끝났다", "첫사랑을 잊었다", "첫사랑은 끝나면 아프다", "첫사랑의 날이 끝나게", "끝나네"]
    assert find_words(nlp, texts, 3) == []
