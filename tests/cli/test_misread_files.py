"""Files that are easy to misread, through the commands that users run on them."""

import csv
import errno
import io
import json
import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from spacy_crf_ko.cli import app
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats import Entity, Record, read_records, write_records
from spacy_crf_ko.formats.user_words import read_user_words

CASES = Path(__file__).parent / "cases"
MEETING = "수원에서 만나요"
WORLD_CUP = ["한국이 U-20 월드컵에서 이겼다.", "일본은 U-17 대회에서 졌다."]
WENT = "수원/NNP 에/JKB 가/VV 았/EP 다/EF ./SF"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch, nlp):
    monkeypatch.chdir(tmp_path)
    # In this order, or a first import of the drafter would keep the stand-in for good.
    monkeypatch.setattr("spacy_crf_ko.jobs.drafter.open_pipeline", lambda *_: nlp)
    monkeypatch.setattr("spacy_crf_ko.bundled.open_pipeline", lambda *_: nlp)


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout + result.stderr


def told(record):
    """The text, with its entities or else its morphemes, or None if it is unlabelled."""
    if record.entities is not None:
        return record.text, " ".join(f"{record.text[s:e]}/{label}" for s, e, label in record.entities)
    morphemes = ["/".join(morpheme) for word in record.words or () for morpheme in word.morphemes]
    return record.text, " ".join(morphemes) or None


def converted(source, *options):
    if not isinstance(source, Path):
        Path("in.txt").write_text(source if isinstance(source, str) else json.dumps(source), "utf-8")
        source = "in.txt"
    run("convert", source, "out.jsonl", *options)
    return list(map(told, read_records("out.jsonl")))


READ = {
    "inline-with-hyphens.txt": list(zip(WORLD_CUP, ["한국/LC", "일본/LC"], strict=True)),
    "raw-with-hyphens.txt": [(text, None) for text in [*WORLD_CUP, "오늘 날씨가 좋다"]],
    "restored-morphemes.txt": [
        ("수원에서 만난 사람이 웃었다.", "수원/LC"),
        ("지난 봄 대전에 갔다.", "지난 봄/DT 대전/LC"),
    ],
    "doccano-emoji.jsonl": [(f"😀 {MEETING}", "수원/LC")],
    "ls-min-other-tag-name.json": [(MEETING, "수원/LC")],
    "ls-min-unannotated.json": [(MEETING, None)],
    "ls-skipped.json": [(MEETING, None)],
    "prodigy-binary.jsonl": [("수원에서 대전까지 갔다", "수원/LC 대전/LC")],
    "nikl-ne.json": [(f"{MEETING}.", "수원/LC")],
    "sejong-header.txt": [("수원에 갔다.", WENT)] * 2,
    "multiword.conllu": [("책을 봤다.", "책/NNG 을/JKO 보/VV 았다/EF ./SF")],
}
REFUSED = {
    "doccano-old-annotations.jsonl": "needs one label by name, not 7",
    "unknown-span-key.json": '"ne" holds spans in an unknown form',
    "ls-min-two-annotators.json": "2 annotations disagree",
}
WORDS = {
    "kiwi-irregular.dict": ["뽀짝이", "뽀짝스럽"],
    "kiwi-variant.dict": ["뽀짝이", "뽀짜기"],
    "komoran-mm.dict": ["뽀짝이", "별별"],
    "kiwi-comment.dict": ["뽀짝이"],
}


@pytest.mark.parametrize("name", READ)
def test_convert_reads(name):
    assert converted(CASES / name) == READ[name]
    assert (read_records("out.jsonl")[0].complete_labels == ()) == (name == "prodigy-binary.jsonl")


@pytest.mark.parametrize("name", REFUSED)
def test_convert_refuses(name):
    with pytest.raises(InputError, match=f"{name}:1: .*{REFUSED[name]}"):
        converted(CASES / name)


def test_the_dictionaries_of_other_analysers(monkeypatch):
    monkeypatch.undo()  # words change the pipeline
    for name, words in WORDS.items():
        assert [entry.word for _, entry in read_user_words(CASES / name)] == words
    assert "뽀짝이/NNG" in run("analyze", "뽀짜기가 왔다", *(f"--words={CASES / name}" for name in WORDS))


