"""Before 3.11.5, Python matches a possessive repeat of a group wrongly. Debian 12 has 3.11.2."""

import importlib
import pkgutil
import re
from re import _parser

import spacy_crf_ko

PLAIN = ("korean", "formats", "morphology", "sentences", "privacy", "search")
ONE_CHARACTER = (_parser.IN, _parser.LITERAL, _parser.NOT_LITERAL, _parser.ANY)


def patterns_in(value):
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from patterns_in(item)


def repeats_a_group_possessively(node):
    if not isinstance(node, _parser.SubPattern | list | tuple):
        return False
    if isinstance(node, tuple) and node and node[0] is _parser.POSSESSIVE_REPEAT:
        (first, _), *rest = node[1][2]
        return bool(rest) or first not in ONE_CHARACTER
    return any(map(repeats_a_group_possessively, node))


def test_a_group_is_repeated_inside_an_atomic_one_instead():
    assert repeats_a_group_possessively(_parser.parse("a|(b(?:cd)*+)"))
    assert not repeats_a_group_possessively(_parser.parse(r"\d++(?>(?:cd)*)"))
    names = [module.name for module in pkgutil.walk_packages(spacy_crf_ko.__path__, "spacy_crf_ko.")]
    names.remove("spacy_crf_ko.privacy.presidio_recognizer")  # which needs an extra
    modules = [importlib.import_module(name) for name in names if name.split(".")[1] in PLAIN]
    patterns = {pattern for module in modules for pattern in patterns_in(list(vars(module).values()))}
    assert len(patterns) > 100
    assert not [
        p.pattern for p in patterns if repeats_a_group_possessively(_parser.parse(p.pattern, p.flags))
    ]
