import csv
import json
from html.parser import HTMLParser
from pathlib import Path

import conllu
import pyarrow.parquet
import pytest

import spacy_crf_ko
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats import read_records

FIRST = "삼성전자는 3월 5일에 수원에서 신제품을 공개했다."
HOSTILE = '<script>alert("서울")</script> & \x1b[2J a|b=c\t_  # 흘렸다'


def morphemes(doc):
    return [morpheme for token in doc for morpheme in token._.morphemes]


def test_the_table_lines_up_on_a_terminal(analyze):
    text, entities, words = (part.splitlines() for part in analyze(FIRST).stdout.split("\n\n"))
    assert text == [FIRST]
    assert [row[:-4] for row in entities[2:]] == [
        "삼성전자  OG organisation  ",
        "3월 5일   DT date          ",
        "수원      LC location      ",
    ]
    assert all(0.5 < float(row[-4:]) <= 1 for row in entities[2:])
    assert "수원에서    수원/NNP + 에서/JKB" in words
    assert "공개했다.   공개/NNG + 하/XSV + 였/EP + 다/EF + ./SF" in words


def test_the_table_sends_no_control_codes(analyze):
    assert "\x1b" not in (shown := analyze(HOSTILE).stdout_bytes.decode())
    assert "\\x1b[2J" in shown


def test_jsonl_reads_back(analyze, nlp, sentences):
    texts = [*sentences[:30], "", HOSTILE]
    analyze("-o", "out.jsonl", stdin="\n".join(texts))
    for record, doc in zip(read_records("out.jsonl"), nlp.pipe(texts), strict=True):
        assert record.text == doc.text
        assert record.entities == [(e.start_char, e.end_char, e.label_) for e in doc.ents]
        assert [m for word in record.words or () for m in word.morphemes] == morphemes(doc)


def test_conllu_reads_back_a_sentence_a_block(analyze, nlp):
    text = f"{FIRST}\n눈물을 흘렸다."
    Path("in.jsonl").write_text(
        json.dumps({"id": "a\nb", "text": text}) + "\n" + json.dumps({"text": HOSTILE})
    )
    analyze("-i", "in.jsonl", "-o", "out.conllu")
    first, second, *rest = conllu.parse(Path("out.conllu").read_text("utf-8"))
    assert first.metadata == {"newdoc id": "1", "meta::id": "a b", "sent_id": "1-1", "text": FIRST}
    assert [token["misc"]["NER"] for token in first[2:6]] == ["B-DT", "I-DT", "I-DT", "I-DT"]
    assert [second[2][key] for key in ("form", "lemma", "upos", "xpos")] == [
        "흘렸",
        "흘리다",
        "VERB",
        "VV+EP",
    ]
    assert "".join(token["form"] for block in rest for token in block) == "".join(HOSTILE.split())
    ours = read_records("out.conllu")[:2]
    assert [m for record in ours for word in record.words for m in word.morphemes] == morphemes(nlp(text))


def test_html_keeps_text_as_text(analyze):
    tags, text = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), text.append
    page = analyze("-f", "html", stdin=f"{FIRST}\n<img src=x>\n{HOSTILE}").stdout
    parser.feed(page)
    assert tags.count("mark") >= 3
    assert not {"script", "img", "link"} & set(tags)
    assert "<img src=x>" in "".join(text)
    assert "수원/NNP + 에서/JKB" in text
    assert page.endswith("</html>\n")


def test_csv_runs_no_formula(analyze):
    Path("in.csv").write_text(f"score,text\n-1.5,{FIRST}\n@A1,=1+1\n", "utf-8")
    analyze("-i", "in.csv", "-o", "out.csv")
    first, second = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert (first["score"], first["ents"]) == ("-1.5", "삼성전자/OG; 3월 5일/DT; 수원/LC")
    assert "수원/NNP 에서/JKB" in first["tokens"]
    assert (second["score"], second["text"], second["tokens"][0]) == ("'@A1", "'=1+1", "'")


def test_parquet_holds_what_jsonl_does(analyze, sentences):
    def without_nulls(pairs):
        return {key: value for key, value in pairs if value is not None}

    rows = [{"text": text} | ({"n": i} if i else {}) for i, text in enumerate(sentences[:20])]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    analyze("-i", "in.jsonl", "-o", "out.parquet")
    stored = json.dumps(pyarrow.parquet.read_table("out.parquet").to_pylist())
    lines = analyze("-i", "in.jsonl", "-f", "jsonl").stdout.splitlines()
    assert json.loads(stored, object_pairs_hook=without_nulls) == list(map(json.loads, lines))


def test_parquet_holds_a_long_text(analyze, nlp, sentences):
    texts = ["수원", " ".join(sentences * 6)]
    Path("in.txt").write_text("\n".join(texts), "utf-8")
    analyze("-i", "in.txt", "-o", "out.parquet")
    rows = pyarrow.parquet.read_table("out.parquet").to_pylist()
    assert len(json.dumps(rows[1], ensure_ascii=False)) > 1 << 20
    for row, doc in zip(rows, nlp.pipe(texts), strict=True):
        assert [token["lemma"] for token in row["tokens"]] == [token.lemma_ for token in doc]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_late_column_is_refused_not_lost(analyze, monkeypatch, name):
    monkeypatch.setattr("spacy_crf_ko.formats.tables.batches._BATCH_RECORDS", 1)
    monkeypatch.setattr("spacy_crf_ko.formats.tables.columnar._ROW_GROUP_BYTES", 1)
    Path("in.jsonl").write_text('{"text": "a", "n": 1}\n{"text": "b"}\n{"text": "c", "late": 1}')
    with pytest.raises(InputError, match=r"late.*write JSONL"):
        analyze("-i", "in.jsonl", "-o", name)
    assert [path.name for path in Path().iterdir()] == ["in.jsonl"]


def test_a_pipeline_of_stock_components(analyze, tmp_path):
    stock = spacy_crf_ko.blank()
    stock.add_pipe("sentencizer")
    stock.add_pipe("entity_ruler").add_patterns([{"label": "<CITY>", "pattern": "수원", "id": "Q1"}])
    stock.to_disk(tmp_path / "stock")
    record = json.loads(analyze(FIRST, "--model", "stock", "-f", "jsonl").stdout)
    entity = {"start": 13, "end": 15, "label": "<CITY>", "text": "수원", "id": "Q1", "confidence": None}
    assert record["ents"] == [entity]
    assert "수원    <CITY>" in analyze(FIRST, "--model", "stock").stdout
    assert "&lt;CITY&gt;" in analyze(FIRST, "--model", "stock", "-f", "html").stdout
    assert len(conllu.parse(analyze(FIRST * 2, "--model", "stock", "-f", "conllu").stdout)) == 2
    with pytest.raises(InputError, match="needs a crf_morph"):
        analyze(FIRST, "--model", "stock", "--words", "words.txt")


def test_user_words(analyze):
    Path("words.txt").write_text("뷁쉙폰\tNNP\tPRODUCT\tP7\n", "utf-8")
    record = json.loads(analyze("뷁쉙폰케이스를 샀다", "--words", "words.txt", "-f", "jsonl").stdout)
    assert [(e["text"], e["label"], e["id"]) for e in record["ents"]] == [("뷁쉙폰", "PRODUCT", "P7")]
