import pickle
import random
import shutil

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.util import fix_random_seed
from typer.testing import CliRunner

import spacy_crf_ko
from spacy_crf_ko.cli import app
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats import read_records
from spacy_crf_ko.formats.tables.batches import Batch
from spacy_crf_ko.formats.tables.sources import InputFormat, Source, write_batches
from spacy_crf_ko.pipeline.spacer import score_words
from spacy_crf_ko.training.raw_text import SpacingCorpus

LINES = ["아버지가 방에 들어가신다.", "오늘 날씨가 정말 좋아요", "이 책은 내 것 같다. 한 번 더 읽자"]
UNSPACED = [line.replace(" ", "") for line in LINES]


def trained_on(lines, folder):
    (folder / "lines.txt").write_text("\ufeff" + "\r\n\r\n".join(lines), encoding="utf-8")
    fix_random_seed(0)
    nlp = spacy_crf_ko.blank()
    nlp.add_pipe("crf_spacer")
    examples = list(SpacingCorpus(folder / "lines.txt")(nlp))
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(15):
        nlp.update(examples, sgd=optimizer)
    nlp.to_disk(folder / "model")
    return nlp


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("spacer")


@pytest.fixture(scope="module")
def trained(folder):
    return trained_on(LINES, folder)


@pytest.fixture(scope="module")
def eager(tmp_path_factory):
    """A spacer that wants a space after every character."""
    return trained_on([" ".join("가나다라3,0.ab:/#@-")], tmp_path_factory.mktemp("eager")).get_pipe(
        "crf_spacer"
    )


def test_it_overfits_and_survives_saving(trained, folder):
    sourced = spacy.blank("xx")
    sourced.add_pipe("crf_spacer", source=trained)
    fresh = spacy_crf_ko.blank()
    fresh.add_pipe("crf_spacer")
    copies = [spacy.load(folder / "model"), pickle.loads(pickle.dumps(trained)), sourced]
    for nlp in (trained, fresh.from_bytes(trained.to_bytes()), *copies):
        docs = list(nlp.pipe(UNSPACED))
        assert [doc.text for doc in docs] == UNSPACED
        stored = DocBin(store_user_data=True, docs=docs).get_docs(nlp.vocab)
        assert [doc._.spaced_text for doc in stored] == LINES
    assert trained.evaluate(list(SpacingCorpus(folder / "lines.txt")(trained)))["spacing_f"] == 1
    assert trained.make_doc("가")._.spaced_text is None


def test_typed_spaces_are_trusted_or_not(trained):
    spacer = trained.get_pipe("crf_spacer")
    assert spacer.space(["아버지 가방에들어가신다."], trust_spaces=False) == [LINES[0]]
    assert spacer.space(["아버지  가방에들어가신다."])[0].startswith("아버지  가")
    assert spacer.space([]) == []
    with pytest.raises(TypeError, match="list"):
        spacer.space("가나")
    with pytest.raises(InputError, match="Text 2 is float"):
        spacer.space(["가나", float("nan")])


@pytest.mark.parametrize("trust", [True, False])
def test_only_spaces_change(trained, eager, hard_texts, trust):
    for spacer in (trained.get_pipe("crf_spacer"), eager):
        for text, spaced in zip(hard_texts, spacer.space(hard_texts, trust), strict=True):
            assert spaced.replace(" ", "") == text.replace(" ", "")
            assert spaced == spacer.space([text], trust)[0]
            rest = iter(spaced)
            assert not trust or all(character in rest for character in text)


@pytest.mark.parametrize("trust", [True, False])
def test_addresses_numbers_and_layout_stay_whole(trained, eager, trust):
    whole = [
        "https://a.kr/가나?b=3",
        "a.b@c.co",
        "3,000.5",
        "3:30",
        "010-1234-5678",
        "ab3",
        "#가나",
        "👨‍👩‍👧",
    ]
    for piece in [*whole, "\u1112\u1161\u11ab"]:
        words = eager.space([f"가나{piece} 다라"], trust)[0].split()
        assert any(piece in word for word in words)
        assert trust or words[:3] == ["가", "나", piece]
    for text in ["  가\t나 \n 다\xa0라 ", "ab ba 3 0, 3", "#아버지 가"]:
        assert eager.space([text], trust) == trained.get_pipe("crf_spacer").space([text], trust) == [text]


def test_gold_is_read_from_any_docs(trained):
    spacer = trained.get_pipe("crf_spacer")
    example = Example(trained.make_doc("가 나다라 마바"), Doc(trained.vocab, ["가나다", "라", "마바"]))
    gold = spacer.gold_tags([example], spacer.units([example.predicted]))
    assert "".join(spacer.tags[tag] for tag in gold.argmax(axis=1)) == "BMESBE"
    with pytest.raises(InputError, match="more than spaces"):
        spacer.update([Example(trained.make_doc("가나"), trained.make_doc("가 다"))])


