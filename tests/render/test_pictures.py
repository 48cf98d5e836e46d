import dataclasses
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import random_play

from domino_env import DominoError, Game, Rules
from domino_env.render import Screen, to_array, to_svg, to_text
from domino_env.render.picture import (
    HEIGHT,
    PIP_COLOURS,
    PIPS,
    WIDTH,
    Domino,
    Patch,
    shapes_of,
    svg_of,
)
from domino_env.render.scene import scene_after, scene_of
from domino_env.render.text import text_of
from domino_env.render.words import caption

SMALL = Rules(max_pip=2, hand_size=2)
DEAL = ["2-2", "1-0", "2-1", "0-0", "2-0", "1-1"]


def small_game(*moves, deal=DEAL):
    game = Game(SMALL, seed=0, deals=[deal])
    for move in moves:
        game.play(move)
    return game


def test_text():
    assert to_text(small_game("2-2", "2-1").view(0)).splitlines() == [
        "Boneyard 2   Target 100",
        "",
        "┌───┐",
        "│ 2 ├───────┐",
        "│ · │ 2 · 1 │",
        "│ 2 ├───────┘",
        "└───┘",
        "",
        "Ends: 1 2",
        "> Seat 0    0 points  [1|0]",
        "  Seat 1    0 points  ▯ 1",
        "Seat 1 played 2-1. Seat 0 to move.",
    ]


@pytest.mark.parametrize("draw", [to_text, to_svg, to_array])
def test_a_seats_picture_hides_the_other_hands(draw):
    other = ["2-2", "1-0", "2-1", "1-1", "2-0", "0-0"]
    first, second = small_game("2-2"), small_game("2-2", deal=other)
    assert np.array_equal(draw(first.view(0)), draw(second.view(0)))
    assert not np.array_equal(draw(first.view(1)), draw(second.view(1)))
    assert not np.array_equal(draw(first), draw(second))


def test_each_face_has_its_number_of_pips():
    assert [len(set(pips)) for pips in PIPS] == list(range(13))


def test_svg_draws_every_pip():
    game = small_game("2-2")
    fills = [element.get("fill") for element in ElementTree.fromstring(game._repr_svg_())]
    assert [fills.count(PIP_COLOURS[number]) for number in (0, 1, 2)] == [0, 2, 6]


def test_names_stay_text_in_svg():
    scene = dataclasses.replace(scene_of(small_game()), names=("<b>&", "x"))
    assert "<b>&" in [element.text for element in ElementTree.fromstring(svg_of(scene))]


def test_text_shows_each_train_with_its_owner_and_mark():
    rules = Rules.preset("mexican-train-short", 2, max_pip=3, hand_size=3, reserve=3)
    deal = ["3-2", "2-1", "1-0", "1-1", "0-0", "2-0", "3-3", "3-1", "3-0", "2-2"]
    game = Game(rules, deals=[deal])
    for move in ("3-2@m", "2-0@m", "0-1@m", "1-1@m", "pass"):
        game.play(move)
    assert to_text(game.view(0)).splitlines() == [
        "Round 1 of 10   Boneyard 3   Lowest score wins",
        "",
        "Train            End  From the engine, [3|3]",
        "Public             1  [3|2] [2|0] [0|1] [1|1]",
        "Seat 1 (marked)    3",
        "Seat 0             3",
        "",
        "> Seat 0    0 points  [2|1]",
        "  Seat 1    0 points  ▯ 1",
        "The 1-1 on the public train must be covered.",
        "Seat 1 played 1-1 on the public train and passed. Seat 0 to move.",
    ]
    labels = [element.text for element in ElementTree.fromstring(to_svg(game))]
    assert [labels.count(text) for text in ("Public", "Seat 1", "marked")] == [1, 2, 1]


def test_text_shows_a_foot_as_a_tree():
    rules = Rules.preset("chicken-foot", 2, max_pip=4, hand_size=4)
    hands = ["4-0", "4-2", "3-3", "2-0", "4-1", "4-3", "3-1", "1-0"]
    game = Game(rules, deals=[[*hands, "4-4", "0-0", "1-1", "2-2", "2-1", "3-0", "3-2"]])
    for move in ("4-0", "4-1", "4-2", "4-3", "3-3", "3-1"):
        game.play(move)
    lines = to_text(game).splitlines()
    tree = lines[2 : lines.index("", 2)]
    assert tree[:4] == ["[4|4]", "├─ [4|0]", "├─ [4|1]", "├─ [4|2]"]
    assert tree[4:] == ["└─ [4|3] [3|3]", "   ├─ [3|1]", "   ├─ 3", "   └─ 3"]
    assert "The 3-3 must be covered with two more tiles." in lines


@pytest.mark.parametrize(
    ("preset", "players"), [("cross", 2), ("five-up", 3), ("chicken-foot", 5), ("mexican-train", 8)]
)
def test_huge_hands_and_full_tables_stay_in_the_frame(preset, players):
    rules = Rules.preset(preset, players, max_pip=12, hand_size=90 // players, target=0)
    *_, finished = random_play(rules, 0)
    for game in (Game(rules, 0), finished):
        shapes = list(shapes_of(scene_of(game)))
        shapes += [part for shape in shapes if isinstance(shape, Domino) for part in shape.parts()]
        boxes = [shape.box for shape in shapes if isinstance(shape, Patch)]
        assert len(boxes) >= len(game.hands[0]) + len(game.hands[1]) > 0
        for box in boxes:
            assert 0 <= box.left < box.right <= WIDTH
            assert 0 <= box.top < box.bottom <= HEIGHT
        assert max(map(len, text_of(scene_of(game), 79).splitlines())) <= 79
        frame = to_array(game)
        assert (frame.shape, frame.dtype) == ((720, 960, 3), np.uint8)


def test_the_last_table_of_a_round_outlives_the_next_deal():
    game = small_game("2-2", "2-1")
    scene = scene_after(scene_of(game), game, "1-0")
    assert len(scene.tiles) == 3
    assert caption(scene) == "Seat 0 went out and scored 0."


def test_screens(capsys):
    game = small_game("2-2")
    assert Screen("ansi").show(game) == to_text(game)
    assert Screen("human").show(game) is None
    assert capsys.readouterr().out.strip() == to_text(game)
    with pytest.warns(UserWarning, match="render_mode"):
        Screen(None).show(game)
    with pytest.raises(DominoError, match="did you mean 'rgb_array'"):
        Screen("rgb_aray")
    with pytest.raises(DominoError, match="only a Game or a PlayerView"):
        to_svg(game.record())


def test_importing_is_cheap():
    code = "import sys, domino_env.render; assert not {'PIL', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
