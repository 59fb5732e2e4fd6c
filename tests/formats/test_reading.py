import json
import unicodedata
from pathlib import Path

import conllu
import pytest

from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats import Entity, Record, Word, read_records

SHARED = Path(__file__).parents[3] / "shared" / "data"
TEXT = "홍길동은 서울 역에 갔다"
GOLD = Record(TEXT, [Entity(0, 3, "PER"), Entity(5, 9, "LOC")])
SPANS = [{"start": 0, "end": 3, "label": "PER"}, {"start": 5, "end": 9, "label": "LOC"}]
VALUES = [
    {"start": 0, "end": 3, "text": "홍길동", "labels": ["PER"]},
    {"start": 5, "end": 9, "labels": ["LOC"]},
]
TRIPLES = [[0, 3, "PER"], [5, 9, "LOC"]]
MORPHEMES = "홍길동 은 서울 역 에 갔다"


def rows(*columns):
    split = [column if isinstance(column, list) else column.split() for column in columns]
    return "".join("\t".join(row) + "\n" for row in zip(*split, strict=True)) + "\n"


def task(*results, **more):
    annotations = [{"result": [{"type": "labels", "value": v} for v in values]} for values in results]
    return json.dumps([{"data": {"text": TEXT}, "annotations": annotations, **more}], indent=1)


BIO = "B-PER I-PER I-PER O O B-LOC I-LOC I-LOC I-LOC O O O O"
ENTITY_FILES = {
    "klue": "## 컬럼명 : CHAR\tNE_TAG\n## id_0\t<홍길동:PER>은 <서울 역:LOC>에 갔다\n"
    + rows(list(TEXT), BIO),
    "iob1": rows(list(TEXT), BIO.replace("B-", "I-")),
    "bioes": rows(list(TEXT), "B-PER I-PER E-PER O O B-LOC I-LOC I-LOC E-LOC O O O O"),
    "underscore": rows(list(TEXT), BIO.replace("-", "_")),
    "space marker": rows(list(TEXT.replace(" ", "_")), BIO),
    "tag first": rows(BIO, list(TEXT)),
    "remarks": rows(list(TEXT), BIO, ["check"] * 11 + ["", ""]),
    "suffix": f"# text = {TEXT}\n" + rows(MORPHEMES, "PER_B - LOC_B LOC_I - -"),
    "bilou": f"-DOCSTART-\tO\n\n# text = {TEXT}\n" + rows(MORPHEMES, "U-PER O B-LOC L-LOC O O"),
    "word index": rows("1 1 2 3 3 4", MORPHEMES, "B_PER O B_LOC I O O"),
    "sejong tags": rows(MORPHEMES, "NNP JX NNP NNG JKB VV+EP+EF", "B-PER O B-LOC I-LOC O O"),
    "inline": "<홍길동:PER>은 <서울 역:LOC>에 갔다\n",
    "ours": json.dumps({"text": TEXT, "ents": SPANS}) + "\n",
    "doccano": json.dumps({"id": 1, "text": TEXT, "label": TRIPLES, "Comments": []}) + "\n",
    "doccano relations": json.dumps(
        {"text": TEXT, "entities": [{"start_offset": s, "end_offset": e, "label": n} for s, e, n in TRIPLES]}
    ),
    "prodigy": json.dumps({"text": TEXT, "spans": SPANS, "tokens": [{"id": 0}], "answer": "accept"}),
    "label studio": task(VALUES, VALUES[::-1]),
    "label studio short": json.dumps([{"text": TEXT, "label": VALUES, "annotation_id": 1}]),
    "pairs": json.dumps([[TEXT, {"entities": TRIPLES}]], indent=2),
    "pair lines": json.dumps([TEXT, {"entities": TRIPLES}]),
    "wrapped pairs": json.dumps({"classes": ["PER"], "annotations": [[TEXT, {"entities": TRIPLES}]]}),
    "python": f"TRAIN_DATA = [\n    ({TEXT!r}, {{'entities': {TRIPLES}}}),\n]\n",
}
ANALYSED = Record(
    "C+를 했다",
    words=[
        Word(0, 3, (("C", "SL"), ("+", "SW"), ("를", "JKO")), "SL+SW+JKO"),
        Word(4, 6, (("하", "VV"), ("였", "EP"), ("다", "EF")), "VV+EP+EF"),
    ],
)
MORPHEME_FILES = {
    "klue": "## id\tC+를 했다\n1\tC+를\tC + 를\tSL+SW+JKO\t2\tNP_OBJ\n2\t했다\t하 였 다\tVV+EP+EF\t0\tVP\n",
    "conllu": "# text = C+를 했다\n1\tC+를\tC+++를\t_\tSL+SW+JKO\t_\t2\tobj\t_\t_\n"
    "2\t했다\t하\t_\tVV+EP+EF\t_\t0\troot\t_\tOrigLemma=하+였+다\n",
    "lines": "C+를\tC/SL + +/SW + 를/JKO\n했다\t하/VV+였/EP+다/EF\n",
    "sejong": "<p>\nBTAA-1\tC+를\tC/SL + +/SW + 를/JKO\nBTAA-2\t했다\t하__01/VV + 였/EP + 다/EF\n</p>\n",
}
FILES = {
    **{name: (text, GOLD) for name, text in ENTITY_FILES.items()},
    **{f"morphemes {name}": (text, ANALYSED) for name, text in MORPHEME_FILES.items()},
}
TABLES = [name for name, (text, _) in FILES.items() if "\t" in text]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "data.txt").write_bytes(text.encode(encoding))
        return read_records(tmp_path / "data.txt", **options)

    return read


