"""The manual's examples run, and its links and commands lead somewhere."""

import re
import shlex

import pytest
import typer
from helpers import ROOT

from domino_env.cli import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    found = re.findall(rf"(<!-- not run -->\n)?```(?:{language})\n(.*?)```", page.read_text(), re.S)
    return [code for skipped, code in found if not skipped]


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), names)


@each_page
def test_commands_parse(page):
    commands = typer.main.get_command(app).commands
    for code in blocks(page, "sh|bash|console"):
        for line in re.findall(r"\bdomino-env ([a-z].*)", code.replace("\\\n", " ")):
            name, *arguments = shlex.split(re.split(r" [|<>&]", line)[0], comments=True)
            commands[name].make_context(name, arguments)


@each_page
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
