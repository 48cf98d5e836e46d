"""Upper bounds on what a side can lose, in net points."""

from domino_env.rules.rules import Rules
from domino_env.rules.tiles import all_tiles


def all_pips(rules: Rules) -> int:
    """The pips of the whole set."""
    return sum(tile.pips for tile in all_tiles(rules.max_pip))


def most_in_round(rules: Rules) -> int:
    """No round changes a score by more, leaving aside the points that a `streak` wipes."""
    plays = rules.hand_size * rules.players // rules.sides  # a pass bonus needs a game of no draws
    bonuses = rules.double_blank + rules.capicua + rules.pass_bonus * plays
    return all_pips(rules) + bonuses + _most_from_ends(rules)


def most_in_match(rules: Rules) -> int:
    """More than any match can cost, from any point on, unless ties for first place prolong it."""
    if rules.finish == "rounds":
        return max(rules.target, 1) * most_in_round(rules)
    return rules.target * (2 if rules.streak else 1) + most_in_round(rules)


def _most_from_ends(rules: Rules) -> int:
    if not rules.fives or (rules.target and rules.finish in ("at_once", "exact")):
        return 0  # where the target cuts play short, it is the bound
    spinners = {"none": 0, "first": 1, "all": rules.max_pip + 1}[rules.spinners]
    ends = 2 + 2 * spinners
    return rules.tile_count * min(ends * 2 * rules.max_pip, all_pips(rules))
