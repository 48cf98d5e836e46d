"""The rules in force, in plain words.

Each sentence is data, with the rules under which it is true, so that the table's page can choose
among them as `how_to_play` does. A blank is a field of the rules.
"""

from typing import NamedTuple

from domino_env.rules.rules import Rules


class Term(NamedTuple):
    """That a field has one of some values, or if `is_among` is false, that it has none of them."""

    field: str
    values: tuple[object, ...]
    is_among: bool


class Sentence(NamedTuple):
    """A text, which is true of the rules that meet all its terms."""

    text: str
    terms: tuple[Term, ...]

    def holds(self, rules: Rules) -> bool:
        return all((getattr(rules, name) in values) == among for name, values, among in self.terms)


def how_to_play(rules: Rules) -> dict[str, list[str]]:
    """The sentences that are true of `rules`, by topic, in the order that a newcomer needs."""
    fields = rules.to_dict()
    return {
        topic: list(dict.fromkeys(it.text.format(**fields) for it in sentences if it.holds(rules)))
        for topic, sentences in SENTENCES.items()
    }


class _Not(tuple[object, ...]):
    """Any value but these."""


def _says(text: str, **when: object) -> Sentence:
    """Each keyword gives a field's value, a tuple of values, or `_Not` some."""
    terms = (
        Term(field, tuple(it) if isinstance(it, tuple) else (it,), not isinstance(it, _Not))
        for field, it in when.items()
    )
    return Sentence(text, tuple(terms))


_SOME = _Not([0])
_SEVERAL = _Not([0, 1])
_DRAWING = _Not(["none"])
_LINES = ("line", "spinner")
_AWARDS = _Not(["penalty"])
_PAID = _Not(["none"])


def _leads(who: str, tile: str, **when: object) -> list[Sentence]:
    """Only a line is led with `tile`: a cross opens with any double, and trains from an engine."""
    return [
        _says(f"{who}, with {tile}.", layout=_LINES, **when),
        _says(f"{who}.", layout=_Not(_LINES), **when),
    ]


_HIGHEST = "whoever holds the highest double leads"
_NO_DOUBLE = (
    "If no double is dealt, the heaviest tile takes the place of the highest double. Of two that "
    "are equally heavy, it is the one with the higher number."
)
_HIGHEST_LEADS: dict[str, dict[str, object]] = {
    "In the first round": {"first_lead": "highest"},
    "In later rounds": {"next_lead": "highest", "target": _SOME},
    "After a round that nobody wins": {
        "next_lead": "winner",
        "blocked_tie": "draw",
        "engine": False,
        "target": _SOME,
    },
    "After the scores are wiped": {"streak": True, "next_lead": _Not(["highest"]), "target": _SOME},
}


def _highest_leads(occasion: str) -> list[Sentence]:
    return _leads(f"{occasion}, {_HIGHEST}", "that tile", **_HIGHEST_LEADS[occasion])


_DEAL = [
    _says("The set runs from 0-0 to {max_pip}-{max_pip}."),
    _says("Each of the {players} players is dealt {hand_size} of its tiles."),
    _says("Any that are left over are the boneyard.", draw=_DRAWING),
    _says("Any that are left over stay face down, out of play.", draw="none"),
    _says("If nobody is dealt a double, the tiles are dealt again.", layout="cross", engine=False),
    _says("Partners sit opposite each other and score together, as one side.", teams=True),
    _says("Each round starts from a double, the engine.", engine=True),
    _says("The first engine is the {max_pip}-{max_pip}.", engine=True),
    _says(
        "Each round takes the next lower double, and after 0-0 the highest again.",
        engine=True,
        target=_SOME,
    ),
    _says("The engine is laid on the table before the deal.", engine=True, engine_from="aside"),
]

