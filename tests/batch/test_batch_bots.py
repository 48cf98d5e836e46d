"""A bot with only `choose_batch` is taken wherever a bot is."""

import copy

import gymnasium
import numpy as np
import pytest

from domino_env import BatchGame, DominoError, Game, InvalidBot, Rules, load_bot
from domino_env.arena import ComparisonFailed, compare


class FirstInBatches:
    def __init__(self):
        self.sizes = []

    def choose_batch(self, observations, masks):
        assert (observations.dtype, masks.dtype) == (np.float32, np.int8)
        assert masks.any(1).all()
        self.sizes.append(len(masks))
        return masks.argmax(1)


class FirstAlone:
    def choose(self, view):
        return view.move(view.action_mask().argmax())


class Answers:
    def __init__(self, answer):
        self.choose_batch = lambda observations, masks: answer(masks)


def against_greedy(bot):
    bots = {"first": bot, "greedy": "greedy"}
    return compare(bots, "all-fives", rounds=200, seed=0, workers=1, progress=False)


def rewards_against(bot, mode):
    games = gymnasium.make_vec(
        "domino_env/Dominoes-v0", 3, vectorization_mode=mode, opponents=bot, reward="points"
    )
    _, info = games.reset(seed=0)
    rewards = []
    for _ in range(40):
        _, reward, _, _, info = games.step(info["action_mask"].argmax(1))
        rewards.append(reward.tolist())
    return rewards


def test_the_arena_asks_for_many_moves_at_once_and_gets_the_same_games():
    bot = FirstInBatches()
    assert against_greedy(bot).pairs == against_greedy(FirstAlone()).pairs
    assert max(bot.sizes) > 100


@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_it_is_an_opponent_in_the_environments(mode):
    rewards = rewards_against(FirstInBatches(), mode)
    assert rewards == rewards_against(FirstAlone(), mode)
    assert np.any(rewards)


def test_it_answers_a_single_view():
    bot, view = copy.deepcopy(load_bot(FirstInBatches())), Game("block", 0).view(0)
    assert load_bot(bot).opinion(view)[0] == bot.choose(view) == FirstAlone().choose(view)


def test_the_expert_plays_the_same_in_a_batch():
    bot, batch = load_bot("expert"), BatchGame("block", 20, seed=0)
    views = [batch.game(row).view(0) for row in range(20)]
    assert batch.bot_actions(bot).tolist() == [view.action(bot.choose(view)) for view in views]


def test_a_wrapper_is_not_bypassed_for_the_bot_inside_it():
    class Wrapper(FirstAlone):
        def __getattr__(self, name):
            return getattr(load_bot("expert"), name)

    assert against_greedy(Wrapper()).pairs == against_greedy(FirstAlone()).pairs


def cheat(masks):
    masks[:] = 1
    return np.full(len(masks), 50)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda masks: masks.argmax(1)[:, None], r"one action a row .* not \(\d+, 1\)"),
        (lambda masks: masks.argmax(1) * 1.0, "integers from choose_batch, not float64"),
        (lambda masks: None, "integers from choose_batch, not None"),
        (lambda masks: masks.argmax(1) - masks.shape[1], r"action -\d+, which is not legal"),
        (lambda masks: masks.argmin(1), r"not legal: the mask allows \["),
        (cheat, "action 50, which is not legal"),
        (lambda masks: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_a_wrong_answer_is_named(answer, cause):
    with pytest.raises(ComparisonFailed, match=f"^first .*{cause}.* in this position"):
        against_greedy(Answers(answer))
    with pytest.raises(DominoError, match=cause):
        rewards_against(Answers(answer), "vector_entry_point")
    with pytest.raises(DominoError, match=cause):
        load_bot(Answers(answer)).choose(Game("block", 0).view(0))


def test_an_unknown_observation_version_is_refused_before_any_game():
    bot = FirstInBatches()
    bot.observation_version = 9
    with pytest.raises(InvalidBot, match="FirstInBatches: observation_version"):
        compare([bot, "greedy"], Rules(), rounds=1)


class Always:
    """Plays its first legal action, or its last."""

    def __init__(self, last):
        self.last = last

    def choose_batch(self, observations, masks):
        return masks.cumsum(1).argmax(1) if self.last else masks.argmax(1)


def test_a_game_keeps_one_member_of_a_mixture_for_each_episode():
    batch, mixture = BatchGame("block", 32, 0, target=0), {Always(False): 3, Always(True): 1}
    seen, episodes = [set() for _ in range(32)], []
    for _ in range(150):
        actions = batch.bot_actions(mixture)
        for row in np.flatnonzero(batch.masks.sum(1) > 1):
            seen[row].add(bool(actions[row] == batch.masks[row].argmax()))
        for row in np.flatnonzero(batch.step(actions)[1]):
            episodes.append(seen[row])
            seen[row] = set()
    assert max(map(len, episodes)) == 1
    assert episodes.count({True}) / len(episodes) == pytest.approx(0.75, abs=0.08)
