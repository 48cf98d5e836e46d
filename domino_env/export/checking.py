"""Writing an export, once it is known to play right and to replace nothing but an earlier one."""

import json
import random
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from domino_env._engine.winning import mask_wins
from domino_env._util.files import check_writable, read_bytes, write_atomically
from domino_env._util.validation import located
from domino_env.errors import DominoError, InvalidBot
from domino_env.features.observers import Floats, Shown
from domino_env.game.game import Game
from domino_env.game.view import PlayerView, known_in
from domino_env.networks.files import MAX_BYTES
from domino_env.networks.forward import ILLEGAL
from domino_env.networks.network import Masks, Network, Outputs
from domino_env.rules.rules import Rules

POSITIONS, SEARCHED_POSITIONS = 400, 50
TOLERANCE = 1e-4
_OTHER_MOVES = 0.04  # the share that may differ, because rounding can break a tie another way
_LARGE = 10  # past this size the tolerance grows with the outputs, as rounding errors do

# The files of a folder are stamped, so that an export replaces only its own.
STAMP = "Written by domino-env export."
_COMMENTS = {".css": "/* {} */"} | dict.fromkeys((".html", ".md", ".svg"), "<!-- {} -->")
_OPTIONAL = ("package.json", "README.md")  # a folder that has its own keeps them

Files = dict[str, str | bytes]
Games = Mapping[str, tuple[Rules, ...]]


@dataclass(frozen=True)
class Exported:
    """What an export wrote, and how closely it matched its source."""

    files: tuple[Path, ...]
    runtime: str | None
    """What ran the export. Without Node it is `None`, and no position was checked."""
    positions: int
    largest_difference: float
    games: Games
    """The games that each bot was exported for, by its name. One with none plays all it fits."""


def earlier_output(path: Path) -> bytes:
    """What writing `path` would replace. A path that cannot be written is refused."""
    check_writable(path)
    with located(path):
        return read_bytes(path, 2 * MAX_BYTES) if path.is_file() else b""


def check_replaceable(path: Path, is_ours: Callable[[bytes], bool]) -> None:
    """Refuse to write over a file that is no earlier export."""
    if (earlier := earlier_output(path)) and not is_ours(earlier):
        raise DominoError(f"{path} is not an earlier export: move it, or choose another name")


def sample_views(rules: Rules, count: int) -> list[PlayerView]:
    """Positions on turn, from all stages of some random games. They are the same every time."""
    rng, views = random.Random(0), list[PlayerView]()
    while len(views) < count:
        game = Game(rules, rng.getrandbits(32))
        while not game.over and len(views) < count:
            moves = game.legal_moves()
            if rng.random() < (0.5 if len(moves) > 1 else 0.05):
                views.append(game.view(game.turn))
            game.play(rng.choice(moves))
    return views


def inputs_of(views: list[PlayerView], shown: Shown | None = None) -> tuple[Floats, Masks]:
    """The observations and masks of positions under one set of rules."""
    version, features = (None, shown) if isinstance(shown, tuple) else (shown, None)
    observations = np.stack([view.observation(version, features=features) for view in views])
    return observations, np.stack([view.action_mask() for view in views])


def outputs_of(
    network: Network, views: list[PlayerView], *states: Floats, takes_wins: bool = False
) -> Outputs:
    """Its answers to their observations. With `takes_wins`, to decline a win counts as illegal."""
    observations, masks = inputs_of(views, network.shown)
    logits, *rest = network.evaluate(observations, masks, *states)
    for view, mask in zip(views, masks, strict=True) if takes_wins else ():
        tables, hand = known_in(view)
        mask_wins(tables, hand[None], mask[None])
    return np.where(masks, logits, np.float32(ILLEGAL)), *rest


