"""A bot as a folder of plain ES modules: those in `js/`, and two of data that are written here."""

import base64
import dataclasses
import json
import math
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from domino_env import _positions
from domino_env._engine.foresight import DRAWN, POINTS_UNIT, SCORING_ODDS
from domino_env._engine.intrinsics import CEILING
from domino_env._engine.observation import v1, v2
from domino_env._engine.positions import MAX_SCORE
from domino_env._io.files import PathLike, shipped, write_atomically
from domino_env._kernels.network.forward import MAX_SUM
from domino_env._networks.files import BotFile
from domino_env._networks.flat import Flat
from domino_env._networks.router import SpecialistRouter
from domino_env._networks.symmetric import Floats
from domino_env._observations import rules_columns
from domino_env._options.option import Option
from domino_env._options.table import CHOICES, MAX_PIP, OPTIONS, RANGES
from domino_env._values import located
from domino_env.bots.loading import BotSpec
from domino_env.errors import DominoError, InvalidBot
from domino_env.export.checking import (
    Exported,
    check_network,
    difference,
    earlier_output,
    inputs_of,
    sample_views,
)
from domino_env.export.source import read_source
from domino_env.game import Game
from domino_env.rules import Rules, RulesLike, as_rules
from domino_env.view import PlayerView

FORMAT = 1
_POSITIONS = 400
_STAMP = "// Written by domino-env export."
_STAMPED = ("weights.mjs", "constants.mjs")
# Weights are stored as 24-bit fractions of their tensor's largest. That is nearly as exact as
# float32, and in base 64 it takes no more room than float32 does in binary.
_STEPS = 2**23 - 1

_CHECK = """
import { readFileSync } from "node:fs";
import { evaluate, observe } from "./bot.mjs";
const answer = (asked) => ({ ...evaluate(asked), observation: [...observe(asked).observation] });
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(answer)));
"""


def export_js(bot: BotSpec, out: PathLike, rules: RulesLike | None = None) -> Exported:
    """Write a folder whose `bot.mjs` plays as `bot` does, in browsers and in Node.

    With `rules`, it plays only games with their set and number of actions.
    """
    chosen = None if rules is None else as_rules(rules)
    folder = Path(out)
    code = {path.name: path.read_text("utf-8") for path in shipped("export/js").iterdir()}
    code["bot.d.mts"] = code["bot.d.mts"].replace("  // options\n", _rules_type())
    _check_room(folder, code)
    if chosen and (unshown := v1.unshown(chosen)):
        raise DominoError(f"JavaScript cannot play {unshown}: export to ONNX, or use serve")
    source, router = read_source(bot, chosen)
    router = SpecialistRouter(
        router.general, tuple(each for each in router.specialists if each.observation_version == 1)
    )
    if router.observation_version != 1:
        raise InvalidBot("JavaScript has only observation version 1: export to ONNX, or use serve")
    games = [chosen] if chosen else _games_of(router.general)
    samples = [sample_views(each, math.ceil(_POSITIONS / len(games))) for each in games]
    only = games[0] if chosen or isinstance(router.general.architecture, Flat) else None
    specialists = [
        _pack_network(each) | {"games": [_signature(game) for game in each.rules]}
        for each in router.specialists
    ]

    # The stamped files go first, so that an export that is cut short is still known for one.
    files = {"constants.mjs": _module(_constants() | {"EXAMPLE": _example(samples[0])})}
    files["weights.mjs"] = _module(
        {
            "FORMAT": FORMAT,
            "TEMPERATURE": source.temperature,
            "FITS": _fits(only),
            "NETWORK": _pack_network(router.general),
            "SPECIALISTS": specialists,
        }
    )
    files |= code
    node = shutil.which("node")
    largest = (
        _check_in_node(node, files, router, samples) if node else _check_weights(router, samples)
    )
    for name, text in files.items():
        write_atomically(folder / name, text)
    paths = tuple(folder / name for name in sorted(files))
    return Exported(paths, node and "Node", sum(map(len, samples)), largest)


def _signature(rules: Rules) -> list[float]:
    return list(Game(rules, seed=0).view(0).observation()[rules_columns(1)].tolist())


def _games_of(network: BotFile) -> list[Rules]:
    """Rules that between them try all that the network plays."""
    presets = [Rules.preset(name) for name in sorted(Rules.presets(), key=len)]
    presets += [Rules.preset(name, players) for name in ("draw", "cross") for players in (3, 4)]
    sets = [
        Rules(max_pip=max_pip, hand_size=max_pip, layout=layout)
        for max_pip in range(2, MAX_PIP + 1)
        for layout in ("line", "spinner")
    ]
    known = dict.fromkeys([*network.rules[:1], *presets, *sets])
    if games := [rules for rules in known if not network.misfit(rules)]:
        return games
    raise InvalidBot(f"the bot fits no rules: {network.misfit(Rules())}")


def _example(views: list[PlayerView]) -> dict[str, Any]:
    """An early position with a choice to make, and only the rules that differ from the defaults."""
    view = min(views, key=lambda view: (len(view.legal_moves()) < 2, abs(len(view.moves) - 3)))
    return view.to_dict() | {"rules": _changes(view.rules)}


def _changes(rules: Rules) -> dict[str, Any]:
    defaults = Rules().to_dict()
    return {name: value for name, value in rules.to_dict().items() if value != defaults[name]}


def _preset(name: str) -> dict[str, Any]:
    """Its usual number of players, and its fields for each number."""
    usual = Rules.preset(name)
    by_size = {
        str(players): _changes(Rules.preset(name, players, teams=False)) | {"teams": usual.teams}
        for players in range(2, v1.SEATS + 1)
    }
    return {"players": usual.players, **by_size}


