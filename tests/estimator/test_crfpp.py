import pytest

from spacy_crf_ko.errors import InputError
from spacy_crf_ko.estimator import CRFEstimator
from spacy_crf_ko.estimator.utils import read_crfpp_data
from spacy_crf_ko.features.crfpp import CrfppTemplates

TEMPLATE = "# 단어\nU00:%x[-2,0]\nU01:%x[0,0]/%x[1,1]{}\n\nU02\nB\n"
DATA = "삼성전자 NNP B-ORG\n는\tJX\tO\n\n\n수원  NNP B-LOC\n에 JKB O"


def test_templates_expand_as_in_crfpp():
    templates = CrfppTemplates(TEMPLATE)
    assert templates.expand([["a", "X"], ["b", "Y"], ["c", "Z"]]) == [
        ("U00:_B-2", "U01:a/Y{}", "U02"),
        ("U00:_B-1", "U01:b/Z{}", "U02"),
        ("U00:a", "U01:c/_B+1{}", "U02"),
    ]
    assert templates.in_attributes(["form", "shape"]) == ["form[-2]", "form[0]+shape[1]", "bias"]


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_training_from_files(tmp_path, encoding, newline):
    for name, text in [("template", TEMPLATE), ("data", DATA)]:
        (tmp_path / name).write_text(text, encoding, newline=newline)
    X, y = read_crfpp_data(tmp_path / "data")
    assert y == [["B-ORG", "O"], ["B-LOC", "O"]]
    CRFEstimator(template=tmp_path / "template").fit(X, y).save(tmp_path / "model")
    (tmp_path / "template").unlink()
    crf = CRFEstimator.load(tmp_path / "model")
    assert crf.predict(X).tolist() == y
    assert crf.state_features_["U01:수원/JKB{}", "B-LOC"] > 0 and crf.transition_features_


def test_without_b_there_are_no_transitions():
    assert CRFEstimator(template="U:%x[0,0]").fit([["a", "b"]], [["A", "B"]]).transition_features_ == {}


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("U0:%x[0,0]\nU1:%x[0]", "template:2: can't read"),
        ("X0:%x[0,0]", "template:1: can't read"),
        ("U0:%x[0,0]\nB1:%x[0,0]", "template:2: transitions can't depend"),
        ("B\n", "no template"),
        ("U0:%x[0,1]", "template:1: there is no column 1"),
        ("absent.txt", "absent.txt"),
    ],
)
def test_a_bad_template_is_located(template, message):
    with pytest.raises(InputError, match=message):
        CRFEstimator(template=template).fit([["a"]], [["A"]])


def test_a_ragged_line_is_located(tmp_path):
    (tmp_path / "data").write_text("a X A\nb B\n")
    with pytest.raises(InputError, match="data:2: 2 column"):
        read_crfpp_data(tmp_path / "data")
