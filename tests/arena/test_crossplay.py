import json

import numpy as np
import pytest
from helpers import run

from domino_env.arena import compare, crossplay
from domino_env.arena.statistics import Moments

QUIET = {"seed": 1, "workers": 1, "progress": False}
GAME = "block-partnership"


@pytest.mark.parametrize("length", [{"rounds": 2000}, {"matches": 200}])
def test_a_cell_is_that_lineup_on_the_same_deals(length):
    bots = ["heuristic", "greedy", "random"]
    results = crossplay(bots, GAME, against="greedy", **length, **QUIET)
    lineup = ["heuristic", "greedy", "random", "greedy"]
    (pair,) = compare(lineup, GAME, lineup=True, **length, **QUIET).pairs
    assert (results.points[0][2], results.points_ci[2][0]) == (pair.points, pair.points_ci)
    points, alike = np.array(results.points), np.eye(3, dtype=bool)
    assert results.gap == pytest.approx(points[alike].mean() - points[~alike].mean())


@pytest.mark.parametrize("length", [{"rounds": 400}, {"matches": 200}])
def test_the_interval_of_the_gap_is_as_wide_as_the_gap_varies(length):
    runs = [
        crossplay(["heuristic", "random"], GAME, against="greedy", **length, **QUIET | {"seed": n})
        for n in range(60)
    ]
    errors = [np.ptp(each.gap_ci) / 4 for each in runs]
    assert np.std([each.gap for each in runs]) == pytest.approx(np.mean(errors), rel=0.25)


def test_a_sequential_run_stops_only_when_the_gap_is_known(monkeypatch):
    def games():
        bots, options = ["heuristic", "random"], QUIET | {"sequential": True}
        return crossplay(bots, GAME, against="greedy", rounds=4000, **options).pairs[0].games

    assert games() == 4000
    monkeypatch.setattr(Moments, "contrast", lambda *_: (1.0, 0.1))
    assert games() == 1024


def test_the_command_writes_json_a_heat_map_and_records(capsys, tmp_path):
    report, csv, records = tmp_path / "map.html", tmp_path / "pairs.csv", tmp_path / "records"
    command = "crossplay", "heuristic", "random", "--against=greedy", f"--rules={GAME}", "--seed=1"
    outputs = "--report", report, "--csv", csv, "--records", records, "--max-records=4"
    status, out, _ = run(capsys, *command, "--rounds=400", "--json", *outputs)
    data = json.loads(out)
    assert (status, data["bots"]) == (0, ["heuristic", "random"])
    assert np.shape(data["points_ci"]) == (2, 2, 2)
    assert data["gap_ci"][0] < data["gap"] < data["gap_ci"][1]
    page = report.read_text()
    assert page.count('<td style="background') == 4 and f"{data['points'][0][1]:+.2f}" in page
    assert "heuristic & random,greedy,400" in csv.read_text()
    assert len(list(records.glob("*.json"))) == 3 * 4
    assert "Self-play less cross-play" in run(capsys, *command, "--rounds=4")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["greedy", "random", "--rules=draw"], "draw has no teams"),
        (["greedy", f"--rules={GAME}"], "at least two bots"),
    ],
)
def test_a_bad_cross_play_names_the_cause(capsys, arguments, message):
    status, _, err = run(capsys, "crossplay", *arguments, "--against=greedy", "--rounds=10")
    assert (status, message in err) == (2, True), err