def test_tsv_without_quoting():
    lines = run("analyze", "-i", CASES / "unquoted.tsv", "-f", "jsonl").splitlines()
    texts = ['"최고의 영화', "재미없다", "별로다", '화면이 27"', '"좋다"']
    assert [json.loads(line)["text"] for line in lines] == texts


def test_escape_codes_are_shown_as_text():
    shown = run("evaluate", CASES / "label-with-escape.jsonl", "--partial")
    assert ("\x1b" in shown, "P\\x1b[2JS" in shown, "--partial" in shown) == (False, True, False)


@pytest.mark.parametrize("word", ["S-OIL", "B-boy", "비타민-B", "U-리그", "E-mail"])
def test_prose_with_hyphens_is_no_columns(word):
    texts = [f"{word} 소식이 있다", f"요즘 {word} 이야기", f"좋아하는 {word}"]
    assert converted("\n".join(texts)) == [(text, None) for text in texts]


def test_restored_morphemes_under_a_plain_comment_or_none():
    lines = (CASES / "restored-morphemes.txt").read_text("utf-8").splitlines(keepends=True)
    plain = "".join(line for line in lines if line[0] != "$")
    for text in (plain, plain.replace("; ", "# sent_id = 1\n# text = "), plain.replace("; ", "## 1\n## ")):
        assert converted(text) == READ["restored-morphemes.txt"]
    for separator in "\t,":  # as a spreadsheet saves it
        cells = [[*line.rstrip("\n").split("\t"), "", "", ""][:4] for line in lines]
        for quoting in (csv.QUOTE_ALL, csv.QUOTE_MINIMAL):
            csv.writer(saved := io.StringIO(), delimiter=separator, quoting=quoting).writerows(cells)
            assert converted(saved.getvalue()) == READ["restored-morphemes.txt"]
    bare = "".join(line for line in lines if line[0] not in "$;")
    for text in (bare, re.sub(r"\d\t(.+)\t[A-Z]+\t", r"\1\t", bare)):
        with pytest.raises(InputError, match=r"in.txt:1: the rows are restored morphemes"):
            converted(text)
    assert converted("ㄴ\tO\n수원\tB-LC\n") == [("ㄴ 수원", "수원/LC")]
    with pytest.raises(InputError, match="'대전' is not in the comment's text"):
        converted(plain.replace("봄 대전에", "봄에"))


@pytest.mark.parametrize("rows", ["가\tO\n았\tO\n다\tO", "가/VV\tO\nㄴ다/EF\tO"])
def test_a_few_restored_morphemes_are_noticed(rows):
    with pytest.raises(InputError, match="the rows are restored morphemes"):
        converted(f"수원/NNP\tB-LC\n{rows}")


@pytest.mark.parametrize(
    "table",
    [
        "Sentence #,Word,Tag\nSentence: 1,수원에,B-LC\n,갔다,O\nSentence: 2,비가,O\n,왔다,O",
        "sentence_id,word,tag\n1,수원에,B-LC\n,,\n1,갔다,O\n2,비가,O\n2,왔다,O",
        ",문장 번호,어절,태그\n0,7,수원에,B-LC\n1,7,갔다,O\n2,8,비가,O\n3,8,왔다,O",
    ],
    ids=range(3),
)
def test_a_column_may_number_the_sentences(table):
    assert converted(table) == [("수원에 갔다", "수원에/LC"), ("비가 왔다", "")]


def test_a_morpheme_may_carry_its_tag():
    assert converted("수원/NNP\tB-LC\n에서/JKB\tO\n만나/VV\tO\n요/EF\tO") == [(MEETING, "수원/LC")]


