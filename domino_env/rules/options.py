"""Every option of the game, with all that checks, help, schemas and forms need to know of it."""

import dataclasses
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from domino_env._util.validation import flag, one_of, short_repr, whole

MAX_PIP = 12
MAX_PLAYERS = 8
MAX_TILES = (MAX_PIP + 1) * (MAX_PIP + 2) // 2


@dataclass(frozen=True)
class Need:
    """What another `field` must be, `when` an option has one of these values.

    Without `when`, every value but the default has the need. `says` replaces the usual complaint.
    """

    field: str
    allowed: Collection[object]
    when: tuple[object, ...] = ()
    says: str = ""

    def complaint(self, name: str) -> str:
        """What to say if the option `name` lacks it. Each blank is a field of the rules."""
        subject = f"{name} = {{{name}}}" if self.when else name
        allowed = " or ".join(map(written, self.allowed))
        return self.says or f"{subject} needs {self.field} = {allowed}, not {{{self.field}}}"


@dataclass(frozen=True)
class Option:
    """A number between `limits`, or else one of the keys of `meanings`.

    Among the meanings of a number, `...` stands for any value that has none of its own.
    """

    default: Any
    label: str
    summary: str
    meanings: Mapping[Any, str]
    limits: tuple[int, int | None] | None
    needs: tuple[Need, ...]

    @property
    def choices(self) -> tuple[str, ...]:
        """The words that it takes. A number or a flag has none."""
        return tuple(self.meanings) if isinstance(self.default, str) else ()

    def read(self, name: str, value: object) -> Any:
        """A value as a user typed it, checked."""
        if self.limits:
            return whole(value, name, *self.limits)
        return one_of(value, self.meanings, name) if self.choices else flag(value, name)

    def meaning(self, value: object) -> str:
        """What `value` does to the game."""
        return (self.meanings.get(value) or self.meanings[...]).format(value)

    def needs_of(self, value: object) -> list[Need]:
        """What `value` needs of the other options."""
        needs = self.needs if value != self.default else ()
        return [need for need in needs if not need.when or value in need.when]

    def clash(self, name: str, rules: object) -> str | None:
        """Why this option's value makes no game with the rest of `rules`, if it does not."""
        value = getattr(rules, name)
        for need in self.needs_of(value):
            found = getattr(rules, need.field)
            if found not in need.allowed:
                return filled_in(need.complaint(name), rules)
        return None


def option(
    default: Any,
    label: str,
    summary: str,
    meanings: Mapping[Any, str],
    *needs: Need,
    limits: tuple[int, int | None] | None = None,
) -> Any:
    """A field of `Rules`. `label` names it in a form."""
    described = Option(default, label, summary, meanings, limits, needs)
    return dataclasses.field(default=default, metadata={Option: described})


def filled_in(message: str, rules: object) -> str:
    """`message` with the value of each field that it names in braces."""

    def value_of(blank: re.Match[str]) -> str:
        value = getattr(rules, blank[1])
        return short_repr(value) if type(value) is int else written(value)

    return re.sub(r"\{(\w+)\}", value_of, message)


def written(value: object) -> str:
    """A value as a rules file has it."""
    return str(value).lower()


_DRAWING = ("forced", "free")
_NOTHING_TO_ROUND = (
    "rounding needs count = pips and max_pip 6 or more, or every award could round to 0"
)


