"""The networks of bot files in torch, to learn and to be written as ONNX."""

import functools
import itertools
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.compiler import is_exporting

from domino_env._engine.state import Buffer
from domino_env._util.files import PathLike
from domino_env._util.validation import real
from domino_env.errors import DominoError
from domino_env.features import move_facts, v1, v2
from domino_env.features.observers import numbers_in
from domino_env.features.position import SUM_UNIT
from domino_env.networks.files import BotFile, Flat
from domino_env.networks.forward import (
    ILLEGAL,
    INPUTS,
    MAX_SUM,
    POSITION,
    REMAINDERS,
    V1_FACTS,
    facts_in,
    plain_facts,
)
from domino_env.networks.network import points_unit
from domino_env.networks.symmetric import V1_NUMBERS, Symmetric, Weights, grow
from domino_env.rules.rules import RulesLike, as_rules


class _Layer(nn.Module):
    """Each number hears from those joined to it by own and by unseen tiles, and from the game."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Linear(3 * width, width)
        self.summarise = nn.Linear(3 * width, 2 * width)
        self.tell_numbers = nn.Linear(2 * width, width)

    def forward(self, game: Tensor, each: Tensor, links: Tensor) -> tuple[Tensor, Tensor]:
        game = game + self.summarise(torch.cat((game, _mean(each)), 1)).relu()
        heard = torch.bmm(links, each).view(-1, self.mix.in_features)
        return game, each + _per_number(self.mix, heard, self.tell_numbers(game))


class SymmetricNetwork(nn.Module):
    """Maps observations and masks, of a set of any size, to logits and values.

    `networks.symmetric` explains it.
    """

    def __init__(self, width: int = 32, layers: int = 2, observation_version: int = 1) -> None:
        super().__init__()
        self.architecture = Symmetric(width, layers, observation_version)
        self._at = at = INPUTS[observation_version]
        wide = 2 * width
        self.read_game = nn.Linear(at.values, wide)
        self.read_numbers = nn.Linear(at.rows + REMAINDERS, width)
        self.tell_numbers = nn.Linear(wide, width)
        self.layers = nn.ModuleList(_Layer(width) for _ in range(layers))
        self.conclude = nn.Linear(wide + width, wide)
        self.value = nn.Linear(wide, 1)
        self.weigh_move = nn.Linear(2 * width + wide, wide)
        self.kinds = nn.Parameter(torch.zeros(move_facts.KINDS, wide))
        self.sums = nn.Parameter(torch.zeros(MAX_SUM + 1, wide))
        self.replies = nn.Parameter(torch.zeros(at.facts - move_facts.MOVE_HINTS, wide))
        self.score_move = nn.Linear(wide, 1)
        with torch.no_grad():
            # Scores and options that training never shows then stay without effect in play.
            self.read_game.weight[:, (v1 if observation_version == 1 else v2).SCORES :] = 0
            self.read_numbers.weight[:, v1.DUTY : v1.MAY_HOLD] = 0
            self.read_numbers.weight[:, at.rows :] = 0

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """The logit of every action, hugely negative if illegal, and the value."""
        size, actions = int(observations.shape[1]), int(masks.shape[1])
        numbers = V1_NUMBERS[size] if self._at.facts == V1_FACTS else numbers_in(2, size, actions)
        game, each = self.read(observations, numbers)
        if is_exporting():  # every action is scored, so that no shape depends on the data
            cells = torch.arange(masks.numel())
            row, action = cells // actions, cells % actions
        else:
            row, action = masks.nonzero(as_tuple=True)
        facts = self._facts(observations, numbers, row, action)
        scores = self.score(observations, game, each, row, facts)
        if is_exporting():
            logits = scores.view(masks.shape).masked_fill(masks == 0, ILLEGAL)
        else:
            logits = scores.new_full(masks.shape, ILLEGAL).index_put((row, action), scores)
        return logits, self.value(game)[:, 0]

    def score_moves(self, positions: Tensor, moves: Tensor, numbers: int) -> tuple[Tensor, Tensor]:
        """The logit of each move and the value of each position, as `forward` reads those.

        It never waits for a GPU.
        """
        at, (game, each) = self._at, self.read(positions, numbers)
        plain = at.facts == V1_FACTS and _can_look(positions) and not positions[:, at.fives].any()
        facts = moves[:, : move_facts.MOVE_SUM if plain else at.facts]
        scores = self.score(positions, game, each, moves[:, POSITION].long(), facts)
        return scores, self.value(game)[:, 0]

    def read(self, observations: Tensor, numbers: int) -> tuple[Tensor, Tensor]:
        """A vector for the game, and one for each number."""
        at = self._at
        start = at.values + at.rows * numbers
        rows = observations[:, at.values : start].reshape(-1, at.rows, numbers)
        planes = observations[:, start : start + 2 * numbers**2]
        hand, table = planes.reshape(-1, 2, numbers, numbers).unbind(1)
        itself = torch.eye(numbers, device=observations.device).expand_as(hand)
        links = torch.stack((itself, hand * 0.5, (1 - hand - table) * 0.25), 2).flatten(1, 2)

        game = self.read_game(observations[:, : at.values]).relu()
        fives = observations[:, at.fives, None, None]
        if not _can_look(fives) or fives.any():
            rows = torch.cat((rows, _remainders(rows) * fives), 1)
        features = rows.transpose(1, 2).flatten(0, 1)
        each = _per_number(self.read_numbers, features, self.tell_numbers(game))
        for layer in self.layers:
            game, each = layer(game, each, links)
        return self.conclude(torch.cat((game, _mean(each)), 1)).relu(), each

    def score(
        self, observations: Tensor, game: Tensor, each: Tensor, row: Tensor, facts: Tensor
    ) -> Tensor:
        """The logit of each move in its `row`. Scoring only legal moves saves most work."""
        numbers = int(each.shape[1])
        matched, left_open, kind = facts[:, : move_facts.MOVE_SUM].long().unbind(1)
        is_play = (kind < move_facts.DRAW_KIND)[:, None]
        halves = torch.stack((matched, left_open), 1) + row[:, None] * numbers
        tiles = each.flatten(0, 1).index_select(0, halves.flatten()).view(-1, game.shape[1])
        by_tile, by_game = self.weigh_move.weight.chunk(2, 1)
        in_game = nn.functional.linear(game, by_game, self.weigh_move.bias)
        moves = in_game.index_select(0, row) + self.kinds.index_select(0, kind)
        all_plays = _can_look(is_play) and is_play.all()
        moves = torch.addmm(moves, tiles if all_plays else tiles * is_play, by_tile.T)
        if facts.shape[1] > move_facts.MOVE_SUM:
            sums = self.sums.index_select(
                0, facts[:, move_facts.MOVE_SUM].long().clamp(max=MAX_SUM)
            )
            moves = torch.addcmul(moves, sums, observations[row, self._at.fives, None] * is_play)
            moves = torch.addmm(moves, facts[:, move_facts.MOVE_HINTS :], self.replies)
        scores: Tensor = self.score_move(moves.relu_())[:, 0]
        return scores

    def weights(self) -> Weights:
        """A copy of the weights, as a bot file holds them."""
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}

    def load_weights(self, weights: Weights) -> None:
        """Take the weights of a bot file. Those for an older observation are grown to fit."""
        if weights["read_game.weight"].shape[1] < self._at.values:
            weights = grow(weights)
        self.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})

    def save(
        self, path: PathLike, rules: RulesLike | None = None, *, points: float | None = None
    ) -> None:
        """Write a bot file, which `load_bot` plays without torch. `rules` are what it trained on.

        For the bot to have a `value`, say how many net `points` of a round a value of 1 stands for.
        """
        games, weights = () if rules is None else (as_rules(rules),), dict(self.weights())
        if points is not None:
            if not games:
                raise DominoError("points needs the rules that it trained on: give them too")
            scale = np.float32(real(points, "points") / points_unit(games[0]))
            weights |= {name: weights[name] * scale for name in ("value.weight", "value.bias")}
        objectives = () if points is None else ("points",)
        BotFile(self.architecture, weights, games, objectives).write(path)

    def _facts(self, seen: Tensor, numbers: int, row: Tensor, action: Tensor) -> Tensor:
        """A row for each move. Where version 1 has no fives, it ends before the sum."""
        at = self._at
        if at.facts != V1_FACTS:
            facts = seen[:, at.values + (at.rows + 2 * numbers) * numbers :]
            by_action = facts.reshape(seen.shape[0], at.facts, -1)
            return by_action[row, :, action] * _constant(seen.device, _units)
        if is_exporting() or not seen[:, at.fives].any():
            return _constant(seen.device, plain_facts, numbers)[action]
        # The engine looks ahead, so that is done on the processor whatever the device.
        arrays = (each.contiguous().numpy(force=True) for each in (seen, row, action))
        return torch.from_numpy(facts_in(1, numbers, *arrays)[:, :V1_FACTS]).to(seen.device)


class FlatModule(nn.Module):
    """A `Flat` network. Its logits are not masked."""

    def __init__(self, shape: Flat) -> None:
        super().__init__()
        self._activation = getattr(torch, shape.activation)
        self.policy, self.value = (
            nn.ModuleList(nn.Linear(*sizes) for sizes in itertools.pairwise(widths))
            for widths in shape.widths().values()
        )

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        return self._run(self.policy, observations), self._run(self.value, observations)

    def _run(self, layers: nn.ModuleList, inputs: Tensor) -> Tensor:
        for depth, layer in enumerate(layers):
            inputs = layer(self._activation(inputs) if depth else inputs)
        return inputs


def module_of(file: BotFile) -> nn.Module:
    """The network of a bot file."""
    shape = file.architecture
    with torch.random.fork_rng(devices=[]):  # its first weights must not use up the caller's luck
        module = FlatModule(shape) if isinstance(shape, Flat) else SymmetricNetwork(**vars(shape))
    module.load_state_dict({name: torch.tensor(value) for name, value in file.weights.items()})
    return module


def _can_look(tensor: Tensor) -> bool:
    """Whether to skip work by its values. That would wait for a GPU, and a graph cannot do it."""
    return tensor.is_cpu and not is_exporting()


def _mean(each: Tensor) -> Tensor:
    """Over the numbers. Torch's own `mean` divides its gradient only after spreading it."""
    return each.sum(1) / each.shape[1]


