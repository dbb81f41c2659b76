import itertools
import re
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.docs.pages import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *(page for room in ("docs", "examples") for page in (ROOT / room).rglob("*.md"))])


def parse(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    """The file and the anchor of each link or picture that stays inside the repository."""
    inline = [child for token in parse(page) for child in token.children or ()]
    found = [urlsplit(address) for each in inline if (address := each.attrGet("href") or each.attrGet("src"))]
    return {((page.parent / to.path).resolve() if to.path else page, to.fragment) for to in found if not to.scheme}


def anchors(page):
    """As GitHub makes them: a repeated heading gets a number."""
    tokens, made = parse(page), []
    for before, token in itertools.pairwise(tokens):
        if before.type == "heading_open":
            made.append(re.sub(r"[^\w -]", "", token.content.lower()).replace(" ", "-"))
    return {f"{name}-{count}" if (count := made[:place].count(name)) else name for place, name in enumerate(made)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    found = links(page)
    assert [file for file, _ in found if not file.exists()] == []
    known = {file: anchors(file) for file in {file for file, anchor in found if anchor}}
    assert [f"{file.name}#{anchor}" for file, anchor in found if anchor and anchor not in known[file]] == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - {file for file, _ in links(ROOT / "README.md")} == {ROOT / "README.md"}
