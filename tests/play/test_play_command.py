import io
import json

import pytest
from helpers import run

from domino_env import Game, IllegalMove, Move, PlayerView, Rules
from domino_env.play.terminal import _meant
from domino_env.render.scene import scene_of


def view_with(hand, moves, **rules):
    rules = {"hand_size": len(hand), "first_lead": "first_seat", **rules}
    position = {"rules": rules, "seat": 1, "hand": hand, "leader": 0, "lead": "free"}
    return PlayerView.from_dict(position | {"moves": moves})


def meant(typed, view):
    return str(_meant(Move.parse(typed), view, scene_of(view)))


@pytest.fixture
def typing(monkeypatch):
    return lambda *lines: monkeypatch.setattr("sys.stdin", io.StringIO("\n".join([*lines, ""])))


@pytest.mark.parametrize("typed", ["6-4", "4-6", "6|4", "6 4"])
def test_a_tile_with_one_place_needs_no_question(typing, typed):
    typing()
    assert meant(typed, view_with(["6-4", "1-0"], ["4-2"])) == "4-6"
    spinner = view_with(["6-4", "1-0"], ["4-4"], layout="spinner")
    assert meant(typed, spinner) == "4-6*"


@pytest.mark.parametrize(("reply", "move"), [("a", "4-6"), ("B", "6-4"), ("6", "6-4")])
def test_a_tile_that_fits_two_ends_is_asked_about(typing, capsys, reply, move):
    typing(reply)
    position = view_with(["6-4", "1-0", "0-0"], ["4-2"]).to_dict()
    view = PlayerView.from_dict(
        position | {"seat": 0, "hand": ["6-4", "1-0"], "moves": ["4-2", "2-6"]}
    )
    assert meant("6-4", view) == move
    assert "a) 6-4 on the 4, b) 6-4 on the 6" in capsys.readouterr().out


def test_a_tile_that_fits_two_trains_is_asked_about_unless_one_is_named(typing, capsys):
    rules = Rules.preset("mexican-train-short", 2, max_pip=2, hand_size=2)
    view = Game(rules, deals=[["2-1", "0-0", "2-0", "1-1", "1-0", "2-2"]]).view(0)
    typing("b")
    assert [meant("1-2@0", view), meant("2-1", view)] == ["2-1@0", "2-1@m"]
    assert "a) 2-1 on Seat 0's train, b) 2-1 on the public train" in capsys.readouterr().out
    with pytest.raises(IllegalMove, match="no 0-0 that fits a train"):
        meant("0-0", view)


@pytest.mark.parametrize(
    ("rules", "target"), [("draw", 61), ("mexican-train", 2), ("chicken-foot", 2), ("five-up", 60)]
)
def test_a_whole_match_by_typing(capsys, monkeypatch, tmp_path, rules, target):
    def first_option(prompt):
        return prompt.removeprefix("Your move (").split(",")[0] if "Your" in prompt else "a"

    monkeypatch.setattr("builtins.input", first_option)
    path = tmp_path / "match.json"
    options = "--players", 3, "--seat", 1, "--seed", 1, "--record", path
    options += "--rules", rules, "--set", f"target={target}"
    status, out, _ = run(capsys, "play", "greedy", "random", *options)
    game = Game.from_record(json.loads(path.read_text()))
    assert status == 0
    assert game.over
    assert len(game.results) > 1
    assert f"{['greedy', 'You', 'random'][game.winner]} won the match" in " ".join(out.split())


def test_mistakes_hints_and_leaving(capsys, typing):
    game = Game(Rules.preset("block"), seed=1)
    typing("what", "draw", str(game.hands[1][0]), "", "h", "q")
    status, out, _ = run(capsys, "play", "greedy", "--rules", "block", "--seed", 1)
    assert status == 0
    for words in ("is not a move", "must be a play", "does not hold", "You left"):
        assert words in out
    assert out.count("%") == 7
    assert not any(f"[{tile.high}|{tile.low}]" in out for tile in game.hands[1])


class Loner:
    """A player that notices if it is asked about another seat, or misses a turn of its own."""

    def __init__(self, seat=None):
        self.seat, self.turns = seat, 0

    def start(self, rules, seat):
        return Loner(seat)

    def choose(self, view):
        assert (view.seat, view.movers.count(view.seat)) == (self.seat, self.turns)
        self.turns += 1
        return view.legal_moves()[0]


@pytest.mark.parametrize("spec", [f"{__name__}:Loner", '{"greedy": 1, "random": 2}'])
def test_each_seat_gets_a_player_of_its_own(capsys, spec):
    status, out, err = run(capsys, "play", spec, "--watch", "--players", 3, "--set", "target=0")
    assert (status, "won the match" in " ".join(out.split())) == (0, True), err


def test_hints_need_a_bot_that_answers_one_position(capsys):
    status, _, err = run(capsys, "play", "greedy", "--hints", f"{__name__}:Loner")
    assert (status, "has a memory" in err) == (2, True)


def test_watching(capsys):
    status, out, _ = run(capsys, "play", "greedy", "--watch", "--set", "target=1", "--seed", 0)
    assert status == 0
    assert "won the match" in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["greedy", "greedy"], "seats 1 bot, not 2"),
        (["gredy"], "did you mean 'greedy'"),
        (["--seat", 2], "from 0 to 1"),
        (["--record", __file__], "exists already"),
    ],
)
def test_mistakes_on_the_command_line(capsys, arguments, cause):
    status, _, err = run(capsys, "play", *arguments)
    assert status == 2
    assert cause in err
