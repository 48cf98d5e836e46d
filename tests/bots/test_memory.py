"""Bots with a memory, and bots that answer slowly or badly. `test_every_bot` seats them all."""

import threading
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from user_bots import Counting, Last, Starting

from domino_env import BatchGame, DominoError, Game, IllegalMove, Rules, load_bot
from domino_env.arena import collect, compare

MATCH = Rules.preset("draw", 3, target=40)
QUIET = {"seed": 1, "progress": False}


class Noting(Starting):
    def __init__(self):
        self.players = []

    def start(self, rules, seat):
        self.players.append(super().start(rules, seat))
        return self.players[-1]


def test_each_seat_of_each_rotation_has_one_player_for_the_whole_match():
    bot = Noting()
    compare(["greedy", bot], MATCH, matches=6, **QUIET)
    assert sorted(player.seat for player in bot.players) == [0] * 4 + [1] * 4 + [2] * 4


def test_a_state_counts_every_turn_of_its_own_seat_and_episode():
    rows = collect([Counting()], MATCH, matches=3, **QUIET)
    firsts = np.flatnonzero(np.roll(rows["last"], 1))
    for masks, actions in zip(
        *(np.split(rows[name], firsts[1:]) for name in ("masks", "actions")), strict=True
    ):
        legal = list(map(np.flatnonzero, masks))
        assert actions.tolist() == [each[turn % len(each)] for turn, each in enumerate(legal)]


def test_new_opponents_do_not_wipe_the_memory_of_an_episode_in_progress():
    options = {"opponents": Starting(), "rules": MATCH.replace(target=0)}
    games = gymnasium.make_vec("domino_env/Dominoes-v0", 8, **options)
    _, infos = games.reset(seed=0)
    for step in range(40):
        if step % 5 == 0:
            games.set_opponents(["greedy", Starting()])
        *_, infos = games.step(infos["action_mask"].argmax(1))


def test_a_batch_that_skips_forced_turns_refuses_a_memory():
    with pytest.raises(DominoError, match=r"Counting has a memory.*leave out skip_forced"):
        BatchGame(size=2, skip_forced=True).bot_actions(Counting())


def test_a_threads_start_is_not_taken_for_a_memory():
    class Worker(threading.Thread, Last):
        pass

    view = Game("block", 0).view(0)
    assert load_bot(Worker()).choose(view) == view.legal_moves()[-1]


def batched(answer, state=(0.0, 0.0)):
    return SimpleNamespace(name="mine", initial_state=state, choose_batch=answer)


class Itself(Last):
    name = "mine"

    def start(self, rules, seat):
        return self


@pytest.mark.parametrize(
    ("bot", "cause"),
    [
        (batched(lambda o, m, s: (m.argmax(1), s[:, :1])), r"states of shape \(\d+, 2\)"),
        (batched(lambda o, m, s: (m.argmax(1), "x")), "states of shape .* not 'x'"),
        (batched(lambda o, m, s: m.argmax(1)), r"\(actions, states\)"),
        (batched(lambda o, m, s: 0, [[0.0]]), "initial_state must be one vector"),
        (SimpleNamespace(name="mine", start=lambda rules, seat: None), "choose from start"),
        (SimpleNamespace(name="mine", start=lambda rules, seat: 1 / 0), "Division.* in start"),
        (Itself(), "a new player from start"),
        (SimpleNamespace(name="mine", choose_many=lambda views: []), "a list of .* not 0"),
        (SimpleNamespace(name="mine", choose_many=lambda views: None), "a list of .* not None"),
    ],
)
def test_a_wrong_form_names_the_bot(bot, cause):
    with pytest.raises(DominoError, match=f"^mine.*{cause}"):
        compare([bot, "greedy"], "block", rounds=4, **QUIET)


class Recording:
    def __init__(self):
        self.calls = []

    def choose_many(self, views):
        self.calls.append([len(view.legal_moves()) for view in views])
        return [view.legal_moves()[0] for view in views]


def test_slow_calls_overlap_from_the_first_and_none_is_for_a_forced_move():
    compare([bot := Recording(), "greedy"], "draw", rounds=32, **QUIET)
    assert len(bot.calls[0]) > 16
    assert min(map(min, bot.calls)) > 1


def reply(view):
    """It is wrong whenever the seat holds an odd number of tiles."""
    return (
        view.legal_moves()[0] if len(view.hand) % 2 == 0 else ("9-9", None, "hm")[view.boneyard % 3]
    )


def read(view):
    if len(view.hand) % 2:
        raise IllegalMove("no move is named")
    return view.legal_moves()[0]


def test_bad_answers_are_counted_and_replaced_in_every_form():
    forms = [
        {"choose": reply},
        {"choose": read},
        {"choose_many": lambda views: list(map(reply, views))},
        {"choose_many": lambda views: list(map(read, views))},
    ]
    results = [
        compare([SimpleNamespace(**form), "greedy"], rounds=40, illegal="replace", **QUIET)
        for form in forms
    ]
    assert all(each.to_dict() == results[0].to_dict() for each in results)
    mine, greedy = results[0].standings
    assert (0.3 < mine.illegal_rate < 0.7, greedy.illegal_rate) == (True, 0)
    assert "were illegal" in str(results[0])
    never = SimpleNamespace(choose_batch=lambda observations, masks: masks.argmin(1))
    results = compare([never, "greedy"], rounds=40, illegal="replace", **QUIET)
    assert results.standings[0].illegal_rate == 1


def test_a_bot_that_breaks_is_not_forgiven():
    broken = SimpleNamespace(choose=lambda view: 1 / 0)
    with pytest.raises(DominoError, match="raised ZeroDivisionError"):
        compare([broken, "greedy"], rounds=4, illegal="replace", **QUIET)
