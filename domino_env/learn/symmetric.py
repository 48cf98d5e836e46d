"""The number-symmetric network, in torch. `_networks.symmetric` explains it."""

import functools

import torch
from torch import Tensor, nn

from domino_env._engine import features as at
from domino_env._kernels.network.forward import (
    DRAW,
    FIVES,
    ILLEGAL,
    KINDS,
    MAX_SUM,
    NUMBER_INPUTS,
)
from domino_env._kernels.network.replies import REPLIES, count_each
from domino_env._networks.symmetric import NUMBERS_BY_SIZE, Symmetric, Weights, action_table


class _Layer(nn.Module):
    """Each number hears from those joined to it by own and by unseen tiles, and from the game."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Linear(3 * width, width)
        self.summarise = nn.Linear(3 * width, 2 * width)
        self.tell_numbers = nn.Linear(2 * width, width)

    def forward(self, game: Tensor, each: Tensor, links: Tensor) -> tuple[Tensor, Tensor]:
        game = game + self.summarise(torch.cat((game, each.mean(1)), 1)).relu()
        heard = torch.bmm(links, each).view(-1, self.mix.in_features)
        return game, each + _per_number(self.mix, heard, self.tell_numbers(game))


class SymmetricNetwork(nn.Module):
    """Maps observations and masks, of a set of any size, to logits and values."""

    def __init__(self, width: int = 32, layers: int = 2) -> None:
        super().__init__()
        self.architecture = Symmetric(width, layers)
        wide = 2 * width
        self.read_game = nn.Linear(at.VALUES, wide)
        self.read_numbers = nn.Linear(NUMBER_INPUTS, width)
        self.tell_numbers = nn.Linear(wide, width)
        self.layers = nn.ModuleList(_Layer(width) for _ in range(layers))
        self.conclude = nn.Linear(wide + width, wide)
        self.value = nn.Linear(wide, 1)
        self.weigh_move = nn.Linear(2 * width + wide, wide)
        self.kinds = nn.Parameter(torch.zeros(KINDS, wide))
        self.sums = nn.Parameter(torch.zeros(MAX_SUM + 1, wide))
        self.replies = nn.Parameter(torch.zeros(REPLIES, wide))
        self.score_move = nn.Linear(wide, 1)
        with torch.no_grad():
            # Scores and options that training never shows then stay without effect in play.
            self.read_game.weight[:, at.SCORES :] = 0
            self.read_numbers.weight[:, at.DUTY : at.MAY_HOLD] = 0
            self.read_numbers.weight[:, at.ROWS :] = 0

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """The logit of every action, hugely negative if illegal, and the value."""
        game, each = self.read(observations)
        row, action = masks.nonzero(as_tuple=True)
        scores = self.score(observations, game, each, row, action)
        logits = scores.new_full(masks.shape, ILLEGAL).index_put((row, action), scores)
        return logits, self.value(game)[:, 0]

    def read(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """A vector for the game as a whole, and one for each number."""
        numbers = NUMBERS_BY_SIZE[int(observations.shape[1])]
        planes = at.VALUES + at.ROWS * numbers
        rows = observations[:, at.VALUES : planes].reshape(-1, at.ROWS, numbers)
        hand, table = observations[:, planes:].reshape(-1, 2, numbers, numbers).unbind(1)
        itself = torch.eye(numbers, device=observations.device).expand_as(hand)
        links = torch.stack((itself, hand * 0.5, (1 - hand - table) * 0.25), 2).flatten(1, 2)

        game = self.read_game(observations[:, : at.VALUES]).relu()
        fives = observations[:, FIVES, None, None]
        if fives.any():
            rows = torch.cat((rows, _remainders(rows) * fives), 1)
        features = rows.transpose(1, 2).flatten(0, 1)
        each = _per_number(self.read_numbers, features, self.tell_numbers(game))
        for layer in self.layers:
            game, each = layer(game, each, links)
        return self.conclude(torch.cat((game, each.mean(1)), 1)).relu(), each

    def score(
        self, observations: Tensor, game: Tensor, each: Tensor, row: Tensor, action: Tensor
    ) -> Tensor:
        """The logit of each `action` in its `row`. Scoring only legal moves saves most work."""
        numbers = int(each.shape[1])
        actions = _actions(numbers, each.device)[action]
        matched, left_open, kind, _, _ = actions.unbind(1)
        is_play = (kind < DRAW)[:, None]
        halves = torch.stack((matched, left_open), 1) + row[:, None] * numbers
        tiles = each.flatten(0, 1).index_select(0, halves.flatten()).view(-1, game.shape[1])
        by_tile, by_game = self.weigh_move.weight.chunk(2, 1)
        in_game = nn.functional.linear(game, by_game, self.weigh_move.bias)
        moves = in_game.index_select(0, row) + self.kinds.index_select(0, kind)
        moves = torch.addmm(moves, tiles if is_play.all() else tiles * is_play, by_tile.T)
        fives = (observations[row, FIVES, None] * is_play).nonzero()[:, 0]
        if len(fives):
            hints = self._weigh_fives(observations, numbers, row[fives], actions[fives])
            moves = moves.index_add(0, fives, hints)
        scores: Tensor = self.score_move(moves.relu_())[:, 0]
        return scores

    def weights(self) -> Weights:
        """A copy of the weights, as a bot file holds them."""
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}

    def load_weights(self, weights: Weights) -> None:
        """Take the weights of a bot file."""
        self.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})

    def _weigh_fives(self, seen: Tensor, numbers: int, row: Tensor, plays: Tensor) -> Tensor:
        """What the sum of the ends after each play, and the replies to it, add to its vector."""
        matched, left_open, _, sum_row, adds = plays.unbind(1)
        rest = seen[row, at.VALUES + sum_row * numbers + matched] * at.SUM_UNIT
        sums = torch.where(seen[row, at.OPENING_MOVE] > 0, matched + left_open, rest.long() + adds)
        # The engine counts the replies, so that is done on the processor whatever the device.
        arrays = (each.contiguous().numpy(force=True) for each in (seen, row, plays))
        replies = torch.from_numpy(count_each(numbers, *arrays)).to(seen.device)
        return self.sums.index_select(0, sums.clamp(max=MAX_SUM)) + replies @ self.replies


def _remainders(rows: Tensor) -> Tensor:
    """The further rows that `NUMBER_INPUTS` describes."""
    sums = rows[:, at.SUM_WITHOUT_END : at.SUM_WITHOUT_DOUBLE + 1] * at.SUM_UNIT
    numbers = torch.arange(rows.shape[2], device=rows.device).expand(len(rows), 1, -1)
    remainders = torch.cat((numbers, sums.long()), 1) % 5
    return (remainders[:, :, None] == torch.arange(5, device=rows.device)[:, None]).flatten(1, 2)


def _per_number(linear: nn.Linear, inputs: Tensor, news: Tensor) -> Tensor:
    """`linear` on each number's inputs, plus the same `news` for all the numbers of a game.

    Inputs missing from the end count as zeros.
    """
    weight = linear.weight[:, : inputs.shape[1]]
    outputs = (inputs @ weight.T).view(news.shape[0], -1, linear.out_features)
    return (outputs + (news + linear.bias)[:, None]).relu_()


@functools.cache
def _actions(numbers: int, device: torch.device) -> Tensor:
    with torch.inference_mode(False):
        return torch.tensor(action_table(numbers), device=device)
