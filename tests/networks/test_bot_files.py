import json

import numpy as np
import pytest
import safetensors.numpy
import torch
from helpers import random_play, valid_rules
from hypothesis import given

from domino_env import BatchGame, DominoError, Game, InvalidBot, Rules, load_bot, observation_slices
from domino_env.learn import SymmetricNetwork
from domino_env.networks.files import BotFile, parse_safetensors
from domino_env.networks.symmetric import Symmetric, grow


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    network = SymmetricNetwork(8, 2).requires_grad_(False)
    for parameter in network.parameters():
        parameter.normal_(0, 0.2)
    return network


@pytest.fixture(scope="module")
def path(network, tmp_path_factory):
    path = tmp_path_factory.mktemp("bots") / "bot.safetensors"
    BotFile(network.architecture, network.weights(), (Rules(),), ("equity",)).write(path)
    return path


@given(rules=valid_rules(version=1))
def test_numpy_plays_the_torch_network(network, path, rules):
    bot, batch = load_bot(path), BatchGame(rules, 8, 0)
    for _ in range(12):
        expected = network(torch.tensor(batch.observations), torch.tensor(batch.masks))
        found = bot.evaluate(batch.observations, batch.masks)
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-4, rtol=1e-4)
        batch.step(found[0].argmax(1))


@given(rules=valid_rules())
def test_numpy_plays_the_torch_network_on_version_2(rules):
    torch.manual_seed(0)
    network = SymmetricNetwork(8, 1, observation_version=2).requires_grad_(False)
    for parameter in network.parameters():
        parameter.normal_(0, 0.2)
    evaluate = BotFile(network.architecture, network.weights()).evaluate
    batch = BatchGame(rules, 8, 0, observation_version=2)
    for _ in range(12):
        expected = network(torch.tensor(batch.observations), torch.tensor(batch.masks))
        found = evaluate(batch.observations, batch.masks)
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-3, rtol=1e-4)
        batch.step(found[0].argmax(1))


@given(rules=valid_rules(version=1))
def test_a_grown_network_plays_as_it_did(network, rules):
    old = BotFile(network.architecture, network.weights()).evaluate
    new = BotFile(Symmetric(8, 2, observation_version=2), grow(network.weights())).evaluate
    first, second = (BatchGame(rules, 8, 0, observation_version=version) for version in (1, 2))
    for _ in range(12):
        before, after = old(first.observations, first.masks), new(second.observations, second.masks)
        for was, now in zip(before, after, strict=True):
            np.testing.assert_allclose(now, was, atol=1e-3, rtol=1e-4)
        first.step(before[0].argmax(1))
        second.step(before[0].argmax(1))


def test_the_network_treats_all_numbers_alike(path):
    batch, order = BatchGame("draw", 16, 0), np.random.default_rng(0).permutation(7)
    for _ in range(6):
        batch.step(batch.masks.argmax(1))
    pairs = np.append((order[:, None] * 7 + order).ravel(), [49, 50])
    at = observation_slices(6)
    columns = np.arange(batch.observations.shape[1])
    rows = slice(at["number"].start, at["hand"].start)
    columns[rows] = columns[rows].reshape(-1, 7)[:, order].ravel()
    for plane in ("hand", "table"):
        columns[at[plane]] = columns[at[plane]][pairs[:49]]
    logits, _ = load_bot(path).evaluate(batch.observations, batch.masks)
    relabelled, _ = load_bot(path).evaluate(batch.observations[:, columns], batch.masks[:, pairs])
    np.testing.assert_allclose(relabelled, logits[:, pairs], atol=1e-4)


def test_a_saved_network_keeps_its_game_and_gives_its_value_in_points(network, tmp_path):
    view = Game(Rules.preset("block", target=0), 0).view(0)
    network.save(tmp_path / "a.safetensors", view.rules, points=20)
    bot = load_bot(tmp_path / "a.safetensors")
    _, value = network(
        torch.tensor(view.observation())[None], torch.tensor(view.action_mask())[None]
    )
    assert (bot.own_rules, bot.value(view)) == (view.rules, pytest.approx(20 * value.item(), 1e-4))
    with pytest.raises(DominoError, match="points needs the rules"):
        network.save(tmp_path / "a.safetensors", points=20)


def test_a_bot_plays_its_likeliest_move_unless_it_has_a_temperature(path):
    view = Game("block", 0).view(0)
    chances = load_bot(path.parent).probabilities(view)
    assert list(chances) == view.legal_moves()
    assert load_bot(path).choose(view) == max(chances, key=chances.get)
    warm = load_bot(f"{path}:temperature=1", seed=0)
    moves = [warm.choose(view) for _ in range(1000)]
    assert [moves.count(move) / 1000 for move in chances] == pytest.approx(
        list(chances.values()), abs=0.05
    )


def test_greedy_plays_the_heaviest_tile_and_draws_only_when_it_must():
    bot = load_bot("greedy", seed=0)
    for game in random_play("draw-free", 0):
        weights = [move.tile.pips for move in game.legal_moves() if move.tile]
        if weights:
            assert bot.choose(game.view(game.turn)).tile.pips == max(weights)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda w, m: m.clear(), "not a domino-env bot"),
        (lambda w, m: m.update(format="2"), "upgrade domino-env"),
        (lambda w, m: m.update(observation_version="3"), "observation version 3"),
        (lambda w, m: m.update(architecture="{"), "architecture: not valid JSON"),
        (lambda w, m: m.update(architecture=m["architecture"].replace("8", "9")), "should be"),
        (lambda w, m: m.update(rules=json.dumps([{"players": 9}])), "players must be"),
        (lambda w, m: m.pop("training"), "'training' is missing"),
        (lambda w, m: w.pop("sums"), "'sums' is missing"),
        (lambda w, m: w.update(extra=w["sums"]), "'extra' is not part"),
        (lambda w, m: w.update(sums=w["sums"].astype(float)), "should be float32"),
        (lambda w, m: w.update(sums=w["sums"] * np.nan), "NaN or infinity"),
    ],
)
def test_a_damaged_bot_file_names_the_cause(path, tmp_path, damage, message):
    weights, metadata = parse_safetensors(path.read_bytes())
    damage(weights, metadata)
    safetensors.numpy.save_file(weights, tmp_path / "bad.safetensors", metadata or None)
    with pytest.raises(InvalidBot, match=f"bad.safetensors: .*{message}"):
        load_bot(tmp_path / "bad.safetensors")


@pytest.mark.parametrize("keep", [0, 5, 100, -1])
def test_a_truncated_bot_file_is_refused(path, tmp_path, keep):
    (tmp_path / "cut.safetensors").write_bytes(path.read_bytes()[:keep])
    with pytest.raises(InvalidBot, match="cut short"):
        load_bot(tmp_path / "cut.safetensors")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gredy", "did you mean 'greedy'"),
        ("missing.safetensors", "No such file"),
        ("greedy:depth=2", "no options"),
        ("expert:temprature=1", "did you mean 'temperature'"),
        ("expert:temperature=-1", "0 or more"),
        ("no_such_module:make", "No module named"),
        ("builtins:object", "no choose, choose_batch"),
        (7, "not a bot"),
    ],
)
def test_a_bad_spec_names_the_cause(spec, message):
    with pytest.raises(InvalidBot, match=message):
        load_bot(spec)
