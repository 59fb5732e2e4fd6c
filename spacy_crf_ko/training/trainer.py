"""From records to a finished pipeline in one step."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.training import Example
from thinc.api import Config, fix_random_seed

from ..emitters.features import BUNDLED, feature_shims
from ..errors import InputError
from ..features.index import MAX_ROWS
from ..formats import Record
from ..formats.summary import text_key
from ..pipeline.entity_scores import score_entities
from ..pipeline.ner import CrfEntityRecognizer
from ..registry import CONFIGS
from .cutting import cut_records
from .examples import marking_only, record_example
from .finishing import finish_pipeline
from .loop import Loop, Stage, Track
from .mixing import Corpus
from .ordinary import OrdinaryText
from .swapping import swapping_stream
from .validation import count_near_copies, held_out_texts, names_in

_LEAST_GAIN = 0.002
_PATIENCE = 2  # in epochs
# A small corpus has too little validation data to stop by, until it has been read so long or so often.
_LEAST_CHARACTERS, _ENOUGH_EPOCHS = 400_000, 10
# Past this many characters, a feature waits for evidence before it takes up memory.
_LARGE_CORPUS, _EVIDENCE = 3_000_000, 2.0
_THRESHOLD = 0.45  # of calibrated confidences: an entity that is less likely lowers F1
_FEATURES = 500_000
_LAST_EPOCHS, _REPLAYED = 3, 3000  # once held-out texts are learned too; the most other texts in each
_RECALIBRATING = 200  # validation entities; fewer give worse confidences than a base already has
# None of these reads a leaning, which was learned from KLUE's labels: the user's are their own.
_TEMPLATES = """
    glyph[-1] char glyph[1] glyph[-2]+glyph[-1] glyph[-1]+glyph glyph+glyph[1] glyph[1]+glyph[2]
    glyph[-3]+glyph[-2]+glyph[-1] glyph[-2]+glyph[-1]+glyph glyph[-1]+glyph+glyph[1] glyph+glyph[1]+glyph[2]
    glyph[1]+glyph[2]+glyph[3] kind[-2]+kind[-1]+kind+kind[1]+kind[2] char+place+length+tag
    form+tag+place+word_place part+part_tag tag+sense+length+place+word_place ending+tag+place form[1]+place
    form[-2]+place form[2]+place form[-1]+form+place form+form[1]+place form[1]+tag+sense+place
    form[2]+tag[1]+tag+place tag[-1]+sense[-1]+tag+sense+place+word_place
    tag+sense+tag[1]+sense[1]+place+word_place stem+place+word_place stem[1]+place+word_place
    head[1]+tag+place head[-1]+place+word_place suffix1[-1]+tag+word_place cluster+place cluster[-1]+place
    cluster[1]+place group+tag+place+word_place group[-1]+group+place group+group[1]+place group[2]+tag+place
    head_cluster[-1]+word_place head_cluster[1]+tag+place head_cluster[2]+word_place name+place+word_place
    name_type+tag+place+word_place name_type[-1]+name_type+name_type[1] known+known_trust
    known+tag+place+word_place
    bias form[-1]+place form[-1]+tag+sense+place form+tag[-1]+sense[-1]+place form+tag[1]+sense[1]+place
    tag[-1]+tag+tag[1]+place+word_place form[-2]+tag[-1]+tag+place tag+tag[1]+tag[2]+place
    tag[-2]+tag[-1]+tag+place web_cluster+place web_cluster[1]+place
    affinity+place topic topic+tag+place+word_place
