"""The size and speed of the JavaScript export: python benchmarks/exports.py

Each bot moves in the same positions in Node and in Python. Times are of the processor.
"""

import json
import subprocess
import tempfile
import time

from domino_env import PlayerView, Rules, load_bot
from domino_env.export import export_js
from domino_env.export.checking import sample_views

GAMES = ("draw", "cross", "all-fives", "block-partnership", "mexican-train")
POSITIONS = {"expert": 500, "master": 40}
WARM_UP = 2  # seconds, since Node compiles its best code only for what has run a while
TIMER = f"""
import {{ readFileSync }} from "node:fs";
import {{ choose }} from "./bot.mjs";
const [bot, positions] = JSON.parse(readFileSync(0, "utf8"));
const play = (position) => choose(position, {{ bot, seed: 1 }});
for (const began = Date.now(); Date.now() - began < 1000 * {WARM_UP}; ) positions.forEach(play);
const began = process.cpuUsage();
const moves = positions.map(play);
const {{ user, system }} = process.cpuUsage(began);
console.log(JSON.stringify([moves, (user + system) / 1000 / moves.length]));
"""


def in_node(folder: str, name: str, views: list[PlayerView]) -> tuple[list[str], float]:
    """The bot's moves, and its milliseconds for each."""
    asked = json.dumps([name, [view.to_dict() for view in views]])
    command = ["node", "--input-type=module", "--eval", TIMER]
    moves, taken = json.loads(subprocess.check_output(command, cwd=folder, input=asked, text=True))
    return moves, taken


def in_python(name: str, views: list[PlayerView]) -> tuple[list[str], float]:
    """The same."""
    bot = load_bot(name, 1)
    for view in views:  # so that all is compiled
        bot.choose(view)
    began = time.process_time()
    moves = [str(bot.choose(view)) for view in views]
    return moves, 1000 * (time.process_time() - began) / len(moves)


def main() -> None:
    for game in GAMES:
        rules = Rules.preset(game)
        choices = [view for view in sample_views(rules, 1500) if len(view.legal_moves()) > 1]
        with tempfile.TemporaryDirectory() as folder:
            size = sum(path.stat().st_size for path in export_js("expert", folder, rules).files)
            print(f"{game}: {size / 1000:,.0f} kB")
            for name, count in POSITIONS.items():
                views = choices[:: max(len(choices) // count, 1)][:count]
                (moves, taken), (wanted, usual) = (
                    in_node(folder, name, views),
                    in_python(name, views),
                )
                same = sum(map(str.__eq__, moves, wanted))
                line = f"  {name}: {taken:.3f} ms, Python {usual:.3f}, same {same}/{len(views)}"
                print(line, flush=True)


if __name__ == "__main__":
    main()
