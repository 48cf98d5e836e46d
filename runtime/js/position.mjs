// Positions and snapshots as text. The engine says whether one is possible.

import { FIELDS, FORMATS, LANES, LIMITS } from "./constants.mjs";
import { calls, details, match, options, shared, table } from "./engine.mjs";
import { check, moveText, range, readMove, readTiles } from "./notation.mjs";
import { useRules } from "./rules.mjs";
import { InvalidPosition, checkFormat, fieldsOf, flag, listed } from "./values.mjs";
import { located, oneOf, refuse, whole } from "./values.mjs";

const ANY_FIELD = [...new Set([...FIELDS.withMoves[0], ...FIELDS.snapshot[0]])];
const [, A_MOVE, A_TILE, ALLOWED] = FIELDS.parts;
// By rules, the moves read so far, since reading one takes longer than making it does.
const movesMet = new WeakMap();

/** Put a position in the engine. Return its rules, its seat, and that seat's legal moves. */
export function usePosition(position) {
  return located("", () => read(readFields(position)), InvalidPosition);
}

/** The same, for a seat that has a move to make. */
export function useTurn(position) {
  const view = usePosition(position);
  if (view.moves.length) return view;
  if (match.over[0]) {
    throw new InvalidPosition("there is no move to make: the game is over", "game_over");
  }
  const message = `seat ${view.seat} has no move to make: it is seat ${turn()}'s turn`;
  throw new InvalidPosition(message, "not_on_turn");
}

/** Set the engine's table, which has its rules and scores. Return the plays that are on it. */
export function useSnapshot(fields, rules, round) {
  calls.begin_position();
  details.round[0] = round;
  readTable(fields, rules);
  checkPart(calls.set_snapshot(), rules);
  const plays = shared.past.subarray(0, shared.past_count[0]);
  return Array.from(plays, (play) => moveText(Number(play), rules));
}

/** The fields for the engine's table, with these plays on it, and who laid them if that is said. */
export function snapshotFields(plays, laidBy, rules) {
  const sizes = [...table.hand_sizes.subarray(0, rules.players)];
  const lacks = sizes.map((size, seat) =>
    range(rules.max_pip + 1).filter((it) => size && !table.may_hold[seat * LANES + it]),
  );
  const [marked, [train], [owed]] = [markedSeats(rules), table.duty_train, table.duty_sides];
  return {
    turn: turn(),
    table: plays,
    hand_sizes: sizes,
    ...(table.bare[0] && { lead: table.led_by_highest[0] ? "highest" : "free" }),
    ...(lacks.flat().length && { lacks }),
    ...(laidBy?.length && { laid_by: laidBy }),
    ...(table.drew[turn()] && { drawn: table.drew[turn()] }),
    ...(marked.length && { marked }),
    ...(table.first_turns[0] && { first_turn: true }),
    ...(table.readings[0] && { duty: owed ? table.duty[0] : null }),
    ...(rules.layout === "trains" && owed && { duty: train === rules.players ? "m" : train }),
  };
}

export function markedSeats({ players }) {
  return range(players).filter((seat) => (table.marked[0] >> seat) & 1);
}

/** The engine's seat to move. */
export const turn = () => Number(table.turn[0]);

/** The first so many of the moves that the engine has just listed. */
export function listedMoves(count, rules) {
  return Array.from(shared.moves.subarray(0, count), (move) => moveText(move, rules));
}

/** Put one score for each side on the engine's table, and return them. */
export function useScores(given, least = 0) {
  const [items, sides] = [listed(given, "scores", LIMITS.tiles), options.sides[0]];
  if (items.length !== sides) refuse(`scores must have one number for each of the ${sides} sides`);
  const scores = items.map((score) => whole(score, "each score", least, calls.most_points()));
  table.scores.set(scores);
  return scores;
}

function readFields(position) {
  const fields = fieldsOf(position, ANY_FIELD);
  const isSnapshot = "table" in fields || "hand_sizes" in fields;
  if (isSnapshot && ("moves" in fields || "leader" in fields)) refuse(FIELDS.mixed);
  return fieldsOf(fields, ...(isSnapshot ? FIELDS.snapshot : FIELDS.withMoves));
}

