"""scripts/prepare_data.py, on small files in the publishers' formats."""

import gzip
import io
import re
import tarfile
from pathlib import Path

import marked_names
import prepare_data
import pyarrow as pa
import pytest
import srsly
from pyarrow import parquet

ROOT = Path(__file__).parent.parent
ASSETS = [asset["dest"].removeprefix("assets/") for asset in srsly.read_yaml(ROOT / "project.yml")["assets"]]
SENTENCES = [f"책을 {count}권 샀다." for count in range(200)]
SENSE = {"뜻풀이": "글을 묶은 것.", "용례.구": ["책 한 권"], "용례.문장": SENTENCES}
ENTRY = {"표제어": "책", "품사": "명사", "동형어 번호": 1, "의미": [SENSE], "활용": [{"형태": "책이"}]}
ARTICLE = {"title": "수원", "text": "수원은 도시이다. 성이 있다.\n\n역사\n정조가 세웠다."}
TEXTS = {
    "chat.csv": 'Q,A,label\n"안녕, 친구",반가워,0\n',
    "nsmc.txt": "id\tdocument\tlabel\n1\t재밌다\t1\n2\t\t0\n",
}


def download(path):
    if path.suffix == ".parquet":
        parquet.write_table(pa.Table.from_pylist([ARTICLE]), path)
    elif path.suffix == ".gz":
        content = "\n---\n".join(
            map(srsly.yaml_dumps, [{"import": {"한국어기초사전": ENTRY}}, {"result": 1}])
        )
        member = tarfile.TarInfo("top/data/entries/채.yaml")
        member.size = len(content.encode())
        with tarfile.open(path, "w:gz") as archive:
            archive.addfile(member, io.BytesIO(content.encode()))
    else:
        path.write_text(TEXTS.get(path.name, "한 줄\n"), "utf-8")


def test_the_assets_become_corpora(tmp_path):
    with pytest.raises(SystemExit, match="assets --extra"):
        prepare_data.prepare(tmp_path)
    (tmp_path / "downloads").mkdir()
    for name in ASSETS:
        if name.startswith("downloads/"):
            download(tmp_path / name)
    prepare_data.prepare(tmp_path)
    made = {
        name: gzip.decompress((tmp_path / name).read_bytes()).decode().splitlines()
        for name in prepare_data.CORPORA
    }
    assert made["raw/kowiki-leads.tsv.gz"] == ["수원\t수원은 도시이다."] * 3
    assert made["raw/kowiki.txt.gz"] == ["수원은 도시이다. 성이 있다.", "정조가 세웠다."]
    assert made["raw/chat.txt.gz"] == ["안녕, 친구", "반가워"]
    assert made["raw/nsmc.txt.gz"] == ["재밌다"]
    assert made["krdict/words.tsv.gz"][1] == "책\t명사\t1\t책이\t\t글을 묶은 것."
    train, test = (set(made[f"krdict/{part}.tsv.gz"][1:]) for part in ("train", "test"))
    assert train.isdisjoint(test)
    assert len(train) > 10 * len(test) > 0


def test_a_paragraph_with_marked_names_is_kept_from_any_article(tmp_path, monkeypatch):
    for shard in range(3):
        download(tmp_path / f"kowiki-{shard}.parquet")
    monkeypatch.setattr(marked_names, "MARKS", tmp_path / "marks.txt")
    marked_names.MARKS.write_text(f"{marked_names.key('정조가 세웠다.')} 0,2,PS\n")
    assert list(prepare_data.wikipedia(tmp_path)) == ["수원은 도시이다. 성이 있다.", *["정조가 세웠다."] * 3]


def test_every_corpus_that_a_script_names_is_downloaded_or_made():
    code = "".join(path.read_text("utf-8") for path in [ROOT / "project.yml", *ROOT.glob("scripts/*.*")])
    named = re.findall(r"\b(?:krdict|konec|names|raw|klue-\w+|ud-[\w-]+)/[\w-]+\.[\w.]*\w", code)
    assert len(set(named)) > 15
    assert {name for name in named if "konec-" not in name} <= {*ASSETS, *prepare_data.CORPORA}