def test_a_word_needs_both_its_ends():
    score = score_words(["가나 다 라마"], ["가나 다라마"])
    assert (score.tp, score.fp, score.fn) == (1, 2, 1)


def test_weights_in_the_package_are_read_on_first_use(trained, folder, tmp_path, monkeypatch):
    shutil.copytree(folder / "model", tmp_path / "model")
    monkeypatch.setattr("spacy_crf_ko.pipeline.base._PACKAGE", tmp_path.resolve())
    nlp = spacy.load(tmp_path / "model", disable=["crf_spacer"])  # spaCy may look at an enabled one's model
    nlp.enable_pipe("crf_spacer")
    assert not nlp.get_pipe("crf_spacer")._model.has_dim("nO")
    assert pickle.loads(pickle.dumps(nlp))(UNSPACED[0])._.spaced_text == LINES[0]
    nlp.to_disk(tmp_path / "model")
    assert spacy.load(tmp_path / "model")(UNSPACED[0])._.spaced_text == LINES[0]


def test_the_command(trained, folder, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, ["space", "--model", str(folder / "model"), *map(str, arguments)])

    assert run("--afresh", "아버지 가방에들어가신다.").stdout == LINES[0] + "\n"
    file = tmp_path / "in.txt"
    file.write_bytes("\r\n\r\n".join(UNSPACED).encode("cp949"))
    assert run("--input", file, "--output", file).exit_code == 0
    assert file.read_text("utf-8") == "\n\n".join(LINES) + "\n"
    file.write_bytes(b"a\n" * 20_000 + b"\xff\xff\n")
    assert "in.txt:20001" in str(run("--input", file, "--output", tmp_path / "out.txt").exception)
    assert not (tmp_path / "out.txt").exists()


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_the_command_spaces_one_column_of_a_table(trained, folder, tmp_path, suffix):
    given, spaced = tmp_path / f"in.{suffix}", tmp_path / f"out.{suffix}"
    rows = [{"제목": line, "Body": line} for line in UNSPACED]
    with open(given, "wb") as file:
        write_batches([Batch("", rows=rows)], file, InputFormat(suffix))
    command = ["space", "--model", str(folder / "model"), "--input", str(given), "--output"]
    assert "--column" in str(CliRunner().invoke(app, [*command, str(spaced)]).exception)
    assert "replace" in str(CliRunner().invoke(app, [*command, str(given), "--column", "body"]).exception)
    assert CliRunner().invoke(app, [*command, str(spaced), "--column", "body"]).exit_code == 0
    written = [row for batch in Source([spaced], column=None).batches() for row in batch.records()]
    assert written == [row | {"Body": line} for row, line in zip(rows, LINES, strict=True)]


def test_the_bundled_spacer_is_off_until_asked(nlp):
    assert nlp(UNSPACED[0])._.spaced_text is None
    enabled = spacy_crf_ko.load()
    enabled.enable_pipe("crf_spacer")
    for pipeline in (enabled, spacy_crf_ko.load(enable=["crf_spacer"])):
        assert pipeline(UNSPACED[1])._.spaced_text == LINES[1]


def test_the_bundled_spacers_accuracy(data):
    spacer = spacy_crf_ko.load().get_pipe("crf_spacer")
    texts = [record.text for record in read_records(data / "klue-dp/dev.tsv")]
    afresh = score_words(spacer.space([text.replace(" ", "") for text in texts]), texts).fscore
    chance = random.Random(0)
    halved = ["".join(c for c in text if c != " " or chance.random() < 0.5) for text in texts]
    assert 0.87 <= afresh < score_words(spacer.space(halved), texts).fscore


def test_a_careful_writer_keeps_compounds_and_marks_but_not_slips(nlp):
    space = nlp.get_pipe("crf_spacer").space
    careful = [
        "바뀐 개인정보 처리방침을 꼭 읽어 보세요.",
        "주차관리 요원은 월~금(휴일 제외)에 일한다.",
    ]
    assert space(careful) == careful
    assert space(["나도 그 일을 할수 있다고 생각한다."]) == ["나도 그 일을 할 수 있다고 생각한다."]
    assert "것 같" in space(iter(["나도 이제 정말 할수있을것같은데 너는 어떻게 생각하니?"]))[0]
    assert space(["어제는 비가 많이 왔다.오늘은 날이 맑다."]) == ["어제는 비가 많이 왔다. 오늘은 날이 맑다."]
