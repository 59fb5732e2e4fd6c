"""Errors that are the user's to fix."""

from importlib.util import find_spec


class InputError(ValueError):
    """Bad data, a bad option or an unreadable model. The message names where and why."""


class MissingExtraError(InputError, ImportError):
    """A feature needs a package that a plain install leaves out."""


def require_extra(feature: str, module: str, extra: str) -> None:
    """Raise an error that names the extra to install, unless its module is there."""
    if find_spec(module) is None:
        raise MissingExtraError(f'{feature} needs an extra: pip install "spacy-crf-ko[{extra}]"')
