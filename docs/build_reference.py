"""Write reference.md from the docstrings and the commands' help: python docs/build_reference.py

Griffe reads the source without importing it. A warning from it is an error, and so is a public
name or an option with nothing said about it.
"""

import ast
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe
import typer

from domino_env.cli import app

PAGE = Path(__file__).resolve().with_name("reference.md")
MODULES = "", ".bots", ".arena", ".render", ".export", ".learn", ".learn.sb3", ".openspiel"
# These classes have other members that only the package itself should use.
PUBLIC = {
    "Exploitation": "hands",
    "NetworkBot": "choose probabilities value choose_batch evaluate features observation_version",
    "SymmetricNetwork": "forward save",
    "SymmetricPolicy": "",
    "DominoesVecEnv": "seed action_masks states set_attr",
    "TrainingConfig": "from_dict from_file replace to_dict",
    "TrainingGame": "",
    "env": "state",
    "parallel_env": "state",
}
HEAD = """\
# Reference

This page lists every command and every public name. `make reference` writes it from the commands'
help and the docstrings, so change those and not this page. Every parameter of a dataclass
is also an attribute, and the source has the types.
"""


class Strict(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        raise SystemExit(record.getMessage())


def prose(text: str | None, subject: str) -> str:
    if not text:
        raise SystemExit(f"{subject} is public, so it needs a docstring or help")
    return " ".join(text.split())


def row(name: str, text: str) -> str:
    return "| {} | {} |".format(*(cell.replace("|", r"\|") for cell in (name, text)))


def spelling(option: Any) -> str:
    if option.param_type_name == "argument":
        return str(option.metavar or option.name.upper())
    value = "" if option.is_flag else f" {option.metavar or option.name.upper()}"
    return " / ".join([*option.opts, *option.secondary_opts]) + value


def option_row(option: Any) -> str:
    text = prose(option.help, spelling(option))
    if option.required:
        text += " Required."
    elif option.default is not None and not getattr(option, "is_flag", False):
        text += f" [default: {option.default}]"
    return row(f"`{spelling(option)}`", text)


def commands() -> Iterator[str]:
    """An option that means the same in several commands is described once."""
    found = typer.main.get_command(app).commands  # type: ignore[attr-defined]
    rows = [option_row(option) for command in found.values() for option in command.params]
    shared = [each for each in dict.fromkeys(rows) if rows.count(each) > 1 and "`--" in each]
    yield from ("## Commands", "", "| in several commands | meaning |", "|---|---|", *shared)
    for name, command in found.items():
        own = [line for line in map(option_row, command.params) if line not in shared]
        also = [f"`{it.opts[0]}`" for it in command.params if option_row(it) in shared]
        text = prose(command.help, name) + f" It also takes {', '.join(also)}." * bool(also)
        yield from ("", f"### `domino-env {name}`", "", text, "")
        yield from ("| argument | meaning |", "|---|---|", *own)


def call(name: str, thing: Any) -> str:
    """The name and its parameters, without their types."""
    if not (thing.is_function or "__init__" in thing.members):
        return name
    parts: list[str] = []
    for each in thing.parameters:
        if each.name in ("self", "cls") or each.name.startswith("_"):
            continue
        stars = {"variadic positional": "*", "variadic keyword": "**"}.get(each.kind.value, "")
        if each.kind.value == "keyword-only" and not any(it.startswith("*") for it in parts):
            parts.append("*")
        default = "" if stars or each.default is None else f"={plain(each.default)}"
        parts.append(stars + each.name + default)
    return f"{name}({', '.join(parts)})"


def plain(default: object) -> str:
    """A literal as it is, and anything else as an ellipsis."""
    try:
        return repr(ast.literal_eval(str(default)))
    except ValueError:
        return "..."


def members(name: str, thing: Any) -> Iterator[str]:
    """A row for each public member that has a docstring."""
    keys = PUBLIC[name].split() if name in PUBLIC else thing.members
    for key in keys:
        if not key.startswith("_") and (member := thing.all_members[key]).docstring:
            yield row(f"`{name}.{call(key, member)}`", prose(member.docstring.value, key))


def defined(thing: Any) -> Any:
    """What an imported name, or another name for a class, stands for."""
    thing = thing.final_target if thing.is_alias else thing
    return thing.parent[str(thing.value)] if thing.is_attribute else thing


def names() -> Iterator[str]:
    package, told = griffe.load("domino_env", search_paths=[PAGE.parent.parent]), dict[str, str]()
    for suffix in MODULES:
        module = package[suffix[1:]] if suffix else package
        yield from ("", f"## `domino_env{suffix}`", "", "| name | meaning |", "|---|---|")
        for name in map(str, module.exports or ()):
            thing = defined(module[name])
            if thing.path in told:
                yield row(f"`{name}`", f"The same as `{told[thing.path]}`.")
                continue
            told[thing.path] = f"{module.path}.{name}"
            text = prose(thing.docstring and thing.docstring.value, thing.path)
            yield row(f"**`{call(name, thing)}`**", text)
            if thing.is_class:
                yield from members(name, thing)


def reference() -> str:
    logging.getLogger("griffe").handlers = [Strict(logging.WARNING)]
    return "\n".join([HEAD, *commands(), *names()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
