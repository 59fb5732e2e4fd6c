import datetime
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest

from spacy_crf_ko import AnalyzeBatch
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats.tables import batches
from spacy_crf_ko.jobs import progress


def columns(result):
    records = map(json.loads, result.stdout_bytes.splitlines())
    return [{key: r[key] for key in r if key not in ("ents", "sents", "tokens")} for r in records]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"가, ""나""\n다"\n2,라\n',
        'id, text\n1, "가, ""나""\n다"\n2, 라\n',
        'id;text;\r\n\r\n1;"가, ""나""\r\n다";\r\n;;\r\n2;라;',
        '기사 목록\n\nid\ttext\n1\t"가, ""나""\n다"\n2\t라\n',
    ],
)
def test_csv_as_people_save_it(analyze, content, encoding):
    Path("in.CSV").write_bytes(content.encode(encoding))
    result = analyze("-i", "in.CSV", "-f", "jsonl", "--column", "TEXT")
    assert columns(result) == [{"id": "1", "text": '가, "나"\n다'}, {"id": "2", "text": "라"}]


def test_tsv_with_bare_quotation_marks(analyze):
    texts = ['"좋다"고 했다', '"열린 채', "보통", '끝"에']
    Path("in.tsv").write_text("id\ttext\n" + "".join(f"1\t{text}\n" for text in texts), "utf-8")
    assert [row["text"] for row in columns(analyze("-i", "in.tsv", "-f", "jsonl"))] == texts


BAD = {
    "in.txt": (
        [b"a", b"\xff\xff\x80", b"x" * 500, b"y" * 70, b"b"],
        {2: "bytes", 3: "longer", 4: "limit is"},
    ),
    "in.jsonl": (
        [b'{"text":"a"}', b"", b"{", b"[1]", b'{"text":3}', b"{}", b'{"text":"\\ud800"}', b'{"text":"b"}'],
        {3: "not JSON", 4: "an object", 5: "not a string", 6: "--column", 7: "surrogate"},
    ),
    "in.csv": (
        [b"n,text", b"1,a", b"2", b"3,x,y", b"x" * 500, b'5,"open', b"6,b"],
        {3: "1 fields", 4: "3 fields", 5: "longer", 6: "quotation mark"},
    ),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_records_are_told_by_line_and_the_rest_is_done(analyze, nlp, monkeypatch, name):
    monkeypatch.setattr("spacy_crf_ko.formats.tables.line_records.LINE_LIMIT", 100)
    monkeypatch.setattr(nlp, "max_length", 50)
    lines, faults = BAD[name]
    Path(name).write_bytes(b"\n".join(lines))
    result = analyze("-i", name, "-f", "jsonl", status=3)
    assert [row["text"] for row in columns(result)] == ["a", "b"]
    *told, summary = result.stderr.splitlines()
    for message, (line, cause) in zip(told, faults.items(), strict=True):
        assert f"{name}:{line}: " in message
        assert cause in message
    assert summary == f"Left out {len(faults)} of {len(faults) + 2} records."


def test_deep_json_is_a_bad_record(analyze):
    lines = [f'{{"text": "a", "x": {"[" * depth}{"]" * depth}}}' for depth in (99, 600, 100_000)]
    result = analyze("--input-format", "jsonl", "-f", "jsonl", stdin="\n".join(lines), status=3)
    assert (len(columns(result)), result.stderr.count("nested")) == (1, 2)


def test_parquet_keeps_its_columns_and_their_types(analyze, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_CHARACTERS", 2)
    day = datetime.date(2024, 3, 5)
    table = pa.table({"Body": ["서울", None, "부산"], "day": [day] * 3, "x": [float("nan"), 1, 2]})
    table = table.append_column("n", pa.array([1, 2, 3], pa.int8()))
    pa.parquet.write_table(table, "in.parquet")
    result = analyze("-i", "in.parquet", "--column", "body", "-f", "jsonl", status=3)
    assert "in.parquet:2: the text is missing" in result.stderr
    assert columns(result)[0] == {"Body": "서울", "day": "2024-03-05", "x": None, "n": 1}
    analyze("-i", "in.parquet", "--column", "body", "-o", "out.parquet", status=3)
    kept = ["Body", "day", "n"]
    assert pa.parquet.read_table("out.parquet", columns=kept) == table.take([0, 2]).select(kept)


def test_files_and_folders_in_order_and_earlier_analyses_replaced(analyze):
    Path("news").mkdir()
    for name, content in {"b.txt": "나\n\n다", "a.jsonl": '{"text":"가","ents":7}', ".DS_Store": "x"}.items():
        Path("news", name).write_text(content, "utf-8")
    result = analyze("-i", "news", "-i", "-", "-f", "jsonl", stdin="\ufeff라\r\n".encode())
    assert [row["text"] for row in columns(result)] == ["가", "나", "", "다", "라"]
    assert result.stdout.count('"ents"') == 5


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.jsonl", '{"body": "a"}\n' * 5000, r"in.jsonl:1: no column 'text' among \['body'\]"),
        ("in.csv", "id;body\n1;a", r"among \['id', 'body'\]"),
        ("in.csv", "text,text\na,b", "same name"),
        ("in.json", '[{"text": "a"}]', "one object a line"),
        ("in.parquet", "PAR1", "not a whole Parquet file"),
        ("in.txt.gz", "", "Unpack"),
    ],
    ids=range(6),
)
def test_a_hopeless_file_is_one_error_and_leaves_the_output(analyze, name, content, cause):
    Path(name).write_text(content)
    Path("out.jsonl").write_text("earlier")
    with pytest.raises(InputError, match=cause):
        analyze("-i", name, "-o", "out.jsonl")
    assert Path("out.jsonl").read_text() == "earlier"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-i absent.txt", "no such file"),
        ("-i in.txt -o in.txt", "would replace the input"),
        ("가 -i in.txt", "not both"),
        ("가 -o out.xyz", "--format"),
        ("가 -f parquet", "--output"),
        ("가 --model absent", "not a pipeline"),
        ("--ray", "--input"),
        ("\udcff", "not text"),
    ],
    ids=range(8),
)
def test_wrong_options(analyze, arguments, cause):
    Path("in.txt").write_text("a")
    with pytest.raises(InputError, match=cause):
        analyze(*arguments.split())


def test_progress(analyze, monkeypatch):
    monkeypatch.setattr(progress, "_LOG_SECONDS", 0)
    monkeypatch.setattr(batches, "_BATCH_RECORDS", 1)
    Path("in.txt").write_text("a\nb\n")
    assert "2 records, 100%" in analyze("-i", "in.txt").stderr
    assert analyze("-i", "in.txt", "--quiet").stderr == ""


def test_the_callable_keeps_bad_rows(analyze, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_CHARACTERS", 2)
    mapper = AnalyzeBatch()
    table = mapper({"text": ["서울에 갔다", None, ""], "n": [1, 2, 3]})
    good, bad, empty = table.to_pylist()
    assert good["ents"][0].pop("id") is good["ents"][0].pop("value") is None
    assert good["ents"] == json.loads(analyze("서울에 갔다", "-f", "jsonl").stdout)["ents"]
    assert (bad["n"], bad["ents"], bad["analysis_error"]) == (2, None, "the text is missing")
    assert (empty["tokens"], empty["analysis_error"]) == ([], None)
    assert mapper(table) == table
    assert mapper(table[:0]).schema == table.schema
