import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from spacy.cli.debug_config import debug_config

from spacy_crf_ko.registry import CONFIGS

ROOT = Path(__file__).parent.parent
LOAD = "import spacy; doc = spacy.load('ko_crf')('수원에서 만났다.'); print(doc.ents[0].label_, doc[-1].tag_)"


def test_the_sample_workflow_ends_in_a_wheel_that_loads(tmp_path, plain_python):
    for name in ("corpus", "scripts", "spacy_crf_ko/configs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "project.yml", tmp_path)

    def run(*arguments, **variables):
        environment = os.environ | {"PYTHONUTF8": "1"} | variables
        done = subprocess.run(
            [plain_python, *arguments], cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("-m", "spacy", "project", "run", "sample")
    assert json.loads((tmp_path / "work/ner-scores.json").read_text())["ents_f"] > 0.5
    assert json.loads((tmp_path / "work/morph-scores.json").read_text())["morpheme_f"] > 0.7
    (wheel,) = tmp_path.glob("work/ko_crf-*/dist/*.whl")
    run("-m", "pip", "install", "--no-deps", "--no-index", "--target", "site", wheel)
    assert run("-c", LOAD, PYTHONPATH="site").split() == ["LC", "SF"]


@pytest.mark.parametrize("config", sorted(CONFIGS.glob("*.cfg")), ids=lambda path: path.name)
def test_spacy_finds_nothing_wrong_with_a_config(config, capsys):
    debug_config(config, overrides={"paths.train": "a", "paths.dev": "b"})
    assert "Config is valid" in capsys.readouterr().out
