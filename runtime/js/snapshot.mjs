// The fields in which a snapshot describes the table: reading them, and writing them.

import { LANES, LIMITS } from "./constants.mjs";
import { calls, details, shared, table } from "./engine.mjs";
import { NOBODY, check, moveText, range, readMove } from "./notation.mjs";
import { flag, listed, located, oneOf, refuse, whole } from "./values.mjs";

/** Set the engine's table, which has its rules and scores. Return the plays that are on it. */
export function useSnapshot(fields, rules, round) {
  const plays = listed(fields.table, "table", LIMITS.tiles).map((written, index) =>
    located(`table, tile ${index + 1}`, () => readMove(written, rules, !index && !rules.engine)),
  );
  readDetails(fields, rules);
  shared.past.set(plays.map(BigInt));
  const cause = calls.set_snapshot(round, plays.length);
  const [index] = shared.culprit;
  const where = index === NOBODY ? "" : `table, tile ${index + 1}`;
  located(where, () => check(cause, rules, plays[index]));
  return plays.map((play) => moveText(play, rules));
}

/** The fields for the engine's table, with these plays on it. */
export function snapshotFields(plays, rules) {
  const [seats, turn] = [range(rules.players), Number(table.turn[0])];
  const sizes = [...table.hand_sizes.subarray(0, rules.players)];
  const lacks = seats.map((seat) =>
    range(rules.max_pip + 1).filter((it) => sizes[seat] && !table.may_hold[seat * LANES + it]),
  );
  const [marked, [train]] = [markedSeats(rules), table.duty_train];
  const owed = rules.layout === "trains" && table.duty_sides[0] > 0;
  return {
    turn,
    table: plays,
    hand_sizes: sizes,
    ...(table.bare[0] ? { lead: table.led_by_highest[0] ? "highest" : "free" } : {}),
    ...(lacks.flat().length ? { lacks } : {}),
    ...(table.drew[turn] ? { drawn: table.drew[turn] } : {}),
    ...(marked.length ? { marked } : {}),
    ...(table.first_turns[0] ? { first_turn: true } : {}),
    ...(owed ? { duty: train === rules.players ? "m" : train } : {}),
  };
}

export function markedSeats({ players }) {
  return range(players).filter((seat) => (table.marked[0] >> seat) & 1);
}

function readDetails(fields, { players, max_pip }) {
  const bySeat = (given, name) => {
    const items = listed(given, name, LIMITS.tiles);
    if (items.length === players) return items;
    refuse(`${name} must have one entry for each of the ${players} seats`);
  };
  const bits = (numbers, what, most) =>
    numbers.reduce((all, number) => all | (1 << whole(number, what, 0, most)), 0);
  const lacked = (numbers) =>
    bits(listed(numbers, "each seat's lacks", LIMITS.pip + 1), "each number in lacks", max_pip);
  const { lacks = range(players).map(() => []), drawn = 0, marked = [], duty = null } = fields;
  const { first_turn = false, lead } = fields;

  details.turn[0] = whole(fields.turn, "turn", 0, players - 1);
  const sizes = bySeat(fields.hand_sizes, "hand_sizes");
  details.hand_sizes.set(sizes.map((size) => whole(size, "each hand size", 0, LIMITS.tiles)));
  details.lacks.set(bySeat(lacks, "lacks").map(lacked));
  details.drawn[0] = whole(drawn, "drawn", 0, LIMITS.tiles);
  const seats = listed(marked, "marked", LIMITS.players);
  details.marked[0] = bits(seats, "each marked seat", players - 1);
  details.first_turn[0] = flag(first_turn, "first_turn");
  details.duty[0] = details.by_highest[0] = NOBODY;
  if (duty !== null) {
    details.duty[0] = duty === "m" ? players : whole(duty, "duty, if not m,", 0, players - 1);
  }
  if (lead !== undefined) {
    details.by_highest[0] = oneOf(lead, ["highest", "free"], "lead") === "highest";
  }
}