"""


def _with_entities(records: Sequence[Record]) -> list[Record]:
    return [record for record in records if record.entities is not None and record.text.strip()]


def _with_morphemes(records: Sequence[Record]) -> list[Record]:
    return [record for record in records if any(word.morphemes for word in record.words or ())]


def _keeping(records: Sequence[Record], labels: Sequence[str], rest_unknown: bool = False) -> list[Record]:
    """The records with only these labels. With `rest_unknown`, unmarked text may hold any other."""
    kept = [replace(r, entities=[e for e in r.entities or () if e.label in labels]) for r in records]
    return marking_only(kept, labels) if rest_unknown else kept


def _freeze(pipe: Any, labels: list[str]) -> None:
    """Have training leave these labels' scores as they are, and with them those of "no entity"."""
    pipe.frozen_tags = [i for i, tag in enumerate(pipe.tags) if labels and (tag == "O" or tag[2:] in labels)]
    for shim in feature_shims(pipe.model):
        if shim.network:
            shim.network.is_frozen = bool(labels)


def split_validation(records: Sequence[Record]) -> tuple[list[Record], list[Record]]:
    """(training, validation): a tenth of the texts with each kind of annotation, and none on both sides."""
    held_out = held_out_texts(_with_entities(records)) | held_out_texts(_with_morphemes(records))
    sides: tuple[list[Record], list[Record]] = ([], [])
    for record in records:
        sides[text_key(record) in held_out].append(record)
    return sides


