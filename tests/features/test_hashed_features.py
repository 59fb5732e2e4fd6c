import pickle

import numpy as np
import pytest

from spacy_crf_ko.errors import InputError
from spacy_crf_ko.features.admission import Admission
from spacy_crf_ko.features.index import MAX_ROWS, KeyIndex
from spacy_crf_ko.features.table import WeightTable
from spacy_crf_ko.features.templates import Templates
from spacy_crf_ko.features.units import KOREAN, Units
from spacy_crf_ko.korean.analysis import WINDOW, analyse


def keys_of(text, *templates):
    table = analyse(text).table
    return Templates(templates, KOREAN).keys(table, 0, len(table))


def test_keys_are_equal_exactly_where_the_features_are():
    text = "수원에서 수원으로 가는 길에서 가는 수원"
    padded = [None, *text, None]
    features = [(padded[i], padded[i + 2]) for i in range(len(text))]
    keys = keys_of(text, "char[-1]+char[1]")[0].tolist()
    assert [keys.index(key) for key in keys] == [features.index(feature) for feature in features]


def test_offsets_count_morphemes_and_stop_at_a_break():
    assert keys_of("삼성전자는 갔다", "form[1]")[0, 0] == keys_of("나는 왔다", "form[1]")[0, 0]
    assert (
        keys_of("왔다. 수원에", "form[-1]", "word[-1]")[:, 4].tolist()
        == keys_of("수원에", "form[-1]", "word[-1]")[:, 0].tolist()
    )


@pytest.mark.parametrize("template", ["colour", "char[", "char[99]", ""])
def test_a_wrong_template_is_named(template):
    with pytest.raises(InputError, match="template"):
        Templates([template], KOREAN)


@pytest.mark.parametrize("top", [1 << 40, 3000])  # small keys all start in one bucket
def test_the_index_behaves_as_a_dict(top):
    rng, index, truth = np.random.default_rng(0), KeyIndex(), {0: 0}
    for _ in range(20):
        keys = rng.integers(0, top, 100, np.uint64)
        assert index.find(keys).tolist() == [truth.get(key, 0) for key in keys.tolist()]
        assert index.add(keys).tolist() == [truth.setdefault(key, len(truth)) for key in keys.tolist()]
    assert index.keys().tolist() == list(truth)[1:]


def test_repeated_keys_do_not_count_towards_the_limit():
    index = KeyIndex()
    rows = index.add(np.tile(np.array([7, 9], np.uint64), (MAX_ROWS // 2 + 1, 1)))
    assert (index.size, rows.shape[1], rows[-1].tolist()) == (2, 2, [1, 2])


@pytest.mark.parametrize("width", [1, 4, 25, 32, 77])
@pytest.mark.parametrize("dtype", [np.int8, np.float32])
def test_scores_are_sums_of_rows(width, dtype):
    rng = np.random.default_rng(width)
    known, rows = rng.integers(1, 1 << 40, 50, np.uint64), rng.integers(-127, 128, (50, width)).astype(dtype)
    chosen = rng.integers(0, 51, (9, 300))
    table = pickle.loads(pickle.dumps(WeightTable(width, known, rows, 0.5)))
    scores = table.score(np.append(known, np.uint64(7))[chosen])
    expected = np.vstack([rows, np.zeros(width)])[chosen].sum(axis=0) / 2
    assert scores.tolist() == expected.tolist()


def test_a_feature_waits_for_evidence():
    admission, gradients = Admission(1.5), np.full((3, 2), 0.8, np.float32)
    keys = admission.admitted(KeyIndex(np.array([9], np.uint64)), np.array([[5, 9, 5]], np.uint64), gradients)
    assert keys.tolist() == [[0, 9, 5]]


def test_windows_cover_a_batch_and_change_no_feature():
    texts = ["", "가나 다.", "수원에 갔다. " * 3000, "", "가" * 3 * WINDOW, *["짧은 글"] * 2000, ""]
    units = Units.stack((), KOREAN, [analyse(text).table for text in texts])
    templates = Templates(["char[-2]+char[2]", "form[-2]+form[2]", "word[-1]+word[1]"], KOREAN)
    sizes, keys = np.zeros(len(texts), np.int64), []
    for first, start, window in units.windows():
        assert start == sizes.sum() and len(window) <= 3 * WINDOW
        sizes[first : first + len(window.offsets) - 1] += np.diff(window.offsets)
        keys.append(templates.keys(window.values, 0, len(window)))
    assert sizes.tolist() == np.diff(units.offsets).tolist()
    assert np.array_equal(np.hstack(keys), templates.keys(units.values, 0, len(units)))
