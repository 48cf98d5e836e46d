import itertools

import pytest
from helpers import V1_PRESETS, random_play, valid_rules
from hypothesis import given, settings
from hypothesis import strategies as st

from domino_env import Move, Rules
from domino_env.render import layout as layout_module
from domino_env.render.geometry import Box
from domino_env.render.layout import lay_out


def last_view(rules, seed):
    *_, game = random_play(rules, seed)
    return game.view(0)


def moves(text):
    return [Move.parse(move) for move in text.split()]


def check(layout):
    """No two tiles overlap, and each touches the half that it matches and no stranger."""
    for (i, first), (_, second) in itertools.combinations(enumerate(layout.tiles), 2):
        assert not first.box.overlap(second.box)
        touching = bool(Box.around(first.centres, 1.5).overlap(second.box))
        assert touching == (second.covers.tile == i and not second.bridge)
    for tile in layout.tiles[1:]:
        parent = layout.tiles[tile.covers.tile]
        nearest = min((0, 1), key=lambda half: abs(parent.centres[half] - tile.covers.at))
        assert parent.numbers[nearest] == tile.numbers[0]
        if tile.is_double:
            assert ((tile.centres[1] - tile.centres[0]) / tile.heading).real == 0


@settings(max_examples=25)
@given(valid_rules(targets=(0,), version=1), st.integers(0, 999))
def test_the_ends_are_the_engines_after_every_move(rules, seed):
    for game in random_play(rules, seed):
        view = game.view(game.turn)
        layout = lay_out(rules, view.moves)
        assert sorted(end.number for end in layout.ends) == list(view.ends)
        plays = [move for move in view.legal_moves() if move.tile and view.moves]
        assert all(layout.ends_for(move) for move in plays)
    check(layout)


@pytest.mark.parametrize("preset", ["draw", "all-fives", "cross", "cross-branching-required"])
@pytest.mark.parametrize(("max_pip", "hand_size"), [(9, 27), (12, 45)])
def test_a_full_table_has_no_overlap_and_turns_its_corners(preset, max_pip, hand_size):
    rules = Rules.preset(preset, max_pip=max_pip, hand_size=hand_size, target=0)
    rounds = (last_view(rules, seed).moves for seed in itertools.count())
    full = (played for played in rounds if sum(bool(m.tile) for m in played) > 0.9 * 2 * hand_size)
    for layout in (lay_out(rules, played) for played in itertools.islice(full, 2)):
        check(layout)
        assert max(layout.bounds(0).width, layout.bounds(0).height) < 110


@pytest.mark.parametrize("preset", V1_PRESETS)
def test_every_tile_of_a_presets_round_touches_its_end(preset):
    rules = Rules.preset(preset, target=0)
    assert {bool(tile.bridge) for tile in lay_out(rules, last_view(rules, 0).moves).tiles} == {
        False
    }


def test_tiles_stay_put_as_a_round_goes_on():
    rules, before = Rules.preset("cross", target=0), ()
    for game in random_play(rules, 1):
        tiles = lay_out(rules, game.view(0).moves).tiles
        assert tiles[: len(before)] == before
        before = tiles
    assert len(before) > 10


def test_tiles_that_find_no_room_are_bridged_rather_than_overlapped(monkeypatch):
    monkeypatch.setattr(layout_module, "ways_to_lay", lambda numbers, end: ())
    monkeypatch.setattr(layout_module, "_REPAIRS", 1)
    rules = Rules.preset("cross-branching", max_pip=12, target=9999)  # rules of no cached layout
    written = "0-0 0-1 0-2 0-3 0-4 1-1 2-2 3-3 4-4"
    for n in range(5, 13):
        written += f" {(n - 5) // 2 + 1}-{n} {n}-{n}"
    written += "".join(f" {n}-{(n - 5 + step) % 8 + 5}" for n in range(5, 13) for step in (1, 2, 3))
    layout = lay_out(rules, moves(written))
    assert all(tile.bridge for tile in layout.tiles[1:])
    check(layout)


def test_a_tile_goes_on_the_end_that_the_player_chose():
    rules, played = Rules.preset("cross"), moves("9-9 9-1")
    ends = lay_out(rules, played[:1]).ends
    assert len(ends) == 4
    for end in ends:
        assert lay_out(rules, played, {1: end.name}).tiles[1].covers == end


def test_required_branches_are_covered_at_the_tips():
    rules = Rules.preset("cross-branching-required")
    layout = lay_out(rules, moves("9-9 9-1 9-2 9-3 9-4 1-1 1-5 1-6"))
    assert {(tile.covers.tile, tile.covers.side) for tile in layout.tiles[6:]} == {(5, 2), (5, 3)}


def test_opposite_arms_of_a_cross_mirror_each_other():
    layout = lay_out(Rules.preset("cross"), moves("9-9 9-1 9-2 9-3 9-4"))
    north, south = (end for end in layout.ends if end.heading.imag)
    written = f"9-9 9-1 9-2 9-3 9-4 {north.number}-5 {south.number}-6"
    first, second = lay_out(Rules.preset("cross"), moves(written)).tiles[5:]
    assert first.heading == second.heading


def test_draws_passes_and_misplays_lay_nothing():
    rules = Rules(misplay="forced_pass")
    assert lay_out(rules, moves("6-6 draw 3-2! pass 6-1")) == lay_out(rules, moves("6-6 6-1"))
