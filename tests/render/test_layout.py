import itertools

import pytest
from helpers import random_play, valid_rules
from hypothesis import given, settings
from hypothesis import strategies as st

from domino_env import Game, Move, Rules
from domino_env.render import lanes
from domino_env.render.geometry import Layout
from domino_env.render.layout import lay_out
from domino_env.render.retracing import bare_table, retrace
from domino_env.render.scene import scene_of

LAYOUTS = [
    ("draw", 2),
    ("cuban", 4),
    ("all-fives", 2),
    ("five-up", 4),
    ("cross", 4),
    ("cross-branching", 4),
    ("cross-branching-required", 4),
    ("chicken-foot", 8),
    ("mexican-train", 8),
]


def apart(first, second):
    """How far apart two squares are. At 2 they touch."""
    return max(abs(first.real - second.real), abs(first.imag - second.imag))


def layout_of(rules, written):
    moves = tuple(map(Move.parse, written.split()))
    return lay_out(rules, retrace(rules, bare_table(rules, 0, 0), moves))


def growing(rules, seed):
    """Each layout of a random round."""
    *_, game = random_play(rules, seed)
    scene = scene_of(game)
    layout = Layout(rules)
    for step in range(len(scene.moves) + 1):
        standing, place = retrace(rules, scene.outset, scene.moves[:step]), len(layout.tiles)
        if len(standing.plays) > place:
            yield (layout := lay_out(rules, standing))


def check(layout):
    """The last tile touches the half that it matches and no stranger, and every marker is clear."""
    *earlier, tile = layout.tiles
    for index, other in enumerate(earlier):
        gap = min(apart(*pair) for pair in itertools.product(tile.centres, other.centres))
        joined = tile.covers.tile == index and not tile.bridge
        assert gap >= 2
        assert (gap == 2) == joined or (index == 0 and layout.rules.layout == "trains")
    if earlier:
        parent = earlier[tile.covers.tile]
        nearest = min((0, 1), key=lambda half: abs(parent.centres[half] - tile.covers.at))
        assert parent.numbers[nearest] == tile.numbers[0]
    markers = [end.ahead for end in layout.ends]
    halves = [centre for each in layout.tiles for centre in each.centres]
    pairs = itertools.chain(itertools.combinations(markers, 2), itertools.product(markers, halves))
    assert min(apart(*pair) for pair in pairs) >= 2
    assert len({(end.tile, end.side, end.train) for end in layout.ends}) == len(markers)


@settings(max_examples=30)
@given(valid_rules(targets=(0,)), st.integers(0, 999))
def test_the_ends_are_the_engines_after_every_move(rules, seed):
    for game in random_play(rules, seed):
        view = game.view(game.turn)
        layout = scene_of(view).layout
        assert sorted(end.number for end in layout.ends) == list(view.ends)
        if layout.tiles:
            check(layout)


@pytest.mark.parametrize(("preset", "players"), LAYOUTS)
def test_no_tile_ever_moves_and_no_marker_is_ever_covered(preset, players):
    rules, tiles, apart_count = Rules.preset(preset, players, target=0), 0, 0
    for seed in range(15):
        before = ()
        for layout in growing(rules, seed):
            assert layout.tiles[:-1] == before
            check(layout)
            before = layout.tiles
        tiles += len(before)
        apart_count += sum(bool(tile.bridge) for tile in before)
    assert apart_count <= 0.02 * tiles
    assert tiles > 150


@pytest.mark.parametrize("preset", ["draw", "five-up", "cross-branching-required", "chicken-foot"])
def test_a_full_table_turns_its_corners(preset):
    rules = Rules.preset(preset, 2, max_pip=12, hand_size=45, target=0)
    rounds = (list(growing(rules, seed)) for seed in itertools.count())
    layouts = next(layouts for layouts in rounds if len(layouts) > 80)
    for layout in layouts:
        check(layout)
    assert max(layout.bounds(0).width, layout.bounds(0).height) < 120


