"""Move by move against two other people's implementations."""

import random

import dominoes
import pyspiel
import pytest
from open_spiel.python.games import block_dominoes

from domino_env import Game, Move, Rules, Tile


def tile(halves):
    return Tile.parse([int(half) for half in halves])


def skip_passes(game):
    """Both peers skip a stuck seat, where our game has it pass."""
    while game.legal_moves() == [Move.PASS]:
        game.play(Move.PASS)


def play_on(end, played):
    return Move("play", *played) if end is None else Move("play", end, played.pips - end)


@pytest.mark.parametrize("seed", range(5))
def test_block_agrees_with_openspiel(seed):
    rng = random.Random(seed)
    for _ in range(60):
        peer = pyspiel.load_game("python_block_dominoes").new_initial_state()
        while peer.is_chance_node():
            peer.apply_action(rng.choice(peer.chance_outcomes())[0])
        deal = [tile(each) for part in (*peer.hands, peer.deck) for each in part]
        game = Game(Rules.preset("block", target=0), deals=[deal])
        while not peer.is_terminal():
            skip_passes(game)
            theirs = {}
            for number in peer.legal_actions():
                action = block_dominoes._ACTIONS[number]
                end = None if action.edge is None else int(action.edge)
                theirs[play_on(end, tile(action.tile))] = number
            assert (game.turn, set(game.legal_moves())) == (peer.current_player(), set(theirs))
            move = rng.choice(game.legal_moves())
            game.play(move)
            peer.apply_action(theirs[move])
        assert game.over
        assert game.scores[0] - game.scores[1] == peer.returns()[0]


@pytest.mark.parametrize("seed", range(5))
def test_block_partnership_agrees_with_the_dominoes_package(seed):
    random.seed(seed)  # the package deals from the global generator
    for _ in range(60):
        peer = dominoes.Game.new(starting_player=0)
        deal = [tile(each) for hand in peer.hands for each in hand]
        game = Game(Rules.preset("block-partnership", target=0), deals=[deal])
        while peer.result is None:
            skip_passes(game)
            board = peer.board
            ends = (board.right_end(), board.left_end()) if len(board) else (None, None)
            theirs = {play_on(ends[left], tile(d)): (d, left) for d, left in peer.valid_moves}
            assert (game.turn, set(game.legal_moves())) == (peer.turn, set(theirs))
            move = random.choice(game.legal_moves())
            game.play(move)
            peer.make_move(*theirs[move])
        assert game.over
        assert game.scores[0] - game.scores[1] == peer.result.points
        assert (game.results[0].ending == "out") == peer.result.won
