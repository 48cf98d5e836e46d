import io
import json

import numpy as np
import pytest
from helpers import ROOT

from domino_env import BatchGame, DominoError, Game, Rules, env, observation_slices
from domino_env.arena import collect, datasets
from domino_env.arena.datasets import pack_shard
from domino_env.cli import main

NAMES = {"observations", "masks", "actions", "rewards", "returns", "episodes", "seats", "last"}
NAMES |= {"steps"}


def deal_in(state, rules):
    """The deal of a round, from the all-seeing view before its first move."""
    numbers, slices = rules.max_pip + 1, observation_slices(rules)
    hidden = state[max(part.stop for part in slices.values()) :].reshape(-1, numbers, numbers)
    planes = [state[slices["hand"]].reshape(numbers, -1), *hidden[: rules.players - 1], hidden[-1]]
    return [
        f"{high}-{low}"
        for plane in planes
        for high, low in sorted(np.argwhere(np.tril(plane)), key=lambda at: -plane[tuple(at)])
    ]


def test_the_rows_are_what_the_environment_shows_and_pays():
    rules = Rules.preset("all-fives", 3, target=0)
    data = collect(["heuristic", "random"], rules, rounds=40, seed=0, states=True)
    assert set(data) == NAMES | {"states"}
    keys = data["episodes"] * 3 + data["seats"]
    assert (np.diff(keys) >= 0).all()
    assert np.array_equal(data["last"], np.diff(keys, append=-1) != 0)
    opening = data["observations"][:, observation_slices(rules)["opening_move"]][:, 0] > 0
    table = env(rules, "points")
    for episode, state in enumerate(data["states"][opening]):
        table.reset(options={"deals": [deal_in(state, rules)]})
        rows = [np.flatnonzero(keys == episode * 3 + seat) for seat in range(3)]
        paid, made = np.zeros(len(keys)), [0, 0, 0]
        while not table.game.over:
            seat = table.game.turn
            row, made[seat] = rows[seat][made[seat]], made[seat] + 1
            seen = table.last()[0]
            assert np.array_equal(seen["observation"], data["observations"][row])
            assert np.array_equal(seen["action_mask"], data["masks"][row])
            assert np.array_equal(table.state(), data["states"][row])
            assert data["steps"][row] == sum(made) - 1
            table.step(data["actions"][row])
            for each, reward in enumerate(table.rewards.values()):
                paid[rows[each][max(made[each] - 1, 0)]] += reward
        assert made == list(map(len, rows))
        for own in rows:
            assert data["rewards"][own] == pytest.approx(paid[own])
            assert data["returns"][own] == pytest.approx(paid[own][::-1].cumsum()[::-1])
    assert episode == 39


def test_no_game_appears_twice_and_more_games_keep_the_first(monkeypatch):
    few = collect("expert", rounds=50, seed=1, states=True)
    monkeypatch.setattr(datasets, "SHARD_BYTES", 2**20)
    many = collect(["expert", "expert"], rounds=100, seed=1, states=True)
    assert len({many["states"][many["episodes"] == each].tobytes() for each in range(100)}) == 100
    assert all(np.array_equal(few[name], many[name][: len(few[name])]) for name in few)


class Lowest:
    def choose(self, view):
        return view.move(view.action_mask().argmax())


def test_matches_pay_for_the_win_in_any_game_with_any_bot():
    rules = Rules.preset("mexican-train", 3, max_pip=6, hand_size=5, target=2)
    data = collect(["greedy", Lowest()], rules, matches=5, seed=0)
    assert data["observations"].shape[1] == Game(rules).view(0).observation().size
    assert np.sort(data["rewards"][data["last"]].reshape(5, 3)).tolist() == [[-0.5, -0.5, 1]] * 5
    own = data["seats"] == 1
    assert np.array_equal(data["actions"][own], data["masks"][own].argmax(1))


def read(folder):
    shards = [dict(np.load(path)) for path in sorted(folder.glob("*.npz"))]
    arrays = {name: np.concatenate([each[name] for each in shards]) for name in shards[0]}
    return json.loads((folder / "dataset.json").read_text()), arrays, len(shards)


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as end:
        main(["dataset", *map(str, arguments)])
    return end.value.code, *capsys.readouterr()