def test_restored_morphemes_in_conllu_without_ranges():
    rows = [
        ("책", "NNG", "SpaceAfter=No"),
        ("을", "JKO", "_"),
        ("보", "VV", "SpaceAfter=No"),
        ("았다", "EF", "_"),
    ]
    block = "".join(
        f"{i}\t{f}\t{f}\t_\t{tag}\t_\t_\t_\t_\t{misc}\n" for i, (f, tag, misc) in enumerate(rows, 1)
    )
    assert converted(f"# text = 책을 봤다\n{block}") == [("책을 봤다", "책/NNG 을/JKO 보/VV 았다/EF")]
    with pytest.raises(InputError, match="not the comment's"):
        converted(f"# text = 그 책을 봤다\n{block}")


def test_doccano_counts_as_a_browser_does():
    rng = random.Random(0)
    texts = ["".join(rng.choices("가😀𠀀a", k=8)) for _ in range(50)]
    records = [Record(text, [Entity(*sorted(rng.sample(range(9), 2)), "X")]) for text in texts]
    write_records(records, "out.jsonl", "doccano")
    for record, line in zip(records, Path("out.jsonl").read_text("utf-8").splitlines(), strict=True):
        ((start, end, _),) = json.loads(line)["label"]
        covered = record.text.encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le")
        assert f"{covered}/X" == told(record)[1]
    assert read_records("out.jsonl") == records


def test_a_named_format_and_encoding_settle_what_is_ambiguous():
    without_id = {"text": f"😀 {MEETING}", "label": [[3, 5, "LC"]]}
    assert (
        converted(without_id)[0][1] == converted(without_id | {"id": 1}, "--from", "jsonl")[0][1] == "원에/LC"
    )
    assert converted(without_id, "--from", "doccano")[0][1] == "수원/LC"
    assert converted("<미션:임파서블>을 봤다", "--from", "text") == [("<미션:임파서블>을 봤다", None)]
    Path("short.txt").write_bytes("치킨".encode("cp949"))
    assert converted(Path("short.txt"), "--encoding", "cp949") == [("치킨", None)]
    for name, cause in (("conll", "no row has"), ("conllu", "no records"), ("brat", "unknown format")):
        with pytest.raises(InputError, match=cause):
            converted(MEETING, "--from", name)


def test_the_institutes_corpus_of_morphemes():
    pairs = [morpheme.split("/") for morpheme in WENT.split()]
    morphemes = [{"form": form, "label": tag, "word_id": 1 + (i > 1)} for i, (form, tag) in enumerate(pairs)]
    words = [
        {"id": 1, "form": "수원에", "begin": 0, "end": 3},
        {"id": 2, "form": "갔다.", "begin": 4, "end": 7},
    ]
    sentences = [{"form": "수원에 갔다.", "word": listed, "morpheme": morphemes} for listed in (words, None)]
    documents = [{"sentence": sentences}, {"utterance": [{"form": "네", "speaker_id": "1"}]}]
    assert converted({"id": "X", "document": documents}) == [*[("수원에 갔다.", WENT)] * 2, ("네", None)]
    words[1]["begin"] = 3
    with pytest.raises(InputError, match=r"record 1\): word 3-7 covers"):
        converted({"id": "X", "document": documents})


@pytest.mark.parametrize(
    "spans",
    [
        {"mentions": [[0, 2, "LC"]]},
        {"label": [], "result": {"items": [{"startOffset": 0, "endOffset": 2, "tag": "LC"}]}},
        {"places": {"LC": [[0, 2]]}},
        {"tags": ["B-LC", "O"]},
        {"ner_tags": [3, 0]},
        {"start": 0, "end": 2, "label": "LC"},
        {"marks": [{"from": 0, "to": 2, "tag": "LC"}]},
        {"marks": [{"charStart": "0", "charEnd": "2", "tag": "LC"}]},
        {"marks": [{"span": [0, 2], "tag": "LC"}]},
        {"marks": "[(0, 2, 'LC')]"},
        {"subject": {"word": "수원", "start_idx": 0, "end_idx": 1, "type": "LC"}},
    ],
    ids=range(11),
)
def test_spans_that_yield_no_entity_are_an_error(spans):
    with pytest.raises(InputError, match="holds spans in an unknown form"):
        converted({"text": MEETING, **spans})


