"""What an installed copy holds."""

import os
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from importlib.metadata import PathDistribution
from pathlib import Path

import pytest
import spacy
import srsly
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The unpacked wheel, built from the source archive as `python -m build` does."""
    folder = tmp_path_factory.mktemp("install")
    (sdist,) = SdistBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with tarfile.open(sdist) as archive:
        assert all(member.isfile() for member in archive)  # Windows can't unpack links
        archive.extractall(folder / "source", filter="data")
    (source,) = (folder / "source").iterdir()
    (wheel,) = WheelBuilder(str(source)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "내 패키지")
    return folder / "내 패키지"


def files(folder):
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in found if "__pycache__" not in path.parts and not path.name.startswith(".")}


def python(code, folder, **environment):
    environment = os.environ | {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": "1"} | environment
    result = subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True)
    assert result.returncode == 0, result.stderr.decode(errors="replace")


def test_the_wheel_holds_the_package_and_nothing_else(installed):
    package, metadata = sorted(installed.iterdir())
    assert files(package) == files(ROOT / "spacy_crf_ko")
    assert {"model/meta.json", "configs/ner.cfg", "py.typed"} <= {path.as_posix() for path in files(package)}
    assert (metadata / "licenses" / "LICENSE").is_file()


def test_every_entry_point_resolves_and_every_registered_name_has_one(installed):
    points = PathDistribution(next(installed.glob("*.dist-info"))).entry_points
    assert all(callable(point.load()) for point in points)
    registered = {
        (f"spacy_{kind}", name)
        for kind in ("architectures", "batchers", "callbacks", "misc", "readers", "scorers", "tokenizers")
        for name in getattr(spacy.registry, kind).get_all()
        if name.startswith("spacy_crf_ko.")
    }
    assert registered <= {(point.group, point.name) for point in points}


def test_entry_points_are_light_and_packaged_models_require_them(installed):
    code = """
import importlib.metadata, os, sys, spacy
for point in importlib.metadata.distribution("spacy-crf-ko").entry_points:
    point.load()
spacy.blank("en")("A text.")
assert os.path.samefile(sys.modules["spacy_crf_ko"].__path__[0], "spacy_crf_ko")
assert not (heavy := {"numba", "MeCab", "mecab", "ray"} & sys.modules.keys()), heavy

from spacy.cli.package import get_third_party_dependencies
config = spacy.util.load_config("spacy_crf_ko/model/config.cfg")
assert any(name.startswith("spacy-crf-ko") for name in get_third_party_dependencies(config))
"""
    python(code, installed)


def test_spacy_loads_the_package_by_name():
    nlp = spacy.load("spacy_crf_ko", disable=["crf_morph"])
    assert "crf_morph" in nlp.disabled
    assert [ent.text for ent in nlp("수원에서 만나요.").ents] == ["수원"]


def test_the_bundled_model_accepts_every_spacy_that_the_package_does():
    required = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    assert "spacy" + srsly.read_json(ROOT / "spacy_crf_ko/model/meta.json")["spacy_version"] in required


@pytest.mark.parametrize(
    ("code", "extra"),
    [
        ("from spacy_crf_ko.crf import CRF", "torch"),
        ("from spacy_crf_ko.emitters.architectures import make_cnn; make_cnn({}, 8, 1)", "torch"),
        (
            "from spacy_crf_ko.emitters.architectures import make_transformer; make_transformer('')",
            "transformers",
        ),
        ("import spacy_crf_ko.estimator", "sklearn"),
    ],
)
def test_a_missing_extra_is_named(code, extra, monkeypatch):
    monkeypatch.setattr("spacy_crf_ko.errors.find_spec", lambda name: None)
    monkeypatch.delitem(sys.modules, "spacy_crf_ko.estimator", raising=False)
    with pytest.raises(ImportError, match=rf'^.* pip install "spacy-crf-ko\[{extra}\]"$'):
        exec(code)
