"""The commands that make bots: `train`, `plot` and `convert`."""

import json
import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from domino_env._util.console import termination_as_ctrl_c
from domino_env._util.files import check_writable, write_atomically
from domino_env._util.validation import fold, one_of
from domino_env.cli.options import (
    PlayersOption,
    RulesOption,
    SeedOption,
    SetOption,
    read_rules,
    read_settings,
)
from domino_env.errors import DominoError, InvalidConfig
from domino_env.rules.rules import Rules, as_rules, name_of_game, varied

if TYPE_CHECKING:
    from domino_env.learn import TrainingConfig, TrainingGame
    from domino_env.learn.runs import RunFolder

_RUNS = Path("runs")

MatchesOption = Annotated[
    bool, typer.Option("--matches", help="Play whole matches to win, not rounds for points.")
]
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
    matches: MatchesOption = False,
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
    teacher: Annotated[
        str | None, typer.Option(metavar="BOT", help="Learn to play as this bot does.")
    ] = None,
    tuning: TuneOption = None,
) -> None:
    """Train a bot by self-play, or from a teacher."""
    from domino_env import learn
    from domino_env.bots.loading import own_game
    from domino_env.learn.config import MAY_NAME_CODE
    from domino_env.learn.process_group import is_follower
    from domino_env.learn.runs import RunFolder, numbered_folder

    if resume and out is None:
        raise InvalidConfig("--resume needs the run's folder: give --out DIR")
    flags = {"minutes": minutes, "seed": seed, "device": device}
    changes = read_settings(tuning, "--with", **flags, network=network, teacher=teacher)
    code = {name: value for name, value in changes.items() if name in MAY_NAME_CODE}
    fields = read_settings(settings, "--set", players=players)
    if rules is not None and "games" in changes:
        raise InvalidConfig("both --rules and --with games name the games: keep one")
    if config is not None:
        base = learn.TrainingConfig.from_file(config, **code)
    elif resume and out and not is_follower():
        trained_by, base = _earlier_run(RunFolder(out))
        algo = algo or trained_by
    else:
        base = learn.TrainingConfig(**code)
        if (model := base.start_from or base.teacher) and rules is None:
            base = base.replace(games=[own_game([model])])
    algo = one_of(algo or "ppo", ("ppo", "maskable-ppo"), "algorithm")
    games = base.replace(games=changes.pop("games", base.games)).games
    wanted = base.replace(**changes, games=_games(games, rules, fields, matches))
    from_file = _unusual(base) - {"games", *changes} if config else set()
    if is_follower():
        out = out or _RUNS  # which it never touches
    with nullcontext(out) if out else numbered_folder(_RUNS) as path, _interruptible(path, code):
        if algo == "maskable-ppo":
            if unused := sorted({*changes, *from_file} - {*flags, "observation_version"}):
                raise InvalidConfig(f"maskable-ppo has no setting {unused[0]}: leave it out")
            saved = _train_maskable_ppo(wanted, path, resume)
        elif resume:
            if from_file and not is_follower():
                _check_unchanged(wanted.checked(), RunFolder(path).read().config, from_file)
            saved = learn.resume(path, **changes, games=wanted.games)
        else:
            saved = learn.train(wanted, path)
    if not is_follower():
        print(f"Trained on {_in_words(wanted.games)}", file=sys.stderr)
        print(f"Saved {saved}")


def _in_words(games: Sequence["TrainingGame"]) -> str:
    names = dict.fromkeys(
        f"{name_of_game(game.rules)} for {game.rules.players} players"
        if isinstance(game.rules, Rules)
        else "random mixes"
        for game in games
    )
    return ", ".join(names) if len(names) <= 3 else f"{len(names)} games"


