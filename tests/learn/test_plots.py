import json
import shutil

import numpy as np
import pytest
from helpers import DATA, run
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from domino_env import DominoError, Rules, load_bot
from domino_env.learn import TrainingConfig, TrainingGame, resume, train
from domino_env.learn.plots import RunFigures, aim_of, curves_of
from domino_env.learn.runs import read_lines

SMALL = {"workers": 1, "width": 8, "layers": 1, "tables": 32, "minibatches": 2}
TINY = TrainingConfig(**SMALL, updates=4, evaluate_every=2, evaluate_rounds=40)
FIGURES = (
    "seconds policy_loss value_loss entropy approx_kl clip_fraction explained_variance grad_norm"
)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    settings = {"base-1": {"seed": 1}, "base-2": {"seed": 2}, "$bold": {"entropy": 0.5}}
    return [train(TINY.replace(**own), folder / name).parent for name, own in settings.items()]


def test_every_update_is_logged_to_the_file_and_to_tensorboard(runs):
    rows = read_lines(runs[0] / "updates.jsonl")
    assert [row["update"] for row in rows] == [1, 2, 3, 4]
    events = EventAccumulator(str(runs[0] / "tensorboard")).Reload()
    for name in FIGURES.split():
        logged = [(event.step, pytest.approx(event.value, 1e-5)) for event in events.Scalars(name)]
        assert logged == [(row["decisions"], row[name]) for row in rows]
    assert all(row["approx_kl"] > 0 and 0 <= row["clip_fraction"] <= 1 for row in rows)


def test_evaluations_come_by_update_count_with_intervals(runs):
    rows = read_lines(runs[0] / "metrics.jsonl")
    assert [row["update"] for row in rows] == [2, 4]
    assert all(row["points_low"] < row["points"] < row["points_high"] for row in rows)


def test_a_resumed_run_forgets_the_updates_after_its_checkpoint(runs, tmp_path):
    updates = shutil.copytree(runs[0], tmp_path / "run") / "updates.jsonl"
    lost = json.dumps({"format": 1, "update": 5, "decisions": 10**9})
    updates.write_text(f'{updates.read_text()}{lost}\n{{"format": 1, "upd')
    resume(updates.parent, updates=2, progress=False)
    assert [row["update"] for row in read_lines(updates)] == [1, 2, 3, 4, 5, 6]


def test_seeds_become_a_mean_and_students_band(runs):
    read = [RunFigures.read(path, "update", "points") for path in runs]
    seeds, single = curves_of(read, "update", "points")
    assert (seeds.label, single.label) == ("base (entropy 0.04, 2 runs)", "$bold (entropy 0.5)")
    first, second = (np.array([row["points"] for row in each.rows]) for each in read[:2])
    assert seeds.y == pytest.approx((first + second) / 2)
    assert seeds.high - seeds.y == pytest.approx(12.706 * abs(first - second) / 2, 1e-3)
    assert single.high.tolist() == pytest.approx([row["points_high"] for row in read[2].rows])


def test_runs_with_one_seed_get_no_band(runs):
    run = RunFigures.read(runs[0], "update")
    with pytest.raises(DominoError, match="twin have the same settings and seed"):
        curves_of([run, run._replace(name="twin")], "update", "points")


def test_a_run_on_matches_is_judged_by_the_share_won(tmp_path):
    game = TrainingGame(Rules.preset("draw", target=20), matches=True)
    config = TrainingConfig(games=[game], updates=2, tables=32, workers=1, evaluate_rounds=400)
    bot = load_bot(train(config, tmp_path, progress=False))
    run = RunFigures.read(tmp_path, "update")
    (row,) = run.rows
    assert row["win_rate_low"] < row["win_rate"] < row["win_rate_high"]
    assert row["edge"] == pytest.approx(2 * row["win_rate"] - 1)
    assert row["episodes"] > 32
    assert (aim_of([run]), bot.network.objectives) == ("win_rate", ("equity",))


def test_the_first_format_of_updates_opens():
    (first, second) = read_lines(DATA / "formats" / "updates-1.jsonl")
    assert (first["update"], second["update"]) == (1, 2)
    assert first.keys() == {"update", "decisions", *FIGURES.split()}


def test_plot_replaces_its_own_pictures_and_no_others(runs, tmp_path, capsys):
    out = tmp_path / "figure.png"
    for flags in ([DATA / "formats" / "run-1"], ["--y=entropy", "--x=minutes"]):
        assert run(capsys, "plot", *runs, "--out", out, *flags)[0] == 0
    assert out.read_bytes().startswith(b"\x89PNG")
    out.write_text("notes")
    assert "--force" in run(capsys, "plot", *runs, "--out", out)[2]
    assert out.read_text() == "notes"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out=a.txt"], "must end in .png"),
        (["--out=a.png", "--y=entropi"], "did you mean 'entropy'"),
        (["--out=a.png", "."], "has no config.json"),
    ],
)
def test_a_bad_plot_is_refused(runs, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    status, _, err = run(capsys, "plot", runs[0], *arguments)
    assert (status, message in err, list(tmp_path.iterdir())) == (2, True, []), err
