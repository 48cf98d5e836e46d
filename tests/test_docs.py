"""The manual's examples run, its links lead somewhere, and its written pages are fresh."""

import json
import re
import runpy
import shlex

import pytest
import typer
from helpers import ROOT

from domino_env import Game, PlayerView
from domino_env.cli import app

README, DOCS = ROOT / "README.md", ROOT / "docs"
PAGES = [README, *sorted(DOCS.glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```(?:{language})\n(.*?)```", page.read_text(), re.S)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    example = r"```python\n(.*?)```(?:\n\n```text\n(.*?)```)?"
    for code, shown in re.findall(example, page.read_text(), re.S):
        exec(compile(code, page.name, "exec"), names)
        printed = capsys.readouterr().out
        assert printed == shown or not shown


def test_json_examples_are_records_or_positions():
    examples = [json.loads(text) for page in PAGES for text in blocks(page, "json")]
    assert examples
    for each in examples:
        if "rounds" in each:
            assert Game.from_record(each).over
        else:
            assert PlayerView.from_dict(each).on_turn


@each_page
def test_commands_parse(page):
    commands = typer.main.get_command(app).commands
    inline = re.findall(r"`(domino-env [^`]* --[^`]*)`", prose(page).replace("\n", " "))
    for code in blocks(page, "sh|bash|console") + inline:
        for line in re.findall(r"\bdomino-env ([a-z].*)", code.replace("\\\n", " ")):
            name, *arguments = shlex.split(re.split(r" [|<>&]", line)[0], comments=True)
            commands[name].make_context(name, arguments)


@each_page
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"](docs/{page.name})" not in prose(README)] == []


def test_the_reference_builds_without_a_warning_and_is_fresh():
    built = runpy.run_path(str(DOCS / "build_reference.py"))["reference"]()
    assert built == (DOCS / "reference.md").read_text(), "run: make reference"


def test_the_readmes_figures_stand_in_the_results():
    section = prose(README).split("## Figures\n")[1].split("\n#")[0]
    figures = re.findall(r"\| ([+\d][^|]*) \|$", section, re.M)
    results = (DOCS / "results.md").read_text()
    assert figures
    assert [figure for figure in figures if f"| {figure} " not in results] == []


def test_a_benchmark_writes_its_own_section_and_no_other():
    script = runpy.run_path(str(ROOT / "benchmarks" / "results.py"))
    page = (DOCS / "results.md").read_text()
    assert set(re.findall(r"<!-- (\w+) -->", page)) == set(script["SECTIONS"])
    for name, command in script["SECTIONS"].items():
        assert (ROOT / "benchmarks" / command.split()[0]).exists()
        marker = re.compile(f"<!-- /?{name} -->")
        before, inside, after = marker.split(script["filled"](page, name, "| 1 |"))
        assert inside.startswith("\n| 1 |\n\nMeasured with version")
        assert [before, after] == marker.split(page)[::2]
