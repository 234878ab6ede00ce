"""The starter site's two files. A change edits them in place, so whatever else was done to them stays."""

import re
from html import escape
from pathlib import Path
from string import Template
from typing import Any, Self

from site_colours import palette

_TEMPLATES = Path(__file__).parent
_PAGE, _STYLE = Path("index.html"), Path("style.css")
_PALETTE = re.compile(r"/\* palette: ([a-z ]+|#[0-9a-f]{6}), (dark|light) \*/\n:root \{[^}]*\}")


class Site:
    def __init__(self, page: str, style: str) -> None:
        self.page, self.style = page, style

    @classmethod
    def new(cls, kind: dict[str, Any], labels: dict[str, str], language: str) -> Self:
        words = {**labels, **kind[language]}
        cards = "\n".join(
            f'        <li class="card"><h3>{escape(title)}</h3><p>{escape(text)}</p></li>'
            for title, text in words.pop("cards")
        )
        template = Template((_TEMPLATES / "page.html").read_text("utf-8"))
        page = template.substitute(
            {key: escape(text) for key, text in words.items()}, cards=cards, icon=kind["icon"], voice=kind["voice"]
        )
        return cls(page, (_TEMPLATES / "style.css").read_text("utf-8"))

    @classmethod
    def in_workspace(cls) -> Self | None:
        """None if there is no site, or one that this script did not make."""
        try:
            site = cls(_PAGE.read_text("utf-8"), _STYLE.read_text("utf-8"))
        except (FileNotFoundError, UnicodeDecodeError):
            return None
        return site if site.look and 'data-slot="name"' in site.page else None

    @property
    def look(self) -> tuple[str, ...]:
        """Its colour and theme."""
        match = _PALETTE.search(self.style)
        return match.groups() if match else ()

    def paint(self, colour: str, theme: str) -> None:
        properties = "".join(f"  --{name}: {value};\n" for name, value in palette(colour, theme).items())
        block = f"/* palette: {colour}, {theme} */\n:root {{\n  color-scheme: {theme};\n{properties}}}"
        self.style = _PALETTE.sub(block, self.style, count=1)

    def fill(self, slot: str, text: str) -> None:
        element = rf'(data-slot="{slot}")(?: class="blank")?>[^<]*'
        self.page = re.sub(element, lambda match: f"{match[1]}>{escape(text)}", self.page)

    def save(self) -> None:
        _PAGE.write_text(self.page, "utf-8")
        _STYLE.write_text(self.style, "utf-8")
