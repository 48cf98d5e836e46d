import dataclasses
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import random_play

from domino_env import DominoError, Game, Rules
from domino_env.render import Screen, to_array, to_svg, to_text
from domino_env.render.faces import PIP_COLOURS, PIPS
from domino_env.render.picture import HEIGHT, WIDTH, Patch, shapes_of
from domino_env.render.scene import scene_after, scene_of
from domino_env.render.svg import svg_of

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


@pytest.mark.parametrize("players", [2, 3, 4])
def test_huge_hands_and_full_tables_stay_in_the_frame(players):
    rules = Rules.preset("cross", players, max_pip=12, hand_size=91 // players, target=0)
    *_, finished = random_play(rules, 0)
    for game in (Game(rules, 0), finished):
        boxes = [shape.box for shape in shapes_of(scene_of(game)) if isinstance(shape, Patch)]
        assert len(boxes) >= len(game.hands[0]) + len(game.hands[1]) > 0
        for box in boxes:
            assert 0 <= box.left < box.right <= WIDTH
            assert 0 <= box.top < box.bottom <= HEIGHT
        frame = to_array(game)
        assert (frame.shape, frame.dtype) == ((720, 960, 3), np.uint8)


def test_the_last_table_of_a_round_outlives_the_next_deal():
    scene = scene_after(small_game("2-2", "2-1"), "1-0")
    assert len(scene.layout.tiles) == 3
    assert scene.caption() == "Seat 0 went out and scored 0."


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
