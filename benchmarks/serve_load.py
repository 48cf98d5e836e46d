"""Many clients at once against a server of its own, on loopback: python benchmarks/serve_load.py

Each client takes turns between playing its own game at the table and asking for a move in a
position of its own, without pause. It checks that every reply belongs to it.
"""

import argparse
import http.client
import json
import random
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from domino_env import Game

PRESETS = ("draw", "cross", "all-fives", "block", "cross-branching")


class Client:
    def __init__(self, number: int, port: int, bot: str) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        self._bot, self._rng = bot, random.Random(number)
        # No two clients share a target, so another's game would give itself away.
        self._rules = {"preset": PRESETS[number % len(PRESETS)], "target": 100 + number}

    def run(self, deadline: float) -> None:
        table, game = self._sit(), Game(self._rules, self._rng.getrandbits(32))
        while time.monotonic() < deadline:
            table = self._play(table)
            self._ask(game)
            if game.over:
                game = Game(self._rules, self._rng.getrandbits(32))

    def _sit(self) -> Any:
        return self._call("POST", "games", {"rules": self._rules, "seats": [None, self._bot]})

    def _play(self, before: Any) -> Any:
        path, waits_for = f"games/{before['id']}", before["waits_for"]
        if waits_for == "nobody":
            self._call("DELETE", path)
            return self._sit()
        if waits_for == "you":
            move = self._rng.choice(before["legal"])["move"]
            after = self._call("POST", f"{path}/play", {"move": move})
        else:
            after = self._call("POST", f"{path}/{waits_for}")
        old, new = (set(table["scene"]["seats"][0]["hand"]) for table in (before, after))
        kept_hand = waits_for == "deal" or len(old ^ new) <= (waits_for == "you")
        mine = (
            after["id"] == before["id"]
            and after["setup"]["rules"]["target"] == self._rules["target"]
        )
        if not (mine and kept_hand):
            raise RuntimeError("a reply showed someone else's game")
        return after

    def _ask(self, game: Game) -> None:
        reply = self._call("POST", f"move?bot={self._bot}", game.view(game.turn).to_dict())
        if set(reply["probabilities"]) != set(map(str, game.legal_moves())):
            raise RuntimeError("a reply answered someone else's position")
        game.play(reply["move"])

    def _call(self, method: str, path: str, body: object = None) -> Any:
        began = time.perf_counter()
        payload = None if body is None else json.dumps(body).encode()
        self._connection.request(method, f"/api/{path}", payload)
        response = self._connection.getresponse()
        content = response.read()
        kind = "table" if path.startswith("games") else "move"
        self.seconds[kind].append(time.perf_counter() - began)
        if response.status >= 300:
            raise RuntimeError(f"{response.status}: {content.decode()}")
        return json.loads(content or "null")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=50, choices=range(1, 201), metavar="1-200")
    parser.add_argument("--seconds", type=int, default=60, choices=range(1, 601), metavar="1-600")
    parser.add_argument("--bot", default="expert")
    options = parser.parse_args()

    serve = ["serve", "--port", "0", "--only", "--bot", f"bot={options.bot}"]
    command = [sys.executable, "-m", "domino_env", *serve]
    Game().view(0).legal_moves()  # load the engine before the clock starts
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            port = int(server.stdout.readline().strip().rstrip("/").rpartition(":")[2])
            clients = [Client(number, port, "bot") for number in range(options.clients)]
            deadline = time.monotonic() + options.seconds
            with ThreadPoolExecutor(options.clients) as pool:
                runs = [pool.submit(client.run, deadline) for client in clients]
        finally:
            server.terminate()

    errors = [error for run in runs if (error := run.exception())]
    print(f"{options.clients} clients, {options.seconds} s, {options.bot}: {len(errors)} errors")
    for kind in ("move", "table"):
        if times := [1000 * each for client in clients for each in client.seconds[kind]]:
            median, p95, p99, worst = np.percentile(times, [50, 95, 99, 100])
            print(
                f"{kind:5} {len(times) / options.seconds:5,.0f} requests a second: "
                f"median {median:.1f} ms, 95% {p95:.1f}, 99% {p99:.1f}, worst {worst:.1f}"
            )
    sys.exit("\n".join(map(repr, errors)) or 0)


if __name__ == "__main__":
    main()
