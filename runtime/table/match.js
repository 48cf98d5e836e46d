// A match as the browser keeps it: the package's `Game`, and all that its record leaves out.

import { Game } from "./bot/bot.js";
import { catalogue } from "./catalogue.js";
import { nearestPreset } from "./rules.js";
import { forget, namesAfter, recall, remember } from "./storage.js";
import { YOU } from "./words.js";

const FORMAT = 1;
const KEY = "match:";
const MOST_SPARE = 20; // matches that are kept though nobody has a move left to make in them

let dealt = 0n;

export class Match {
  /** `seats` has a bot's name for each, or null for the person. A match from a `file` has none.
   * `shown` is the round on the table, which stays there to be counted after the next is dealt.
   * `aims` has, by round, the ends that the person chose. A watcher may have `paused` it. */
  constructor(id, { preset, seats = null, file = null, seed = "0", record, shown = 0, aims = [], paused = false }) {
    this.game = Game.fromRecord(record, { seed: BigInt(seed) });
    Object.assign(this, { id, preset, seats, file, seed, shown, aims, paused, rules: this.game.rules });
    this.you = seats?.includes(null) ? seats.indexOf(null) : null;
    this.names = namesOf(seats ?? Array(this.rules.players).fill("Seat"));
    this.given = file && record.rounds.length;
    this.roundsBefore = this.game.record().start?.round ?? 0;
  }

  static deal({ preset, rules, seats }) {
    const seed = catalogue.seed === null ? random64() : BigInt.asUintN(64, BigInt(catalogue.seed) + dealt);
    const record = new Game(rules, { seed }).record();
    dealt += 1n;
    return new Match(newId(), { preset, seats, seed: String(seed), record });
  }

  /** A record that was opened before takes its own place again. */
  static fromFile(file, record) {
    const match = new Match(newId(), { file, record });
    match.preset = record.rules.preset ?? nearestPreset(match.rules);
    const text = JSON.stringify(match.record());
    match.id = keptMatches().find((kept) => kept.file && JSON.stringify(kept.record) === text)?.id ?? match.id;
    return match;
  }

  static open(id) {
    const kept = recall(KEY + id);
    if (!kept) throw new Error("This browser does not have that match.");
    if (kept.format > FORMAT) throw new Error("That match was kept by a newer version of this page.");
    return new Match(id, kept);
  }

  /** The players' number for a round of the record, which may begin in the middle of a match. */
  numberOf(round) {
    return this.roundsBefore + round + 1;
  }

  /** Give `bot` every seat that `other` had. */
  substitute(other, bot) {
    this.seats = this.seats.map((each) => (each === other ? bot : each));
    this.names = namesOf(this.seats);
  }

  /** What must happen next. */
  get waitsFor() {
    if (this.game.over) return "nobody";
    if (this.shown < this.game.results.length) return "deal";
    return this.game.turn === this.you ? "you" : "bot";
  }

  /** The seed of the bots' luck. It is not the one that deals. */
  get luck() {
    return BigInt.asUintN(64, ~BigInt(this.seed));
  }

  /** Make a move. `end` is the id of the end that the person put its tile on. */
  play(move, end) {
    this.game.play(move);
    if (end === undefined) return;
    const { tile } = this.game.events(this.you).findLast(({ type }) => type === "play");
    this.aims[this.shown] = { ...this.aims[this.shown], [tile]: end };
  }

  /** The round and the step of the person's last move, and any tile that it laid. */
  lastOwnMove() {
    if (this.you === null) return null;
    const moves = this.game.events(this.you).filter(({ type }) => ["play", "draw", "pass"].includes(type));
    const at = moves.findLastIndex(({ seat }) => seat === this.you);
    return at < 0 ? null : { ...moves[at], step: at - moves.findIndex(({ round }) => round === moves[at].round) };
  }

  /** Go back to before the person's last move. The seed deals the same rounds again. */
  undo() {
    const { round, step, tile } = this.lastOwnMove();
    [this.game, this.shown] = [this.gameAt(round, step), round];
    delete this.aims[round]?.[tile];
  }

  /** The game as it was after so many moves of a round. */
  gameAt(round, step) {
    const record = this.game.record();
    const { deal, moves } = record.rounds[round];
    const rounds = [...record.rounds.slice(0, round), { deal, moves: moves.slice(0, step) }];
    return Game.fromRecord({ ...record, rounds }, { seed: BigInt(this.seed) });
  }

  /** The rounds that the person may look into. A live round's deal would show every hand. */
  record() {
    const record = this.game.record();
    const rounds = record.rounds.slice(0, this.given ?? this.game.results.length);
    return { ...record, rules: { preset: this.preset, ...record.rules }, rounds };
  }

  /** Store the match, and say whether the browser let it be. */
  keep() {
    const { preset, seats, file, seed, shown, aims, paused, game } = this;
    const isLive = !game.over && this.lastOwnMove() !== null;
    const about = { updated: Date.now(), scores: game.scores, over: game.over, isLive };
    const record = file ? this.record() : game.record();
    return remember(KEY + this.id, { format: FORMAT, preset, seats, file, seed, shown, aims, paused, record, ...about });
  }
}

/** What is stored of each match, the latest first. */
export function keptMatches() {
  const kept = namesAfter(KEY).map((id) => ({ id, ...recall(KEY + id) }));
  return kept.filter(({ format }) => format <= FORMAT).sort((first, second) => second.updated - first.updated);
}

export const forgetMatch = (id) => forget(KEY + id);
export const isKeptAs = (match, name) => name === KEY + match?.id;

/** Make room for another. A match that the person has begun and not finished is never dropped. */
export function dropOldMatches() {
  const spare = keptMatches().filter(({ isLive }) => !isLive);
  for (const { id } of spare.slice(MOST_SPARE - 1)) forgetMatch(id);
}

function namesOf(seats) {
  const names = seats.map((bot) => bot ?? YOU);
  const isShared = (name) => names.indexOf(name) !== names.lastIndexOf(name);
  return names.map((name, seat) => (seats[seat] && isShared(name) ? `${name} ${seat}` : name));
}

const random64 = () => crypto.getRandomValues(new BigUint64Array(1))[0];
const newId = () => random64().toString(36);
