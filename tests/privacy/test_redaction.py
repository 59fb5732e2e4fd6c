import gc
import json
import random
import re
import sys
import tracemalloc
import unicodedata
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

import spacy_crf_ko
from spacy_crf_ko import redact, restore
from spacy_crf_ko.cli import app
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats import read_records
from spacy_crf_ko.formats.inline import parse_markup
from spacy_crf_ko.korean.particles import last_consonant
from spacy_crf_ko.privacy.finder import DEFAULT_THRESHOLD

CORPUS = Path(__file__).parents[2] / "corpus"
CHAT = CORPUS / "chat-dev.txt"
CASES = list(map(json.loads, Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()))


@pytest.fixture(scope="module")
def rules_only():
    return spacy_crf_ko.blank()


def test_repeats_share_a_placeholder():
    text = "홍길동입니다. 010-0000-1234로, 아니면 010-0000-5678로요. 네 010-0000-1234요"
    assert redact(text) == "[PS_1]입니다. [PHONE_1]로, 아니면 [PHONE_2]로요. 네 [PHONE_1]요"


def test_chosen_types():
    assert redact("홍길동입니다 010-0000-1234", ["phone"]) == "홍길동입니다 [PHONE_1]"
    assert redact("3월 5일에 보자", ["DT"]) == "[DT_1]에 보자"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"])
def test_reported_cases(case):
    masked = redact(case["text"])
    assert masked == case.get("is", masked)
    assert not [secret for secret in case.get("hides", ()) if secret in masked]


def test_chat_and_rows_lose_every_personal_item_and_little_else():
    text, items = parse_markup(Path(__file__).with_name("personal.txt").read_text("utf-8"))
    mapping = {}
    masked = redact(text.splitlines(), mapping=mapping)
    starred = re.sub(r"\[\w+_\d+\]", lambda match: "\0" * len(mapping[match[0]]), "\n".join(masked))
    assert not [text[start:end] for start, end, _ in items if starred[start:end].strip("\0")]
    assert starred.count("\0") - sum(end - start for start, end, _ in items) < 0.01 * len(text)


def test_a_name_found_once_is_masked_everywhere():
    decomposed = unicodedata.normalize("NFD", "김철수")
    lines = ["ㅋ김철수ㅋ봤어", "김철수님", f"{decomposed}, 철수야", "지하철수리"]
    assert redact(lines) == ["ㅋ[PS_1]ㅋ봤어", "[PS_1]님", "[PS_2], [PS_3]야", "지하철수리"]


def test_many_strings_are_found_again_like_few():
    codes = [f"tiger{number}!x" for number in range(100, 160)]
    masked = redact([*(f"비밀번호는 {code} 입니다" for code in codes), "끝. " * 1000, " ".join(codes)])
    assert masked[-1] == " ".join(f"[SECRET_{number}]" for number in range(1, 61))


def test_a_name_that_is_a_word_does_not_spread_through_a_file():
    lines = [
        "성명: 이영화",
        "영화야 밥 먹었어?",
        *["보니까 이영화 정말 재밌는 영화", "영화가 지루해요"] * 1000,
    ]
    masked = redact(lines)
    assert masked[0] == "성명: [PS_1]"
    changed = [number for number, line in enumerate(lines) if masked[number] != line]
    assert max(changed) < 300


def test_the_share_masked_does_not_grow_with_the_input():
    lines = (CORPUS / "raw.txt").read_text("utf-8").splitlines() + [r.text for r in read_records(CHAT)]
    alone = sum(redact(line).count("[PS_") for line in lines)
    assert sum(line.count("[PS_") for line in redact(lines * 10)) < 1.1 * 10 * alone


def test_a_question_reaches_its_answer_across_pages():
    lines = ["네 알겠습니다 고객님", "생년월일이 어떻게 되세요?", "910723이요"] * 1500
    lines[2::3] = [f"{60 + n % 40}{1 + n % 12:02}{1 + n % 28:02}이요" for n in range(1500)]
    assert all(line.startswith("[BIRTH_") for line in redact(lines)[2::3])


@pytest.mark.parametrize("place", [{"first": True}, {"last": True}])
def test_an_entity_rulers_labels_are_masked_by_default(place):
    nlp = spacy_crf_ko.load(exclude=["crf_morph", "crf_spacer"])
    patterns = [{"label": "LOCKER", "pattern": "37번"}, {"label": "OG", "pattern": "한빛상사"}]
    nlp.add_pipe("entity_ruler", **place).add_patterns(patterns)
    assert redact("한빛상사 사물함 37번을 썼다", nlp=nlp) == "한빛상사 사물함 [LOCKER_1]을 썼다"


def serve(numbers, **options):
    for n in numbers:
        name = "김" + chr(0xAC00 + 28 * n) + "수"
        text = f"성명: {name}\n이름,생일\n{name},900101\n비번 pw{n}!x 010-2345-{n:04} 또 pw{n}!x"
        assert "2345" not in redact(text, style=["numbered", "fake", "partial"][n % 3], **options)


def test_the_vocab_keeps_nothing_of_a_text(nlp):
    strings = len(nlp.vocab.strings)
    serve(range(6), nlp=nlp)
    assert len(nlp.vocab.strings) == strings


def test_no_cache_keeps_anything_of_a_text():
    serve(range(30))
    tracemalloc.start()
    try:
        serve(range(30, 230))
        gc.collect()
        sys._clear_type_cache()  # it holds the names of methods that C code has called
        kept = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert kept < 200 * 30  # bytes; one string a call would be twice as much


