"""OpenSpiel's three classes: the game, a state of it, and what a player observes of a state."""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyspiel

from domino_env._engine.state import MAX_MOVES
from domino_env._util.validation import whole
from domino_env.errors import DominoError
from domino_env.game.view import PlayerView
from domino_env.openspiel.round import ChanceRound, any_view, number_of, recall_shapes, write_recall
from domino_env.rules.options import MAX_PLAYERS, OPTIONS
from domino_env.rules.rules import Rules, as_rules, most_in_round
from domino_env.rules.tiles import Tile, all_tiles

_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
# OpenSpiel fills in every parameter left out, so each needs a value that means "as the preset has
# it". A bool has none to spare, so flags are given as 0 or 1.
_UNSET = {
    name: "" if isinstance(option.default, str) else -1
    for name, option in OPTIONS.items()
    if name != "target"
}

GAME_TYPE = pyspiel.GameType(
    short_name="domino_env",
    long_name="Dominoes (domino-env)",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=MAX_PLAYERS,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification={"rules": "draw", **_UNSET},
)


class GameMaker:
    """Makes the game that some parameters name.

    This is a class because OpenSpiel frees what it was given after Python has ended, which a
    function does not survive. It is not the game's class, since a traceback that printed a
    half-made game would crash the interpreter.
    """

    def __new__(cls, params: Mapping[str, Any]) -> Any:
        given = {name: value for name, value in params.items() if value != _UNSET.get(name)}
        fields = {
            name: bool(whole(value, name, 0, 1)) if OPTIONS[name].default is False else value
            for name, value in given.items()
            if name != "rules"
        }
        return DominoesGame(as_rules(given["rules"], **fields, target=0), given)


class DominoesGame(pyspiel.Game):  # type: ignore[misc]
    """The first round of some `rules`. Get one from `pyspiel.load_game`."""

    def __init__(self, rules: Rules, params: dict[str, Any]) -> None:
        info = pyspiel.GameInfo(
            num_distinct_actions=rules.action_count,
            max_chance_outcomes=rules.tile_count,
            num_players=rules.players,
            min_utility=-most_in_round(rules),
            max_utility=most_in_round(rules),
            utility_sum=0.0,
            max_game_length=MAX_MOVES,
        )
        super().__init__(GAME_TYPE, info, params)
        self.rules, self._params = rules, params

    def __reduce__(self) -> tuple[Any, ...]:
        # OpenSpiel's own pickling drops a Python game's attributes.
        return DominoesGame, (self.rules, self._params)

    def new_initial_state(self) -> "DominoesState":
        """The table before the first tile is dealt."""
        return DominoesState(self)

    def max_chance_nodes_in_history(self) -> int:
        """Each tile comes at most once."""
        return self.rules.tile_count

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "_Observer | None":
        """What one player knows, with perfect recall or without. Other types give `None`."""
        if isinstance(iig_obs_type, dict):  # with no type, C++ passes the parameters alone
            iig_obs_type, params = None, iig_obs_type
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        own = kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        if params:
            raise DominoError("an observer has no parameters")
        return _Observer(self.rules, kind.perfect_recall) if own else None


class DominoesState(pyspiel.State):  # type: ignore[misc]
    """A player's action is as in the environments. Chance's is a tile, counted from the blank."""

    def __init__(self, game: DominoesGame) -> None:
        super().__init__(game)
        self.round = ChanceRound(game.rules)

    def view(self, player: int) -> PlayerView:
        """What `player` knows, as bots take it."""
        return self.round.started.view(player)

    def current_player(self) -> int:
        """The seat to move, or chance, or nobody."""
        if self.round.needs_tile:
            return _CHANCE
        return _TERMINAL if self.round.started.over else self.round.started.turn

    def is_terminal(self) -> bool:
        """Whether the round has ended."""
        return self.round.game is not None and self.round.game.over

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Each tile that could be dealt or drawn, with its chance."""
        return [(number_of(tile), chance) for tile, chance in self.round.chances().items()]

    def returns(self) -> list[float]:
        """Each seat's net points: its side's score, less the mean of the other sides'."""
        rules = self.round.rules
        scores = np.array(self.round.started.scores if self.is_terminal() else [0] * rules.sides)
        net = (scores * rules.sides - scores.sum()) * (-1 if rules.lowest_wins else 1)
        return [
            float(net[rules.side_of(seat)] / (rules.sides - 1)) for seat in range(rules.players)
        ]

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "DominoesState":
        """A state that `player` cannot tell from this one, with the other tiles dealt anew."""
        if not self.is_player_node():
            raise DominoError("only a state in which a player is to move can be resampled")
        tiles = iter(self.round.resample(player, np.random.default_rng(int(sampler() * 2**53))))
        state = DominoesState(self.get_game())
        for step in self.full_history():
            state.apply_action(number_of(next(tiles)) if step.player == _CHANCE else step.action)
        return state

    def _legal_actions(self, player: int) -> list[int]:
        return self.round.legal_actions()

    def _apply_action(self, action: int) -> None:
        if self.round.needs_tile:
            self.round.give(self._tile(action))
        else:
            self.round.act(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player == _CHANCE:
            return f"tile {self._tile(action)}"
        view = self.view(player) if self.round.game else any_view(self.round.rules)
        return str(view.move(action))

    def _tile(self, action: int) -> Tile:
        tiles = all_tiles(self.round.rules.max_pip)
        return tiles[whole(action, "a chance outcome", 0, len(tiles) - 1)]

    def __str__(self) -> str:
        taken = (f"{seat}:{tile}" for seat, tile in self.round.taken)
        moves = map(str, self.view(0).moves if self.round.game else ())
        return " ".join(["tiles", *taken, "| moves", *moves, *["draw"] * self.round.drawing])


class _Observer:
    """With perfect recall, `Game.information_state`. Without, the position and the observation."""

    def __init__(self, rules: Rules, perfect_recall: bool) -> None:
        self._perfect_recall = perfect_recall
        shapes = recall_shapes(rules)
        shapes = shapes if perfect_recall else {"observation": shapes["observation"]}
        ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        parts = zip(shapes.items(), np.split(self.tensor, ends[:-1]), strict=True)
        self.dict = {name: part.reshape(shape) for (name, shape), part in parts}

    def set_from(self, state: DominoesState, player: int) -> None:
        self.tensor.fill(0)
        if self._perfect_recall:
            write_recall(state.round, player, self.dict)
        elif state.round.game:
            self.tensor[:] = state.view(player).observation()

    def string_from(self, state: DominoesState, player: int) -> str:
        game = state.round.game
        if game is None:
            own = sorted((tile for seat, tile in state.round.taken if seat == player), reverse=True)
            return " ".join(
                [f"seat {player}; {len(state.round.taken)} tiles dealt;", *map(str, own)]
            )
        if self._perfect_recall:
            return game.information_state(player) + "; drawing" * state.round.drawing
        return json.dumps(game.view(player).to_dict())
