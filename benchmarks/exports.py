"""The size and speed of the JavaScript expert: python benchmarks/exports.py"""

import json
import subprocess
import tempfile

from domino_env import Rules
from domino_env.export import export_js
from domino_env.export.checking import sample_views

TIMER = """
import { readFileSync } from "node:fs";
import { choose } from "./bot.mjs";
const times = JSON.parse(readFileSync(0, "utf8")).map((position) => {
  const began = performance.now();
  choose(position);
  return performance.now() - began;
});
const first = times[0];
times.sort((a, b) => a - b);
const at = (share) => times[Math.floor(share * times.length)].toFixed(2);
console.log(`${at(0.5)} ms a move (99th percentile ${at(0.99)}, first ${first.toFixed(0)})`);
"""


def main() -> None:
    for name in ("draw", "cross", "cross-branching", "all-fives"):
        positions = json.dumps([view.to_dict() for view in sample_views(Rules.preset(name), 1000)])
        with tempfile.TemporaryDirectory() as folder:
            size = sum(path.stat().st_size for path in export_js("expert", folder, name).files)
            command = ["node", "--input-type=module", "--eval", TIMER]
            speed = subprocess.check_output(command, cwd=folder, input=positions, text=True)
        print(f"{name}: {size / 1000:.0f} kB, {speed.strip()}")


if __name__ == "__main__":
    main()
