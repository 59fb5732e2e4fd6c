"""Reports as self-contained HTML pages, with no script and nothing to fetch."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from .evaluation import NONE
from .printouts import leading_evidence, percent

_MOST_ERRORS = 500  # of each kind

_pages = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_pages.filters["percent"] = percent
_pages.globals.update(NONE=NONE, MOST_ERRORS=_MOST_ERRORS, leading_evidence=leading_evidence)


def render_page(name: str, **values: Any) -> str:
    """Fill the template "evaluation" or "inspection" with the values, which are escaped."""
    return _pages.get_template(f"{name}.html").render(**values)
