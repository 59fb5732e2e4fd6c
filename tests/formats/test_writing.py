import random
from pathlib import Path

import conllu
import pytest
from seqeval.scheme import IOB2, Entities

from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats import FORMATS, Entity, Record, Word, read_records, write_records
from spacy_crf_ko.formats.summary import summarize

CORPUS = Path(__file__).parents[2] / "corpus"


def random_records(seed):
    rng = random.Random(seed)
    for _ in range(60):
        text = " ".join(
            "".join(rng.choices("가나다라a1#\"',;|$_-😀O", k=rng.randint(1, 4))) for _ in range(5)
        )
        cuts = sorted(rng.sample(range(len(text) + 1), 5))
        spans = [(cuts[i], cuts[i + 1]) for i in (0, 1, 3)]
        yield Record(
            text,
            [Entity(s, e, rng.choice(["PER", "장소"])) for s, e in spans if text[s:e] == text[s:e].strip()],
        )


@pytest.mark.parametrize("name", FORMATS)
def test_what_a_format_holds_reads_back_unnamed(name, tmp_path):
    corpora = {
        "entities": [
            read_records(CORPUS / "ner-dev.tsv"),
            *(list(random_records(seed)) for seed in range(3)),
        ],
        "words": [read_records(CORPUS / "morph-train.tsv")],
        "complete_labels": [[Record("서울에", [Entity(0, 2, "LC")], complete_labels=())]],
        "text": [read_records(CORPUS / "raw.txt")],
    }
    for layer in FORMATS[name].holds or ["text"]:
        for records in corpora[layer]:
            assert write_records(records, tmp_path / "out.txt", name) == []
            assert read_records(tmp_path / "out.txt") == records


def test_written_tags_mean_the_same_to_seqeval(tmp_path):
    records = list(random_records(0))
    write_records(records, tmp_path / "out.tsv", "klue-ner")
    blocks = (tmp_path / "out.tsv").read_text("utf-8").split("\n\n")[:-1]
    tags = [[row.split("\t")[1] for row in block.split("\n")[1:]] for block in blocks]
    found = [[(e.start, e.end, e.tag) for e in entities] for entities in Entities(tags, IOB2).entities]
    assert found == [record.entities for record in records]


def test_written_conllu_is_read_by_the_conllu_package(tmp_path):
    write_records(read_records(CORPUS / "morph-dev.tsv"), tmp_path / "out.conllu", "conllu")
    token = conllu.parse((tmp_path / "out.conllu").read_text("utf-8"))[0][-1]
    assert (token["form"], token["lemma"], token["xpos"]) == ("읽었다.", "읽+었+다+.", "VV+EP+EF+SF")


@pytest.mark.parametrize("name", FORMATS)
def test_a_text_as_long_as_a_book_reads_back(name, tmp_path):
    count = 40_000
    entities = [Entity(4 * i, 4 * i + 2, "LC") for i in range(count)]
    words = [Word(4 * i, 4 * i + 3, (("서울", "NNP"), ("에", "JKB"))) for i in range(count)]
    book = Record(" ".join(["서울에"] * count), entities, words)
    write_records([book], tmp_path / "book.txt", name)
    (again,) = read_records(tmp_path / "book.txt")
    assert again.text == book.text
    assert again.entities == (entities if "entities" in FORMATS[name].holds else None)


def test_losses_are_noted_or_refused(tmp_path):
    out = tmp_path / "out"
    records = [Record("서울", [Entity(0, 2, "LC")], complete_labels=()), Record("부산")]
    assert write_records(records, out, "text") == ["1 entities are left out in text"]
    notes = write_records(records, out, "inline")
    assert ["left out" in notes[0], "look fully labelled" in notes[1]] == [True, True]
    with pytest.raises(InputError, match="has none"):
        write_records(records, out, "conllu")
    with pytest.raises(InputError, match="a:7: inline cannot hold"):
        write_records([Record("1<2", [Entity(0, 3, "X")], origin="a:7")], out, "inline")
    with pytest.raises(InputError, match="a:8: inline cannot hold"):  # it would read as broken markup
        write_records([Record("1, 2편:X>은", [Entity(0, 1, "X")], origin="a:8")], out, "inline")
    assert out.read_text("utf-8") == "<서울:LC>\n"


def test_summary_finds_shared_texts_and_disputed_strings():
    train = [
        Record("한국 대표", [Entity(0, 2, "OG")], origin="a:1"),
        Record("한국", [Entity(0, 2, "LC")], origin="a:2"),
    ]
    summary = summarize([*train, Record("모름")], [Record("한국대표", [Entity(0, 2, "OG")], origin="b:1")])
    rows = [line.split()[:3] for line in summary.splitlines()[1:4]]
    assert rows == [["texts", "3", "1"], ["OG", "1", "1"], ["LC", "1", "0"]]
    assert "'한국': OG x2 (a:1), LC x1 (a:2)" in summary
    assert "1 texts have no annotation" in summary
    assert "b:1 = a:1" in summary
