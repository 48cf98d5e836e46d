/** A tile, such as "6-4" or [6, 4]. */
export type Tile = string | readonly [number, number];

/** The whole set, in order: each seat's hand, and then the boneyard. */
export type Deal = readonly Tile[];

/** The name of a game. Any string is taken, and checked when it is used. */
export type Preset = /* presets */ | (string & {});

/** The bots of this export. */
export type BotName = /* bots */ | (string & {});

/** The same seed gives the same deals as in Python, and the same moves from search and master. */
export type Seed = number | bigint;

/** A preset, with any fields changed. Without a preset, the defaults are those of "draw". */
export interface Rules {
  preset?: Preset;
  /* options */
}

/** What one seat knows: with the round's moves, or with only the table as it stands. */
export type Position = PositionWithMoves | Snapshot;

interface AnyPosition {
  /** A preset's name, or fields. */
  rules: Preset | Rules;
  /** The bot's seat. Seats count from 0, in playing order. */
  seat: number;
  /** The seat's tiles now. */
  hand: readonly Tile[];
  /** Points by side. The default is none. */
  scores?: readonly number[];
  /** How many rounds came before, where the rules have an engine or count rounds. */
  round?: number;
  /** The legal moves that a bot may choose among. The default is all of them. */
  allowed?: readonly Tile[];
  /** Whether the match has ended. */
  over?: boolean;
  format?: 1;
}

export interface PositionWithMoves extends AnyPosition {
  /** The seat that opened this round. */
  leader: number;
  /** "highest" if the highest double or heaviest tile chose the leader. */
  lead: "highest" | "free";
  /**
   * This round's moves, from the leader on: "draw", "pass", or a play with its matching half first.
   * "4-6" covers a 4 and leaves a 6 open. In a spinner game, "4-6*" goes on the double 4-4.
   * In a game of trains, "4-6@0" goes on seat 0's train, and "4-6@m" on the public one.
   */
  moves: readonly Tile[];
  /** In a cross game, the seat first due to lead, if it was skipped for want of a double. */
  due?: number;
  /** With engine_from "hands", how many tiles were drawn to find the engine, itself included. */
  searched?: number;
}

/** The table as a snapshot describes it. */
export interface Table {
  /** The tiles laid, written as moves: each after the one that it touches, and no engine. */
  table: readonly Tile[];
  /** How many tiles each seat holds. The rest of the set is face down. */
  hand_sizes: readonly number[];
  /** For each seat, the numbers that it is known not to hold. */
  lacks?: readonly (readonly number[])[];
  /** The seat that laid each tile of `table`. */
  laid_by?: readonly number[];
  /** How many tiles have been drawn in this turn. A double on a train starts the count again. */
  drawn?: number;
  /** The seats whose trains are marked. */
  marked?: readonly number[];
  /**
   * The double that must be covered, or null for none. In trains, name its train: a seat, or "m".
   * In a cross game, give its number. That is needed only if `table` is not in the order of play.
   */
  duty?: number | "m" | null;
  /** Whether this is the first turn of the seat to move, in a game of trains. */
  first_turn?: boolean;
  /** On an empty table, whether the highest tile must lead. By default the rules and scores say. */
  lead?: "highest" | "free";
  /** The seat to move, if that is not `seat`. */
  turn?: number;
}

export interface Snapshot extends AnyPosition, Table {}

/** Why a side scored, with the figures that make up its points. */
export type Reason =
  | { reason: "ends"; ends: number[]; total: number; overshoot: number }
  | { reason: "pips"; counted: number[]; deducted: number; rounding: number }
  | { reason: "tiles"; counted: number[] }
  | { reason: "win"; overshoot: number }
  | { reason: "capicua" }
  | { reason: "pass_bonus" }
  | { reason: "penalty" }
  | { reason: "streak" }
  | { reason: "start" };

