"""Whole matches from the command: the reward, the figures, and those too long to finish."""

import json
import signal

import numpy as np
import pytest
from helpers import run

from domino_env import DominoError, Rules
from domino_env.arena import collect, comparison

SMALL = [f"--with={each}" for each in ("workers=1", "tables=16", "updates=1", "width=4")]


@pytest.mark.parametrize(
    "line",
    [
        "compare greedy random --set count=wins --set streak=true --matches 2",
        "dataset greedy --rules jamaican --set target=30 --matches 1 --out data",
        "exploit greedy --rules jamaican --set target=30 --matches --with workers=1",
        "train --rules jamaican --set target=30 --matches --with workers=1 --out run",
        "play greedy --watch --rules jamaican --set target=30",
        "bench --rules jamaican --set target=30",
    ],
)
def test_an_endless_match_is_refused(line, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, _, err = run(capsys, *line.split())
    assert (status, "over 25,000 rounds" in err, list(tmp_path.iterdir())) == (2, True, []), err


def test_a_dataset_refuses_an_episode_too_large_to_hold():
    with pytest.raises(DominoError, match="episodes may last 2,500"):
        collect("greedy", Rules.preset("jamaican", target=14), matches=1)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_long_matches_come_in_small_batches_so_that_a_signal_ends_them(stop, capsys, monkeypatch):
    report = comparison.Tally.add

    def add_and_stop(self, played):
        report(self, played)
        if self.deals > 2:
            signal.raise_signal(stop)

    monkeypatch.setattr(comparison.Tally, "add", add_and_stop)
    long = "--rules=jamaican", "--set=target=14", "--matches=100000", "--workers=2"
    status, out, _ = run(capsys, "compare", "greedy", "random", *long, "--json")
    assert (status, json.loads(out)["pairs"][0]["games"]) == (130, 6)


def test_equity_pays_a_dataset_as_rounds_end_and_adds_up_to_the_win(tmp_path, capsys):
    flags = "--matches=2", "--seed=0", "--reward=equity", "--out", tmp_path
    assert run(capsys, "dataset", "greedy", *flags)[0] == 0
    assert json.loads((tmp_path / "dataset.json").read_text())["reward"] == "equity"
    equity, win = np.load(tmp_path / "000000.npz"), collect("greedy", matches=2, seed=0)
    firsts = np.roll(win["last"], 1)
    assert equity["returns"][firsts] == pytest.approx(win["returns"][firsts], abs=1e-5)
    assert np.count_nonzero(equity["rewards"]) > 2 * np.count_nonzero(win["rewards"])


def test_a_response_on_matches_is_reported_and_plotted_by_its_share(tmp_path, capsys):
    flags = "--matches", "--set=target=20", "--rounds=40", "--with=evaluate_rounds=32", *SMALL
    _, out, _ = run(capsys, "exploit", "greedy", *flags, "--out", tmp_path / "run")
    assert "% of matches over an even share" in out and "fresh matches" in out
    assert run(capsys, "plot", tmp_path / "run", "--out", tmp_path / "curve.svg")[0] == 0
    assert "share won" in (tmp_path / "curve.svg").read_text()
