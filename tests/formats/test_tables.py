import csv
import datetime
import random
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats.tables import workbooks
from spacy_crf_ko.formats.tables.batches import Batch
from spacy_crf_ko.formats.tables.sources import InputFormat, Source, find_files, write_batches

DAY = datetime.datetime(2024, 3, 5)


def rows_of(path, column="text", **options):
    batches = list(Source(find_files([path]), column=column, **options).batches())
    assert not [fault for batch in batches for fault in batch.faults]
    return [row for batch in batches for row in batch.records()]


def rewrite(path, change=lambda row: row):
    source, batches = Source([path], column=None), []
    for batch in source.batches():
        batch.rows = list(map(change, batch.records()))
        batches.append(batch)
    with open(output := path.with_stem("out"), "wb") as file:
        write_batches(batches, file, source.format_of(path))
    return output


def save_book(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def sheets_of(path):
    return {sheet.title: list(map(list, sheet.values)) for sheet in openpyxl.load_workbook(path)}


def test_tsv_reads_the_same_with_and_without_quoting(tmp_path):
    rng, path = random.Random(0), tmp_path / "in.tsv"
    for _ in range(200):
        names = rng.choice([["id", "text", "label"], ["id", "text"], ["text", "label"]])
        texts = ['"최고의 영화', "재미없다", '화면이 27"', '"좋다"', '"좋다"고, 했다', '그는 "예"라고']
        rows = [dict.fromkeys(names, "1") | {"text": rng.choice(texts)} for _ in range(6)]
        path.write_text("".join("\t".join(row) + "\n" for row in [names, *map(dict.values, rows)]), "utf-8")
        assert rows_of(path) == rows
        rows[2]["text"] = rng.choice(["두\n줄", '"두"\n\n줄', "탭\t하나"])
        with open(path, "w", encoding="utf-8", newline="") as file:
            quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
            csv.writer(file, delimiter="\t", quoting=quoting).writerows([names, *map(dict.values, rows)])
        assert rows_of(path) == rows


def test_a_named_encoding_settles_what_the_bytes_leave_open(tmp_path):
    for encoding in ("cp949", "utf-16-le"):
        (tmp_path / "in.txt").write_bytes("치킨".encode(encoding))
        assert rows_of(tmp_path / "in.txt", encoding=encoding) == [{"text": "치킨"}]
    with pytest.raises(InputError, match="not an encoding"):
        rows_of(tmp_path / "in.txt", encoding="korean-ish")


def test_a_parquet_folder_gives_its_partition_columns_and_not_its_metadata(tmp_path):
    table = pa.table(
        {"text": ["가", "나", "다"], "year": [2023, 2024, 2024], "press": ["a/b", "한겨레", None]}
    )
    pa.parquet.write_to_dataset(table, tmp_path / "news", ["year", "press"])
    for name in ("_metadata", "_common_metadata", "_SUCCESS"):
        pa.parquet.write_metadata(table.schema, tmp_path / "news" / name)
    assert sorted(rows_of(tmp_path / "news"), key=lambda row: row["text"]) == table.to_pylist()


def test_every_sheet_with_the_column_is_read_below_its_titles(tmp_path):
    path = save_book(
        tmp_path / "in.xlsx",
        notes=[["읽어 주세요"]],
        march=[["3월 기사"], [], ["day", "Text "], [DAY, "서울"], [], [DAY, 10], [DAY]],
        april=[["day", "Text "], [None, "부산_x000D_\n역"]],
    )
    assert [tuple(row.values()) for row in rows_of(path)] == [
        (DAY, "서울"),
        (DAY, "10"),
        (DAY, ""),
        (None, "부산\r\n역"),
    ]
    with pytest.raises(InputError, match=r"no column 'body' among .*'day'"):
        rows_of(path, "body")
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match=r"not a whole \.xlsx"):
        rows_of(path)


def test_text_in_a_workbook_stays_text(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "_SHEET_ROWS", 4)
    texts = ["=1+1", "#N/A", "+82-10", "@A1", "007", " a\x1b\r\nb ", "<r>x</r>"]
    rows = [{"text": text, "=n": 1.5, "long": 10**17 + 1, "day": DAY, "nan": float("nan")} for text in texts]
    with open(tmp_path / "out.xlsx", "wb") as file:
        write_batches([Batch("", rows=rows)], file, InputFormat.XLSX)
    assert rows_of(tmp_path / "out.xlsx") == [row | {"long": str(10**17 + 1), "nan": None} for row in rows]
    with zipfile.ZipFile(tmp_path / "out.xlsx") as packed:
        sheets = [packed.read(name) for name in packed.namelist() if "worksheets/" in name]
    assert len(sheets) == 3
    assert not [sheet for sheet in sheets if b"<f>" in sheet or b't="e"' in sheet]
    with open(tmp_path / "out.xlsx", "wb") as file, pytest.raises(InputError, match=r"Row 2 .* 40,000"):
        write_batches([Batch("", rows=[{"text": "가" * 40_000}])], file, InputFormat.XLSX)


def test_a_table_is_written_back_with_its_structure(tmp_path):
    def mask(row):
        return {name: "*" if name == "성명" else value for name, value in row.items()}

    (tmp_path / "in.csv").write_text('명단\n성명;;;메모\n홍길동;1;2;"=a;b"\n', "cp949")
    assert rewrite(tmp_path / "in.csv", mask).read_text("utf-8-sig") == '명단\n성명;;;메모\n*;1;2;"=a;b"\n'
    (tmp_path / "in.csv").write_text("성명,메모\n", "utf-8")
    assert rewrite(tmp_path / "in.csv").read_text("utf-8-sig") == "성명,메모\n"

    book = save_book(
        tmp_path / "in.xlsx", a=[["명단"], ["성명", "day"], ["홍길동", DAY]], b=[["n"], [1]], c=[]
    )
    expected = {"a": [["명단", None], ["성명", "day"], ["*", DAY]], "b": [["n"], [1]], "c": []}
    assert sheets_of(rewrite(book, mask)) == expected

    table = pa.table({"성명": pa.array(["홍길동"], pa.large_string()), "n": pa.array([1], pa.int8())})
    pa.parquet.write_table(table, tmp_path / "in.parquet")
    again = pa.parquet.read_table(rewrite(tmp_path / "in.parquet", mask))
    assert (again.schema, again.to_pylist()) == (table.schema, [{"성명": "*", "n": 1}])
