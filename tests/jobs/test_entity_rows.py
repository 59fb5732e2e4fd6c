"""`analyze --rows entities` and dates, against what the Docs say."""

import csv
import datetime
import json
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest

import spacy_crf_ko
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.jobs import drafter
from spacy_crf_ko.jobs.entity_rows import ENTITY_COLUMNS, entity_rows
from spacy_crf_ko.pipeline.route import draft_texts

ARTICLES = [
    {
        "date": "2024.03.05",
        "text": "삼성전자는 어제 10만~20만원을 준다고 했다. 행사는 3~5일 수원에서 열린다.",
        "label": "=1",
    },
    {"date": "2024-03-06 14:00", "text": "그렇다", "label": "b"},
    {"date": "", "text": "금융감독원(이하 금감원)은 내일 발표한다. 금감원은 1경 1원을 거뒀다.", "label": "c"},
]


@pytest.fixture(scope="module")
def full():
    return drafter.Drafter(things=True)._nlp


@pytest.fixture
def rows(analyze, full, monkeypatch):
    monkeypatch.setattr(drafter, "open_pipeline", lambda *_: full)

    def run(articles, output, *options, status=0):
        Path("in.jsonl").write_text("\n".join(map(json.dumps, articles)))
        return analyze("-i", "in.jsonl", "--rows", "entities", "-o", output, *options, status=status)

    return run


def read_lines(path):
    return list(map(json.loads, Path(path).read_text("utf-8").splitlines()))


def test_a_row_says_what_the_span_does(rows, full, sentences):
    articles = [*ARTICLES, *({"text": " ".join(sentences[i : i + 3])} for i in range(0, 60, 3))]
    rows(articles, "out.jsonl", "--date-column", "DATE", "--date", "2023-12-31")
    expected = []
    for number, article in enumerate(articles, 1):
        doc = full(article["text"])
        doc._.date = datetime.date(2024, 3, 4 + number) if number < 3 else datetime.date(2023, 12, 31)
        spans = [(span, group) for group, spans in {"ents": doc.ents, **doc.spans}.items() for span in spans]
        for span, group in sorted(spans, key=lambda pair: pair[0].start):
            row = {name: article[name] for name in article if name != "text"} | {
                "record": number,
                "entity": span.text,
                "entity_name": span._.name,
                "entity_label": span.label_,
                "entity_kind": span._.kind,
                "entity_group": group,
                "sentence": doc[span[0].sent.start : span[-1].sent.end].text.strip(),
                "entity_start": span.start_char,
                "entity_end": span.end_char,
                "entity_confidence": pytest.approx(span._.confidence, abs=0.00051),
            }
            for key, part in (span._.value or {}).items():
                is_number = not isinstance(part, str)
                row[f"value_{key}{'_number' * (key == 'until' and is_number)}"] = pytest.approx(part)
            expected.append({key: value for key, value in row.items() if value is not None})
    found = [
        {key: value for key, value in row.items() if value is not None} for row in read_lines("out.jsonl")
    ]
    assert found == expected
    assert {"2024-03-04", "2024-01-01"} <= {row.get("value_date") for row in found}
    assert 200_000 in [row.get("value_until_number") for row in found]


def test_every_format_holds_the_same_rows(rows):
    for name in ("out.jsonl", "out.parquet", "out.xlsx", "out.csv", "out.txt"):
        rows(ARTICLES, name, "--date-column", "date")
    expected = read_lines("out.jsonl")
    assert pyarrow.parquet.read_table("out.parquet").to_pylist() == expected
    header, *cells = openpyxl.load_workbook("out.xlsx").active.values
    assert list(header) == ["date", "label", *ENTITY_COLUMNS]
    assert cells == [tuple(None if value == "" else value for value in row.values()) for row in expected]
    lines = list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    assert [line["sentence"] for line in lines] == [row["sentence"] for row in expected]
    assert lines[0]["label"] == "'=1"
    assert "100,000 KRW ~ 200,000" in Path("out.txt").read_text("utf-8")


def test_no_entity_still_gives_the_columns_and_no_column_is_lost(rows):
    for name in ("out.csv", "out.parquet"):
        rows([{"text": "그렇다", "record": 7}], name)
    assert Path("out.csv").read_text("utf-8-sig").split() == [",".join(["input_record", *ENTITY_COLUMNS])]
    assert pyarrow.parquet.read_schema("out.parquet").names == ["input_record", *ENTITY_COLUMNS]
    rows([{"text": "수원에 갔다"}], "out.parquet")
    assert pyarrow.parquet.read_table("out.parquet")["entity"].to_pylist() == ["수원"]


def test_a_text_without_full_stops_is_not_repeated_whole(rows):
    rows([{"text": "수원에서 사과와 " * 2000}], "out.jsonl")
    assert 500 < max(len(row["sentence"]) for row in read_lines("out.jsonl")) < 700


def test_a_date_is_never_guessed(rows):
    articles = [{"day": day, "text": "그는 어제 왔다."} for day in ("03/05/2024", None, 20240305)]
    result = rows(articles, "out.jsonl", "--date-column", "day", status=3)
    assert "in.jsonl:1: '03/05/2024' is not a date" in result.stderr
    assert [row["value_date"] for row in read_lines("out.jsonl")] == [None, "2024-03-04"]
    for options, cause in (
        ("--date-column=일자", "no date column"),
        ("--date=어제", "--date"),
        ("-fhtml", "no rows"),
    ):
        with pytest.raises(InputError, match=cause):
            rows(articles, "out.jsonl", options)


def test_values_in_the_rows_of_texts(analyze):
    text, values = "그는 어제 3천원을 냈다.", [{"date": "2024-03-04"}, {"number": 3000, "unit": "KRW"}]
    record = json.loads(analyze(text, "--date", "2024-03-05", "-f", "jsonl").stdout)
    assert [entity["value"] for entity in record["ents"]] == values
    table = spacy_crf_ko.AnalyzeBatch(date_column="day")({"text": [text], "day": [datetime.date(2024, 3, 5)]})
    stored = [entity["value"] for entity in table["ents"][0].as_py()]
    assert [{key: part for key, part in value.items() if part} for value in stored] == values


def test_a_long_article_fits_a_workbook(analyze):
    analyze("가서 " * 9000, "-o", "out.xlsx")
    text, _, tokens = list(openpyxl.load_workbook("out.xlsx").active.values)[1]
    assert (len(text), tokens[-1]) == (27_000, "…")


def test_a_wrap_changes_no_value_name_or_kind(full):
    wrapped = (
        "회사는 지난해 서울 강남구에 있던 본사를 옮기는 데 모두 1조 25\n"
        "00억 원을 썼고 공사는 오는 2026년 3월에 끝난다고 금융감독\n"
        "원은 밝혔다. 금감원은 나머지 비용도 조사할 계획이며 오는 20\n"
        "25년 5월 3일에 금융감독원이 결과를 낸다."
    )
    texts = [wrapped.replace("\n", ""), wrapped]
    plain, broken = ([(e._.name, e._.kind, e._.value) for e in doc.ents] for doc in full.pipe(texts))
    assert plain == broken
    assert ("금융감독원", "OGG_POLITICS", None) in broken
    rows = entity_rows(draft_texts(full, texts), [None, None])
    columns = "entity_name", "entity_kind", "value_number", "value_date"
    plain, broken = ([[row[c] for c in columns] for row in rows if row["record"] == n] for n in (1, 2))
    assert plain == broken
    assert 1_250_000_000_000 in [row[2] for row in broken]