_LEAD = [
    *_highest_leads("In the first round"),
    *_leads("In the first round, the first seat leads", "any tile", first_lead="first_seat"),
    *_highest_leads("In later rounds"),
    *_leads("The winner of a round leads the next", "any tile", next_lead="winner", target=_SOME),
    *_leads(
        "Each later round is led by the next seat", "any tile", next_lead="rotate", target=_SOME
    ),
    *_leads("The first seat leads later rounds", "any tile", next_lead="first_seat", target=_SOME),
    *_highest_leads("After a round that nobody wins"),
    _says(
        "After a round that nobody wins, the lead moves on one seat.",
        next_lead="winner",
        blocked_tie="draw",
        engine=True,
        target=_SOME,
    ),
    *_highest_leads("After the scores are wiped"),
    *(_says(_NO_DOUBLE, layout=_LINES, **when) for when in _HIGHEST_LEADS.values()),
    _says(
        "The lead must be a double, and any double will do. A player who holds none hands the "
        "lead on.",
        layout="cross",
        engine=False,
    ),
    _says(
        "But whoever is dealt the engine lays it and takes the lead. If nobody is, the players "
        "draw a tile each in turn until it turns up, and keep what they draw.",
        engine_from="hands",
    ),
]

_TABLE = [
    _says("Play a tile by matching one of its numbers to an open end."),
    _says("The tiles form one line, with two ends.", layout="line"),
    _says("The tiles form one line, with two ends.", spinners="none"),
    _says("The tiles start as a line.", layout="spinner", spinners=_Not(["none"])),
    _says(
        "The first double is the spinner: once both its long sides are covered, its two tips are "
        "ends too.",
        layout="spinner",
        spinners="first",
    ),
    _says(
        "Every double is a spinner: once both its long sides are covered, its two tips are ends "
        "too.",
        spinners="all",
    ),
    _says(
        "All four sides of the first double must be covered before anything else is played.",
        layout="cross",
    ),
    _says("Four arms then grow from it, and do not branch.", layout="cross", branching="off"),
    _says("Each later double leaves three ends in place of one.", branching=_Not(["off"])),
    _says("Two of them must be covered before anything else is played.", branching="required"),
    _says("All three must be covered before anything else is played.", branching="foot"),
    _says(
        "Each player has a train, and there is one public train. All start from the engine. You "
        "may play on your own, on the public one, and on any that is marked.",
        layout="trains",
    ),
    _says("A pass marks your train, until you play on it yourself.", layout="trains"),
    _says(
        "After a double you go again. Nothing else may be played until it is covered, and anyone "
        "may cover it.",
        layout="trains",
    ),
    _says(
        "A double need not be covered once every tile with its number is on the table.",
        layout=("cross", "trains"),
    ),
]

_TURN = [
    _says("You must play if you can.", draw=("forced", "none")),
    _says("If you cannot, you pass. There is no drawing.", draw="none"),
    _says("If you cannot, draw until you can.", draw="forced", draw_limit=_Not([1])),
    _says("If you cannot, draw one tile, and play it if it fits.", draw="forced", draw_limit=1),
    _says("You may draw even when you could play.", draw="free"),
    _says("You may draw only one tile in a turn.", draw="free", draw_limit=1),
    _says("You may draw at most {draw_limit} tiles in a turn.", draw_limit=_SEVERAL),
    _says("The boneyard's last tile is never drawn.", reserve=1),
    _says("The boneyard's last {reserve} tiles are never drawn.", reserve=_SEVERAL),
    _says("You pass only when you can neither play nor draw.", draw=_DRAWING),
    _says(
        "Your first turn of a round is different. It is on your own train alone, and you lay as "
        "many tiles as you like. Once you have laid one you cannot draw, your doubles need no "
        "cover, and the pass that ends the turn marks nothing.",
        first_turn="chain",
    ),
    _says(
        "If you put a tile where it may not go when you had a legal play, you take it back and "
        "lose your turn. That can happen to you once between tiles.",
        misplay="forced_pass",
    ),
]

_ROUND = [
    _says("Whoever plays their last tile goes out, and wins the round.", teams=False),
    _says("Whoever plays their last tile goes out, and wins the round for their side.", teams=True),
    _says("You may go out on a double.", layout="trains", last_double="out"),
    _says(
        "But if your last tile is a double that must be covered, you must draw for it while there "
        "is anything to draw.",
        last_double="cover",
    ),
    _says("The round is blocked when nobody can play.", draw="none"),
    _says("The round is blocked when nobody can play and nothing is left to draw.", draw=_DRAWING),
    _says("The player with the fewest pips then wins it.", teams=False),
    _says("The side with the fewest pips in all then wins it.", teams=True, blocked_winner="side"),
    _says("The lightest single hand then wins it for its side.", blocked_winner="seat"),
    _says("If there is a tie, nobody wins it.", blocked_tie="draw"),
    _says("A tie goes to whoever comes first, counting from the leader.", blocked_tie="leader"),
    _says("The 0-0 counts {double_blank} when it is left in a hand.", double_blank=_SOME),
]