def check_outputs(got: Outputs, wanted: Outputs) -> float:
    """The largest difference in a logit, a value or a state, if it is small enough."""
    playable = np.maximum(got[0], wanted[0]) > ILLEGAL
    others = map(difference, got[1:], wanted[1:], ("values", "states"))
    return max(difference(got[0][playable], wanted[0][playable], "logits"), *others)


def difference(exported: ArrayLike, source: ArrayLike, what: str) -> float:
    """The largest difference between two arrays. One too large to be rounding is refused."""
    got, wanted = np.asarray(exported, np.float64), np.asarray(source, np.float64)
    largest = float(np.abs(got - wanted).max()) if got.shape == wanted.shape else np.inf
    if not largest <= TOLERANCE * max(1, np.abs(wanted).max() / _LARGE):
        raise InvalidBot(
            f"the export's {what} differ from the bot's by {largest:.2g}, so nothing was written"
        )
    return largest


def check_moves(exported: Sequence[object], source: Sequence[object]) -> None:
    """Refuse an export whose moves are not those of its source."""
    others = sum(got != wanted for got, wanted in zip(exported, source, strict=True))
    if others > _OTHER_MOVES * len(source):
        raise InvalidBot(
            f"the export's moves differ from the bot's in {others} of {len(source)} positions, "
            "so nothing was written"
        )


def has_node() -> bool:
    """Whether JavaScript and WebAssembly can be checked."""
    return shutil.which("node") is not None


def run_in_node(files: Mapping[str, str | bytes], script: str, questions: Sequence[object]) -> Any:
    """What the function `answer` of `script`, run beside `files`, makes of each question."""
    whole = (
        f'import {{ readFileSync }} from "node:fs";{script}'
        "const answers = [];"
        'for (const it of JSON.parse(readFileSync(0, "utf8"))) answers.push(await answer(it));'
        "console.log(JSON.stringify(answers));"
    )
    command, asked = [shutil.which("node") or "node", "check.mjs"], json.dumps(questions)
    try:
        with tempfile.TemporaryDirectory() as draft:
            for name, content in {**files, "check.mjs": whole}.items():
                data = content.encode() if isinstance(content, str) else content
                Path(draft, name).write_bytes(data)
            run = subprocess.run(command, cwd=draft, input=asked, capture_output=True, text=True)
    except OSError as error:
        raise DominoError(
            f"cannot check a temporary draft of the export, so nothing was written: "
            f"{error.strerror}. Make room, or name another folder for it in TMPDIR"
        ) from None
    if run.returncode:
        raise DominoError(f"the export failed in Node (it needs 18 or later): {run.stderr[-500:]}")
    return json.loads(run.stdout)


def stamped(name: str, text: str) -> str:
    """`text`, under a comment that says where it came from."""
    return _COMMENTS.get(Path(name).suffix, "// {}").format(STAMP) + "\n" + text


def filled_in(text: str, blanks: Mapping[str, str]) -> str:
    """`text`, with each `/* blank */` filled in."""
    return re.sub(r"/\* (\w+) \*/", lambda blank: blanks[blank[1]], text)


def has_room(folder: Path, name: str) -> bool:
    """Whether to write a file. An earlier export's may be replaced, but no other."""
    with located(f"cannot export into {folder}"):
        earlier = earlier_output(folder / name)
    if not earlier or STAMP.encode() in earlier[:500]:
        return True
    if name in _OPTIONAL:
        return False
    raise DominoError(f"{folder} has a {name} of its own: export into another folder")


def write_files(
    folder: Path, files: Files, check: Callable[[], tuple[int, float]], games: Games
) -> Exported:
    """Write `files`, if all have room and `check` passes. Binary ones are named by a hash."""
    names = [name for name in files if isinstance(files[name], bytes) or has_room(folder, name)]
    positions, largest = check() if has_node() else (0, 0.0)
    for name in names:
        write_atomically(folder / name, files[name])
    paths = tuple(folder / name for name in sorted(names))
    return Exported(paths, "Node" if positions else None, positions, largest, games)