/** One thing that happened. Rounds count from 0. */
export type GameEvent = { round: number } & (
  | {
      type: "deal";
      leader: number | null;
      engine: string | null;
      searched: number;
      hand_sizes: number[];
      hand: string[];
      /** The plays already there, in a round that was taken up from a snapshot. */
      table?: string[];
    }
  | { type: "play"; seat: number; move: string; tile: string }
  | { type: "misplay"; seat: number; move: string; tile: string }
  | { type: "draw"; seat: number; tile?: string }
  | { type: "pass"; seat: number }
  | { type: "mark"; seat: number }
  | { type: "unmark"; seat: number }
  | ({ type: "score"; side: number; points: number } & Reason)
  | ({ type: "round_end"; pips: number[] } & RoundResult)
  | { type: "match_end"; winner: number | null; scores: number[] }
);

/** A tile is 2 long and 1 wide, y grows downwards, and an angle is in degrees clockwise from +x. */
export interface Layout {
  tiles: {
    tile: string;
    /** Its centre. */
    x: number;
    y: number;
    /** The way from its higher half to its lower. */
    angle: number;
    /** The index of the tile that it joins, and the id of the end that it covered. */
    parent: number | null;
    covers: number | null;
    /** Whether it had no room to touch that end. */
    apart: boolean;
  }[];
  ends: {
    /** No other end of the round has it. */
    id: number;
    /** A move on this end is `${number}-${other}${suffix}`. */
    number: number;
    suffix: string;
    /** The centre of the free square in front of it, and the way that it points. */
    x: number;
    y: number;
    angle: number;
    /** What it adds to the sum of the ends, where that scores. */
    counts: number;
    /** Whether the seat to move may play on it. */
    open: boolean;
    /** Whether it belongs to a double that must be covered first. */
    due: boolean;
  }[];
}

export interface Options {
  /** The default is the bot that was exported. */
  bot?: BotName;
  /** Makes the move depend on the position alone. One seed can serve a whole match. */
  seed?: Seed;
  /** For a network: 0 plays the most likely move. Higher values sample, which makes it weaker. */
  temperature?: number;
  /** Without a seed, gives a number from 0 up to 1. The default is Math.random. */
  random?: () => number;
}

/** What one move is worth. */
export interface Verdict {
  /** The net points to come in a single round, or the chance of winning a match. */
  value: number;
  /** How far that is behind the best move's. */
  cost: number;
  /** A 95% interval for the cost. If it starts at 0, the move may be as good as any. */
  costCi: [number, number];
}

export interface RoundResult {
  ending: "out" | "blocked" | "target";
  /** A seat. */
  winner: number | null;
  award: number;
  /** What each seat was left holding. */
  hands: string[][];
}

/** A match so far, ready for JSON. It shows every hand, and Python reads it too. */
export interface GameRecord {
  format?: 1 | 2 | 3;
  rules: Rules;
  /** Where the match stood before these rounds, if it was taken up part of the way through. */
  start?: { scores: readonly number[]; round: number; due: number | null; snapshot?: Table };
  rounds: { deal: Deal; moves?: readonly Tile[] }[];
}

/** A match. It deals, keeps the turn and the scores, and starts each round as the last one ends. */
export class Game {
  /** It uses any `deals` first, and then shuffles from `seed`. */
  constructor(rules?: Preset | Rules, options?: { seed?: Seed; deals?: readonly Deal[] });
  /** Replay a record. With the `seed` that dealt it, the match goes on as if it never stopped. */
  static fromRecord(record: GameRecord, options?: { seed?: Seed }): Game;

  readonly rules: Readonly<Required<Omit<Rules, "preset">>>;
  /** The seat to move. */
  readonly turn: number;
  /** Whether the match has ended. */
  readonly over: boolean;
  /** The side that won the match. With teams, seats 0 and 2 are side 0. */
  readonly winner: number | null;
  /** Points by side. */
  readonly scores: number[];
  /** One for each finished round. */
  readonly results: RoundResult[];
  /** This round's moves. */
  readonly moves: string[];
  /** The seat that made each of `moves`. */
  readonly movers: number[];
  /** How many tiles each seat holds. */
  readonly handSizes: number[];
  /** How many tiles are left face down. */
  readonly boneyard: number;
  /** The number on each open end, free sides and tips of doubles included. */
  readonly ends: number[];
  /** In a game of trains, the number on the end of each seat's train, then the public one's. */
  readonly trains: number[];
  /** The seats whose trains are marked, so that anyone may play on them. */
  readonly marked: number[];

