// The state of one match: a copy of the engine's record, and the history that is not in that.
// Each function here takes the match to be the one in the engine.

import { FORMATS, LIMITS, MOVES } from "./constants.mjs";
import { calls, match, matchBytes, options, shared, table } from "./engine.mjs";
import { latestEvents } from "./events.mjs";
import { NOBODY, check, handText, moveText, readMove, readTiles } from "./notation.mjs";
import { turn } from "./position.mjs";
import { useRules } from "./rules.mjs";
import { snapshotFields, useSnapshot } from "./snapshot.mjs";
import { InvalidRecord, InvalidRules, listed, located, refuse } from "./values.mjs";

export const scores = () => [...table.scores.subarray(0, options.sides[0])];

/** Put in the engine a match that has yet to be dealt. */
export function begin(given, seed, deals) {
  const rules = located("", () => useRules(given), InvalidRules);
  const dealsToCome = located("", () => readDeals(deals, rules), InvalidRecord).reverse();
  calls.new_match(seed);
  return { rules, dealsToCome, rounds: [], bytes: matchBytes.slice() };
}

function readDeals(deals, rules) {
  return listed(deals, "deals", LIMITS.rounds).map((deal, index) =>
    located(`the deal of round ${index + 1}`, () => {
      const [tiles, count] = [readTiles(deal, rules), options.tiles[0]];
      if (tiles.length !== count) refuse(`it has ${tiles.length} tiles, not all ${count}`);
      return tiles;
    }),
  );
}

/** Start the next round. A first one begins as the state's `start` says, if it has one. */
export function deal({ rules, start, dealsToCome, rounds }) {
  const origin = rounds.length ? null : start;
  if (origin) {
    table.scores.set(origin.scores);
    match.rounds[0] = origin.round;
  }
  const laid = origin?.snapshot ? takeUp(origin, dealsToCome.pop(), rules) : null;
  const due = origin ? (origin.due ?? NOBODY) : calls.next_leader();
  let dealt = !!laid;
  while (!dealt && dealsToCome.length) {
    match.deal.set(dealsToCome.pop());
    dealt = calls.use_deal(due);
  }
  if (!dealt) calls.shuffle();
  calls.note_deal(!rounds.length);
  const events = latestEvents(rules, rounds.length);
  if (laid?.length) events[0].table = laid;
  rounds.push({ deal: match.deal.slice(0, options.tiles[0]), moves: [], movers: [], events });
}

function takeUp({ snapshot, round, due }, tiles, rules) {
  const laid = useSnapshot(snapshot, rules, round);
  if (!table.bare[0]) table.due[0] = due;
  match.deal.set(tiles);
  calls.use_snapshots_deal();
  return laid;
}

export function play(state, written) {
  const [{ rules, rounds }, mover] = [state, turn()];
  const marked = readMove(written, rules, table.bare[0]);
  const move = marked % MOVES.MISPLAY;
  const cause = calls.make_move(move, marked !== move);
  check(cause, rules, shared.moves[0] === move ? marked : move);
  const [made, round] = [moveText(shared.moves[0], rules), rounds.at(-1)];
  round.moves.push(made);
  round.movers.push(mover);
  round.events.push(...latestEvents(rules, rounds.length - 1));
  if (match.ending[0] && !match.over[0]) deal(state);
  return made;
}

/** A new state, in which only `moves` have been made. The other deals are still to come. */
export function undone({ rules, start, dealsToCome, rounds }, moves) {
  const [shuffler] = match.shuffler;
  const state = { ...begin(rules, 0n, []), start };
  state.dealsToCome = [...dealsToCome, ...rounds.map((round) => round.deal).reverse()];
  match.shuffler[0] = shuffler;
  deal(state);
  for (const move of moves) play(state, move);
  return state;
}

/** The plays whose tiles are on a round's table. An engine is not one. */
export function playsOf({ events }) {
  const plays = events.filter(({ type }) => type === "play").map(({ move }) => move);
  return [...(events[0].table ?? []), ...plays];
}

export function positionOf(state, seat) {
  if (table.is_snapshot[0]) return snapshotOf(state, seat);
  return knownTo(seat, state.rules, {
    leader: table.leader[0],
    lead: table.led_by_highest[0] ? "highest" : "free",
    ...(table.due[0] !== table.leader[0] ? { due: table.due[0] } : {}),
    ...(table.searched[0] ? { searched: table.searched[0] } : {}),
    moves: [...state.rounds.at(-1).moves],
  });
}

export function snapshotOf({ rules, rounds }, seat) {
  const fields = snapshotFields(playsOf(rounds.at(-1)), rules);
  if (fields.turn === seat) delete fields.turn;
  return knownTo(seat, rules, fields);
}

function knownTo(seat, rules, fields) {
  return {
    format: FORMATS.position,
    rules: { ...rules },
    seat,
    scores: scores(),
    ...(options.counts_rounds[0] ? { round: table.round[0] } : {}),
    hand: handText(match.hands, seat),
    ...fields,
    ...(match.over[0] ? { over: true } : {}),
  };
}
