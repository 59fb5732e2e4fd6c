"""`redact` on tables: each format keeps its structure, and loses what is personal."""

import csv
import datetime
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from spacy_crf_ko.cli import app
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.privacy.cue_words import heading_cue

HEADER = ["id", "성명", "생년월일", "가입일", "메모"]
ROWS = [
    ["1001", "최선", "880314", "2021-05-17", '배송 문의, "급함"\n남편 탁재민 씨 수령'],
    ["2", "탁재민", "1975-06-02", "2022-01-08", "최선을 다했습니다"],
    ["3", "Li Wei", "", "2023-11-30", "Li Wei 010-2345-6789"],
]
MASKED = [
    ["1001", "[PS_1]", "[BIRTH_1]", "2021-05-17", '배송 문의, "급함"\n남편 [PS_2] 씨 수령'],
    ["2", "[PS_2]", "[BIRTH_2]", "2022-01-08", "최선을 다했습니다"],
    ["3", "[PS_3]", "", "2023-11-30", "[PS_3] [PHONE_1]"],
]


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, status=0):
    result = CliRunner().invoke(app, ["redact", *command.split()], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def save(name, rows, encoding="utf-8", **dialect):
    with open(name, "w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)


def rows_of(name, **dialect):
    with open(name, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **dialect))


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8", ","), ("cp949", ";"), ("utf-16", "\t")])
@pytest.mark.parametrize("style", ["numbered", "fake"])
def test_csv_is_masked_by_heading_and_restored(encoding, delimiter, style):
    save("in.csv", [["고객 명단"], HEADER, *ROWS], encoding, delimiter=delimiter)
    run(f"-i in.csv -o out.csv --mapping map.json --report report.txt --style {style}")
    if style == "numbered":
        assert rows_of("out.csv", delimiter=delimiter) == [["고객 명단"], HEADER, *MASKED]
    assert "탁재민" not in Path("out.csv").read_text("utf-8")
    assert ["PS", "5"] in map(str.split, Path("report.txt").read_text("utf-8").splitlines())
    assert Path("report.txt").stat().st_mode & 0o777 == 0o600
    run("-i out.csv -o back.csv --mapping map.json --restore")
    assert rows_of("back.csv", delimiter=delimiter) == [["고객 명단"], HEADER, *ROWS]


def test_a_first_row_that_is_no_header_is_masked_too():
    save("in.csv", [["홍길동", "9001011234567", "35"], ["김영희", "010-2345-6789", "41"]])
    run("-i in.csv -o out.csv")
    assert rows_of("out.csv") == [["[PS_1]", "[RRN_1]", "35"], ["[PS_2]", "[PHONE_1]", "41"]]


def test_a_table_with_no_rows_keeps_its_header():
    save("in.csv", [HEADER])
    run("-i in.csv -o out.csv")
    assert rows_of("out.csv") == [HEADER]


def test_only_the_chosen_columns_change_and_a_wrong_name_is_refused():
    save("in.csv", [HEADER, *ROWS])
    run("-i in.csv -o out.csv --column 생년월일")
    assert rows_of("out.csv")[1:] == [
        [*row[:2], masked[2], *row[3:]] for row, masked in zip(ROWS, MASKED, strict=True)
    ]
    with pytest.raises(InputError, match="no column '이름'"):
        run("-i in.csv -o other.csv --column 성명 --column 이름")
    assert not Path("other.csv").exists()


def test_a_broken_row_is_left_out_and_named():
    Path("in.csv").write_text("성명,메모\n홍길동,네\n김영희,010-2345-6789,남는 칸\n", "utf-8")
    assert "in.csv:3" in run("-i in.csv -o out.csv", status=3).stderr
    assert rows_of("out.csv") == [["성명", "메모"], ["[PS_1]", "네"]]


def test_nested_json_keeps_its_shape_and_its_other_values():
    record = {
        "user": {"name": "고은", "phone": 1023456789, "address": {"line1": "행복동 집"}},
        "product": {"name": "사과 5kg", "price": 32000.5},
        "created_at": 1701011234567,
        "messages": [{"role": "user", "content": "비번은 tiger!77 이에요"}, None, True],
    }
    Path("in.jsonl").write_text(json.dumps(record), "utf-8")
    record["user"] = {"name": "[PS_1]", "phone": "[PHONE_1]", "address": {"line1": "[ADDRESS_1]"}}
    record["messages"][0]["content"] = "비번은 [SECRET_1] 이에요"
    assert json.loads(run("-i in.jsonl").stdout) == record


def test_parquet_keeps_the_types_of_what_is_not_personal():
    parquet, pa = pytest.importorskip("pyarrow.parquet"), pytest.importorskip("pyarrow")
    day, count = datetime.date(1988, 3, 14), 1100  # the first batch has no birth date and no number
    columns = {
        "dob": [None] * count + [day],
        "joined": [day] * (count + 1),
        "code": [7] * count + [9001011234568],
    }
    parquet.write_table(pa.table(columns | {"tags": [["홍길동님"]] * (count + 1)}), "in.parquet")
    run("-i in.parquet -o out.parquet")
    rows = parquet.read_table("out.parquet").to_pylist()
    assert rows[0] == {"dob": None, "joined": day, "code": 7, "tags": ["[PS_1]님"]}
    assert rows[-1] == {"dob": "[BIRTH_1]", "joined": day, "code": None, "tags": ["[PS_1]님"]}


def test_every_sheet_of_a_workbook_is_masked():
    openpyxl = pytest.importorskip("openpyxl")
    book, day = openpyxl.Workbook(), datetime.datetime(1988, 3, 14)
    for sheet in book.active, book.create_sheet("둘째"):
        sheet.append(["이름", "생일", "입사일", "휴대폰", "급여"])
        sheet.append(["허준", day, day, 1023456789, 3200000])
    book.save("in.xlsx")
    run("-i in.xlsx -o out.xlsx")
    rows = [list(sheet.values)[1] for sheet in openpyxl.load_workbook("out.xlsx")]
    assert rows == 2 * [("[PS_1]", "[BIRTH_1]", day, "[PHONE_1]", 3200000)]


@pytest.mark.parametrize("name", ["in.csv", "in.txt"])
def test_several_processes_give_what_one_does(name):
    save(name, [HEADER, *([str(n), *ROWS[n % 3][1:4], f"010-2345-{n:04} 문의"] for n in range(900))])
    assert run(f"-i {name} --jobs 2").stdout_bytes == run(f"-i {name}").stdout_bytes


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("-i in.csv -o in.csv", "replace the input"),
        ("-i in.csv --report in.csv", "replace the input"),
        ("-i in.csv -o out.csv --mapping out.csv", "of their own"),
        ("-i in.csv -o out.xlsx", "like the input"),
        ("-i in.csv -i in.txt", "one format"),
        ("-i in.txt --column 성명", "no --column"),
    ],
)
def test_mistaken_commands_write_nothing(command, cause):
    for name in "in.csv", "in.txt":
        save(name, [HEADER, *ROWS])
    with pytest.raises(InputError, match=cause):
        run(command)
    assert len(list(Path().iterdir())) == 2


@pytest.mark.parametrize(
    ("cue", "headings"),
    [
        ("PS", ["성 명", "보호자 성명", "신청자명", "customerName", "NAME", "이름(한글)"]),
        ("PHONE", ["연락처2", "휴대폰 번호", "mobile_phone", "Tel."]),
        ("EMAIL", ["이메일 주소", "E-mail"]),
        (
            None,
            ["상품명", "product_name", "filename", "zip", "valid", "order_id", "이메일 수신동의", "발생일"],
        ),
    ],
)
def test_headings(cue, headings):
    assert [heading_cue(heading) for heading in headings] == [cue] * len(headings)