  /** The seat's tiles, highest first. */
  hand(seat: number): string[];
  /** The legal moves of the seat to move. */
  legalMoves(): string[];
  /** Make a move, and return it as recorded. An `IllegalMove` changes nothing. */
  play(move: Tile): string;
  /** Take back the last move, even one that ended a round, and return it. The deals stay. */
  undo(): string;
  /** An independent game in the same state, with the same deals to come. */
  copy(): Game;
  /** What has happened, as the seat saw it, from the event numbered `start` on. */
  events(seat: number, start?: number): GameEvent[];
  /**
   * Where the tiles and the open ends lie, now or in a round counted from 0.
   * `aims` has the id of the end that a player chose for a tile, of several that are alike.
   */
  layout(round?: number, aims?: Readonly<Record<string, number>>): Layout;
  /** What the seat knows, for `choose` and `analyse`. It can be posted to a worker. */
  position(seat: number): PositionWithMoves & { hand: string[]; moves: string[] };
  /** The same with the table in place of the moves, as `position` is in a round taken up so. */
  snapshot(seat: number): Snapshot & { hand: string[]; table: string[] };
  record(): GameRecord;
  /** The same, so that `JSON.stringify(game)` saves the match. */
  toJSON(): GameRecord;
}

/** A fixed word for the cause of a refusal, to translate by. */
export type Code = /* codes */;

/** Thrown for a position that no game could reach, or a move asked for off turn. */
export class InvalidPosition extends Error {
  readonly code: Code;
}
/** Thrown by `Game.play` for a move that cannot be read, or that the rules refuse. */
export class IllegalMove extends Error {
  readonly code: Code;
}
/** Thrown by `new Game` for rules that describe no playable game. */
export class InvalidRules extends Error {
  readonly code: Code;
}
/** Thrown for a record or a deal that does not replay. */
export class InvalidRecord extends Error {
  readonly code: Code;
}

/**
 * Fetch the network with which a bot plays these rules, or with `analysis` the one for `analyse`.
 * Only a site's package needs it: any other has its networks already.
 */
export function load(
  rules: Preset | Rules,
  options?: { bot?: BotName; analysis?: boolean },
): Promise<void>;

/** The bot's move. After "draw" the seat moves again. */
export function choose(position: Position, options?: Options): string;

/** The bot's probability for each legal move. One with no network or search gives its move 1. */
export function probabilities(position: Position, options?: Options): Record<string, number>;

/** What each legal move is worth, by what the mover can know. The best comes first. */
export function analyse(position: Position, options?: { seed?: Seed }): Record<string, Verdict>;

/** The seat's legal moves. There are none off turn. */
export function legalMoves(position: Position): string[];

/**
 * The observation and action mask of the Python environments, which an ONNX export takes.
 * Its description names the `version` or the `features`. The default is version 1 where that shows
 * the rules, or else 2.
 */
export function observe(
  position: Position,
  options?: { version?: 1 | 2; features?: string | readonly string[] },
): { observation: Float32Array; mask: Int8Array };

/** Each side's chance against equal players, at these scores and after so many rounds. */
export function matchEquity(
  rules: Preset | Rules,
  scores: readonly number[],
  round?: number,
): number[];

/**
 * The network's logit for each legal move, and its value. In a match that is the win reward that
 * the seat expects: 1 for a sure win, and 0 for even chances. With `target: 0` it is the net points
 * to come, in units of a round's usual award, or NaN from a network that trained only on matches.
 */
export function evaluate(position: Position): { moves: string[]; logits: number[]; value: number };
