import numpy as np

from spacy_crf_ko.emitters.features import BUNDLED, read_lexicon
from spacy_crf_ko.features.topic import Topic
from spacy_crf_ko.features.units import Units
from spacy_crf_ko.formats import read_records
from spacy_crf_ko.korean.analysis import analyse_all
from spacy_crf_ko.training.ordinary import OrdinaryText


def described(topic, *texts):
    return topic.describe(read_lexicon(BUNDLED).describe(Units.of(analyse_all(texts))))


def test_the_subject_reaches_words_that_training_lacks_and_stays_in_its_sentence(sample):
    topic = OrdinaryText(read_records(sample / "drugs-train.txt"), {}).topic
    topic = Topic.from_dict(topic.to_dict())
    medical, other = "염증에는 뷁뷁이 듣는다.", "골키퍼 뷁뷁이 공을 찼다."
    alone = [described(topic, text).column("topic").tolist() for text in (medical, other)]
    assert min(alone[0]) >= 2 and max(alone[1]) == 0
    together = described(topic, f"{medical} {other}", "", medical).column("topic").tolist()
    assert together[: len(medical)] + together[len(medical) + 1 :] == alone[0] + alone[1] + alone[0]


def test_the_topic_is_the_highest_affinity_within_reach(sample):
    text = " ".join((sample / "raw.txt").read_text("utf-8").replace(".", "").split()[:60])
    units = described(Topic(), text)
    assert np.count_nonzero(units.column("char_back") == 0) == 1
    keys = np.unique(units.column("form") ^ units.column("tag"))
    drawn = np.random.default_rng(0).choice(5, len(keys), p=[0.5, 0.35, 0.05, 0.05, 0.05])
    units = described(Topic([*keys, 2**32 - 1], [*drawn, 0]), text)
    affinities = units.column("affinity").tolist()
    expected = [max(1, *affinities[max(i - 25, 0) : i + 26]) - 1 for i in range(len(text))]
    assert units.column("topic").tolist() == expected and len(set(expected)) > 2