@pytest.mark.parametrize(
    "run", ["비번 ", "비밀번호a", "김", "1,", "@a", "A ", "[", "이름,", '"', "생일?\n", "a:"]
)
def test_long_runs_hide_nothing_after_them(run):
    assert redact(run * (40_000 // len(run)) + "\n번호 010-2345-6789").endswith("[PHONE_1]")


def test_partial_masks():
    text = "홍길동님 010-1234-5678, 900101-1234567, hong@example.com, 비번 tiger!77, 서울 마포구 양화로 45"
    assert redact(text, style="partial") == (
        "홍*동님 010-****-5678, 900101-1******, h***@example.com, 비번 ********, 서울 마포구 *** **"
    )


def test_stand_ins_fit_their_particles_and_are_undone_in_a_reply():
    mapping = {}
    masked = redact("박민철은 김영희가 준 010-2345-6789로 걸었다", style="fake", mapping=mapping)
    first, second, phone = mapping
    assert masked == f"{first}은 {second}가 준 {phone}로 걸었다"
    assert (last_consonant(first), last_consonant(second)) == ("ㄹ", "")
    assert re.fullmatch(r"010-0\d{3}-\d{4}", phone)
    assert (
        restore(f"{second}님께 {phone}번을 전했습니다", mapping) == "김영희님께 010-2345-6789번을 전했습니다"
    )
    later = f"{first}이라는 사람도 있고 박민철도 있다"  # a real person with a stand-in's name
    assert restore(redact(later, style="fake", mapping=mapping), mapping) == later


def test_the_report_counts_masks_and_lists_close_calls():
    report = spacy_crf_ko.RedactionReport()
    lines = [record.text for record in read_records(CHAT)]
    masked = "\n".join(redact(lines, report=report))
    assert +report.counts == Counter(re.findall(r"\[([A-Z]+)_\d+\]", masked))
    doubtful, missed = report.least_certain[0], report.nearly_masked[0]
    assert missed.confidence < DEFAULT_THRESHOLD <= doubtful.confidence < 0.5
    assert missed.text in masked
    assert doubtful.text in lines[int(doubtful.where.split()[-1]) - 1]
    assert doubtful.context in str(report)


def test_most_names_in_chat_are_masked():
    records = read_records(CHAT)
    left = [r.text[start:end] in redact(r.text) for r in records for start, end, _ in r.entities]
    assert sum(left) < 0.1 * len(left)


def test_plain_talk_is_left_alone():
    text = "고객님 감사합니다. 2024-03-15에 35,000원 결제했고 3:2로 이겼어요"
    assert redact(text) == text


@pytest.mark.parametrize("style", ["numbered", "fake"])
def test_restoring_is_exact_whatever_the_text_holds(style):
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
    parts += ["[홍길동_1]", "비번 a1b2!", "김민준", "7"]
    for _ in range(300):
        text = "".join(rng.choices(parts, k=rng.randint(0, 8)))
        own = {}
        assert restore(redact(text, mapping=own, style=style), own) == text
        pairs.append((redact(text, mapping=mapping, style=style), text))
    assert [restore(masked, mapping) for masked, _ in pairs] == [text for _, text in pairs]


def test_masking_again_changes_nothing():
    masked = redact("홍길동입니다 010-0000-1234")
    assert redact(masked) == masked


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"labels": ["NAME"]}, "NAME"),
        ({"labels": []}, "empty"),
        ({"style": "stars"}, "numbered"),
        ({"style": "partial", "mapping": {}}, "undone"),
        ({"threshold": 0}, "probability"),
        ({"text": ["가", None]}, "Text 2"),
        ({"text": None}, "Text 1"),
        ({"text": "가" * 1_000_001}, "split"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(InputError, match=cause):
        redact(**{"text": "가"} | arguments)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("경찰은 B씨를 불구속 입건했다.", "경찰은 [PS_1]씨를 불구속 입건했다."),
        ("요아힘 뢰브 감독은 사퇴하지 않겠다고 밝혔다.", "[PS_1] 감독은 사퇴하지 않겠다고 밝혔다."),
        ("최 의원은 답변을 피했다.", "[PS_1] 의원은 답변을 피했다."),
        ("틸다스윈튼 연기가 소름 돋는 영화", "[PS_1] 연기가 소름 돋는 영화"),
    ],
)
def test_names_in_news_are_masked_whatever_the_pipeline(text, masked, rules_only):
    assert redact(text) == redact(text, nlp=rules_only) == masked


def test_development_documents_keep_their_figures():
    """The weights were fitted on these, so this guards against a step back and measures nothing."""
    counts = Counter()
    for block in (CORPUS / "privacy-dev.txt").read_text("utf-8").split("\n# "):
        genre, _, marked = block.partition("\n")
        for text, items in map(parse_markup, marked.splitlines() if genre == "reviews" else [marked]):
            masked = redact(text)
            counts.update(items=len(items), left=sum(text[start:end] in masked for start, end, _ in items))
            counts.update(reviews=genre == "reviews", changed=genre == "reviews" and masked != text)
    assert counts["left"] < 0.02 * counts["items"]
    assert counts["changed"] < 0.07 * counts["reviews"]  # many name a brand or a foreign place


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


def test_awkward_texts_come_back_exactly(hard_texts):
    mapping = {}
    assert [restore(masked, mapping) for masked in redact(hard_texts, mapping=mapping)] == hard_texts
    assert all(restore(redact(text, mapping=(own := {})), own) == text for text in hard_texts)
