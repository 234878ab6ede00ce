"""The book as Markdown, HTML, EPUB and DOCX. Each is a template, or a zip of them, filled from one layout."""

import re
from collections.abc import Callable
from functools import cache
from io import BytesIO
from typing import TYPE_CHECKING
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from msgspec import Struct

from handlers.memoir.book.layout import lay_out
from handlers.memoir.book.manuscript import Manuscript

if TYPE_CHECKING:
    from jinja2 import Environment

EPUB = "application/epub+zip"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

_EPUB_PARTS = {
    "META-INF/container.xml": "epub/container.xml",
    "book/package.opf": "epub/package.opf",
    "book/style.css": "text.css",
    "book/title.xhtml": "epub/title.xhtml",
    "book/contents.xhtml": "epub/contents.xhtml",
}
_DOCX_PARTS = {
    "[Content_Types].xml": "docx/content-types.xml",
    "_rels/.rels": "docx/package.rels",
    "docProps/core.xml": "docx/core.xml",
    "word/_rels/document.xml.rels": "docx/document.rels",
    "word/document.xml": "docx/document.xml",
    "word/footer.xml": "docx/footer.xml",
    "word/settings.xml": "docx/settings.xml",
    "word/styles.xml": "docx/styles.xml",
}
# What means something anywhere, then what opens a list or a rule at the start of a line.
_MARKDOWN_SYNTAX = re.compile(r"([\\`*_\[\]<>&#|~$]|^[-+=])|^(\d+)([.)])")


class Format(Struct, frozen=True):
    media_type: str
    render: Callable[[Manuscript], bytes]


def _markdown(manuscript: Manuscript) -> bytes:
    return _filled("book.md", book=lay_out(manuscript))


def _html(manuscript: Manuscript) -> bytes:
    return _filled("book.html", book=lay_out(manuscript))


def _epub(manuscript: Manuscript) -> bytes:
    book = lay_out(manuscript)
    parts = {path: _filled(template, book=book) for path, template in _EPUB_PARTS.items()}
    for chapter in book.chapters:
        parts[f"book/{chapter.anchor}.xhtml"] = _filled("epub/chapter.xhtml", book=book, chapter=chapter)
    return _zipped({"mimetype": EPUB.encode(), **parts})


def _docx(manuscript: Manuscript) -> bytes:
    book = lay_out(manuscript)
    return _zipped({path: _filled(template, book=book) for path, template in _DOCX_PARTS.items()})


def _zipped(parts: dict[str, bytes]) -> bytes:
    """The entries are undated, so the same book gives the same bytes."""
    archive = BytesIO()
    with ZipFile(archive, "w") as zipped:
        for path, content in parts.items():
            # A reader knows an EPUB by finding its `mimetype` first, and uncompressed.
            zipped.writestr(ZipInfo(path), content, ZIP_STORED if path == "mimetype" else ZIP_DEFLATED)
    return archive.getvalue()


def _filled(template: str, **values: object) -> bytes:
    return _templates().get_template(template).render(values).encode()


@cache
def _templates() -> "Environment":
    import jinja2  # late: the server starts without it

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("handlers.memoir.book"),
        autoescape=jinja2.select_autoescape(disabled_extensions=["md"], default=True),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["literal"] = _literal_in_markdown
    return templates


def _literal_in_markdown(line: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\2\\\1\3", line)


FORMATS: dict[str, Format] = {
    "md": Format("text/markdown", _markdown),
    "html": Format("text/html", _html),
    "epub": Format(EPUB, _epub),
    "docx": Format(DOCX, _docx),
}
