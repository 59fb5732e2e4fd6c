"""The names that configs use. spaCy imports this for every pipeline, so the real imports wait."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import registry
from thinc.api import Config, Model

CONFIGS = Path(__file__).parent / "configs"


def default_settings(config: str, component: str) -> dict[str, Any]:
    """A component's defaults are those of the config that trains it."""
    settings = dict(Config().from_disk(CONFIGS / config)["components"][component])
    del settings["factory"]
    return settings


@registry.tokenizers("spacy_crf_ko.MecabTokenizer.v1")
def make_tokenizer(binding: str = "mecab-python3") -> Callable[[Language], Any]:
    from .pipeline.language import install_tokenizer

    return partial(install_tokenizer, binding=binding, layout="rules")


@registry.tokenizers("spacy_crf_ko.MecabTokenizer.v2")
def make_tokenizer_v2(
    binding: str = "mecab-python3", lines_end_sentences: bool = False
) -> Callable[[Language], Any]:
    from .pipeline.language import install_tokenizer

    return partial(install_tokenizer, binding=binding, layout="lines" if lines_end_sentences else "wrapped")


@registry.architectures("spacy_crf_ko.Features.v1")
def make_features(
    templates: list[str],
    learn_rate: float = 0.1,
    evidence: float = 0.0,
    lexicon: str | None = None,
    network: dict[str, Any] | None = None,
) -> Model:
    from .emitters.features import build_features

    return build_features(templates, learn_rate, evidence, lexicon, network)


@registry.architectures("spacy_crf_ko.Words.v1")
def make_words(
    learn_rate: float = 0.1, quick_bits: int = 18, context_bits: int = 20, leaning_words: int = 1
) -> Model:
    from .pipeline.morph_words import build_words

    return build_words(learn_rate, quick_bits, context_bits, leaning_words)


@registry.architectures("spacy_crf_ko.CrfppFeatures.v1")
def make_crfpp_features(path: str, columns: list[str], learn_rate: float = 0.1) -> Model:
    from .emitters.crfpp_features import build_crfpp_features

    return build_crfpp_features(path, columns, learn_rate)


@registry.readers("spacy_crf_ko.Corpus.v1")
def make_corpus(path: Path | None) -> Callable[[Language], Any]:
    from .training.readers import RecordCorpus

    return RecordCorpus(None if path is None else Path(path))


@registry.scorers("spacy_crf_ko.entity_scorer.v1")
def make_entity_scorer() -> Callable[..., Any]:
    from .pipeline.entity_scores import score_entities

    return score_entities


@Language.factory(
    "crf_ner",
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    retokenizes=True,
    default_config=default_settings("ner.cfg", "crf_ner") | {"spans_key": None},
    default_score_weights={
        "ents_f": 1.0,
        "ents_p": 0.0,
        "ents_r": 0.0,
        "ents_macro_f": 0.0,
        "ents_per_type": None,
    },
)
def make_ner(
    nlp: Language,
    name: str,
    model: Model,
    scorer: Callable[..., Any] | None,
    margin: float,
    objective: str,
    threshold: float,
    keep_whole: bool,
    consistent_labels: list[str],
    replace_guesses: bool,
    spans_key: str | None,
) -> Any:
    from .pipeline.ner import CrfEntityRecognizer
    from .pipeline.span_group import CrfSpanRecognizer

    recognizer = partial(CrfSpanRecognizer, spans_key=spans_key) if spans_key else CrfEntityRecognizer
    return recognizer(
        nlp.vocab,
        model,
        name,
        scorer=scorer,
        margin=margin,
        objective=objective,
        threshold=threshold,
        keep_whole=keep_whole,
        consistent_labels=consistent_labels,
        replace_guesses=replace_guesses,
    )


@registry.scorers("spacy_crf_ko.tagger_scorer.v1")
def make_tagger_scorer() -> Callable[..., Any]:
    from .pipeline.tagger import score_tagger

    return score_tagger


@Language.factory(
    "crf_tagger",
    assigns=["token.tag", "token.pos", "doc.ents"],
    default_config=default_settings("tagger.cfg", "crf_tagger"),
    default_score_weights={"tag_acc": 1.0, "pos_acc": 1.0, "ents_f": 1.0},
)
def make_tagger(
    nlp: Language,
    name: str,
    model: Model,
    scorer: Callable[..., Any] | None,
    attribute: str,
    margin: float,
    objective: str,
) -> Any:
    from .pipeline.tagger import build_tagger

    return build_tagger(nlp.vocab, model, name, attribute, scorer=scorer, margin=margin, objective=objective)


@registry.scorers("spacy_crf_ko.morpheme_scorer.v1")
def make_morpheme_scorer() -> Callable[..., Any]:
    from .pipeline.morph_gold import score_morphemes

    return score_morphemes


@Language.factory(
    "crf_morph",
    assigns=["token.tag", "token.pos", "token.lemma", "token.is_sent_start", "doc.sents"],
    retokenizes=True,
    default_config=default_settings("morph.cfg", "crf_morph"),
    default_score_weights={"morpheme_f": 1.0, "word_acc": 0.0, "segmentation_f": 0.0},
)
def make_morph(
    nlp: Language, name: str, model: Model, scorer: Callable[..., Any] | None, margin: float
) -> Any:
    from .pipeline.morph import CrfMorphologizer
    from .pipeline.morph_words import NAME, WordMorphologizer

    kind = WordMorphologizer if model.name == NAME else CrfMorphologizer
    return kind(nlp.vocab, model, name, scorer=scorer, margin=margin)


@Language.factory(
    "crf_identifiers",
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    retokenizes=True,
    default_config={"labels": None},
)
def make_identifiers(nlp: Language, name: str, labels: list[str] | None) -> Any:
    from .korean.mecab import DEFAULT_BINDING
    from .privacy.identifier_ruler import IdentifierRuler

    return IdentifierRuler(name, getattr(nlp.tokenizer, "binding", DEFAULT_BINDING), labels)


@registry.readers("spacy_crf_ko.SpacingCorpus.v1")
def make_spacing_corpus(path: Path | None) -> Callable[[Language], Any]:
    from .training.raw_text import SpacingCorpus

    return SpacingCorpus(None if path is None else Path(path))


@registry.scorers("spacy_crf_ko.spacing_scorer.v1")
def make_spacing_scorer() -> Callable[..., Any]:
    from .pipeline.spacer import score_spacing

    return score_spacing


@Language.factory(
    "crf_spacer",
    assigns=["doc._.spaced_text"],
    default_config=default_settings("spacer.cfg", "crf_spacer"),
    default_score_weights={"spacing_f": 1.0, "spacing_p": 0.0, "spacing_r": 0.0},
)
def make_spacer(
    nlp: Language,
    name: str,
    model: Model,
    scorer: Callable[..., Any] | None,
    margin: float,
    trust_spaces: bool,
) -> Any:
    from .pipeline.spacer import CrfSpacer

    return CrfSpacer(nlp.vocab, model, name, scorer=scorer, margin=margin, trust_spaces=trust_spaces, nlp=nlp)
