"""The docs point only at what exists."""

import re
from pathlib import Path
from textwrap import indent

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("README*.md"), *sorted(ROOT.glob("docs/*.md"))]
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_architecture_page_names_real_files():
    named = re.findall(r"`(\w+/[\w/.-]*)`", ARCHITECTURE)
    assert named
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_its_samples_are_the_products_own_code():
    samples = re.findall(r"```python\n# (\S+)\n(.*?)```", ARCHITECTURE, re.S)
    assert len(samples) == ARCHITECTURE.count("```python")
    for path, sample in samples:
        source = (ROOT / path).read_text()
        for part in sample.split("\n\n\n"):
            assert any(indent(part, "    " * depth) in source for depth in range(4)), part
