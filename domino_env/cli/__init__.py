"""The `domino-env` command. Each command imports what it needs as it runs, to keep help quick."""

import sys
from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand

from domino_env import __version__
from domino_env.cli import arena, front_ends, games, training
from domino_env.errors import DominoError

__all__ = ["main"]

# The extra that installs each optional module.
_EXTRAS = {
    **dict.fromkeys(("torch", "stable_baselines3", "sb3_contrib", "tensorboard"), "train"),
    **dict.fromkeys(("matplotlib", "onnx", "onnxruntime", "onnxscript"), "train"),
    **dict.fromkeys(("anyio", "starlette", "uvicorn"), "serve"),
}


class _Command(TyperCommand):
    """Refuses a repeated option that takes one value, where Typer would keep only the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args([*args])
        for option, count in Counter[Any](given).items():
            if count > 1 and not (option.multiple or option.is_flag):
                raise DominoError(f"{option.opts[0]} is given {count} times: keep one")
        return super().parse_args(ctx, args)


app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    training.train,
    arena.compare,
    arena.crossplay,
    arena.exploit,
    arena.dataset,
    training.plot,
    training.convert,
    front_ends.export,
    front_ends.bot,
    front_ends.serve,
    games.play,
    games.replay,
    games.analyse,
    games.rules,
    arena.bench,
):
    app.command(cls=_Command)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Train, compare, export and play dominoes bots."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake gives one message on standard error, and status 2."""
    try:
        app(arguments, prog_name="domino-env")
    except DominoError as error:
        _fail(str(error))
    except ModuleNotFoundError as error:
        extra = _EXTRAS.get((error.name or "").partition(".")[0])
        if extra is None:
            raise
        _fail(f'this needs the {extra} extra: in the project, run pip install ".[{extra}]"')


def _fail(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)