def _shown(name: str) -> list[str]:
    return [value for value in CHOICES[name] if v1.shows(name, value)]


def _rules_type() -> str:
    """The members of the TypeScript interface `Rules`."""

    def values(name: str, option: Option) -> str:
        if option.choices:
            return " | ".join(map(json.dumps, _shown(name)))
        return "number" if option.limits else "boolean"

    return "".join(
        f"  /** {OPTIONS[name].summary} */\n  {name}?: {values(name, OPTIONS[name])};\n"
        for name in Rules().to_dict()
    )


def _constants() -> dict[str, Any]:
    return {
        "FORMAT": _positions.FORMAT,
        "MAX_SCORE": MAX_SCORE,
        "DEFAULTS": Rules().to_dict(),
        "CHOICES": {name: _shown(name) for name in CHOICES if name in Rules().to_dict()},
        "RANGES": {name: RANGES[name] for name in RANGES if name in Rules().to_dict()}
        | {"players": (2, v1.SEATS)},
        "PRESETS": {
            name: _preset(name) for name in Rules.presets() if not v1.unshown(Rules.preset(name))
        },
        "FEATURES": list(v1.slices(MAX_PIP)),
        "RULE_FLAGS": v1.RULE_FLAGS,
        "SEATS": v1.SEATS,
        "CEILING": CEILING,
        "SUM_UNIT": v1.SUM_UNIT,
        "SUM_ROWS": [v1.SUM_WITHOUT_END, v1.SUM_WITHOUT_DOUBLE],
        "SCORING_ODDS": SCORING_ODDS,
        "DRAWN": DRAWN,
        "POINTS_UNIT": POINTS_UNIT,
        "VALUES": v1.VALUES,
        "ROWS": v1.ROWS,
        "GAME_COLUMNS": rules_columns(1).tolist(),
        "KINDS": {"draw": v2.DRAW_KIND, "pass": v2.PASS_KIND},
        "MAX_SUM": MAX_SUM,
    }


def _module(exports: dict[str, Any]) -> str:
    lines = (f"export const {name} = {json.dumps(value)};\n" for name, value in exports.items())
    return f"{_STAMP}\n\n" + "".join(lines)


def _fits(only: Rules | None) -> dict[str, Any] | None:
    """The games whose observation and actions have the sizes of those of `only`."""
    if only is None:
        return None
    layouts = ["spinner"] if only.layout == "spinner" else ["line", "cross"]
    return {"max_pip": only.max_pip, "layouts": layouts}


def _pack_network(network: BotFile) -> dict[str, Any]:
    return {
        "architecture": network.describe_architecture(),
        "weights": {name: _pack(network.weights[name]) for name in sorted(network.weights)},
    }


def _pack(weight: Floats) -> dict[str, Any]:
    step = (float(np.abs(weight).max()) or 1.0) / _STEPS
    counts = np.rint(weight.ravel().astype(np.float64) / step).astype("<i4")
    digits = counts.view(np.uint8).reshape(-1, 4)[:, :3].tobytes()
    return {"shape": weight.shape, "step": step, "digits": base64.b64encode(digits).decode()}


def _unpack(packed: dict[str, Any]) -> Floats:
    digits = np.frombuffer(base64.b64decode(packed["digits"]), np.uint8).reshape(-1, 3)
    counts = np.pad(digits, ((0, 0), (1, 0))).view("<i4") >> 8
    return np.asarray(counts * packed["step"], np.float32).reshape(packed["shape"])


def _check_room(folder: Path, code: dict[str, str]) -> None:
    """An earlier export may be replaced, even one that was cut short, but nothing else."""
    names = sorted([*code, *_STAMPED])
    with located(f"cannot export into {folder}"):
        present = {name: earlier_output(folder / name).decode(errors="replace") for name in names}
    if any(present[name].startswith(_STAMP) for name in _STAMPED):
        return
    for name, text in present.items():
        if text and text != code.get(name):
            raise DominoError(f"{folder} has a {name} of its own: export into another folder")


def _check_in_node(
    node: str, files: dict[str, str], router: SpecialistRouter, samples: list[list[PlayerView]]
) -> float:
    positions = json.dumps([view.to_dict() for views in samples for view in views])
    with tempfile.TemporaryDirectory() as draft:
        for name, text in (files | {"check.mjs": _CHECK}).items():
            Path(draft, name).write_text(text, "utf-8")
        command = [node, "check.mjs"]
        run = subprocess.run(command, cwd=draft, input=positions, capture_output=True, text=True)
    if run.returncode:
        raise DominoError(f"the export failed in Node (it needs 18 or later): {run.stderr[-500:]}")
    answers, largest = iter(json.loads(run.stdout)), 0.0
    for views in samples:
        observations, masks = inputs_of(views)
        logits, values = router.evaluate(observations, masks)
        for row, view in enumerate(views):
            answer = next(answers)
            if answer["moves"] != list(map(str, view.legal_moves())):
                raise InvalidBot(f"the export's legal moves differ from the engine's in {view}")
            difference(answer["observation"], observations[row], "observations")
            actions = [move.to_action(view.rules) for move in view.legal_moves()]
            wanted = [*logits[row, actions], values[row]]
            largest = max(
                largest, difference([*answer["logits"], answer["value"]], wanted, "outputs")
            )
    return largest


def _check_weights(router: SpecialistRouter, samples: list[list[PlayerView]]) -> float:
    """Without Node, the weights are read back and run in Python."""

    def read_back(network: BotFile) -> BotFile:
        weights = {name: _unpack(_pack(weight)) for name, weight in network.weights.items()}
        return dataclasses.replace(network, weights=weights)

    written = SpecialistRouter(read_back(router.general), tuple(map(read_back, router.specialists)))
    return max(check_network(written, router, views) for views in samples)
