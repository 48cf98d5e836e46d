"""Our choices where tables disagree, each with the options under which it matters."""

from domino_env.rules import Rules

_RULINGS: tuple[tuple[dict[str, object], str], ...] = (
    ({}, "A seat passes only when it can neither play nor draw."),
    ({"first_lead": "highest"}, "Of two equally heavy tiles, the higher half leads: 6-3, not 5-4."),
    ({"next_lead": "winner", "engine": False}, "After a drawn round, the highest tile leads."),
    ({"next_lead": "winner", "engine": True}, "After a drawn round, the lead moves on one seat."),
    ({"engine": True}, "The engine is set aside before the deal, not drawn for."),
    ({"layout": "cross", "engine": False}, "Any double opens. A seat with none hands the lead on."),
    ({"layout": "cross"}, "A double need not be covered once all its number's tiles are down."),
    ({"layout": "trains"}, "A pass marks your train for all, until you play on it yourself."),
    ({"layout": "trains"}, "A double keeps the turn, and must be covered next, by anyone."),
    ({"layout": "trains"}, "That duty lapses once all its number's tiles are down."),
    ({"layout": "trains"}, "You may go out on a double."),
    ({"first_turn": "chain"}, "A double laid in a first turn need not be covered."),
    ({"teams": True, "blocked_winner": "side"}, "Partners pool their pips in a block."),
    ({"rounding": "down5"}, "The award for a block is rounded too."),
    ({"rounding": "nearest5"}, "The award for a block is rounded too."),
    ({"finish": "exact"}, "A last tile's points count first, and then the point for going out."),
    ({"misplay": "forced_pass"}, "A misplay needs a legal play, and counts once between tiles."),
)


def rulings_for(rules: Rules) -> list[str]:
    """The rulings that can come up under `rules`."""
    return [
        ruling
        for needs, ruling in _RULINGS
        if all(getattr(rules, name) == value for name, value in needs.items())
    ]