function read(fields) {
  checkFormat(fields.format, FORMATS.position);
  const rules = located("rules", () => useRules(fields.rules));
  const seat = whole(fields.seat, "seat", 0, rules.players - 1);
  calls.begin_position();
  details.seat[0] = seat;
  fill("tiles", "tile_count", located("hand", () => readTiles(fields.hand, rules)));
  if ((fields.scores ?? null) !== null) useScores(fields.scores);
  details.round[0] = whole(fields.round ?? 0, "round", 0, LIMITS.round);
  if ("table" in fields) readTable({ turn: seat, ...fields }, rules);
  else readRound(fields, rules);
  details.over[0] = flag(fields.over ?? false, "over");
  if ((fields.allowed ?? null) !== null) {
    const allowed = () => readMoves(listed(fields.allowed, "it", LIMITS.actions), rules, "");
    fill("allowed", "allowed_count", located(ALLOWED, allowed).map(Number));
  }
  checkPart(calls.end_reading(), rules);
  const onTurn = !match.over[0] && seat === turn();
  return { rules, seat, moves: listedMoves(onTurn ? calls.list_moves() : 0, rules) };
}

function readRound(fields, rules) {
  const leader = whole(fields.leader, "leader", 0, rules.players - 1);
  details.leader[0] = leader;
  details.due[0] = whole(fields.due ?? leader, "due", 0, rules.players - 1);
  details.by_highest[0] = isByHighest(fields.lead);
  details.searched[0] = whole(fields.searched ?? 0, "searched", 0, LIMITS.tiles);
  usePast(readMoves(listed(fields.moves, "moves", LIMITS.moves), rules, A_MOVE));
}

function readTable(fields, rules) {
  const { players, max_pip, layout } = rules;
  const bySeat = (given, name) => {
    const items = listed(given, name, LIMITS.tiles);
    if (items.length === players) return items;
    refuse(`${name} must have one entry for each of the ${players} seats`);
  };
  const bits = (numbers, what, most) =>
    numbers.reduce((all, number) => all | (1 << whole(number, what, 0, most)), 0);
  const lacked = (numbers) =>
    bits(listed(numbers, "each seat's lacks", LIMITS.pip + 1), "each number in lacks", max_pip);
  const { lacks, laid_by = null, drawn = 0, marked = [], duty = null, first_turn = false } = fields;

  usePast(readMoves(listed(fields.table, "table", LIMITS.tiles), rules, A_TILE));
  details.is_snapshot[0] = true;
  details.turn[0] = whole(fields.turn, "turn", 0, players - 1);
  const sizes = bySeat(fields.hand_sizes, "hand_sizes");
  details.hand_sizes.set(sizes.map((size) => whole(size, "each hand size", 0, LIMITS.tiles)));
  if ("lacks" in fields) details.lacks.set(bySeat(lacks, "lacks").map(lacked));
  if (laid_by !== null) {
    const readSeat = (seat) => whole(seat, "each seat in laid_by", 0, players - 1);
    fill("laid_by", "laid_by_count", listed(laid_by, "laid_by", LIMITS.tiles).map(readSeat));
  }
  details.drawn[0] = whole(drawn, "drawn", 0, LIMITS.tiles);
  const seats = listed(marked, "marked", LIMITS.players);
  details.marked[0] = bits(seats, "each marked seat", players - 1);
  details.first_turn[0] = flag(first_turn, "first_turn");
  if (layout === "cross" && "duty" in fields) {
    details.duty[0] = duty === null ? FIELDS.noDuty : whole(duty, "duty", 0, max_pip);
  } else if (duty !== null) {
    details.duty[0] = duty === "m" ? players : whole(duty, "duty, if not m,", 0, players - 1);
  }
  if ("lead" in fields) details.by_highest[0] = isByHighest(fields.lead);
}

/** Moves as the engine's `past` has them. A refusal names the `part` with the move's place. */
function readMoves(texts, rules, part) {
  if (!movesMet.has(rules)) movesMet.set(rules, new Map());
  const known = movesMet.get(rules);
  return texts.map((text, index) => {
    if (known.has(text)) return known.get(text);
    const move = located(part.replace("{}", index + 1), () => readMove(text, rules, false));
    known.set(moveText(move, rules), BigInt(move));
    return BigInt(move);
  });
}

const isByHighest = (lead) => oneOf(lead, ["highest", "free"], "lead") === "highest";

function usePast(moves) {
  shared.past.set(moves);
  shared.past_count[0] = moves.length;
}

function fill(list, count, items) {
  details[list].set(items);
  details[count][0] = items.length;
}

function checkPart(cause, rules) {
  if (!cause) return;
  const where = FIELDS.parts[details.part[0]].replace("{}", details.culprit[0] + 1);
  located(where, () => check(cause, rules, details.move[0]));
}
