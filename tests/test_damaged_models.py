"""A model folder that was copied badly is refused, with the name of the file."""

import re
import shutil
from pathlib import Path

import pytest

import spacy_crf_ko
from spacy_crf_ko.bundled import MODEL, open_pipeline
from spacy_crf_ko.errors import InputError

SMALL = Path(__file__).parent / "released" / "format-1" / "model"
FILES = sorted(path.relative_to(SMALL).as_posix() for path in SMALL.rglob("*") if path.is_file())


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    open_pipeline(SMALL).to_disk(folder)
    return folder


@pytest.mark.parametrize("share", [0, 0.2])
@pytest.mark.parametrize("file", FILES)
def test_a_truncated_file_is_named(saved, tmp_path, file, share):
    path = shutil.copytree(saved, tmp_path / "model") / file
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=f"{re.escape(path.parent.name)}.*{re.escape(path.name)}"):
        open_pipeline(tmp_path / "model")


@pytest.mark.parametrize("file", ["crf_ner/cfg", "crf_ner/model", "crf_morph/cfg", "crf_spacer/model"])
def test_another_models_file_is_refused(saved, tmp_path, file):
    shutil.copytree(saved, tmp_path / "model")
    shutil.copy(MODEL / file, tmp_path / "model" / file)
    with pytest.raises(InputError, match="another model"):
        open_pipeline(tmp_path / "model")


def test_weights_of_the_same_shape_are_told_apart(tmp_path):
    nlp = open_pipeline(SMALL, exclude=["crf_morph", "crf_spacer"])
    nlp.to_disk(tmp_path / "before")
    label = nlp.get_pipe("crf_ner").labels[0]
    nlp.update([spacy_crf_ko.make_example(nlp, "바람이 분다", [(0, 2, label)])], sgd=nlp.resume_training())
    nlp.to_disk(tmp_path / "after")
    shutil.copy(tmp_path / "before/crf_ner/model", tmp_path / "after/crf_ner/model")
    with pytest.raises(InputError, match="another model"):
        open_pipeline(tmp_path / "after")


def test_format_1_is_judged_by_its_shapes(tmp_path):
    shutil.copytree(SMALL, tmp_path / "model")
    settings = tmp_path / "model/crf_ner/cfg"
    settings.write_text(settings.read_text("utf-8").replace('"labels":[', '"labels":["X",'), "utf-8")
    with pytest.raises(InputError, match="another model"):
        open_pipeline(tmp_path / "model")
