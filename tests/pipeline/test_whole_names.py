"""A sure person's name is one proper noun, unless something else needs it cut."""

import pytest

import spacy_crf_ko
from spacy_crf_ko.pipeline.docs import add_entities

TEXT = "어제 놀란 가나다라가 왔다."


def morphemes(nlp, confidence, cut=None):
    doc = nlp.make_doc(TEXT)
    if cut:
        add_entities(doc, TEXT, [(*cut, "X")])
        doc.spans["parts"] = list(doc.ents)
        doc.set_ents([], default="missing")
    add_entities(doc, TEXT, [(3, 10, "PS", confidence, True)])
    return [morpheme for token in nlp.get_pipe("crf_morph")(doc).ents[0] for morpheme in token._.morphemes]


@pytest.mark.parametrize("confidence, is_whole", [(0.99, True), (0.5, False)])
def test_only_a_sure_name_overrules_the_morphology(nlp, confidence, is_whole):
    assert (morphemes(nlp, confidence) == [("놀란", "NNP"), ("가나다라", "NNP")]) == is_whole


def test_the_edge_of_a_span_stays(nlp):
    found = morphemes(nlp, 0.99, cut=(8, 10))
    assert found[0] == ("놀란", "NNP") and ("가나다라", "NNP") not in found


def test_a_user_word_stays():
    nlp = spacy_crf_ko.load()
    nlp.get_pipe("crf_morph").add_word("다라", "NNG", weight=50)
    assert morphemes(nlp, 0.99)[-1] == ("다라", "NNG")


def test_a_user_word_that_only_overlaps_a_name_leaves_proper_nouns():
    nlp = spacy_crf_ko.load()
    nlp.get_pipe("crf_morph").add_word("나다", "MAG", weight=-50)
    assert {tag for _, tag in morphemes(nlp, 0.99)} == {"NNP"}
