import itertools

import pytest
from helpers import random_play, valid_rules
from hypothesis import given, settings
from hypothesis import strategies as st

from domino_env import Game, PlayerView, Rules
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


def scene_with(rules, written):
    table, sizes = written.split(), [1] * rules.players
    position = {"rules": rules.to_dict(), "seat": 0, "hand": ["0-0"], "hand_sizes": sizes}
    return scene_of(PlayerView.from_dict(position | {"table": table}))


def growing(rules, seed):
    """The scene of a random round, each time that it gains a tile."""
    count = 0
    for game in random_play(rules, seed):
        if len((scene := scene_of(game.view(0))).tiles) > count:
            count = len(scene.tiles)
            yield scene


def squares(tile):
    """The centres of the squares that a tile takes. One that lies aslant is drawn within them."""
    first, second = tile.halves
    if (step := second - first).real and step.imag:
        step = complex(round(step.real), round(step.imag))
        first = complex(round(first.real), round(first.imag))
        second = first + 2 * step
    return first, second


def heading(tile):
    return squares(tile)[1] - squares(tile)[0]


def check(scene):
    """The last tile touches the half that it matches and no stranger, and every marker is clear."""
    *earlier, tile = scene.tiles
    on_trains = scene.rules.layout == "trains"
    for index, other in enumerate(earlier):
        gap = min(apart(*pair) for pair in itertools.product(squares(tile), squares(other)))
        assert gap >= 2
        assert (gap == 2) == (tile.parent == index and not tile.is_apart) or (
            on_trains and not index
        )
    if earlier:
        parent = earlier[tile.parent]
        half = squares(parent)[parent.numbers.index(tile.numbers[0])]
        reach = 4 if parent.numbers[0] == parent.numbers[1] else 2
        is_joined = min(apart(half, square) for square in squares(tile)) <= reach
        assert is_joined or tile.is_apart or (on_trains and not tile.parent)
    markers = [end.ahead for end in scene.ends]
    halves = [centre for each in scene.tiles for centre in squares(each)]
    pairs = itertools.chain(itertools.combinations(markers, 2), itertools.product(markers, halves))
    assert min(apart(*pair) for pair in pairs) >= 2


@settings(max_examples=20)
@given(valid_rules(targets=(0,)), st.integers(0, 999))
def test_the_ends_are_the_engines_and_the_tiles_the_layouts_after_every_move(rules, seed):
    for game in random_play(rules, seed):
        view = game.view(game.turn)
        scene = scene_of(view)
        assert sorted(end.number for end in scene.ends) == list(view.ends)
        if scene.tiles:
            check(scene)
    for tile, plain in zip(scene.tiles, game.layout()["tiles"], strict=True):
        centre, step = 2 * complex(plain["x"], plain["y"]), 1j ** (plain["angle"] / 90)
        high_first = tile.halves[:: -1 if tile.numbers[0] < tile.numbers[1] else 1]
        assert high_first == pytest.approx((centre - step, centre + step))
        assert plain["tile"] == f"{max(tile.numbers)}-{min(tile.numbers)}"


@pytest.mark.parametrize(("preset", "players"), LAYOUTS)
def test_no_tile_ever_moves_and_no_marker_is_ever_covered(preset, players):
    rules, tiles, apart_count = Rules.preset(preset, players, target=0), 0, 0
    for seed in range(12):
        before = ()
        for scene in growing(rules, seed):
            assert scene.tiles[:-1] == before
            check(scene)
            before = scene.tiles
        tiles += len(before)
        apart_count += sum(tile.is_apart for tile in before)
    assert apart_count <= 0.02 * tiles
    assert tiles > 150


def test_a_round_laid_out_tile_by_tile_is_the_same_laid_out_at_once():
    for game in random_play(Rules.preset("chicken-foot", target=0), 0):
        step_by_step = game.layout()
    Game(game.rules, 1).layout()
    assert game.layout() == step_by_step


