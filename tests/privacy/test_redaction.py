import json
import random
import unicodedata
from pathlib import Path

import pytest
from typer.testing import CliRunner

import spacy_crf_ko
from spacy_crf_ko import redact, restore
from spacy_crf_ko.cli import app
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats import read_records

CHAT = Path(__file__).parents[2] / "corpus" / "chat-dev.txt"


@pytest.fixture(scope="module")
def rules_only():
    return spacy_crf_ko.blank()


def test_repeats_share_a_placeholder():
    text = "홍길동입니다. 010-0000-1234로, 아니면 010-0000-5678로요. 네 010-0000-1234요"
    assert redact(text) == "[PS_1]입니다. [PHONE_1]로, 아니면 [PHONE_2]로요. 네 [PHONE_1]요"


def test_chosen_types():
    assert redact("홍길동입니다 010-0000-1234", ["phone"]) == "홍길동입니다 [PHONE_1]"
    assert redact("3월 5일에 보자", ["DT"]) == "[DT_1]에 보자"


def test_a_name_found_once_is_masked_everywhere():
    decomposed = unicodedata.normalize("NFD", "김철수")
    lines = ["아까김철수봤어", "김철수님", f"{decomposed}, 철수야", "지하철수리"]
    nlp = spacy_crf_ko.blank()
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PS", "pattern": "아무개"}])
    assert redact(lines[0], nlp=nlp) == lines[0]
    assert redact(lines, nlp=nlp) == ["아까[PS_1]봤어", "[PS_1]님", "[PS_2], [PS_3]야", "지하철수리"]


def test_most_names_in_chat_are_masked():
    records = read_records(CHAT)
    left = [r.text[start:end] in redact(r.text) for r in records for start, end, _ in r.entities]
    assert sum(left) < 0.1 * len(left)


def test_plain_talk_is_left_alone():
    text = "고객님 감사합니다. 2024-03-15에 35,000원 결제했고 3:2로 이겼어요"
    assert redact(text) == text


def test_restoring_is_exact_whatever_the_text_holds():
    rng, mapping, pairs = random.Random(0), {}, []
    parts = [
        "홍길동님",
        "[PS_1]",
        "[PS_2]",
        "[PHONE_1]",
        "[TEXT_1]",
        "[PS_",
        "1]",
        "[",
        "]",
        "_",
        " ",
        "\r\n",
    ]
    parts += ["010-0000-1234", "０１０－００００－１２３４", "http://a.kr/", "😀", "김영희 씨", "\0"]
    for _ in range(300):
        text = "".join(rng.choices(parts, k=rng.randint(0, 8)))
        own = {}
        assert restore(redact(text, mapping=own), own) == text
        pairs.append((redact(text, mapping=mapping), text))
    assert [restore(masked, mapping) for masked, _ in pairs] == [text for _, text in pairs]


def test_masking_again_changes_nothing():
    masked = redact("홍길동입니다 010-0000-1234")
    assert redact(masked) == masked


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"labels": ["NAME"]}, "NAME"),
        ({"labels": []}, "empty"),
        ({"threshold": 0}, "probability"),
        ({"text": ["가", None]}, "Text 2"),
        ({"text": None}, "Text 1"),
        ({"text": "가" * 1_000_001}, "split"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(InputError, match=cause):
        redact(**{"text": "가"} | arguments)


def test_names_are_not_skipped_silently(rules_only):
    with pytest.raises(InputError, match="PS"):
        redact("홍길동입니다", nlp=rules_only)


def run(*arguments, **options):
    return (
        CliRunner()
        .invoke(app, ["redact", *arguments], catch_exceptions=False, **options)
        .stdout_bytes.decode()
    )


def test_command_keeps_lines_and_writes_a_private_mapping_only_when_asked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "홍길동입니다\r\n\r\n010-0000-1234"
    assert run(input=text.encode()) == "[PS_1]입니다\r\n\r\n[PHONE_1]"
    assert not list(tmp_path.iterdir())
    Path("in.txt").write_bytes(text.encode("cp949"))
    run("--input", "in.txt", "--output", "out.txt", "--mapping", "map.json")
    assert Path("map.json").stat().st_mode & 0o777 == 0o600
    Path("map.json").chmod(0o644)
    assert run("김영희입니다", "--mapping", "map.json") == "[PS_2]입니다\n"
    assert Path("map.json").stat().st_mode & 0o777 == 0o600
    assert run("--restore", "--input", "out.txt", "--mapping", "map.json") == text


@pytest.mark.parametrize("content", ["notes", "[1]", json.dumps({"name": "x"})])
def test_command_does_not_overwrite_another_file_with_the_mapping(tmp_path, content):
    path = tmp_path / "map.json"
    path.write_text(content)
    with pytest.raises(InputError, match="not a mapping"):
        run("홍길동입니다", "--mapping", str(path))
    assert path.read_text() == content


def test_a_long_text_does_not_move_the_masks_of_its_neighbours(rules_only):
    long = "오늘 날씨가 좋다. " * 2000
    masked = redact(["010-2345-6789로 전화", long, "학교"], ["PHONE"], nlp=rules_only)
    assert [masked[0], masked[1] == long, masked[2]] == ["[PHONE_1]로 전화", True, "학교"]
