"""Prompts are files, beside the code that uses them."""

from functools import cache
from importlib.resources import files
from string import Template


def prompt(package: str, name: str, /, **values: object) -> str:
    """Fills in the file's `$names`. The values stay text: a `$` in one of them means nothing."""
    return _template(package, name).substitute(values)


@cache
def _template(package: str, name: str) -> Template:
    return Template(files(package).joinpath("prompts", f"{name}.md").read_text("utf-8").strip())
