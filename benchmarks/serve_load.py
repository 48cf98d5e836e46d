"""Many clients at once against a server of its own, on loopback: python benchmarks/serve_load.py

Each client asks for moves in positions of its own, without pause. It checks that every reply
belongs to it. The positions are written beforehand and the clients share one event loop, so they
cost little beside the server.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import domino_env
from domino_env import Game

PRESETS = ("draw", "cross", "all-fives", "block", "cross-branching")
POSITIONS = 100  # for each client


class Client:
    def __init__(self, number: int) -> None:
        self.seconds: list[float] = []
        rng, rules = random.Random(number), PRESETS[number % len(PRESETS)]
        game, positions = Game(rules, number), []
        for _ in range(POSITIONS):
            game = Game(rules, rng.getrandbits(32)) if game.over else game
            legal = game.legal_moves()
            positions.append((json.dumps(game.view(game.turn).to_dict()), set(map(str, legal))))
            game.play(rng.choice(legal))
        self._positions = itertools.cycle(positions)

    async def run(self, port: int, seconds: float) -> None:
        """Ask at least once, and until the time is up."""
        self.seconds.clear()
        self._reader, self._writer = await asyncio.open_connection("127.0.0.1", port)
        deadline = time.monotonic() + seconds
        while not self.seconds or time.monotonic() < deadline:
            position, legal = next(self._positions)
            reply = await self._ask(position)
            if set(reply["probabilities"]) != legal or reply["move"] not in legal:
                raise RuntimeError("a reply answered someone else's position")
        self._writer.close()

    async def _ask(self, body: str) -> Any:
        began = time.monotonic()
        headers = f"Host: localhost\r\nContent-Length: {len(body)}"
        self._writer.write(f"POST /api/move?bot=bot HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode())
        head = (await self._reader.readuntil(b"\r\n\r\n")).lower()
        length = head.partition(b"content-length:")[2].partition(b"\r")[0]
        status, content = int(head[9:12]), await self._reader.readexactly(int(length or 0))
        self.seconds.append(time.monotonic() - began)
        if status >= 300:
            raise RuntimeError(f"{status}: {content.decode()}")
        return json.loads(content)


class Load(NamedTuple):
    waits: list[float]
    """How long each request took."""
    seconds: float
    errors: list[BaseException]


def measure(clients: int, seconds: float, bot: str, cpu_time: bool = False) -> Load:
    """With `cpu_time`, which needs Linux, the seconds are those that the server computed for."""
    crowd = [Client(number) for number in range(clients)]

    async def run(port: int, seconds: float) -> list[BaseException]:
        runs = (asyncio.wait_for(each.run(port, seconds), seconds + 300) for each in crowd)
        return list(filter(None, await asyncio.gather(*runs, return_exceptions=True)))

    def clock() -> float:
        if not cpu_time:
            return time.monotonic()
        ticks = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    serve = ["serve", "--port", "0", "--only", "--bot", f"bot={bot}"]
    command = [sys.executable, "-c", _launcher(), *serve]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            port = int(server.stdout.readline().strip().rstrip("/").rpartition(":")[2])
            errors = asyncio.run(run(port, 0))  # so that all is compiled
            began = clock()
            errors += asyncio.run(run(port, seconds))
            taken = clock() - began
        finally:
            server.terminate()
    return Load([each for client in crowd for each in client.seconds], taken, errors)


def _launcher() -> str:
    """Uvicorn takes any quicker parts that it finds. A checkout gets only those it asks for."""
    wanted = (Path(domino_env.__file__).parents[1] / "pyproject.toml").read_text()
    hidden = {name: None for name in ("httptools", "uvloop") if name not in wanted}
    return f"import sys; sys.modules.update({hidden}); from domino_env.cli import main; main()"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=50, choices=range(1, 201), metavar="1-200")
    parser.add_argument("--seconds", type=int, default=60, choices=range(1, 601), metavar="1-600")
    parser.add_argument("--bot", default="expert")
    options = parser.parse_args()

    waits, seconds, errors = measure(**vars(options))
    print(f"{options.clients} clients, {options.seconds} s, {options.bot}: {len(errors)} errors")
    if waits:
        median, p95, p99, worst = 1000 * np.percentile(waits, [50, 95, 99, 100])
        print(
            f"{len(waits) / seconds:,.0f} requests a second: "
            f"median {median:.1f} ms, 95% {p95:.1f}, 99% {p99:.1f}, worst {worst:.1f}"
        )
    sys.exit("\n".join(map(repr, errors)) or 0)


if __name__ == "__main__":
    main()
