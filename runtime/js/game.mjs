// `Game`: what a front end sees of a match.

import { FORMATS } from "./constants.mjs";
import { calls, match, matchBytes, table } from "./engine.mjs";
import { seenBy } from "./events.mjs";
import { layoutOf, readAims } from "./layout.mjs";
import { begin, copyOf, deal, play, playsOf, positionOf } from "./match.mjs";
import { scores, snapshotOf, undo } from "./match.mjs";
import { handText, somebody, tileText } from "./notation.mjs";
import { listedMoves, markedSeats, turn } from "./position.mjs";
import { replay } from "./record.mjs";
import { IllegalMove, InvalidRecord, located, optionsOf, readSeed, whole } from "./values.mjs";

const STATE = Symbol("state");

export class Game {
  constructor(rules = "draw", settings = {}) {
    const { seed, deals } = optionsOf(settings, ["seed", "deals"]);
    const state = begin(rules, readSeed(seed), deals ?? []);
    deal(state);
    keep(this, state);
  }

  static fromRecord(record, settings = {}) {
    const seed = readSeed(optionsOf(settings, ["seed"]).seed);
    const game = new this();
    return keep(game, located("", () => replay(record, seed), InvalidRecord));
  }

  record() {
    const { rules, start, rounds } = enter(this);
    const written = ({ deal, moves }) => ({ deal: Array.from(deal, tileText), moves: [...moves] });
    const { record, recordWithStart, recordWithSnapshot } = FORMATS;
    return {
      format: start?.snapshot ? recordWithSnapshot : start ? recordWithStart : record,
      rules: { ...rules },
      ...(start && { start: structuredClone(start) }),
      rounds: rounds.map(written),
    };
  }

  toJSON() {
    return this.record();
  }

  get rules() {
    return enter(this).rules;
  }

  get turn() {
    enter(this);
    return turn();
  }

  get over() {
    enter(this);
    return !!match.over[0];
  }

  get winner() {
    enter(this);
    return somebody(match.winner[0]);
  }

  get scores() {
    enter(this);
    return scores();
  }

  get results() {
    const lastEvents = enter(this).rounds.flatMap(({ events }) => events.slice(-2));
    return lastEvents
      .filter(({ type }) => type === "round_end")
      .map((event) => seenBy(0, event))
      .map(({ ending, winner, award, hands }) => ({ ending, winner, award, hands }));
  }

  get moves() {
    return [...enter(this).rounds.at(-1).moves];
  }

  get movers() {
    return [...enter(this).rounds.at(-1).movers];
  }

  get handSizes() {
    const { rules } = enter(this);
    return [...table.hand_sizes.subarray(0, rules.players)];
  }

  get boneyard() {
    enter(this);
    return table.boneyard[0];
  }

  get ends() {
    enter(this);
    const copies = (count, number) => Array(count + table.double_ends[number]).fill(number);
    return [...table.ends].flatMap(copies);
  }

  get trains() {
    const { rules } = enter(this);
    return [...table.trains.subarray(0, rules.layout === "trains" ? rules.players + 1 : 0)];
  }

  get marked() {
    return markedSeats(enter(this).rules);
  }

  hand(seat) {
    const { rules } = enter(this);
    return handText(match.hands, readSeat(seat, rules));
  }

  legalMoves() {
    const { rules } = enter(this);
    return listedMoves(match.over[0] ? 0 : calls.list_moves(), rules);
  }

  position(seat) {
    const state = enter(this);
    return positionOf(state, readSeat(seat, state.rules));
  }

  snapshot(seat) {
    const state = enter(this);
    return snapshotOf(state, readSeat(seat, state.rules));
  }

  events(given, from = 0) {
    const { rules, rounds } = enter(this);
    const seat = readSeat(given, rules);
    const start = located("", () => whole(from, "start", 0), RangeError);
    const wanted = rounds.slice(rounds.findLastIndex(({ firstEvent }) => firstEvent <= start));
    return wanted.flatMap(({ events, firstEvent }) =>
      events.slice(Math.max(start - firstEvent, 0)).map((event) => seenBy(seat, event)),
    );
  }

  layout(given, aims = {}) {
    const { rules, rounds } = enter(this);
    const last = rounds.length - 1;
    const round = rounds[located("", () => whole(given ?? last, "round", 0, last), RangeError)];
    const chosen = located("aims", () => readAims(aims, rules), RangeError);
    const inPlay = round === rounds[last] && !match.over[0];
    return layoutOf(round.events[0].engine, playsOf(round), rules, chosen, inPlay);
  }

  play(move) {
    const state = enter(this);
    const made = located("", () => play(state, move), IllegalMove);
    keep(this, state);
    return made;
  }

  undo() {
    const state = enter(this);
    const move = located("", () => undo(state), IllegalMove);
    keep(this, state);
    return move;
  }

  copy() {
    const state = enter(this);
    const twin = Object.create(Object.getPrototypeOf(this));
    return keep(twin, copyOf(state));
  }
}

/**
 * Store the game that is in the engine. Vue and its like wrap a game, and every object in it, in a
 * Proxy, where a #private field would throw. A function is never wrapped, and a new one tells them
 * that the game has changed.
 */
function keep(game, state) {
  state.bytes.set(matchBytes);
  game[STATE] = () => state;
  return game;
}

/** Put the game in the engine, which all games and positions take turns to use. */
function enter(game) {
  const state = game[STATE]();
  matchBytes.set(state.bytes);
  return state;
}

function readSeat(seat, rules) {
  return located("", () => whole(seat, "seat", 0, rules.players - 1), RangeError);
}
