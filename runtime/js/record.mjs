// Reading a record, by playing it.

import { FIELDS, FORMATS, LIMITS } from "./constants.mjs";
import { calls, match, matchBytes, table } from "./engine.mjs";
import { begin, deal, play, playsOf, snapshotOf } from "./match.mjs";
import { range, readMove, readTiles, tileText } from "./notation.mjs";
import { usePosition, useScores } from "./position.mjs";
import { useRules } from "./rules.mjs";
import { checkFormat, fieldsOf, listed, located, refuse, whole } from "./values.mjs";

/** The state of the match that `record` holds, which is then in the engine. */
export function replay(record, seed) {
  const fields = fieldsOf(record, ["format", "rules", "start", "rounds"], ["rules", "rounds"]);
  checkFormat(fields.format, FORMATS.recordWithSnapshot);
  const rules = located("rules", () => useRules(fields.rules));
  const rounds = listed(fields.rounds, "rounds", LIMITS.rounds).map((round, index) =>
    located(`round ${index + 1}`, () => fieldsOf(round, ["deal", "moves"], ["deal"])),
  );
  if (!rounds.length) refuse("rounds is empty: a record needs at least one deal");
  const deals = rounds.map((round) => round.deal);
  const state = begin(rules, seed, deals);
  deals.forEach(() => calls.shuffle()); // so that the seed's next shuffle is one not yet played
  if ("start" in fields) state.start = located("start", () => readStart(fields.start, rules));
  located("start", () => {
    deal(state);
    if (state.start?.snapshot) checkSnapshot(state);
  });
  rounds.forEach((round, index) => replayRound(state, index + 1, round));
  return state;
}

/** Where a record takes up its match. */
function readStart(given, rules) {
  const names = ["scores", "round", "due"];
  const fields = fieldsOf(given, [...names, "snapshot"], names);
  const snapshot = (fields.snapshot ?? null) !== null && fieldsOf(fields.snapshot, ...FIELDS.table);
  const scores = useScores(fields.scores, -LIMITS.score);
  if (fields.due === null && (snapshot || rules.engine)) {
    refuse(`with ${snapshot ? "a snapshot" : "an engine"}, due must be a seat`);
  }
  const round = whole(fields.round, "round", 0, LIMITS.round);
  const due = fields.due === null ? null : whole(fields.due, "due", 0, rules.players - 1);
  return JSON.parse(JSON.stringify({ scores, round, due, ...(snapshot && { snapshot }) }));
}

/** Refuse a match just taken up from a snapshot, if its deal does not agree with that. */
function checkSnapshot(state) {
  const [{ rules }, [round], bytes] = [state, state.rounds, matchBytes.slice()];
  const held = range(rules.players).reduce((sum, seat) => sum + table.hand_sizes[seat], 0);
  for (const snapshot of range(rules.players).map((seat) => snapshotOf(state, seat))) {
    usePosition(snapshot);
    if (match.over[0]) refuse("the snapshot's round is already over");
  }
  matchBytes.set(bytes);
  const [tiles, { engine }] = [Array.from(round.deal, tileText), round.events[0]];
  const laid = playsOf(round).map((move) => tileText(readMove(move, rules, false)));
  const isLaid = (tile) => laid.includes(tile);
  if (!tiles.slice(held, held + laid.length).every(isLaid) || (engine && engine !== tiles.at(-1))) {
    refuse("the deal must list the hands, the table, the boneyard and any engine");
  }
}

/** Play round `number` of a record, which must be the round just dealt. */
function replayRound(state, number, { deal, moves = [] }) {
  const written = located(`round ${number}`, () => {
    if (state.rounds.length < number) {
      const ended = match.over[0] ? "the match is over" : "the round before is unfinished";
      refuse(`${ended}, so there can be no such round`);
    }
    if (state.rounds.at(-1).deal.join() !== readTiles(deal, state.rules).join()) {
      refuse("the deal is void, because no hand holds a double");
    }
    return listed(moves, "moves", LIMITS.moves);
  });
  written.forEach((move, index) =>
    located(`round ${number}, move ${index + 1}`, () => {
      if (state.rounds.length > number || match.over[0]) refuse("the round is already over");
      const made = play(state, move);
      if (made.endsWith("!") && !String(move).includes("!")) {
        refuse(`${made.slice(0, -1)} is a misplay: write it as ${made}`);
      }
    }),
  );
}