def test_tiles_that_find_no_room_are_bridged_rather_than_overlapped():
    rules = Rules.preset("cross-branching", 2, max_pip=12, hand_size=45, target=0)
    layouts = itertools.chain.from_iterable(growing(rules, seed) for seed in range(20))
    bridged = list(itertools.islice((each for each in layouts if each.tiles[-1].bridge), 5))
    assert len(bridged) == 5
    for layout in bridged:
        check(layout)


@settings(max_examples=30)
@given(valid_rules(targets=(1,)), st.integers(0, 999))
def test_a_games_layout_is_that_of_its_pictures(rules, seed):
    for game in itertools.islice(random_play(rules, seed), 0, 200, 7):
        drawn, given = scene_of(game).layout, game.layout()
        for tile, plain in zip(drawn.tiles, given["tiles"], strict=True):
            centre, step = 2 * complex(plain["x"], plain["y"]), 1j ** (plain["angle"] / 90)
            low_first = tile.numbers[0] < tile.numbers[1]
            assert tile.halves[:: -1 if low_first else 1] == pytest.approx(
                (centre - step, centre + step)
            )
            assert plain["tile"] == f"{max(tile.numbers)}-{min(tile.numbers)}"
        ends = [(end["number"], 2 * complex(end["x"], end["y"])) for end in given["ends"]]
        assert ends == [(end.number, end.ahead) for end in drawn.ends]


def test_required_branches_are_covered_at_the_tips():
    layout = layout_of(Rules.preset("cross-branching-required"), "9-9 9-1 9-2 9-3 9-4 1-1 1-5 1-6")
    assert {(tile.covers.tile, tile.covers.side) for tile in layout.tiles[6:]} == {(5, 2), (5, 3)}


def test_the_toes_of_a_foot_fan_out():
    layout = layout_of(Rules.preset("chicken-foot"), "9-1 9-2 9-3 9-4 1-1 1-5 1-6 1-7")
    double, *toes = layout.tiles[5:]
    assert {toe.heading / double.heading for toe in toes} == {1 - 1j, 1, 1 + 1j}
    assert [abs(toe.halves[1] - toe.halves[0]) for toe in toes] == pytest.approx([2, 2, 2])


def test_every_spinner_opens_its_tips():
    written = "6-6 6-1* 6-2* 1-1 1-3*"
    tips = [
        [end.number for end in layout_of(Rules.preset(name), written).ends if end.side >= 2]
        for name in ("muggins", "all-fives", "five-up")
    ]
    assert tips == [[], [6, 6], [6, 6, 1, 1]]


def test_each_train_keeps_to_its_lane():
    rules = Rules.preset("mexican-train", 6, target=0)
    *_, game = random_play(rules, 0)
    scene, starts = scene_of(game), lanes.starts(rules)
    rows = [tile.box.centre.imag for tile in scene.layout.tiles[1:]]
    assert rows == [starts[move.train].imag for move in scene.moves if move.tile]
    ends = {end.train: end.number for end in scene.layout.ends}
    assert tuple(ends[train] for train in (*range(6), "m")) == game.view(0).trains


def test_each_round_shows_its_own_engine():
    game = Game(Rules.preset("chicken-foot", 2, target=3), 0)
    while not game.over:
        assert scene_of(game.view(1)).layout.tiles[0].numbers == (9 - len(game.results),) * 2
        game.play(game.legal_moves()[0])
    assert scene_of(game).layout.tiles[0].numbers == (10 - len(game.results),) * 2
    assert scene_of(game.view(0)).layout == scene_of(game).layout


def test_opposite_arms_of_a_cross_mirror_each_other():
    rules = Rules.preset("cross")
    north, south = (end for end in layout_of(rules, "9-9 9-1 9-2 9-3 9-4").ends if end.heading.imag)
    written = f"9-9 9-1 9-2 9-3 9-4 {north.number}-5 {south.number}-6"
    first, second = layout_of(rules, written).tiles[5:]
    assert first.heading == second.heading


def test_draws_passes_and_misplays_lay_nothing():
    rules = Rules(misplay="forced_pass")
    assert layout_of(rules, "6-6 draw 3-2! pass 6-1") == layout_of(rules, "6-6 6-1")
