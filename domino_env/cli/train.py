"""`domino-env train`: self-play, or MaskablePPO."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from domino_env._io.signals import termination_as_ctrl_c
from domino_env._values import fields_of, fold, located, one_of
from domino_env.cli.options import (
    PlayersOption,
    RulesOption,
    SeedOption,
    SetOption,
    read_settings,
    rule_changes,
)
from domino_env.errors import InvalidConfig
from domino_env.rules import Rules, RulesLike, as_rules

if TYPE_CHECKING:
    from domino_env.learn import TrainingConfig
    from domino_env.learn.runs import RunFolder

_RUNS = Path("runs")

MinutesOption = Annotated[
    float | None, typer.Option(metavar="M", help="How long to train.  [default: 1]")
]
NetworkOption = Annotated[
    str | None,
    typer.Option(metavar="MODULE:CLASS", help="A torch network of your own, in place of ours."),
]
TuneOption = Annotated[
    list[str] | None,
    typer.Option("--with", metavar="SETTING=VALUE", help="Change one training setting."),
]


def train(
    config: Annotated[
        str | None, typer.Argument(help="A training config, or the name of a shipped one.")
    ] = None,
    rules: RulesOption = None,
    players: PlayersOption = None,
    settings: SetOption = None,
    matches: Annotated[
        bool, typer.Option("--matches", help="Play whole matches to win, not rounds for points.")
    ] = False,
    minutes: MinutesOption = None,
    seed: SeedOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run's folder.  [default: runs/run-N]")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the run in --out, for M more minutes.")
    ] = False,
    algo: Annotated[str | None, typer.Option(help="ppo or maskable-ppo.  [default: ppo]")] = None,
    device: Annotated[str | None, typer.Option(help="cpu or cuda.  [default: cpu]")] = None,
    network: NetworkOption = None,
    tuning: TuneOption = None,
) -> None:
    """Train a bot by self-play."""
    from domino_env import learn
    from domino_env.learn.config import MAY_NAME_CODE
    from domino_env.learn.process_group import is_follower
    from domino_env.learn.runs import RunFolder, numbered_folder

    if resume and out is None:
        raise InvalidConfig("--resume needs the run's folder: give --out DIR")
    flags = {"minutes": minutes, "seed": seed, "device": device}
    changes = {fold(name): value for name, value in read_settings(tuning, "--with").items()}
    given = flags | {"network": network}
    changes |= {name: value for name, value in given.items() if value is not None}
    code = {name: value for name, value in changes.items() if name in MAY_NAME_CODE}
    if config is not None or not (resume and out) or is_follower():
        base = learn.TrainingConfig.from_file(config, **code) if config else learn.TrainingConfig()
    else:
        trained_by, base = _earlier_run(RunFolder(out))
        algo = algo or trained_by
    algo = one_of(algo or "ppo", ("ppo", "maskable-ppo"), "algorithm")
    wanted = _with_games(base, rules, rule_changes(players, settings), matches).replace(**changes)
    if is_follower():
        out = out or _RUNS  # which it never touches
    with nullcontext(out) if out else numbered_folder(_RUNS) as path, _interruptible(path, code):
        if algo == "maskable-ppo":
            with located("maskable-ppo"):
                fields_of(changes, (*flags, "observation_version"))
            saved = _train_maskable_ppo(wanted, path, resume)
        elif resume:
            saved = learn.resume(path, **changes, games=wanted.games)
        else:
            saved = learn.train(wanted, path)
    if not is_follower():
        print(f"Saved {saved}")


@contextmanager
def _interruptible(path: Path, settings: dict[str, Any]) -> Iterator[None]:
    """Say what Ctrl-C or SIGTERM leaves. `settings` that name code must be given again."""
    from domino_env.bots.loading import is_code
    from domino_env.learn.runs import RunFolder, Stopped

    again = [
        f"--with={name}={text}"
        for name, text in settings.items()
        if any(map(is_code, text.split()))
    ]
    folder, go_on = RunFolder(path), shlex.join(["--resume", "--out", str(path), *again])
    try:
        with termination_as_ctrl_c():
            yield
    except Stopped:
        print(f"Stopped and saved. Go on with {go_on}", file=sys.stderr)
        raise
    except KeyboardInterrupt:
        resumable = folder.checkpoint.exists() or folder.bot.exists()
        earlier = f" Go on from the last checkpoint with {go_on}" if resumable else ""
        print(f"Stopped without saving.{earlier}", file=sys.stderr)
        raise


def _earlier_run(folder: "RunFolder") -> tuple[str, "TrainingConfig"]:
    """The algorithm and the settings of a run to resume. MaskablePPO leaves only its bot."""
    from domino_env._networks.files import BotFile
    from domino_env.learn import TrainingConfig, TrainingGame

    if folder.bot.exists() and not folder.checkpoint.exists():
        bot = BotFile.read(folder.bot)
        if bot.training.get("algo") == "maskable-ppo":
            games = tuple(TrainingGame(rules, matches=rules.target > 0) for rules in bot.rules)
            return "maskable-ppo", TrainingConfig(games=games)
    return "ppo", folder.read().config


def _with_games(
    config: "TrainingConfig", rules: str | None, fields: dict[str, Any], matches: bool
) -> "TrainingConfig":
    """`config` with the command line's rules in place of its own, or laid over them."""
    from domino_env.learn.config import RANDOM, TrainingGame

    games = config.games
    if rules is not None:
        named = rules if fold(rules) == RANDOM and not fields else as_rules(rules, **fields)
        games = (TrainingGame(named, len(games) == 1 and games[0].matches),)
    changed = [
        TrainingGame(_changed(game.rules, fields), game.matches or matches, game.weight)
        for game in games
    ]
    return config.replace(games=changed)


def _changed(rules: RulesLike, fields: dict[str, Any]) -> RulesLike:
    """Rules that are a preset change as one, so that `--players` brings its own hand size."""
    if not isinstance(rules, Rules):
        return rules
    preset = next((name for name in Rules.presets() if Rules.preset(name) == rules), None)
    return as_rules(preset or rules, **fields)


def _train_maskable_ppo(config: "TrainingConfig", out: Path, resume: bool) -> Path:
    from domino_env.learn.ppo import find_device
    from domino_env.learn.sb3.training import train_maskable_ppo

    rules = config.games[0].played
    if rules is None or len(config.games) > 1:
        raise InvalidConfig("maskable-ppo trains on one game: give --rules")
    device = str(find_device(config.device))
    return train_maskable_ppo(
        rules,
        out,
        minutes=config.minutes,
        seed=config.seed,
        resume=resume,
        device=device,
        observation_version=config.version_read,
    )