@pytest.mark.parametrize("preset", ["draw", "five-up", "cross-branching-required", "chicken-foot"])
def test_a_full_table_turns_its_corners(preset):
    rules = Rules.preset(preset, 2, max_pip=12, hand_size=45, target=0)
    rounds = (list(growing(rules, seed)) for seed in itertools.count())
    scenes = next(scenes for scenes in rounds if len(scenes) > 80)
    for scene in scenes:
        check(scene)
    halves = [half for tile in scene.tiles for half in tile.halves]
    assert max(itertools.starmap(apart, itertools.combinations(halves, 2))) < 118


def test_tiles_that_find_no_room_are_set_apart_rather_than_overlapped():
    rules = Rules.preset("cross-branching", 2, max_pip=12, hand_size=45, target=0)
    scenes = itertools.chain.from_iterable(growing(rules, seed) for seed in range(20))
    bridged = list(itertools.islice((each for each in scenes if each.tiles[-1].is_apart), 5))
    assert len(bridged) == 5
    for scene in bridged:
        check(scene)


def test_required_branches_are_covered_at_the_tips():
    scene = scene_with(Rules.preset("cross-branching-required"), "9-9 9-1 9-2 9-3 9-4 1-1 1-5 1-6")
    double, *branches = scene.tiles[5:]
    first, second = double.halves
    assert {tile.halves[0] for tile in branches} == {2 * first - second, 2 * second - first}


def test_the_toes_of_a_foot_fan_out():
    scene = scene_with(Rules.preset("chicken-foot"), "9-1 9-2 9-3 9-4 1-1 1-5 1-6 1-7")
    double, *toes = scene.tiles[5:]
    arm = heading(scene.tiles[double.parent])
    assert {heading(toe) / arm for toe in toes} == {1 - 1j, 1, 1 + 1j}
    assert [abs(toe.halves[1] - toe.halves[0]) for toe in toes] == pytest.approx([2, 2, 2])


def test_every_spinner_opens_its_tips():
    written = "6-6 6-1* 6-2* 1-1 1-3*"
    tips = [
        [end.number for end in scene_with(Rules.preset(name), written).ends if end.heading.imag]
        for name in ("muggins", "all-fives", "five-up")
    ]
    assert tips == [[], [6, 6], [6, 6, 1, 1]]


def test_each_train_keeps_to_its_lane():
    *_, game = random_play(Rules.preset("mexican-train", 6, target=0), 0)
    scene = scene_of(game)
    rows = [sum(tile.halves).imag / 2 for tile in scene.tiles[1:]]
    assert rows == [scene.trains[move.train].ahead.imag for move in scene.moves if move.tile]
    assert tuple(scene.trains[train].number for train in (*range(6), "m")) == game.view(0).trains


def test_each_round_shows_its_own_engine():
    game = Game(Rules.preset("chicken-foot", 2, target=3), 0)
    while not game.over:
        assert scene_of(game.view(1)).tiles[0].numbers == (9 - len(game.results),) * 2
        game.play(game.legal_moves()[0])
    assert scene_of(game).tiles[0].numbers == (10 - len(game.results),) * 2
    assert scene_of(game.view(0)).tiles == scene_of(game).tiles


def test_opposite_arms_of_a_cross_mirror_each_other():
    rules = Rules.preset("cross")
    north, south = (
        end for end in scene_with(rules, "9-9 9-1 9-2 9-3 9-4").ends if end.heading.imag
    )
    written = f"9-9 9-1 9-2 9-3 9-4 {north.number}-5 {south.number}-6"
    first, second = scene_with(rules, written).tiles[5:]
    assert heading(first) == heading(second)


def test_draws_passes_and_misplays_lay_nothing():
    rules = Rules(misplay="forced_pass", draw_limit=1)
    position = {"rules": rules.to_dict(), "seat": 0, "leader": 0, "lead": "free"}
    position |= {"hand": ["3-2", "6-2", "0-0", "1-0", "1-1", "2-0"]}
    view = PlayerView.from_dict(
        position | {"moves": ["6-6", "draw", "pass", "3-2!", "draw", "6-1"]}
    )
    assert scene_of(view).tiles == scene_with(rules, "6-6 6-1").tiles
