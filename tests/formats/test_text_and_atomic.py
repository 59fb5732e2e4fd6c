import errno
from pathlib import Path

import pytest

from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats.atomic import atomic_file, atomic_folder
from spacy_crf_ko.formats.text import open_text, read_text

WORDS = (Path(__file__).parents[2] / "corpus" / "raw.txt").read_text("utf-8").split()
WORDS = [word for word in WORDS if len(word) > 1][:60]  # one CP949 syllable may be valid UTF-8 too


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_short_and_long_files_read_right(tmp_path, encoding):
    late = "plain\n" * 9000 + "서울 똠방각하\n" * 9000
    for text in [*WORDS, "구성.\n", "25° 각", "똠", "", late, "가나다" * 30001]:
        (tmp_path / "a").write_bytes(text.encode(encoding))
        assert read_text(tmp_path / "a") == text


def test_valid_utf8_is_never_taken_for_cp949(tmp_path):
    (tmp_path / "a").write_bytes("25°\r\na·b".encode())
    with open_text(tmp_path / "a") as file:
        assert list(file) == ["25°\n", "a·b"]


def test_unreadable_files_say_why(tmp_path):
    (tmp_path / "a").write_bytes("서울\n".encode() * 9000 + b"\xff\xff")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read_text(tmp_path / "a")
    with pytest.raises(InputError, match="No such file"):
        read_text(tmp_path / "b")


@pytest.mark.parametrize(
    ("fault", "seen"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "full"), InputError)]
)
def test_an_interrupted_write_leaves_what_was_there(tmp_path, fault, seen):
    with atomic_folder(tmp_path / "model") as folder, atomic_file(folder / "weights") as file:
        file.write("old")
    with pytest.raises(seen), atomic_folder(tmp_path / "model") as folder:
        (folder / "weights").write_text("new")
        raise fault
    with pytest.raises(seen), atomic_file(tmp_path / "model" / "weights") as file:
        file.write("new")
        raise fault
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "weights"]
    assert (tmp_path / "model" / "weights").read_text() == "old"


def test_a_finished_folder_replaces_the_earlier_one_whole(tmp_path):
    for name in ("old", "new"):
        with atomic_folder(tmp_path / "model") as folder:
            (folder / name).touch()
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "new"]
