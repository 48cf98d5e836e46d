"""`domino-env analyse`: what each decision of a recorded match cost."""

import dataclasses
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from domino_env._util.parsing import read_data
from domino_env._util.validation import located, whole
from domino_env.cli.options import JsonOption
from domino_env.errors import InvalidRecord

if TYPE_CHECKING:
    from domino_env.play.advice import Decision

FORMAT = 1


def analyse(
    record: Annotated[Path, typer.Argument(help="A record, as JSON.")],
    seat: Annotated[int | None, typer.Option(metavar="N", help="Judge only this seat.")] = None,
    number: Annotated[
        int | None, typer.Option("--round", metavar="N", help="Judge only this round, from 1.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="S", min=0, help="For the deals it samples.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """List a record's decisions, the costliest first."""
    from domino_env._util.console import progress_bar
    from domino_env.game.game import Game
    from domino_env.play.advice import review, unit_of_values

    data = read_data(record, InvalidRecord)
    with located(record):
        game = Game.from_record(data)
    rounds = range(1, len(data["rounds"]) + 1)
    if number is not None:
        rounds = range(whole(number, "--round", 1, len(rounds)), number + 1)
    seats = range(game.rules.players)
    if seat is not None:
        seats = range(whole(seat, "--seat", 0, len(seats) - 1), seat + 1)

    decisions, is_whole = list["Decision"](), True
    try:
        with progress_bar("Analysing") as report:
            for decision in review(game, rounds, seats, seed):
                decisions.append(decision)
                report(rounds.index(decision.round) / len(rounds), f"round {decision.round}")
    except KeyboardInterrupt:
        is_whole = False
    decisions.sort(key=lambda decision: -decision.cost)
    unit = unit_of_values(game.rules)
    if as_json:
        listed = list(map(dataclasses.asdict, decisions))
        print(json.dumps({"format": FORMAT, "unit": unit, "decisions": listed}, indent=2))
    else:
        print(_as_text(decisions, unit))
    if not is_whole:
        print("Interrupted: these are only the decisions judged so far.", file=sys.stderr)
        raise typer.Exit(130)


def _as_text(decisions: list["Decision"], unit: str) -> str:
    if not decisions:
        return "There was never a choice to make."
    style, costs = (".1f", "net points") if unit == "points" else (".1%", "chances to win")
    row = "{:>5}  {:>4}  {:>4}  {:9}{:9}{:>6}  {}".format
    lines = [f"Costs are in {costs}, with 95% intervals.", ""]
    lines.append(row("round", "move", "seat", "played", "best", "cost", ""))
    for each in decisions:
        low, high = each.cost_ci
        note = f"({low:{style}} to {high:{style}}){'' if low else ', too close to call'}"
        place, cost = (each.round, each.index + 1, each.seat), f"{each.cost:{style}}"
        lines.append(row(*place, each.played, each.best, cost, note if each.cost else ""))
    return "\n".join(map(str.rstrip, lines))