@dataclass(frozen=True, kw_only=True, repr=False)
class Fields:
    """The fields of `Rules`. A new option goes last, with today's behaviour as its default."""

    players: int = option(
        2,
        "Players",
        "Seats at the table.",
        {...: "seats, taking turns clockwise"},
        limits=(2, MAX_PLAYERS),
    )
    max_pip: int = option(
        6,
        "Highest number",
        "The highest number in the set.",
        {...: "the set runs from 0-0 to {0}-{0}"},
        limits=(2, MAX_PIP),
    )
    hand_size: int = option(
        7,
        "Tiles in a hand",
        "Tiles dealt to each seat.",
        {...: "tiles dealt to each seat"},
        limits=(1, None),
    )
    teams: bool = option(
        False,
        "Teams",
        "Seats 0 and 2 play against 1 and 3.",
        {False: "each seat plays for itself", True: "seats 0 and 2 play against 1 and 3"},
        Need("players", [4], says="teams need 4 players, not {players}"),
    )
    layout: Literal["line", "cross", "spinner", "trains"] = option(
        "line",
        "Layout",
        "The shape that the tiles make.",
        {
            "line": "the tiles form one line",
            "cross": "all four sides of the opening double are covered first",
            "spinner": "the tiles form a line, in which doubles may open their tips",
            "trains": "each seat builds its own train, and anyone may add to the public one",
        },
        Need(
            "draw",
            _DRAWING,
            ("cross",),
            "layout = cross needs draw = forced or free, or most rounds block at the cross",
        ),
        Need("engine", [True], ("trains",)),
        Need("draw", _DRAWING, ("trains",)),
        Need("misplay", ["take_back"], ("trains",)),
    )
    branching: Literal["off", "optional", "required", "foot"] = option(
        "off",
        "Doubles branch",
        "Whether later doubles branch, in a cross game.",
        {
            "off": "later doubles do not branch",
            "optional": "every later double opens two branches",
            "required": "every later double opens two branches, which must be covered at once",
            "foot": "every later double opens three toes, which must all be covered at once",
        },
        Need("layout", ["cross"]),
    )
    fives: bool = option(
        False,
        "Fives score",
        "The ends score during play, in a spinner game.",
        {False: "the ends never score", True: "ends that add up to a multiple of five score"},
        Need("layout", ["spinner"]),
    )
    draw: Literal["forced", "free", "none"] = option(
        "forced",
        "Drawing",
        "When a seat may draw.",
        {"forced": "draw only when stuck", "free": "draw whenever you like", "none": "never draw"},
    )
    draw_limit: int = option(
        0,
        "Draws a turn (0: any)",
        "The most draws in one turn, or 0 for no limit.",
        {0: "no limit on draws in a turn", ...: "the most draws in one turn"},
        Need("draw", _DRAWING, says="draw_limit must be 0 with draw = none"),
        limits=(0, None),
    )
    first_lead: Literal["highest", "first_seat"] = option(
        "highest",
        "First lead",
        "Who leads round 1.",
        {
            "highest": "the highest double, or else the heaviest tile, leads round 1",
            "first_seat": "seat 0 leads round 1",
        },
    )
    next_lead: Literal["highest", "winner", "rotate", "first_seat"] = option(
        "highest",
        "Later leads",
        "Who leads later rounds.",
        {
            "highest": "the highest double, or else the heaviest tile, leads later rounds",
            "winner": "the last round's winner leads",
            "rotate": "the lead moves on one seat each round",
            "first_seat": "seat 0 leads later rounds",
        },
    )
    count: Literal["pips", "tiles", "penalty", "wins"] = option(
        "pips",
        "Count",
        "What a round scores.",
        {
            "pips": "the winner scores pips",
            "tiles": "the winner scores the others' tiles",
            "penalty": "each side adds the pips that it still holds, and the lowest score wins",
            "wins": "the winner of a round scores 1",
        },
        Need("fives", [False], ("penalty",)),
        Need("finish", ["round_end", "rounds"], ("penalty",)),
    )
    out_score: Literal["opponents", "all"] = option(
        "opponents",
        "Going out scores",
        "Whose pips count when a seat goes out.",
        {
            "opponents": "going out scores the other sides' pips",
            "all": "going out scores every pip left, a partner's too",
        },
    )
    blocked_score: Literal["minus_own", "differences", "opponents", "all", "none"] = option(
        "minus_own",
        "A block scores",
        "Whose pips count in a blocked round.",
        {
            "minus_own": "a block scores the others' pips, less the winner's once",
            "differences": "a block scores the others' pips, less the winner's once per side",
            "opponents": "a block scores the other sides' pips",
            "all": "a block scores every pip left",
            "none": "the winner of a block scores nothing",
        },
    )
    rounding: Literal["exact", "down5", "nearest5"] = option(
        "exact",
        "Rounding",
        "How a round's award is rounded.",
        {
            "exact": "awards are not rounded",
            "down5": "awards are rounded down to a multiple of five",
            "nearest5": "awards are rounded to the nearest five",
        },
        Need("count", ["pips"], says=_NOTHING_TO_ROUND),
        Need("max_pip", range(6, MAX_PIP + 1), says=_NOTHING_TO_ROUND),
    )
    target: int = option(
        100,
        "Points or rounds (0: one round)",
        "The points or the rounds that end the match, or 0 for a single round.",
        {0: "the match is a single round", ...: "the points, or rounds, that end the match"},
        limits=(0, 10_000),
    )
    finish: Literal["round_end", "at_once", "rounds", "exact"] = option(
        "round_end",
        "The match ends",
        "How the target ends the match.",
        {
            "round_end": "the match ends only between rounds",
            "at_once": "the match ends on the play that reaches the target",
            "rounds": "the target counts rounds, and more are played while first place is shared",
            "exact": "the target must be reached exactly: points that would pass it are lost",
        },
        Need("target", range(101), ("rounds",), "finish = rounds needs a target of at most 100"),
        Need("fives", [True], ("exact",)),
        Need("count", ["wins"], ("exact",)),
    )
    misplay: Literal["take_back", "forced_pass"] = option(
        "take_back",
        "A misplay",
        "What a tile put in the wrong place costs.",
        {
            "take_back": "an illegal move is refused",
            "forced_pass": "a tile put where it may not go costs the turn",
        },
    )
    engine: bool = option(
        False,
        "Start from an engine",
        "A set-aside double starts each round.",
        {
            False: "the leader lays the first tile",
            True: "a set-aside double starts each round: the highest, then each lower one in turn",
        },
        Need("layout", ["cross", "trains"]),
        Need("first_lead", ["first_seat"]),
        Need("next_lead", ["winner", "rotate", "first_seat"]),
    )
    first_turn: Literal["one", "chain"] = option(
        "one",
        "First turn lays",
        "How many tiles a seat's first turn may lay, in a game of trains.",
        {
            "one": "a first turn is like any other",
            "chain": "a first turn lays any number of tiles on your own train, and ends with pass",
        },
        Need("layout", ["trains"]),
    )
    reserve: int = option(
        0,
        "Tiles never drawn",
        "The boneyard's last tiles, which are never drawn.",
        {0: "the boneyard is drawn to its last tile", ...: "tiles of the boneyard are never drawn"},
        Need("draw", _DRAWING),
        limits=(0, None),
    )
    spinners: Literal["first", "none", "all"] = option(
        "first",
        "Spinners",
        "Which doubles open their tips, in a spinner game.",
        {
            "first": "only the first double opens its tips",
            "none": "no double opens its tips, so the tiles stay in one line",
            "all": "every double opens its tips once its long sides are covered",
        },
        Need("layout", ["spinner"]),
    )
    threes: bool = option(
        False,
        "Threes score",
        "The ends score in threes and fives.",
        {
            False: "multiples of three do not score",
            True: "the ends score 1 for each five if five divides them, and the same for three",
        },
        Need("fives", [True]),
    )
    double_blank: int = option(
        0,
        "0-0 counts",
        "What 0-0 counts when it is left in a hand.",
        {...: "what 0-0 counts when it is left in a hand"},
        limits=(0, 100),
    )
    blocked_winner: Literal["side", "seat"] = option(
        "side",
        "A block goes to",
        "Whether the lightest side wins a block, or the lightest single hand.",
        {
            "side": "the side with the fewest pips wins a block",
            "seat": "the lightest single hand wins a block for its team",
        },
        Need("teams", [True]),
    )
    blocked_tie: Literal["draw", "leader"] = option(
        "draw",
        "A tied block",
        "Whether a tied block is drawn, or goes to the leader.",
        {
            "draw": "a tied block is drawn",
            "leader": "a tied block goes to the first of those sides, from the leader on",
        },
    )
    capicua: int = option(
        0,
        "Capicúa bonus",
        "The bonus for going out with a tile that fits both ends.",
        {0: "no bonus for the last tile", ...: "bonus for a last tile that fits both ends"},
        Need("layout", ["line"]),
        Need("count", ["pips"]),
        limits=(0, 1000),
    )
    pass_bonus: int = option(
        0,
        "Pass bonus",
        "The bonus for making everyone else pass.",
        {0: "no bonus for passes", ...: "bonus for a tile that makes every other seat pass"},
        Need("draw", ["none"]),
        Need("count", ["pips"]),
        Need("finish", ["round_end"]),
        Need("fives", [False]),
        limits=(0, 1000),
    )
    streak: bool = option(
        False,
        "A loss wipes the score",
        "A lost round wipes the score.",
        {
            False: "scores are never wiped",
            True: "a win against a side that has points sets both scores back to 0",
        },
        Need("sides", [2], says="streak needs two sides, not players = {players} without teams"),
        Need("count", ["wins"]),
        Need("finish", ["round_end"]),
        Need("fives", [False]),
        Need("engine", [False]),
    )
    engine_from: Literal["aside", "hands"] = option(
        "aside",
        "The engine comes from",
        "Whether the engine is set aside, or dealt and searched for.",
        {
            "aside": "any engine is set aside before the deal",
            "hands": "the engine is dealt, or drawn for in turn, and whoever has it leads",
        },
        Need("engine", [True]),
        Need("hand_size", range(2, MAX_TILES), says="engine_from = hands needs hands of 2 or more"),
    )
    last_double: Literal["out", "cover"] = option(
        "out",
        "A last double",
        "Whether a seat may go out on a double, in a game of trains.",
        {
            "out": "a seat may go out on a double",
            "cover": "a seat whose last tile is a double must draw to cover it",
        },
        Need("layout", ["trains"]),
    )


OPTIONS: dict[str, Option] = {
    field.name: field.metadata[Option] for field in dataclasses.fields(Fields)
}
