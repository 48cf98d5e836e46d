// The state of one match: a copy of the engine's record, and the history that is not in that.
// Each function here takes the match to be the one in the engine.

import { CAUSES, FORMATS, LIMITS, MOVES } from "./constants.mjs";
import { calls, match, matchBytes, options, shared, table } from "./engine.mjs";
import { latestEvents } from "./events.mjs";
import { NOBODY, check, handText, moveText, readMove, readTiles } from "./notation.mjs";
import { snapshotFields, turn, useSnapshot } from "./position.mjs";
import { useRules } from "./rules.mjs";
import { InvalidRecord, InvalidRules, listed, located, refuse } from "./values.mjs";

export const scores = () => [...table.scores.subarray(0, options.sides[0])];

/** Put in the engine a match that has yet to be dealt. */
export function begin(given, seed, deals) {
  const rules = located("", () => useRules(given), InvalidRules);
  const dealsToCome = located("", () => readDeals(deals, rules), InvalidRecord).reverse();
  calls.start_match(seed);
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
  const before = rounds.at(-1);
  rounds.push({
    deal: match.deal.slice(0, options.tiles[0]),
    opening: matchBytes.slice(),
    moves: [],
    movers: [],
    events,
    firstEvent: before ? before.firstEvent + before.events.length : 0,
  });
}

function takeUp({ snapshot, round, due }, tiles, rules) {
  const laid = useSnapshot(snapshot, rules, round);
  if (table.leader[0] === NOBODY) table.due[0] = due;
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

/** Take back the last move, by playing the rest of its round again. Return that move. */
export function undo(state) {
  const { rounds, dealsToCome } = state;
  if (!rounds.at(-1).moves.length) {
    if (rounds.length === 1) check(CAUSES.NOTHING_TO_UNDO);
    dealsToCome.push(rounds.pop().deal);
  }
  const [round, [shuffler]] = [rounds.pop(), match.shuffler];
  const { moves, events } = round;
  const ofTheDeal = events.slice(0, events.findIndex((event) => "seat" in event));
  rounds.push({ ...round, moves: [], movers: [], events: ofTheDeal });
  matchBytes.set(round.opening);
  match.shuffler[0] = shuffler;
  for (const move of moves.slice(0, -1)) play(state, move);
  return moves.at(-1);
}

/** An independent state. Only the last round is ever added to, so the others are shared. */
export function copyOf(state) {
  const { rounds, dealsToCome, bytes } = state;
  const { moves, movers, events, ...dealt } = rounds.at(-1);
  const last = { ...dealt, moves: [...moves], movers: [...movers], events: [...events] };
  const own = { rounds: [...rounds.slice(0, -1), last], dealsToCome: [...dealsToCome] };
  return { ...state, ...own, bytes: bytes.slice() };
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

export function snapshotOf({ rules, start, rounds }, seat) {
  const [round, given] = [rounds.at(-1), table.is_snapshot[0] && start.snapshot];
  const isSaid = given && (given.laid_by || !given.table.length);
  const since = round.events.filter(({ type }) => type === "play").map((event) => event.seat);
  const laidBy = isSaid ? [...(given.laid_by ?? []).map(Number), ...since] : null;
  const fields = snapshotFields(playsOf(round), laidBy, rules);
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