@contextmanager
def _interruptible(path: Path, settings: dict[str, Any]) -> Iterator[None]:
    """Say what Ctrl-C or SIGTERM leaves. `settings` that name code must be given again."""
    from domino_env.learn.runs import RunFolder, Stopped

    again = [
        f"--with={name}={value if isinstance(value, str) else json.dumps(value)}"
        for name, value in settings.items()
        if _names_code(value)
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


def _names_code(setting: Any) -> bool:
    """A setting is a list or a table of bots, a table as text, or bots with spaces between."""
    from domino_env.bots.loading import is_code

    if isinstance(setting, str):
        setting = [setting] if setting.lstrip().startswith("{") else setting.split()
    return any(map(is_code, setting))


def _earlier_run(folder: "RunFolder") -> tuple[str, "TrainingConfig"]:
    """The algorithm and the settings of a run to resume. MaskablePPO leaves only its bot."""
    from domino_env.learn import TrainingConfig, TrainingGame
    from domino_env.networks.files import BotFile

    if folder.bot.exists() and not folder.checkpoint.exists():
        bot = BotFile.read(folder.bot)
        if bot.training.get("algo") == "maskable-ppo":
            games = tuple(TrainingGame(rules, matches=rules.target > 0) for rules in bot.rules)
            return "maskable-ppo", TrainingConfig(games=games)
    return "ppo", folder.read().config


def _games(
    games: Sequence["TrainingGame"], rules: str | None, fields: dict[str, Any], matches: bool
) -> list["TrainingGame"]:
    """The command line's rules in place of a config's `games`, or laid over them."""
    from domino_env.learn.config import RANDOM, TrainingGame

    if rules is not None:
        named = rules if fold(rules) == RANDOM and not fields else as_rules(rules, **fields)
        return [TrainingGame(named, matches or (len(games) == 1 and games[0].matches))]
    if fields and not any(game.played for game in games):
        raise InvalidConfig("random mixes choose their own rules: leave out --players and --set")
    return [
        TrainingGame(
            varied(game.rules, **fields) if isinstance(game.rules, Rules) else game.rules,
            game.matches or matches,
            game.weight,
        )
        for game in games
    ]


def _unusual(config: "TrainingConfig") -> set[str]:
    """The settings that are not at their defaults."""
    return {name for name, usual in vars(type(config)()).items() if getattr(config, name) != usual}


def _check_unchanged(wanted: "TrainingConfig", run: "TrainingConfig", names: set[str]) -> None:
    """A resumed run keeps its own settings, so a config that differs would be ignored."""
    for name in sorted(names - {"minutes", "updates"}):
        if getattr(wanted, name) != getattr(run, name):
            raise InvalidConfig(
                f"the config has {name} = {getattr(wanted, name)}, and the run has "
                f"{getattr(run, name)}: leave the config out, and make any change with --with"
            )


def _train_maskable_ppo(config: "TrainingConfig", out: Path, resume: bool) -> Path:
    from domino_env.learn.ppo import find_device
    from domino_env.learn.sb3.self_play import train_maskable_ppo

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


_ROUNDS = 20_000


def plot(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .png, .svg or .pdf.")],
    x: Annotated[str, typer.Option("--x", help="decisions, update or minutes.")] = "decisions",
    y: Annotated[
        str | None,
        typer.Option(
            "--y",
            help="points, win_rate, rating, edge, or any figure of updates.jsonl.  "
            "[default: win_rate for runs on matches, or else points]",
        ),
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="BOT", help="Rate the runs' snapshots against this bot.")
    ] = None,
    rounds: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Rounds for each snapshot.  [default: 20000]"),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that is no plot.")] = False,
) -> None:
    """Draw learning curves. Runs that differ only in seed become a mean and a band."""
    from domino_env.export.checking import earlier_output
    from domino_env.learn.plots import (
        AXES,
        EVALUATED,
        FORMATS,
        MAKER,
        RunFigures,
        aim_of,
        draw_curves,
    )

    kind, x, y = out.suffix.lower()[1:], one_of(x, AXES, "x axis"), y and fold(y)
    if kind not in FORMATS:
        raise DominoError(f"{out} must end in .png, .svg or .pdf")
    if (earlier := earlier_output(out)) and MAKER.encode() not in earlier and not force:
        raise DominoError(f"{out} is not an earlier plot: choose another --out, or add --force")
    folders = {path.resolve(): path for path in runs}.values()  # one named twice is not two seeds
    if against is None:
        if rounds is not None:
            raise DominoError("--rounds is for rating snapshots: give --against BOT too")
        read = [RunFigures.read(path, x, y) for path in folders]
    else:
        y = y and one_of(y, EVALUATED, "figure of a snapshot")
        read = [RunFigures.of_snapshots(path, against, rounds or _ROUNDS) for path in folders]
    write_atomically(out, draw_curves(read, x, y or aim_of(read), kind))
    print(f"Wrote {out}")


def convert(
    model: Annotated[Path, typer.Argument(help="The zip that model.save() wrote.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="The bot file.  [default: MODEL.safetensors]"),
    ] = None,
    rules: Annotated[
        str | None,
        typer.Option(metavar="PRESET_OR_FILE", help="The game that it trained on, to record."),
    ] = None,
    players: PlayersOption = None,
    settings: SetOption = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing file.")] = False,
) -> None:
    """Turn a Stable-Baselines3 model into a bot file."""
    from domino_env.learn.sb3 import conversion

    target = conversion.bot_path(out or f"{str(model).removesuffix('.zip')}.safetensors")
    if os.path.lexists(target) and not force:
        raise DominoError(f"{target} already exists: choose another --out, or add --force")
    check_writable(target)
    named = rules or settings or players is not None
    trained_on = read_rules(rules, players, settings) if named else None
    print(f"Wrote {conversion.convert(model, target, trained_on)}")