def test_the_command_writes_the_same_rows_in_shards_and_overwrites_nothing(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(datasets, "SHARD_BYTES", 2**20)
    command = "greedy", "--rounds", 100, "--seed", 2, "--out", tmp_path
    assert run(capsys, *command)[0] == 0
    manifest, arrays, shards = read(tmp_path)
    np.testing.assert_equal(arrays, collect(["greedy"], rounds=100, seed=2))
    assert shards > 2
    stored = sum(path.stat().st_size for path in tmp_path.iterdir())
    assert stored < arrays["observations"].nbytes / 4
    assert (manifest["episodes"], manifest["rows"]) == (100, len(arrays["actions"]))
    status, _, complaint = run(capsys, *command)
    assert (status, "is not empty" in complaint) == (2, True)


def test_ctrl_c_leaves_whole_episodes(tmp_path, monkeypatch, capsys):
    shards = datasets.Dataset.shards

    def one_shard(plan, progress):
        yield next(shards(plan, progress))
        raise KeyboardInterrupt

    monkeypatch.setattr(datasets.Dataset, "shards", one_shard)
    assert run(capsys, "greedy", "--rounds", 10**9, "--out", tmp_path)[0] == 130
    manifest, arrays, _ = read(tmp_path)
    assert arrays["last"].sum() == 2 * manifest["episodes"]


def test_the_stored_sample_is_what_its_manifest_would_give_today():
    manifest, arrays, _ = read(ROOT / "tests" / "data" / "formats" / "dataset-1")
    games = {"rounds": manifest["episodes"], "seed": manifest["seed"]}
    today = collect(manifest["seats"], manifest["rules"], **games)
    del today["steps"]  # which that format lacks
    np.testing.assert_equal(arrays, today)


def test_the_stored_sample_with_features_is_what_its_manifest_would_give_today():
    manifest, arrays, _ = read(ROOT / "tests" / "data" / "formats" / "dataset-2")
    games = {"rounds": manifest["episodes"], "seed": manifest["seed"], "hidden": True}
    today = collect(manifest["seats"], manifest["rules"], features=manifest["features"], **games)
    np.testing.assert_equal(arrays, today)


def test_features_and_hidden_tiles_are_those_of_a_batch(tmp_path, capsys):
    options = "--rules", "block-partnership", "--rounds", 5, "--hidden", "--out", tmp_path
    assert run(capsys, "greedy", "--features", "compact,history:9", "--states", *options)[0] == 0
    manifest, arrays, _ = read(tmp_path)
    rules, features = Rules.from_dict(manifest["rules"]), manifest["features"]
    assert (features[0], features[-1], manifest["observation_version"]) == (
        "pips",
        "history:9",
        None,
    )
    own = np.flatnonzero(arrays["episodes"] == 4)
    rows = own[arrays["steps"][own].argsort()]
    batch, at = BatchGame(rules, 1, features=features), observation_slices(rules, features=features)
    first = arrays["states"][rows[0]]
    hands = np.r_[first[at["hand"]], first[-4 * 49 : -49]].reshape(4, 7, 7)
    batch.reset(deals=[[[f"{high}-{low}" for _, high, low in np.argwhere(np.tril(hands))]]])
    for row in rows:
        assert np.array_equal(batch.observations[0], arrays["observations"][row])
        assert np.array_equal(batch.hidden()[0], arrays["hidden"][row])
        batch.step(arrays["actions"][row : row + 1])


def test_a_mixture_has_one_member_for_each_episode():
    data = collect({"greedy": 1, Lowest(): 1}, rounds=60, seed=0)
    lowest = data["actions"] == data["masks"].argmax(1)
    assert 20 <= sum(lowest[data["episodes"] == each].all() for each in range(60)) <= 40


def test_a_shard_written_in_parts_comes_back_bit_for_bit():
    floats = np.random.default_rng(0).integers(2**32, size=(9, 67), dtype=np.uint32).view("f4")
    for compress in (False, True):
        packed = pack_shard({"some": np.array_split(floats, 3)}, 9, compress)
        with np.load(io.BytesIO(packed)) as shard:
            assert (shard["some"].shape, shard["some"].tobytes()) == (
                floats.shape,
                floats.tobytes(),
            )


@pytest.mark.parametrize(
    ("bots", "options", "message"),
    [
        ([], {"rounds": 1}, "from one bot"),
        (["greedy"] * 3, {"rounds": 1}, "each of the 2 seats"),
        ("greedy", {}, "either rounds or matches"),
        ("greedy", {"rounds": 1, "reward": "pips"}, "unknown reward"),
        ("greedy", {"rounds": 10**9}, "write shards"),
    ],
)
def test_bad_arguments_are_refused(bots, options, message):
    with pytest.raises(DominoError, match=message):
        collect(bots, **options)


def test_shards_are_compressed_without_isal(monkeypatch):
    monkeypatch.setattr(datasets, "find_spec", lambda name: None)
    monkeypatch.setattr(datasets, "_deflater", datasets._deflater.__wrapped__)
    packed = datasets.pack_shard({"ones": [np.ones((500, 9))] * 2}, 1000, compress=True)
    assert (datasets._deflater().__name__, len(packed) < 2000) == ("zlib", True)
    assert np.load(io.BytesIO(packed))["ones"].sum() == 9000