@dataclass
class Trainer:
    """Trains the components that the data has annotations for, adding those that `nlp` lacks."""

    nlp: Language
    max_epochs: int = 30
    seed: int = 0
    complete: bool = False  # whether a trained label that the data never uses is absent, not unmarked
    say: Callable[[str], None] = lambda message: None
    track: Track = iter
    words: Mapping[str, Sequence[str]] = field(default_factory=dict)  # more names, by label
    learns_dev: bool = False  # whether the validation texts' entities are learned too, once they are scored
    _last_steps: list[Callable[[], None]] = field(default_factory=list)

    def train(self, train: Sequence[Record], dev: Sequence[Record]) -> dict[str, Any]:
        """Returns the scores on `dev`, and records them and the settings in the pipeline."""
        if not names_in(train) and not _with_morphemes(train):
            raise InputError(
                "The training data marks no entities and no morphemes. For raw text, add --words."
            )
        fix_random_seed(self.seed)
        self.nlp.config["system"]["seed"] = self.seed
        scores: dict[str, Any] = {}
        if names_in(train):
            scores |= self._train_entities(_with_entities(train), _with_entities(dev))
        if _with_morphemes(train):
            scores |= self._train_morphemes(_with_morphemes(train), _with_morphemes(dev))
        while self._last_steps:
            self._last_steps.pop(0)()
        self.nlp.meta["performance"] = scores
        return scores

    def _train_morphemes(self, train: list[Record], dev: list[Record]) -> dict[str, Any]:
        nlp, is_new = self.nlp, "crf_morph" not in self.nlp.component_names
        pipe: Any = nlp.add_pipe("crf_morph") if is_new else nlp.get_pipe("crf_morph")
        if is_new:
            pipe.initialize(lambda: (record_example(nlp, record) for record in train), nlp=nlp)
        loop = self._fit(pipe, train, dev, {})
        known = set(pipe.labels)  # a tag that was never trained says nothing of how sure to be
        held_out = [r for r in dev if {tag for word in r.words or () for _, tag in word.morphemes} <= known]
        self._finish(loop, train, held_out, is_new)
        return loop.score(dev) if dev else {}

    def _train_entities(self, train: list[Record], dev: list[Record]) -> dict[str, Any]:
        """A label of the base is trained in its component. The new ones get a component of their own."""
        labels = new = sorted(names_in([*train, *dev]))
        names = [name for name, pipe in self.nlp.pipeline if type(pipe) is CrfEntityRecognizer]
        for pipe in map(self.nlp.get_pipe, names):
            self._adapt(pipe, labels, train, dev)
            new = [label for label in new if label not in pipe.labels]  # type: ignore[attr-defined]
        if new:
            names.append(self._add(new, names, _keeping(train, new), _keeping(dev, new)))
        if not dev:
            return {}
        if 4 * (copies := count_near_copies(train, dev)) >= len(dev):
            self.say(
                f"Warning: {copies:,} of the {len(dev):,} validation texts are near copies of training "
                "texts, so the scores are higher than they will be on new text. Give other text as --dev."
            )
        with self.nlp.select_pipes(enable=names):
            examples = [Example(self.nlp(r.text), record_example(self.nlp, r).reference) for r in dev]
        for doc in (example.predicted for example in examples):
            doc.ents = [entity for entity in doc.ents if entity.label_ in labels]
        self._report_new_names(names_in(train), examples)
        return score_entities(examples)

    def _adapt(self, pipe: Any, labels: list[str], train: list[Record], dev: list[Record]) -> None:
        own = [label for label in pipe.labels if self.complete or label in labels]
        if unmarked := [label for label in pipe.labels if label not in own]:
            self.say(f"The data never marks {', '.join(unmarked)}: these stay as they are.")
        _freeze(pipe, unmarked)
        if own:
            train, dev = (_keeping(part, own, bool(unmarked)) for part in (train, dev))
            more = {"swapped": self._swapped(train, self._names(pipe, train, dev))}
            # Every text shares the transitions, so fitting them to this one would cost most elsewhere.
            loop = self._fit(pipe, train, dev, more, fixed_transitions=True)
            held_out = [record for record in dev if record.complete_labels is None]
            is_few = sum(len(record.entities or ()) for record in held_out) < _RECALIBRATING
            self._finish(loop, train, [] if is_few and pipe.cfg.get("platt") else held_out, False)
            self._list_words(pipe, self.words)
        self._last_steps.append(partial(_freeze, pipe, []))

    def _add(self, labels: list[str], earlier: list[str], train: list[Record], dev: list[Record]) -> str:
        if all(record.complete_labels == () and not record.outside for record in train):
            raise InputError("The labels are all partial, so nothing shows what is not an entity.")
        nlp, name = self.nlp, f"crf_ner_{len(earlier) + 1}" if earlier else "crf_ner"
        model = {
            "@architectures": "spacy_crf_ko.Features.v1",
            "lexicon": BUNDLED,
            "templates": _TEMPLATES.split(),
        }
        held_out = [record for record in dev if record.complete_labels is None]
        config = {
            "model": model,
            "replace_guesses": bool(earlier),
            "threshold": _THRESHOLD if held_out else 0.0,
        }
        before = "crf_morph" if "crf_morph" in nlp.component_names else None
        pipe: Any = nlp.add_pipe("crf_ner", name, config=config, before=before)
        pipe.initialize(list, nlp=nlp, labels=labels)
        more: dict[str, Corpus] = {}
        # Labels that all come from a list would teach a model to find the list and nothing else.
        if any(record.entities and record.complete_labels != () for record in train):
            ordinary = OrdinaryText(train, names := self._names(pipe, train, dev))
            feature_shims(pipe.model)[0].topic = ordinary.topic
            more["swapped"] = self._swapped(train, names)
            more |= {"negatives": ordinary.negatives(), "positives": ordinary.positives()}
        loop = self._fit(pipe, train, dev, more)
        self._finish(loop, train, held_out, True)
        self._list_words(pipe, self.words)
        return name

    def _names(self, pipe: Any, train: list[Record], dev: list[Record]) -> dict[str, list[str]]:
        """The user's names and listed words, which `pipe` is told of. Validation's own names stay unseen."""
        names, held_out = names_in(train), names_in(dev)
        listed = {}
        for label in names.keys() & self.words.keys():
            unseen = set(held_out.get(label, ())).difference(names[label])
            listed[label] = [word for word in self.words[label] if word not in unseen]
            names[label] = sorted({*names[label], *listed[label]})
        self._list_words(pipe, listed)
        return names

    def _swapped(self, train: list[Record], names: Mapping[str, Sequence[str]]) -> Corpus:
        return swapping_stream(list(cut_records(train)), names, self.seed)

    def _list_words(self, pipe: Any, words: Mapping[str, Sequence[str]]) -> None:
        groups = [words.get(label, ()) for label in pipe.labels]
        for shim in feature_shims(pipe.model):
            if shim.lexicon and any(groups):
                shim.lexicon = shim.lexicon.with_names(groups)

    def _report_new_names(self, trained: Mapping[str, list[str]], examples: list[Example]) -> None:
        seen, found = {name for names in trained.values() for name in names}, []
        for example in examples:
            guesses = {(e.start_char, e.end_char, e.label_) for e in example.predicted.ents}
            new = (entity for entity in example.reference.ents if entity.text not in seen)
            found += [(e.start_char, e.end_char, e.label_) in guesses for e in new]
        self.say(
            f"Of {len(found):,} validation entities that training never saw, it finds {sum(found):,}."
            if found
            else "Training saw every name in the validation data, so the scores say nothing of new names."
        )

    def _finish(self, loop: Loop, train: list[Record], held_out: list[Record], is_new: bool) -> None:
        docs, name = loop.inputs(train), loop.pipe.name
        with self.nlp.select_pipes(enable=name):
            # This data does not show which of a base's features matter, so all of them stay.
            most = _FEATURES if is_new else MAX_ROWS
            errors = finish_pipeline(self.nlp, list(loop.examples(held_out)), docs, most)
        if name in errors:
            self.say(f"{name}: confidences calibrated, to an error of {errors[name]:.3f}")

    def _fit(
        self,
        pipe: Any,
        train: list[Record],
        dev: list[Record],
        more: dict[str, Corpus],
        fixed_transitions: bool = False,
    ) -> Loop:
        """Train on the records and on `more` until the validation score stops rising."""
        is_ner = isinstance(pipe, CrfEntityRecognizer)
        config = Config().from_disk(CONFIGS / ("ner.cfg" if is_ner else "morph.cfg"), interpolate=False)
        parts = list(cut_records(train))
        loop = Loop(self.nlp, pipe.name, {"train": parts, **more}, self.seed, self.track)
        stage = Stage(dict.fromkeys(loop.corpora, 1), self.max_epochs, dropout=config["training"]["dropout"])
        stage.fixed_transitions = fixed_transitions
        characters = sum(len(record.text) for record in parts)
        if characters > _LARGE_CORPUS:
            stage.evidence = _EVIDENCE
        least_epochs = min(_LEAST_CHARACTERS / characters, _ENOUGH_EPOCHS)
        best, stale = -1.0, 0
        for epoch, loss in enumerate(loop.epochs(stage), 1):
            score = loop.score(dev)["ents_f" if is_ner else "morpheme_f"] if dev else None
            shown = "" if score is None else f"  validation F1 {100 * score:5.1f}"
            self.say(f"{pipe.name}: epoch {epoch:2}  loss {loss:10,.1f}{shown}")
            if score is not None:
                best, stale = (score, 0) if score >= best + _LEAST_GAIN else (best, stale + 1)
                if stale >= _PATIENCE and epoch >= least_epochs:
                    break
        self.nlp.config["corpora"] = config["corpora"]
        self.nlp.config["training"].update(config["training"], max_epochs=epoch)
        sizes = {"texts": len(train), "validation": len(dev), "epochs": epoch}
        self.nlp.meta.setdefault("training", {})[pipe.name] = sizes
        if is_ner and dev and self.learns_dev:
            self._last_steps.append(partial(self._learn_held_out, loop, stage, train, dev))
        return loop

    def _learn_held_out(self, loop: Loop, stage: Stage, train: list[Record], dev: list[Record]) -> None:
        """Or else the model would miss names that the user marked. It keeps its calibration."""
        self.say(f"{loop.pipe.name}: now learning the validation texts too; the scores are from before this")
        records, passes = [*train, *dev], dict(stage.corpora)
        passes |= {"train": min(_REPLAYED / len(loop.corpora["train"]), 1), "held out": 1}
        loop.corpora = {**loop.corpora, "held out": list(cut_records(dev))}
        if "swapped" in passes:
            loop.corpora["swapped"] = self._swapped(records, self._names(loop.pipe, records, []))
        loop.run(replace(stage, corpora=passes, epochs=min(_LAST_EPOCHS, self.max_epochs), decay=True))
        self._finish(loop, records[-_REPLAYED:], [], False)
