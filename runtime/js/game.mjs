// One match. It keeps its own copy of the engine's record, and the history that is not in that.

import { ENDINGS, FORMATS, LIMITS, MOVES } from "./constants.mjs";
import { calls, match, matchBytes, options, shared, table } from "./engine.mjs";
import { check, handText, moveText, range, readMove, readTiles, tileText } from "./notation.mjs";
import { listedMoves, turn } from "./position.mjs";
import { useRules, writtenRules } from "./rules.mjs";
import { IllegalMove, InvalidRecord, InvalidRules, checkFormat, fieldsOf } from "./values.mjs";
import { listed, located, readSeed, refuse, whole } from "./values.mjs";

const somebody = (seat) => (seat < 0 ? null : seat);

export class Game {
  #rules;
  #bytes;
  #dealsToCome;
  #rounds = [];
  #results = [];

  constructor(rules = "draw", settings = {}) {
    const { seed, deals } = located("", () => fieldsOf(settings, ["seed", "deals"]), TypeError);
    this.#rules = located("", () => useRules(rules), InvalidRules);
    this.#dealsToCome = located("", () => this.#readDeals(deals ?? []), InvalidRecord).reverse();
    calls.new_match(readSeed(seed));
    this.#deal();
    this.#bytes = matchBytes.slice();
  }

  static fromRecord(record, { seed } = {}) {
    const replay = () => {
      const fields = fieldsOf(record, ["format", "rules", "rounds"], ["rules", "rounds"]);
      checkFormat(fields.format, FORMATS.record);
      const rules = located("rules", () => useRules(fields.rules));
      const rounds = listed(fields.rounds, "rounds", LIMITS.rounds).map((round, index) =>
        located(`round ${index + 1}`, () => fieldsOf(round, ["deal", "moves"], ["deal"])),
      );
      if (!rounds.length) refuse("rounds is empty: a record needs at least one deal");
      const game = new this(rules, { seed, deals: rounds.map(({ deal }) => deal) });
      rounds.forEach((round, index) => game.#replay(index + 1, round));
      return game;
    };
    return located("", replay, InvalidRecord);
  }

  record() {
    const rounds = this.#rounds.map(({ deal, moves }) => ({
      deal: Array.from(deal, tileText),
      moves: [...moves],
    }));
    return { format: FORMATS.record, rules: writtenRules(this.#rules), rounds };
  }

  get rules() {
    return this.#rules;
  }

  get turn() {
    return this.#read(turn);
  }

  get over() {
    return this.#read(() => !!match.over[0]);
  }

  get winner() {
    return this.#read(() => somebody(match.winner[0]));
  }

  get scores() {
    return this.#read(() => [...table.scores.subarray(0, options.sides[0])]);
  }

  get results() {
    return this.#results.map((result) => ({ ...result, hands: result.hands.map((it) => [...it]) }));
  }

  get boneyard() {
    return this.#read(() => table.boneyard[0]);
  }

  get ends() {
    const copies = (count, number) => Array(count + table.double_ends[number]).fill(number);
    return this.#read(() => [...table.ends].flatMap(copies));
  }

  get trains() {
    const count = this.#rules.layout === "trains" ? this.#rules.players + 1 : 0;
    return this.#read(() => [...table.trains.subarray(0, count)]);
  }

  get marked() {
    const isMarked = (seat) => (table.marked[0] >> seat) & 1;
    return this.#read(() => range(this.#rules.players).filter(isMarked));
  }

  hand(seat) {
    return this.#read(() => handText(match.hands, this.#seat(seat)));
  }

  legalMoves() {
    return this.#read(() => listedMoves(match.over[0] ? 0 : calls.legal_moves(), this.#rules));
  }

  position(seat) {
    return this.#read(() => ({
      format: FORMATS.position,
      rules: writtenRules(this.#rules),
      seat: this.#seat(seat),
      scores: this.scores,
      ...(options.counts_rounds[0] ? { round: table.round[0] } : {}),
      hand: this.hand(seat),
      leader: table.leader[0],
      lead: table.led_by_highest[0] ? "highest" : "free",
      ...(table.due[0] !== table.leader[0] ? { due: table.due[0] } : {}),
      moves: [...this.#rounds.at(-1).moves],
      ...(match.over[0] ? { over: true } : {}),
    }));
  }

  play(move) {
    return located("", () => this.#read(() => this.#play(move)), IllegalMove);
  }

  /** Call `look` with this match in the engine, which all games and positions take turns to use. */
  #read(look) {
    matchBytes.set(this.#bytes);
    return look();
  }

  #seat(seat) {
    return located("", () => whole(seat, "seat", 0, this.#rules.players - 1), RangeError);
  }

  #play(written) {
    const marked = readMove(written, this.#rules, table.bare[0]);
    const move = marked % MOVES.MISPLAY;
    const cause = calls.make_move(move, marked !== move);
    check(cause, this.#rules, shared.moves[0] === move ? marked : move);
    const made = moveText(shared.moves[0], this.#rules);
    this.#rounds.at(-1).moves.push(made);
    if (match.ending[0]) {
      this.#results.push({
        ending: ENDINGS[match.ending[0] - 1],
        winner: somebody(match.round_winner[0]),
        award: match.award[0],
        hands: range(this.#rules.players).map((seat) => handText(match.hands, seat)),
      });
      if (!match.over[0]) this.#deal();
    }
    this.#bytes.set(matchBytes);
    return made;
  }

  #deal() {
    let dealt = false;
    while (!dealt && this.#dealsToCome.length) {
      match.deal.set(this.#dealsToCome.pop());
      dealt = calls.use_deal();
    }
    if (!dealt) calls.shuffle();
    this.#rounds.push({ deal: match.deal.slice(0, options.tiles[0]), moves: [] });
  }

  #readDeals(deals) {
    return listed(deals, "deals", LIMITS.rounds).map((deal, index) =>
      located(`the deal of round ${index + 1}`, () => {
        const [tiles, count] = [readTiles(deal, this.#rules), options.tiles[0]];
        if (tiles.length !== count) refuse(`it has ${tiles.length} tiles, not all ${count}`);
        return tiles;
      }),
    );
  }

  /** Play round `number` of a record, which must be the round just dealt. */
  #replay(number, { deal, moves = [] }) {
    const written = located(`round ${number}`, () => {
      if (this.#rounds.length < number) {
        const ended = this.over ? "the match is over" : "the round before is unfinished";
        refuse(`${ended}, so there can be no such round`);
      }
      if (this.#rounds.at(-1).deal.join() !== readTiles(deal, this.#rules).join()) {
        refuse("the deal is void, because no hand holds a double");
      }
      return listed(moves, "moves", LIMITS.moves);
    });
    written.forEach((move, index) =>
      located(`round ${number}, move ${index + 1}`, () => {
        if (this.#results.length === number) refuse("the round is already over");
        const made = this.play(move);
        if (made.endsWith("!") && !String(move).includes("!")) {
          refuse(`${made.slice(0, -1)} is a misplay: write it as ${made}`);
        }
      }),
    );
  }
}
