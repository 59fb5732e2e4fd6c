"""scripts/marked_names.py, and the file of marks that it reads."""

import gzip
import re

import marked_names

from spacy_crf_ko.formats import Entity


def test_marks_find_their_sentences_whatever_the_spaces_and_some_are_held_out(tmp_path, monkeypatch):
    texts = [f"수원 {number}번 버스" for number in range(100)]
    (tmp_path / "raw").mkdir()
    raw = "\n".join([*texts, "이름 없는 문장", "표시 없는 문장"]).replace(" ", "  ")
    (tmp_path / "raw/kowiki.txt.gz").write_bytes(gzip.compress(raw.encode()))
    monkeypatch.setattr(marked_names, "MARKS", tmp_path / "marks.txt")
    marks = [f"{marked_names.key(text)} 0,2,LC" for text in texts]
    marked_names.MARKS.write_text("\n".join([*marks, marked_names.key("이름 없는 문장")]))
    learned, held_out = marked_names.split(tmp_path, "wikipedia")
    found = {record.text: record.entities for record in learned + held_out}
    assert found == {text: [Entity(0, 2, "LC")] for text in texts} | {"이름 없는 문장": []}
    assert len(learned) + len(held_out) == len(found)
    assert 0 < len(held_out) < len(learned) / 5


def test_the_file_holds_only_keys_and_names_in_order():
    for key, names in marked_names.read_marks().items():
        assert re.fullmatch(r"[0-9a-f]{12}( \d+,\d+,(PS|LC|OG))*", f"{key} {names}".strip())
        edges = list(map(int, re.findall(r"\d+", names)))
        assert edges == sorted(edges)