def _remainders(rows: Tensor) -> Tensor:
    """The further rows that `REMAINDERS` describes."""
    sums = rows[:, v1.SUM_WITHOUT_END : v1.SUM_WITHOUT_DOUBLE + 1] * SUM_UNIT
    numbers = torch.arange(rows.shape[2], device=rows.device).expand(rows.shape[0], 1, -1)
    remainders = torch.cat((numbers, sums.long()), 1) % 5
    return (remainders[:, :, None] == torch.arange(5, device=rows.device)[:, None]).flatten(1, 2)


def _per_number(linear: nn.Linear, inputs: Tensor, news: Tensor) -> Tensor:
    """`linear` on each number's inputs, plus the same `news` for all the numbers of a game.

    Inputs missing from the end count as zeros.
    """
    weight = linear.weight[:, : inputs.shape[1]]
    outputs = (inputs @ weight.T).view(news.shape[0], -1, linear.out_features)
    return (outputs + (news + linear.bias)[:, None]).relu_()


def _units() -> Buffer:
    return move_facts.UNITS


def _constant(device: torch.device, make: Callable[..., Buffer], *arguments: int) -> Tensor:
    """What `make` gives, kept on the device. An export's tensors are stand-ins, so are not kept."""
    return torch.tensor(make(*arguments)) if is_exporting() else _kept(device, make, *arguments)


@functools.cache
def _kept(device: torch.device, make: Callable[..., Buffer], *arguments: int) -> Tensor:
    with torch.inference_mode(False):
        return torch.tensor(make(*arguments), device=device)
