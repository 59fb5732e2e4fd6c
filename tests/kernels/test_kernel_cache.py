import os
import shutil
import subprocess
import sys

import pytest

from spacy_crf_ko.kernels import cache
from spacy_crf_ko.kernels.compiling import kernel


def double(x):
    return 2 * x


def is_compiled(argument=21):
    """Whether a new process would have to compile `double`."""
    fresh = kernel(double)
    assert fresh(argument) == 2 * argument
    return bool(fresh.stats.cache_misses)


@pytest.fixture
def folders(tmp_path, monkeypatch):
    folders = [tmp_path / "first", tmp_path / "second"]
    monkeypatch.setattr(cache, "folders", lambda: folders)
    return folders


def test_each_signature_is_compiled_once(folders):
    assert [is_compiled(argument) for argument in (1, 1.5, 2, 2.5)] == [True, True, False, False]


def test_closures_are_kept_apart(folders):
    def times(factor):
        return kernel(lambda x: factor * x)

    assert [times(factor)(1) for factor in (2, 3, 2)] == [2, 3, 2]


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: b"",
        lambda saved: saved[: len(saved) // 2],
        lambda saved: saved[:900] + bytes(64) + saved[964:][::-1],
    ],
    ids=["empty", "cut short", "overwritten"],
)
def test_a_damaged_file_is_compiled_and_written_again(folders, damage):
    assert is_compiled()
    (path,) = folders[0].iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [is_compiled(), is_compiled()] == [True, False]


def test_an_unwritable_folder_is_passed_over(folders):
    folders[0].touch()  # a file in a folder's place stops even root
    assert [is_compiled(), is_compiled()] == [True, False]
    shutil.rmtree(folders[1])
    folders[1].touch()
    assert [is_compiled(), is_compiled()] == [True, True]


def test_a_file_that_cannot_be_written_is_no_error(folders):
    assert is_compiled()
    (path,) = folders[0].iterdir()
    path.unlink()
    path.mkdir()
    assert is_compiled()


def test_a_read_only_folder_is_still_read(folders, monkeypatch):
    assert is_compiled()
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert not is_compiled()


def test_a_change_in_another_file_of_the_package_is_noticed(tmp_path):
    package = tmp_path / "copy_of_package"
    shutil.copytree(cache.PACKAGE / "kernels", package / "kernels")
    (package / "scale.py").write_text(
        "import numpy\n"
        "from .kernels.compiling import kernel\n"
        "from .constants import FACTOR\n"
        "scaled = kernel(lambda x: numpy.full(1, FACTOR * x))\n"
    )

    def run(factor):
        (package / "constants.py").write_text(f"FACTOR = {factor}")
        code = "from copy_of_package.scale import scaled; print(scaled(1)[0])"
        done = subprocess.run(
            [sys.executable, "-B", "-c", code], cwd=tmp_path, capture_output=True, text=True
        )
        return done.stdout.strip(), "compiling kernels" in done.stderr

    assert [run(2), run(2), run(3)] == [("2", True), ("2", False), ("3", True)]
