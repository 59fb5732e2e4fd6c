"""The manual's code blocks run. A `console` block needs downloads or minutes: its names are checked."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import srsly
from spacy.cli import app as spacy_app
from typer.main import get_command

from spacy_crf_ko.cli import app

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def run_shell(script, capsys):
    """Simple commands run in this process, where they needn't import spaCy again."""
    for line in script.replace("\\\n", " ").splitlines():
        if simple := re.fullmatch(r"(spacy-crf-ko|python -m spacy) ([^|<>;$*&]+)", line):
            run = app if simple[1] == "spacy-crf-ko" else spacy_app
            assert not run(shlex.split(simple[2], comments=True), standalone_mode=False), capsys.readouterr()
        else:
            path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
            subprocess.run(
                ["bash", "-eo", "pipefail", "-c", line], check=True, env=os.environ | {"PATH": path}
            )


@each_page
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "corpus", tmp_path / "corpus")
    shutil.copytree(ROOT / "spacy_crf_ko/configs", tmp_path / "configs")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, code in blocks(page):
        assert language in ("python", "sh", "console", "text", "ini", "json", "dockerfile")
        if language == "python" and "local_ray" in code:  # Ray keeps its settings for the life of a process
            subprocess.run([sys.executable, "-c", code], check=True)
        elif language == "python" and ("presidio" not in code or find_spec("presidio_analyzer")):
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "sh":
            run_shell(code, capsys)


@each_page
def test_long_commands_and_links_name_what_exists(page):
    project = srsly.read_yaml(ROOT / "project.yml")
    runnable = {*project["workflows"], *(command["name"] for command in project["commands"])}
    commands = get_command(app).commands
    script = "\n".join(code for language, code in blocks(page) if language == "console").replace("\\\n", " ")
    assert set(re.findall(r"project run ([\w-]+)", script)) <= runnable
    for file in re.findall(r"(?<![\w/])(?:benchmarks|scripts|configs)/\w+\.\w+", script):
        assert (ROOT / file.replace("configs/", "spacy_crf_ko/configs/")).exists()
    for name, rest in re.findall(r"spacy-crf-ko ([a-z]+)([^|&\n]*)", script):
        assert set(re.findall(r"--[\w-]+", rest)) <= {
            o for p in commands[name].params for o in p.opts + p.secondary_opts
        }
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists()