_BLOCK = "The winner of a blocked round scores"
_SCORING = [
    _says("Add up the ends after every tile. A double at an end counts both halves.", fives=True),
    _says("A spinner's bare tips count nothing.", fives=True, spinners=_Not(["none"])),
    _says("If the sum is a multiple of five, you score it at once.", fives=True, threes=False),
    _says(
        "If five divides the sum, you score a point for each five in it. If three does, you score "
        "a point for each three. So 9 scores 3, 10 scores 2, and 15 scores 8.",
        threes=True,
    ),
    _says("Going out scores the pips in the other hands.", count="pips", teams=False),
    _says(
        "Going out scores the other side's pips.", count="pips", teams=True, out_score="opponents"
    ),
    _says(
        "Going out scores the pips in all the other hands, your partner's too.",
        count="pips",
        teams=True,
        out_score="all",
    ),
    _says(f"{_BLOCK} the opponents' pips.", count="pips", blocked_score="opponents"),
    _says(f"{_BLOCK} every pip left, their own too.", count="pips", blocked_score="all"),
    _says(
        f"{_BLOCK} the opponents' pips, less their own.", count="pips", blocked_score="minus_own"
    ),
    _says(
        f"{_BLOCK} the difference between their pips and those of each other side.",
        count="pips",
        blocked_score="differences",
    ),
    _says("Going out scores a point for each tile that the opponents hold.", count="tiles"),
    _says("Going out scores one point.", count="wins"),
    _says("So does winning a blocked round.", count=("tiles", "wins"), blocked_score=_PAID),
    _says(f"{_BLOCK} nothing.", count=_AWARDS, blocked_score="none"),
    _says("The points for a round are rounded down to a multiple of five.", rounding="down5"),
    _says("The points for a round are rounded to the nearest five.", rounding="nearest5"),
    _says(
        "After each round, you add the pips that you still hold to your score. Points are bad.",
        count="penalty",
    ),
    _says(
        "A capicúa scores {capicua} more: that is going out with a tile whose two different "
        "numbers are the two ends.",
        capicua=_SOME,
    ),
    _says("A tile that makes everyone else pass scores {pass_bonus} at once.", pass_bonus=_SOME),
    _says(
        "But if you win a round while the other side has points, you score nothing, and both "
        "scores are wiped to 0.",
        streak=True,
        target=_SOME,
    ),
]

_BETWEEN_ROUNDS = ("round_end", "at_once")
_MATCH = [
    _says("The match is a single round, and goes to its winner.", target=0, fives=False),
    _says("The match is a single round, and the highest score wins.", target=0, fives=True),
    _says(
        "The match ends after a round that leaves a score at {target} or more.",
        target=_SOME,
        finish=_BETWEEN_ROUNDS,
    ),
    _says(
        "It also ends at once when the ends take a score that far.",
        target=_SOME,
        finish="at_once",
        fives=True,
    ),
    _says("The match ends after round {target}.", target=_SOME, finish="rounds"),
    _says("The highest score wins.", target=_SOME, finish=_Not(["exact"]), count=_AWARDS),
    _says("The lowest score wins.", target=_SOME, count="penalty"),
    _says(
        "While first place is shared, another round is played.",
        target=_SOME,
        finish=_Not(["exact"]),
        streak=False,
    ),
    _says(
        "The first to reach exactly {target} wins at once. Points that would take you past it are "
        "lost. A last tile's ends count first, and then the point for going out.",
        target=_SOME,
        finish="exact",
    ),
]

SENTENCES = {
    "The deal": _DEAL,
    "The lead": _LEAD,
    "The table": _TABLE,
    "A turn": _TURN,
    "The end of a round": _ROUND,
    "Scoring": _SCORING,
    "The match": _MATCH,
}