def test_other_numbers_and_markup():
    others = {"meta": {"start": 0, "end": 5}, "size": [1, 2], "clips": [{"start": 0.5, "end": 1.5}]}
    assert converted({"text": MEETING, **others}) == [(MEETING, None)]
    for line in ("<LC>수원</LC>에서 만나요", "[수원](LC)에서 만나요\n네\n좋아요", "수원/B-LC 에서/O"):
        with pytest.raises(InputError, match="unknown markup"):
            converted(line)


def test_the_users_own_columns_are_not_annotations():
    reviews = [{"text": text, "label": label} for label, text in enumerate((MEETING, "그렇다"))]
    assert converted(reviews) == [(MEETING, None), ("그렇다", None)]
    assert converted({"text": MEETING, "answer": "네", "entities": [[0, 2, "LC"]]}) == [(MEETING, "수원/LC")]
    own = {"answer": "네", "skipped": 1, "labels": ["일상"], "data": {"a": "b"}}
    Path("own.jsonl").write_text("\n".join(json.dumps(review | own) for review in reviews))
    run("analyze", "-i", "own.jsonl", "-o", "analysed.jsonl")
    assert converted(Path("analysed.jsonl")) == [(MEETING, "수원/LC"), ("그렇다", "")]


def test_annotators_who_agree_make_one_record():
    same = (CASES / "ls-min-two-annotators.json").read_text("utf-8").replace("OG", "LC")
    assert converted(same) == [(MEETING, "수원/LC")]


def test_prodigys_other_tasks_say_nothing_of_entities():
    task = {"text": MEETING, "label": "일상", "_view_id": "classification", "answer": "accept"}
    assert converted(task) == [(MEETING, None)]


def test_the_entities_of_analyze_survive_in_conllu(nlp):
    text = "삼성전자는 3월 5일에 수원에서 신제품을 공개했다."
    run("analyze", text, "-o", "first.conllu")
    run("convert", "first.conllu", "second.conllu")
    assert converted(Path("second.conllu")) == [(text, "삼성전자/OG 3월 5일/DT 수원/LC")]


def test_no_output_replaces_a_file_of_an_input_folder_or_of_the_model():
    Path("d/deep").mkdir(parents=True)
    gold = Path(shutil.copy(CASES / "nikl-ne.json", "d/deep/gold.json"))
    os.link(gold, "link.json")
    for output in (gold, "link.json"):
        for command in ("evaluate d -o", "pick d -o", "convert --to jsonl d", "inspect --data d -o"):
            with pytest.raises(InputError, match="would replace the input"):
                run(*command.split(), output)
    with pytest.raises(InputError, match="would replace the input"):
        run("evaluate", CASES / "nikl-ne.json", "--model", "d", "-o", gold)
    assert gold.read_bytes() == (CASES / "nikl-ne.json").read_bytes()
    for _ in range(2):
        run("evaluate", "d", "-o", "d/report.html")


def test_a_result_that_cannot_be_put_in_place_is_kept(monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "replace", refuse)
    for name in ("out.csv", "out (1).csv"):
        Path(name).write_text("earlier")
    with pytest.raises(InputError, match=r"The result is in .*out \(2\)\.csv"):
        run("analyze", MEETING, "-o", "out.csv")
    assert [MEETING in path.read_text("utf-8") for path in sorted(Path().iterdir())] == [False, True, False]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_standard_output_that_is_cp949_or_full_or_the_input(plain_python):
    def start(stdout, *arguments):
        command = [plain_python, "-m", "spacy_crf_ko", *arguments]
        environment = os.environ | {"PYTHONIOENCODING": "cp949"}
        return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=environment)

    done = start(subprocess.PIPE, "inspect", "😀수원에서 만나요", "--top", "99")
    assert (done.returncode, "수원 as LC" in done.stdout.decode("cp949")) == (0, True)
    with open("/dev/full", "wb") as full:
        done = start(full, "convert", CASES / "nikl-ne.json", "/dev/stdout", "--to", "jsonl")
    assert (done.returncode, done.stderr) == (1, b"Error: [Errno 28] No space left on device\n")
    Path("in.txt").write_text(MEETING, "utf-8")
    with open("in.txt", "ab") as appended:
        assert b"would replace the input" in start(appended, "analyze", "-i", "in.txt").stderr
