import pytest
from typer.testing import CliRunner

from spacy_crf_ko.cli import app
from spacy_crf_ko.jobs import drafter


@pytest.fixture(scope="session")
def sentences(sample):
    return (sample / "raw.txt").read_text("utf-8").splitlines()


@pytest.fixture
def analyze(nlp, monkeypatch, tmp_path):
    """Runs the command in this process and in `tmp_path`. Options that change the pipeline load it afresh."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=None, status=0):
        with monkeypatch.context() as patch:
            if not {"--model", "--words", "--rows"} & set(arguments):
                patch.setattr(drafter, "open_pipeline", lambda *_: nlp)
            result = CliRunner().invoke(app, ["analyze", *map(str, arguments)], stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
