// Reading a position: its text is checked here, and the engine says if it is possible.

import { FORMATS, LIMITS } from "./constants.mjs";
import { calls, match, options, shared, table } from "./engine.mjs";
import { check, moveText, readMove, readTiles } from "./notation.mjs";
import { useRules } from "./rules.mjs";
import { InvalidPosition, checkFormat, fieldsOf, flag, listed } from "./values.mjs";
import { located, oneOf, refuse, whole } from "./values.mjs";

const REQUIRED = ["rules", "seat", "hand", "leader", "lead", "moves"];
const FIELDS = [...REQUIRED, "scores", "round", "due", "over", "format"];

/** Put a position in the engine. Return its rules, its seat, and that seat's legal moves. */
export function usePosition(position) {
  return located("", () => read(fieldsOf(position, FIELDS, REQUIRED)), InvalidPosition);
}

/** The same, for a seat that has a move to make. */
export function useTurn(position) {
  const view = usePosition(position);
  if (view.moves.length) return view;
  if (match.over[0]) throw new InvalidPosition("there is no move to make: the game is over");
  const why = view.seat === turn() ? "it holds no tile to lead" : `it is seat ${turn()}'s turn`;
  throw new InvalidPosition(`seat ${view.seat} has no move to make: ${why}`);
}

/** The engine's seat to move. */
export const turn = () => Number(table.turn[0]);

/** The first so many of the moves that the engine has just listed. */
export function listedMoves(count, rules) {
  return Array.from(shared.moves.subarray(0, count), (move) => moveText(move, rules));
}

function read(fields) {
  checkFormat(fields.format, FORMATS.position);
  const rules = located("rules", () => useRules(fields.rules));
  const seat = whole(fields.seat, "seat", 0, rules.players - 1);
  const tiles = located("hand", () => readTiles(fields.hand, rules));
  setTable(fields, rules);
  listed(fields.moves, "moves", LIMITS.moves).forEach((written, index) =>
    located(`move ${index + 1}`, () => {
      const move = readMove(written, rules, table.bare[0]);
      check(calls.replay(move), rules, move);
    }),
  );
  shared.tiles.set(tiles);
  check(calls.take_hand(seat, tiles.length), rules);
  match.over[0] |= flag(fields.over ?? false, "over");
  const onTurn = !match.over[0] && seat === turn();
  return { rules, seat, moves: listedMoves(onTurn ? calls.legal_moves() : 0, rules) };
}

function setTable(fields, rules) {
  const leader = whole(fields.leader, "leader", 0, rules.players - 1);
  const due = whole("due" in fields ? fields.due : leader, "due", 0, rules.players - 1);
  const byHighest = oneOf(fields.lead, ["highest", "free"], "lead") === "highest";
  const sides = options.sides[0];
  const scores = listed(fields.scores ?? Array(sides).fill(0), "scores", LIMITS.tiles);
  if (scores.length !== sides) refuse(`scores must have one number for each of the ${sides} sides`);
  table.scores.set(scores.map((score) => whole(score, "each score", 0, calls.most_points())));
  const round = whole(fields.round ?? 0, "round", 0, LIMITS.round);
  check(calls.set_table(round, leader, due, byHighest), rules);
}