@pytest.mark.parametrize("name", FILES)
def test_each_format_as_editors_save_it(read, name):
    text, gold = FILES[name]
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp949"):
        assert read(text, encoding) == [gold]
    for saved in (
        text.replace("\n", "\r\n"),
        text.replace("\n", "  \n"),
        f"\n\n{text}\n \n",
        text.rstrip("\n"),
    ):
        assert read(saved) == [gold]


@pytest.mark.parametrize("name", TABLES)
def test_tables_as_spreadsheets_save_them(read, name):
    text, gold = FILES[name]
    for separator in ",;|":
        assert read(text.replace("\t", separator)) == [gold]
    assert read("개체명 말뭉치\n\n" + text) == [gold]
    assert read(text.replace("\n", "\t\t\n")) == [gold]


def test_columns_with_a_heading_small_letters_or_spaces(read):
    text = rows(list(TEXT), BIO)
    for saved in ("token\ttag\n" + text, text.lower(), text.replace("\t", " "), text.replace(" \t", "")):
        assert read(saved) == [GOLD]


def test_stray_empty_rows_are_ignored_where_the_file_shows_its_sentences(read):
    assert read(ENTITY_FILES["klue"].replace("\n", "\n\n") * 2) == [GOLD, GOLD]
    assert read(MORPHEME_FILES["klue"].replace("\n", "\n\n") * 2) == [ANALYSED, ANALYSED]


def test_punctuation_rows_are_not_comments_or_quoting(read):
    text = '#"$;, 가'
    assert read(rows(list(text), "O O O O O O B-X")) == [Record(text, [Entity(6, 7, "X")])]
    assert read('"""",O\n",",O\n,,O\n가,B-X\n') == [Record('",,가', [Entity(3, 4, "X")])]


def test_conll_2003_takes_entities_and_not_chunks(read):
    text = "-DOCSTART- -X- -X- O\n\nEU NNP B-NP I-ORG\nUN NNP B-NP B-ORG\nsaid VBD B-VP O\n"
    assert read(text) == [Record("EU UN said", [Entity(0, 2, "ORG"), Entity(3, 5, "ORG")])]


def test_spans_are_trimmed_sorted_and_unique(read):
    assert read(json.dumps({"text": TEXT, "label": [[4, 9, "LOC"], [0, 3, "PER"], [5, 9, "LOC"]]})) == [GOLD]


