"""The one route from texts to a finished Draft."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from spacy.language import Language
from spacy.util import raise_error

from ..korean.analysis import Layout
from ..korean.mecab import DEFAULT_BINDING
from .component import DraftComponent
from .docs import read_docs, read_results
from .draft import Draft, Mention
from .tokenizer import MecabTokenizer


@dataclass(slots=True)
class Route:
    """The components at the head of a pipeline that can share one draft, with no Doc between them."""

    components: dict[str, DraftComponent]  # by name
    binding: str
    layout: Layout
    tagger: DraftComponent | None = None  # the one that makes the tokens
    has_more: bool = False  # whether other components are to run on the Docs afterwards

    def draft(self, texts: Sequence[str], rival_floor: float = 0.0) -> Draft:
        draft = Draft(texts, self.binding, self.layout)
        draft.rival_floor = rival_floor
        for component in self.components.values():
            component.annotate(draft)
        return draft

    def light_draft(self, texts: Sequence[str]) -> Draft:
        """One that is quick to send to another process."""
        draft = self.draft(texts)
        draft.release_analysis()
        return draft


def find_route(nlp: Language, disable: Iterable[str] = ()) -> Route | None:
    """None if one of our components has to be given Docs. Only the tokenizer's keep MeCab's analysis."""
    tokenizer: Any = nlp.tokenizer
    is_ours = type(tokenizer) is MecabTokenizer and "make_doc" not in vars(nlp)
    if not is_ours or nlp.default_error_handler is not raise_error:
        return None
    components, tagger, has_more = {}, None, False
    for name, component in nlp._components:  # `nlp.pipeline` would copy the list for every text
        if name in nlp._disabled or name in disable:
            continue
        if not isinstance(component, DraftComponent):
            has_more = True
            continue
        is_late = has_more or (tagger is not None and (component.cuts_tokens or component.makes_tokens))
        if is_late or not component.works_without_docs(tokenizer.binding):
            return None
        components[name] = component
        if component.makes_tokens:
            tagger = component
    return Route(components, tokenizer.binding, tokenizer.layout, tagger, has_more)


def draft_for(component: DraftComponent, nlp: Language, texts: Sequence[str]) -> Draft:
    """A fresh draft for one of the pipeline's components to work on alone."""
    if component.reads_docs:
        return read_docs(list(map(nlp.make_doc, texts)), component.binding)
    return Draft(texts, component.binding, getattr(nlp.tokenizer, "layout", Layout.RULES))


def draft_texts(nlp: Language, texts: Sequence[str], rival_floor: float = 0.0) -> Draft:
    """What any pipeline finds in the texts. Docs are made only if one of its components needs them.

    With a `rival_floor`, the draft also lists the `rivals` that are at least so likely.
    """
    route = find_route(nlp)
    if route and not route.has_more:
        return route.draft(texts, rival_floor)
    rivals: dict[int, list[Mention]] = {}
    if rival_floor:
        docs = list(map(nlp.make_doc, texts))
        for _, component in nlp.pipeline:
            if isinstance(component, DraftComponent) and component.cuts_tokens:
                draft = read_docs(docs, component.binding)
                draft.rival_floor, draft.rivals = rival_floor, rivals
                component.annotate(draft)
                component.set_annotations(docs, draft)
            else:
                docs = list(component.pipe(docs) if hasattr(component, "pipe") else map(component, docs))
    else:
        docs = list(nlp.pipe(texts))
    results = read_results(docs, getattr(nlp.tokenizer, "binding", DEFAULT_BINDING))
    results.rivals = rivals
    return results
