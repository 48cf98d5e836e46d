"""`to_prompt`, and `read_move` for the reply."""

import itertools
import re

import pytest
from helpers import PRESETS, random_play
from starts import STARTS

from domino_env import Game, IllegalMove, InvalidPosition, PlayerView, Rules
from domino_env.bots import sample_games
from domino_env.render import to_prompt

FIVES = {
    "rules": "all-fives",
    "seat": 1,
    "hand": ["6-4", "5-1", "6-0", "3-0"],
    "hand_sizes": [5, 4],
}
FIVES |= {"table": ["5-5", "5-0*", "5-6*"]}
TRAINS = {"rules": "mexican-train", "seat": 0, "hand": ["12-5", "4-2"], "table": []}
TRAINS |= {"hand_sizes": [2, 5, 5, 5], "marked": [2]}
STUCK = FIVES | {"hand": ["4-4", "3-2", "2-2", "1-1"]}


def listed_moves(view):
    return [line[2:] for line in to_prompt(view).splitlines() if line.startswith("- ")]


@pytest.mark.parametrize("preset", PRESETS)
def test_it_has_every_move_and_each_listed_one_reads_back(preset):
    for game in itertools.islice(random_play(Rules.preset(preset, target=0), 1), 0, 60, 6):
        view = game.view(game.turn)
        assert list(map(view.read_move, listed_moves(view))) == view.legal_moves()
        numbered = [line for line in to_prompt(view).splitlines() if re.match(r"\d+\. ", line)]
        assert [int(line.split()[2]) for line in numbered] == list(view.movers)
        assert " ".join(map(str, view.hand)) in to_prompt(view)


@pytest.mark.parametrize("name", STARTS)
def test_it_has_all_that_a_start_says_and_no_hidden_tile(name):
    view = PlayerView.from_dict(STARTS[name])
    assert {to_prompt(it.view(view.seat)) for it in sample_games(view, 3, 0)} == {to_prompt(view)}
    assert list(map(view.read_move, listed_moves(view))) == view.legal_moves()
    others = (PlayerView.from_dict(start) for other, start in STARTS.items() if other != name)
    assert to_prompt(view) not in map(to_prompt, others)


def test_it_has_the_rules_in_force_and_takes_only_a_view():
    game = Game(Rules.preset("draw", draw_limit=3), 0)
    assert "You may draw at most 3 tiles in a turn." in to_prompt(game.view(0))
    with pytest.raises(InvalidPosition, match="expected a PlayerView"):
        to_prompt(game)


@pytest.mark.parametrize(
    ("position", "reply", "move"),
    [
        (FIVES, "I could play 0-3, but 6-4 scores more.\n\nFinal answer: **6-4**", "6-4"),
        (FIVES, "6-4, which leaves me 1-1 and a score of 10-0.", "6-4"),
        (FIVES, "I'll go with [3|0].", "0-3"),
        (FIVES, "Play 5\u20131 on the spinner!", "5-1*"),
        (FIVES, "**5-1\\***", "5-1*"),
        (FIVES, "*0-6*", "0-6"),
        (FIVES, "The 6-0 on the 0, I think", "0-6"),
        (FIVES, '{"move": "6-0"}', "6-0"),
        (FIVES, "6-4. There is no need to draw or pass.", "6-4"),
        (FIVES | {"allowed": ["0-3"]}, "0-3 or 6-4", "0-3"),
        (STUCK, "4-4 does not fit, so I'm Drawing.", "draw"),
        (TRAINS, "12-5 @ M", "12-5@m"),
        (TRAINS, "I put 5-12 on my train", "12-5@0"),
        (TRAINS, "12-5 on Seat 2's train is best, so 12-5 it is.", "12-5@2"),
        (FIVES | {"rules": {"preset": "all-fives", "draw": "free"}}, "6-4, not drawing", "6-4"),
    ],
)
def test_an_ordinary_reply_is_read(position, reply, move):
    assert str(PlayerView.from_dict(position).read_move(reply)) == move


@pytest.mark.parametrize(
    ("position", "reply", "message"),
    [
        (FIVES, "I pass", "names no legal move: choose from 0-3, "),
        (FIVES, "On 2026-6-4, or 16-4, or 6-40", "names no legal move"),
        (FIVES, "", "names no legal move"),
        (FIVES, None, "must be text"),
        (FIVES | {"turn": 0}, "6-4", "no move to make"),
        (TRAINS, "12-5@1", "names no legal move"),
        (TRAINS, "12-5", "does not say where 12-5 goes: choose from 12-5@0, 12-5@2, 12-5@m"),
    ],
)
def test_a_reply_without_one_legal_move_is_refused(position, reply, message):
    with pytest.raises(IllegalMove, match=message):
        PlayerView.from_dict(position).read_move(reply)
