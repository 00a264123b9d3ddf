"""The manual's links lead somewhere, and it names no setting or option that Leafset lacks."""

import re
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from leafset_cli.main import app
from leafset_platform.settings import Backends, Settings

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def links(page):
    """The file and the anchor of each link or image that stays within the project."""
    for block in blocks(page):
        for token in block.children or ():
            address = token.attrGet("href") or token.attrGet("src")
            if address and not (parts := urlsplit(address)).scheme:
                yield (page.parent / parts.path).resolve() if parts.path else page, parts.fragment


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens = blocks(page)
    headings = (tokens[at + 1] for at, each in enumerate(tokens) if each.type == "heading_open")
    return {re.sub(r"[^\w -]", "", each.content.lower()).replace(" ", "-") for each in headings}


def options_of(command):
    own = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    return own.union(*map(options_of, getattr(command, "commands", {}).values()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) <= {target for target, _ in links(PAGES[0])}


def test_the_pages_that_the_code_mentions_exist():
    folders = ("benchmarks", "deploy", "scripts", "services", "shared", "tests")
    sources = [ROOT / "Makefile", ROOT / "docker-compose.yml"] + [
        path
        for folder in folders
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".sh", ".yml") and "node_modules" not in path.parts
    ]
    text = "".join(path.read_text("utf-8") for path in sources)
    mentioned = {ROOT / name for name in re.findall(r"docs/[\w/]+\.md", text)}
    assert mentioned
    assert mentioned <= set(PAGES)


def test_every_setting_is_described():
    page = (ROOT / "docs" / "settings.md").read_text("utf-8")
    names = [name.upper() for group in (Settings, Backends) for name in group.model_fields]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_the_commands_have_the_options_that_the_manual_names():
    # The benchmarks have options of their own.
    text = "".join(page.read_text("utf-8") for page in PAGES if page.name != "benchmarks.md")
    named = set(re.findall(r"`(--[a-z-]+)", text))
    for line in re.findall(r"\bleafset [^`\n]+", text):
        named.update(re.findall(r" (--[a-z-]+)", line))
    assert named - options_of(get_command(app)) <= {"--help"}