def test_offsets_counted_by_a_browser_are_corrected(read):
    span = {"start": 3, "end": 5, "label": "LOC", "text": "서울"}
    assert read(json.dumps({"text": "😀 서울에", "spans": [span]}))[0].entities == [(2, 4, "LOC")]


def test_what_nobody_annotated_is_unknown_and_not_empty(read):
    lines = [
        {"text": "가", "answer": "accept"},
        {"text": "나", "spans": [], "answer": "ignore"},
        {"text": "다"},
    ]
    assert [r.entities for r in read("\n".join(map(json.dumps, lines)))] == [[], None, None]
    assert read(task(predictions=[{"result": [{"value": VALUES[0]}]}]))[0].entities is None
    assert read("<미션: 임파서블>을 봤다\n") == [Record("<미션: 임파서블>을 봤다")]


def second(**fields):
    return json.dumps({"text": TEXT, "ents": SPANS}) + "\n" + json.dumps({"text": TEXT, **fields})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (second(label=[[0, 4, "PER"], [2, 7, "LOC"]]), ":2: PER 0-4 '홍길동은' overlaps LOC 2-7"),
        (second(label=[[0, 99, "PER"]]), ":2: PER span 0-99 lies outside"),
        (second(label=[[-2, 3, "PER"]]), ":2: PER span -2-3 lies outside"),
        (second(label=[[4, 5, "PER"]]), ":2: PER span 4-5 covers no text"),
        (second(label=[[0, 2.5, "PER"]]), ":2: an offset should be a whole number"),
        (second(label=[[0, 3, "per"]]), ":2: label 'per' is spelled 'PER'"),
        (second(label=["positive"]), ":2: expected a span"),
        (
            second(ents=[{**SPANS[0], "text": "길동은"}]),
            ":2: PER span 0-3 covers '홍길동' but quotes '길동은'",
        ),
        (second(text=unicodedata.normalize("NFD", TEXT), label=[[0, 4, "PER"]]), ":2: .*decomposed"),
        (second(text="\ud83d"), ":2: .*surrogate"),
        (second(text=None), ':2: no "text"'),
        (second()[:-5], ":2: not JSON"),
        (task(VALUES, VALUES[:1]), ":2: 2 annotations disagree"),
        (task(VALUES)[:-1], "never closed"),
        ("DATA = [(print('x'), {'entities': []})]", ":1: not a plain list"),
        ("<가:PER>\n<<나:PER> 학교:PER>", ":2: unclosed or nested"),
        ("<가:PER>\n<나:PER은 갔다", ":2: unclosed or nested"),
        ("가\tBPER\n나\tO\n다\tO\n", ":1: 'BPER' is not a tag"),
        ("가\tO\n나\n다\tO\n", ":2: expected 2 columns"),
        ("가\tB-PER\n나\tI-PER\n\n다\tI-PER\n", ":4: an empty line cuts"),
        ("가\tO\n\n" * 30, "an empty line follows every row"),
        (MORPHEME_FILES["klue"].replace("\n2", "\n3"), ":3: word 3 stands where word 2"),
        ("가\t나\n다\t라\n", "not a known corpus format"),
        (" \n", "empty"),
    ],
    ids=range(24),
)
def test_faults_name_their_line_and_cause(read, text, message):
    with pytest.raises(InputError, match=f"data.txt.*{message}"):
        read(text)


def test_faulty_records_can_be_reported_and_left_out(read):
    messages = []
    assert read(second(label=[[0, 99, "PER"]]), on_invalid=messages.append) == [GOLD]
    assert len(messages) == 1
    assert "data.txt:2" in messages[0]


@pytest.mark.skipif(not SHARED.exists(), reason="needs the public corpora")
def test_conllu_agrees_with_the_conllu_package():
    path = SHARED / "ud-korean-ksl" / "dev.conllu"
    for record, sentence in zip(read_records(path), conllu.parse(path.read_text("utf-8")), strict=True):
        assert record.text == sentence.metadata["text"]
        assert [(record.text[w.start : w.end], w.tag, w.pos) for w in record.words] == [
            (token["form"], token["xpos"] or "", token["upos"]) for token in sentence
        ]
