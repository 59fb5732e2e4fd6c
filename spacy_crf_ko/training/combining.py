"""One pipeline whose emitter is the sum of those of several, trained apart."""

from collections.abc import Mapping, Sequence

import numpy as np
import spacy
from spacy.language import Language

from ..errors import InputError
from ..pipeline.chain_pipe import ChainPipe
from ..pipeline.transitions import Transitions

_KEPT = ("tokenizer", "batch_size")  # of the first pipeline's [nlp] settings


def combine_pipelines(sources: Mapping[str, Language], weights: Sequence[float] | None = None) -> Language:
    """Each source, named for messages, has one and the same component. By default they weigh alike."""
    weights = weights or [1 / len(sources)] * len(sources)
    if len(weights) != len(sources) or not all(0 < weight < np.inf for weight in weights):
        raise InputError(f"Give a positive weight for each of the {len(sources)} pipelines, or none at all.")
    pipes = [_only_component(name, source) for name, source in sources.items()]
    first, component = next(iter(sources.values())), pipes[0].name
    for name, pipe in zip(sources, pipes, strict=True):
        if type(pipe) is not type(pipes[0]) or pipe.tags != pipes[0].tags:
            raise InputError(f"{name}: its component or labels differ from those of {next(iter(sources))}.")

    configs = [
        source.config.interpolate()["components"][pipe.name]
        for source, pipe in zip(sources.values(), pipes, strict=True)
    ]
    parts = [f"part{number}" for number in range(1, len(pipes) + 1)]
    model = {
        "@architectures": "spacy_crf_ko.Sum.v1",
        "emitters": {part: config["model"] for part, config in zip(parts, configs, strict=True)},
        "weights": dict(zip(parts, weights, strict=True)),
    }
    nlp = spacy.blank(first.meta["lang"], config={"nlp": {key: first.config["nlp"][key] for key in _KEPT}})
    nlp.vocab.vectors = _shared_vectors(sources) or nlp.vocab.vectors
    settings = configs[0] | {"model": model}
    combined = nlp.add_pipe(settings.pop("factory"), component, config=settings)
    assert isinstance(combined, ChainPipe)
    combined.cfg = pipes[0].cfg | {"temperature": 1.0, "platt": None}
    combined.model.set_dim("nO", len(combined.tags))
    for part, pipe in zip(parts, pipes, strict=True):
        combined.model.get_ref(part).from_bytes(pipe.model.to_bytes())
    combined.transitions = Transitions.of(
        np.tensordot(weights, [pipe.transitions.scores for pipe in pipes], 1)
    )
    return nlp


def _only_component(name: str, source: Language) -> ChainPipe:
    pipes = [pipe for _, pipe in source.pipeline]
    if len(pipes) != 1 or not isinstance(pipes[0], ChainPipe):
        raise InputError(
            f"{name}: needs a single component, crf_ner or crf_tagger, but has {source.pipe_names}."
        )
    return pipes[0]


def _shared_vectors(sources: Mapping[str, Language]) -> spacy.vectors.Vectors | None:
    tables = {name: source.vocab.vectors for name, source in sources.items() if source.vocab.vectors.n_keys}
    first = next(iter(tables.values()), None)
    for name, table in tables.items():
        if first is not None and not np.array_equal(table.data, first.data):
            raise InputError(f"{name}: its word vectors differ from those of {next(iter(tables))}.")
    return first
