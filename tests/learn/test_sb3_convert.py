import base64
import contextlib
import io
import json
import pickle
import random
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import NormalizeObservation, TransformObservation, TransformReward
from helpers import run
from sb3_contrib import MaskablePPO
from sb3_contrib.ppo_mask import MlpPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize
from test_gymnasium import ID
from test_sb3 import small_model

from domino_env import Game, InvalidBot, Rules, load_bot
from domino_env.learn.sb3 import DominoesVecEnv, SymmetricPolicy, convert

ROUNDS = {"target": 0, "reward": "points"}


class Trap:
    """Creates a file if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


class OwnPolicy(MlpPolicy):
    pass


class Doubler(FlattenExtractor):
    def forward(self, observations):
        return 2 * observations


@pytest.fixture(scope="module")
def members():
    """The contents of a small saved model."""
    small_model(DominoesVecEnv(4), "MlpPolicy", policy_kwargs={"net_arch": [2]}).save(
        file := io.BytesIO()
    )
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in ("data", "policy.pth")}


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def with_weights(members, changes):
    weights = torch.load(io.BytesIO(members["policy.pth"]), weights_only=True) | changes
    torch.save(weights, file := io.BytesIO())
    return members | {"policy.pth": file.getvalue()}


@pytest.mark.parametrize("rules", ["draw", "all-fives", "cross-partnership"])
@pytest.mark.parametrize(
    ("policy", "options"),
    [
        (SymmetricPolicy, {}),
        (SymmetricPolicy, {"width": 8, "layers": 3}),
        ("MlpPolicy", {}),
        ("MlpPolicy", {"net_arch": [], "share_features_extractor": False}),
        ("MlpPolicy", {"net_arch": {"pi": [8, 7, 6], "vf": [5]}, "activation_fn": torch.nn.ReLU}),
    ],
)
def test_the_bots_logits_equal_the_models(rules, policy, options, tmp_path):
    env = DominoesVecEnv(16, rules, opponents="greedy")
    model = small_model(env, policy, policy_kwargs=options, learning_rate=0.01).learn(128)
    for weights in model.policy.parameters():  # or it is still too near to uniform to compare
        weights.data += 0.1 * torch.randn_like(weights)
    model.save(tmp_path / "my modèl")
    observations, masks = model._last_obs, env.action_masks()
    with torch.no_grad():
        expected = model.policy.get_distribution(torch.tensor(observations), masks).distribution
        values = model.policy.predict_values(torch.tensor(observations))[:, 0]
    assert (expected.probs.amax(1).numpy() - 1 / masks.sum(1)).max() > 0.005

    for source in (model, tmp_path / "my modèl.zip", str(tmp_path / "my modèl")):
        bot = load_bot(convert(source, tmp_path))
        logits, our_values = bot.evaluate(observations, masks)
        ours = torch.tensor(logits).log_softmax(1)
        np.testing.assert_allclose(ours[masks > 0], expected.logits[masks > 0], atol=1e-4)
        np.testing.assert_allclose(our_values, values, atol=1e-4)
        assert bot.network.rules == (Rules.preset(rules),)


@pytest.mark.parametrize("policy", [SymmetricPolicy, "MlpPolicy"])
@pytest.mark.parametrize(
    ("make", "scale"),
    [
        (lambda: VecMonitor(DominoesVecEnv(4, **ROUNDS, reward_scale=0.1)), 0.1),
        (lambda: gymnasium.make(ID, **ROUNDS), 1),
        (lambda: DominoesVecEnv(4, reward="win", reward_scale=50), 50),
    ],
)
def test_a_converted_value_is_in_the_documented_unit(policy, make, scale, tmp_path):
    model = small_model(make(), policy, gamma=1).learn(1)
    bot = load_bot(convert(model, tmp_path))
    game = Game(bot.network.rules[0], 0)
    view = game.view(game.turn)
    expected = model.policy.predict_values(torch.tensor(view.observation())[None]).item() / scale
    assert bot.value(view) == pytest.approx(expected, 1e-3)


@pytest.mark.parametrize(
    ("make", "gamma"),
    [
        (lambda: DominoesVecEnv(4, **ROUNDS), 0.9),
        (lambda: DominoesVecEnv(4, target=0, reward="win"), 1),
        (lambda: DominoesVecEnv(4, reward="points"), 1),
        (lambda: VecNormalize(DominoesVecEnv(4, **ROUNDS), norm_obs=False), 1),
        (lambda: TransformReward(gymnasium.make(ID, **ROUNDS), np.sign), 1),
    ],
)
def test_a_value_in_an_unknown_unit_gets_no_objective(make, gamma, tmp_path):
    model = small_model(make(), "MlpPolicy", gamma=gamma).learn(1)
    assert load_bot(convert(model, tmp_path)).network.objectives == ()


def test_nothing_is_unpickled_and_no_global_generator_is_touched(members, tmp_path):
    trap = Trap(tmp_path / "sprung")
    settings = json.loads(members["data"])
    settings["policy_class"][":serialized:"] = base64.b64encode(pickle.dumps(trap)).decode()
    path = zipped(tmp_path / "model.zip", members | {"data": json.dumps(settings)})
    torch.rand(1)
    state = torch.get_rng_state()
    convert(path, tmp_path)
    assert torch.equal(state, torch.get_rng_state())
    with pytest.raises(InvalidBot, match="more than plain tensors"):
        convert(zipped(tmp_path / "other.zip", with_weights(members, {"x": trap})), tmp_path)
    assert not trap.path.exists()

    with contextlib.suppress(Exception):
        MaskablePPO.load(path)
    assert trap.path.exists()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda env: small_model(env, OwnPolicy), "only MlpPolicy and SymmetricPolicy"),
        (lambda env: small_model(VecNormalize(env)).learn(1), "raw observations"),
        (lambda env: small_model(NormalizeObservation(gymnasium.make(ID))).learn(1), "raw obs"),
        (lambda env: small_model(gymnasium.make("CartPole-v1"), "MlpPolicy"), "its 4 inputs"),
        (
            lambda env: small_model(env, MlpPolicy, policy_kwargs={"activation_fn": torch.nn.ELU}),
            "ELU.*Tanh or ReLU",
        ),
        (
            lambda env: small_model(
                env, MlpPolicy, policy_kwargs={"features_extractor_class": Doubler}
            ),
            "features extractor",
        ),
    ],
)
def test_a_model_that_would_play_differently_is_refused(make, cause, tmp_path):
    model = make(DominoesVecEnv(4))
    model.save(tmp_path / "model")
    for source in (model, tmp_path / "model.zip"):
        with pytest.raises(InvalidBot, match=cause):
            convert(source, tmp_path)


def test_a_live_model_is_refused_if_a_wrapper_scaled_its_observations(tmp_path):
    env = TransformObservation(gymnasium.make(ID), lambda seen: seen / 4, None)
    with pytest.raises(InvalidBot, match="raw observations"):
        convert(small_model(env).learn(1), tmp_path)


def test_a_model_may_have_normalised_its_rewards(tmp_path):
    model = small_model(VecNormalize(DominoesVecEnv(4), norm_obs=False)).learn(1)
    model.save(tmp_path / "model")
    for source in (model, tmp_path / "model"):
        assert load_bot(convert(source, tmp_path)).network.rules == (Rules(),)


def test_the_rules_recorded_are_never_those_that_a_model_has_left_behind(tmp_path):
    def recorded(source):
        return load_bot(convert(source, tmp_path)).network.rules

    path, rounds = tmp_path / "model", Rules(target=0)
    small_model(gymnasium.make(ID, rules=rounds)).learn(1).save(path)
    model = MaskablePPO.load(path, DominoesVecEnv(4))
    assert recorded(path) == recorded(MaskablePPO.load(path)) == recorded(model) == (rounds,)
    model.learn(1).save(path)
    assert (recorded(model), recorded(path)) == ((Rules(),), ())


@pytest.mark.parametrize(
    ("policy", "part"), [("MlpPolicy", "action_net"), (SymmetricPolicy, "network")]
)
def test_a_compiled_policy_converts(policy, part, tmp_path):
    model = small_model(DominoesVecEnv(4), policy)
    expected = load_bot(convert(model, tmp_path)).network.weights
    setattr(model.policy, part, torch.compile(getattr(model.policy, part), backend="eager"))
    model.policy = torch.compile(model.policy, backend="eager")
    model.save(tmp_path / "model")
    for source in (model, tmp_path / "model"):
        np.testing.assert_equal(load_bot(convert(source, tmp_path)).network.weights, expected)


def test_a_loaded_model_is_refused_unless_it_shows_that_only_rewards_were_normalised(tmp_path):
    for name, norm_obs in (("seen", True), ("paid", False)):
        model = small_model(VecNormalize(DominoesVecEnv(4), norm_obs=norm_obs)).learn(1)
        model.save(tmp_path / name)
    for env in (None, DominoesVecEnv(4)):
        with pytest.raises(InvalidBot, match="raw observations"):
            convert(MaskablePPO.load(tmp_path / "seen", env), tmp_path)
    assert convert(MaskablePPO.load(tmp_path / "paid"), tmp_path).exists()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda m: {"data": m["data"]}, "no policy.pth"),
        (lambda m: m | {"data": "[]"}, "not a Stable-Baselines3 model"),
        (lambda m: m | {"data": "{}"}, "names no policy"),
        (lambda m: m | {"policy.pth": m["policy.pth"][:-99]}, "damaged"),
        (lambda m: m | {"padding": bytes(2**28)}, "limit of 256 MB"),
        (lambda m: with_weights(m, {"x": torch.zeros(1).expand(10**10)}), "limit of 256 MB"),
        (lambda m: with_weights(m, {"x": torch.zeros(1)}), "'x' is not part"),
        (lambda m: with_weights(m, {"value_net.bias": torch.tensor([torch.nan])}), "NaN"),
        (lambda m: with_weights(m, {"action_net.weight": torch.zeros(3)}), "action_net.weight"),
    ],
)
def test_a_damaged_zip_is_refused_by_name(members, damage, cause, tmp_path):
    with pytest.raises(InvalidBot, match=f"model.zip: .*{cause}"):
        convert(zipped(tmp_path / "model.zip", damage(members)), tmp_path)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_random_damage_raises_only_our_error(members, tmp_path):
    rng, path, refused = random.Random(0), tmp_path / "model.zip", 0
    files = members | {"": zipped(path, members).read_bytes()}
    for name in [*files] * 60:
        data = bytearray(files[name])
        for _ in range(3):
            data[rng.randrange(-300, 900)] = rng.randrange(256)
        zipped(path, members | {name: bytes(data)}) if name else path.write_bytes(data)
        try:
            convert(path, tmp_path)
        except InvalidBot:
            refused += 1
    assert refused > 90


def test_the_command(members, tmp_path, capsys):
    model, bot = zipped(tmp_path / "model.zip", members), tmp_path / "model.safetensors"
    assert run(capsys, "convert", model)[:2] == (0, f"Wrote {bot}\n")
    for arguments, cause in (
        ([model], "already exists"),
        ([model, "--force", "--rules", "cross"], "does not fit the rules"),
        ([bot, "--out", tmp_path], "not a zip"),
        ([tmp_path / "missing.zip"], "cannot read it"),
    ):
        status, _, error = run(capsys, "convert", *arguments)
        assert status == 2
        assert cause in error
    assert run(capsys, "convert", model, "--force", "--players", 3)[0] == 0
    assert load_bot(bot).network.rules == (Rules.preset("draw", 3),)
    status, out, _ = run(capsys, "compare", bot, "greedy", "--rounds", 30, "--json")
    assert (status, json.loads(out)["pairs"][0]["games"]) == (0, 30)


def test_a_model_on_named_features_trains_but_is_not_taken_for_a_version(tmp_path):
    games = DominoesVecEnv(4, "block", features=["compact", "history:4"])
    model = MaskablePPO("MlpPolicy", games, n_steps=8, batch_size=32, n_epochs=1).learn(32)
    assert games.states().shape == (4, games.observation_space.shape[0] + 2 * 49)
    model.save(tmp_path / "model.zip")
    for given in (model, tmp_path / "model.zip"):
        with pytest.raises(InvalidBot, match="trained on features"):
            convert(given, tmp_path)
