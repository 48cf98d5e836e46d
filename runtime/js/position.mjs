// Reading a position: its text is checked here, and the engine says if it is possible.

import { CAUSES, FIELDS, FORMATS, LIMITS } from "./constants.mjs";
import { calls, match, options, shared, table } from "./engine.mjs";
import { check, moveText, readMove, readTiles } from "./notation.mjs";
import { useRules } from "./rules.mjs";
import { useSnapshot } from "./snapshot.mjs";
import { InvalidPosition, checkFormat, fieldsOf, flag, listed } from "./values.mjs";
import { located, oneOf, refuse, whole } from "./values.mjs";

const ANY_FIELD = [...new Set([...FIELDS.withMoves[0], ...FIELDS.snapshot[0]])];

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
  const why = view.seat === turn() ? "it holds no tile to lead" : `it is seat ${turn()}'s turn`;
  throw new InvalidPosition(`seat ${view.seat} has no move to make: ${why}`, "not_on_turn");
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
  const tiles = located("hand", () => readTiles(fields.hand, rules));
  useScores(fields.scores ?? Array(options.sides[0]).fill(0));
  const round = whole(fields.round ?? 0, "round", 0, LIMITS.round);
  if ("table" in fields) useSnapshot({ turn: seat, ...fields }, rules, round);
  else replay(fields, rules, round);
  shared.tiles.set(tiles);
  check(calls.take_hand(seat, tiles.length), rules);
  match.over[0] |= flag(fields.over ?? false, "over");
  const onTurn = !match.over[0] && seat === turn();
  if ((fields.allowed ?? null) !== null) {
    located("allowed", () => allow(fields.allowed, rules, seat, onTurn));
  }
  return { rules, seat, moves: listedMoves(onTurn ? calls.legal_moves() : 0, rules) };
}

function replay(fields, rules, round) {
  const leader = whole(fields.leader, "leader", 0, rules.players - 1);
  const due = whole(fields.due ?? leader, "due", 0, rules.players - 1);
  const byHighest = oneOf(fields.lead, ["highest", "free"], "lead") === "highest";
  const searched = whole(fields.searched ?? 0, "searched", 0, LIMITS.tiles);
  check(calls.set_table(round, leader, due, byHighest, searched), rules);
  listed(fields.moves, "moves", LIMITS.moves).forEach((written, index) =>
    located(`move ${index + 1}`, () => {
      const move = readMove(written, rules, table.bare[0]);
      check(calls.replay(move), rules, move);
    }),
  );
}

function allow(given, rules, seat, onTurn) {
  const moves = listed(given, "it", LIMITS.actions).map((it) => readMove(it, rules, table.bare[0]));
  shared.allowed.fill(0);
  for (const move of moves) check(calls.allow(seat, move), rules, move);
  if (onTurn && !moves.length) check(CAUSES.NONE_ALLOWED, rules);
}
