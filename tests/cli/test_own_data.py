import errno
import json
import shutil
from pathlib import Path

import pytest
import spacy
from typer.testing import CliRunner

from spacy_crf_ko.cli import app
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats import read_records
from spacy_crf_ko.pipeline.base import CrfPipe

CORPUS = Path(__file__).parents[2] / "corpus"
NER, MORPH, RAW = CORPUS / "ner-train.tsv", CORPUS / "morph-train.tsv", CORPUS / "raw.txt"


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own") / "model"
    assert "validation F1" in run("train", NER, MORPH, "--output", folder, "--max-epochs", 4)
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_train_writes_a_pipeline_that_spacy_opens(model):
    nlp = spacy.load(model)
    doc = nlp("김민준 씨는 밥을 먹었다.")
    assert (doc.ents[0].text, doc.ents[0].label_) == ("김민준", "PS")
    assert ("먹", "VV") in [morpheme for token in doc for morpheme in token._.morphemes]
    assert nlp.config["paths"]["train"] == str(NER)
    assert nlp.meta["performance"].keys() >= {"ents_f", "morpheme_f"}


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_failure_while_saving_leaves_the_earlier_model_whole(model, monkeypatch, fault):
    def fail(*_, **__):
        raise fault

    before = contents(model.parent)
    monkeypatch.setattr(CrfPipe, "to_disk", fail)
    result = CliRunner().invoke(app, ["train", str(NER), "--output", str(model), "--max-epochs", "1"])
    assert result.exit_code != 0
    assert "epoch  1" in result.output
    assert contents(model.parent) == before


def test_no_command_replaces_its_input_or_other_files(tmp_path):
    data = Path(shutil.copy(NER, tmp_path / "data.json"))
    for arguments in (
        ("train", data, "-o", tmp_path),
        ("train", NER, "-o", tmp_path),
        ("train", NER, "-o", data),
        ("convert", data, data, "--to", "jsonl"),
        ("evaluate", data, "-o", data),
        ("pick", data, "-o", data),
    ):
        with pytest.raises(InputError, match=r"replace the input|not a pipeline"):
            run(*arguments)
    assert contents(tmp_path) == {data: NER.read_bytes()}


def test_training_again_keeps_the_users_files_and_drops_the_old_weights(model, tmp_path):
    folder = Path(shutil.copytree(model, tmp_path / "model"))
    own = ("notes.txt", "runs/1/scores.json", "crf_ner/README", "backup/cfg", "backup/model")
    for name in own:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    run("train", shutil.copy(NER, folder), "-o", folder, "--max-epochs", "1")
    assert [(folder / name).read_text() for name in own] == list(own)
    assert (folder / NER.name).read_bytes() == NER.read_bytes()
    assert spacy.load(folder).pipe_names == ["crf_ner"]
    assert not (folder / "crf_morph").exists()


def test_a_word_list_needs_a_label_that_annotated_data_marks(tmp_path):
    with pytest.raises(InputError, match="lists DRUGS-LIST, but DATA marks DT"):
        run("train", NER, "--words", CORPUS / "drugs-list.txt", "-o", tmp_path / "model")


def test_a_word_list_adds_a_label_to_a_base(model, tmp_path):
    (tmp_path / "food.txt").write_text("김치찌개\n비빔밥\n미역국\n떡볶이\n국수\n우유\n", "utf-8")
    run("train", RAW, "--words", tmp_path / "food.txt", "--base", model, "-o", tmp_path / "more")
    doc = spacy.load(tmp_path / "more")("김민준 씨는 비빔밥을 먹었다.")
    assert [(e.text, e.label_) for e in doc.ents] == [("김민준", "PS"), ("비빔밥", "FOOD")]


def test_convert_goes_by_the_name_and_can_leave_out_faulty_records(tmp_path):
    run("convert", NER, tmp_path / "a.spacy")
    run("convert", tmp_path / "a.spacy", tmp_path / "a.tsv")
    assert (tmp_path / "a.tsv").read_bytes() == NER.read_bytes()
    (tmp_path / "b.jsonl").write_text('{"text": "ab", "label": [[0, 9, "X"]]}\n{"text": "cd", "label": []}')
    assert "b.jsonl:1" in run("convert", tmp_path / "b.jsonl", tmp_path / "b.conll", "--skip-invalid")
    assert [record.text for record in read_records(tmp_path / "b.conll")] == ["cd"]
    with pytest.raises(InputError, match="add --to"):
        run("convert", NER, tmp_path / "a.json")


def test_evaluate_prints_and_writes_the_same_scores(model, tmp_path):
    reports = ("-o", tmp_path / "r.json", "-o", tmp_path / "r.html")
    printed = run("evaluate", CORPUS / "ner-dev.tsv", CORPUS / "morph-dev.tsv", "--model", model, *reports)
    report = json.loads((tmp_path / "r.json").read_text("utf-8"))
    for score in (report["entities"]["character_f"], report["morphemes"]["morpheme_f"]):
        assert f"{100 * score:.1f}" in printed
        assert f"{100 * score:.1f}" in (tmp_path / "r.html").read_text("utf-8")


def test_inspect_and_pick(model, tmp_path):
    assert "B-PS" in run("inspect", "--model", model)
    printed = run("inspect", "김민준 씨가 왔다", "--model", model, "--data", NER, "-o", tmp_path / "i.html")
    assert "김민준 as PS" in printed
    assert "김민준 as PS" in (tmp_path / "i.html").read_text("utf-8")
    run("pick", RAW, "--model", model, "--count", 7, "-o", tmp_path / "next.json")
    tasks = json.loads((tmp_path / "next.json").read_text("utf-8"))
    assert [list(task) for task in tasks] == [["data", "predictions"]] * 7
