/** A tile, such as "6-4" or [6, 4]. */
export type Tile = string | readonly [number, number];

/** The whole set, in order: each seat's hand, and then the boneyard. */
export type Deal = readonly Tile[];

/** The name of a game. Any string is taken, and checked when it is used. */
export type Preset = /* presets */ | (string & {});

/** The bots of this export. */
export type BotName = /* bots */ | (string & {});

/** The same seed gives the same deals, and the same moves, as it does in Python. */
export type Seed = number | bigint;

/** A preset, with any fields changed. Without a preset, the defaults are those of "draw". */
export interface Rules {
  preset?: Preset;
  /* options */
}

/** All that one seat knows. */
export interface Position {
  /** A preset's name, or fields. */
  rules: Preset | Rules;
  /** The bot's seat. Seats count from 0, in playing order. */
  seat: number;
  /** The seat's tiles now. */
  hand: readonly Tile[];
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
  /** Points by side. The default is none. */
  scores?: readonly number[];
  /** How many rounds came before, where the rules have an engine or count rounds. */
  round?: number;
  /** In a cross game, the seat first due to lead, if it was skipped for want of a double. */
  due?: number;
  /** Whether the match has ended. */
  over?: boolean;
  format?: 1;
}

export interface Options {
  /** The default is the bot that was exported. */
  bot?: BotName;
  /** Makes the move depend on the position alone. */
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
  format?: 1;
  rules: Rules;
  rounds: { deal: Deal; moves?: readonly Tile[] }[];
}

/** A match. It deals, keeps the turn and the scores, and starts each round as the last one ends. */
export class Game {
  /** It uses any `deals` first, and then shuffles from `seed`. */
  constructor(rules?: Preset | Rules, options?: { seed?: Seed; deals?: readonly Deal[] });
  /** Replay a record. If play goes on past its last deal, `seed` shuffles. */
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
  /** What the seat knows, for `choose` and `analyse`. It can be posted to a worker. */
  position(seat: number): Position & { hand: string[]; moves: string[] };
  record(): GameRecord;
}

/** Thrown for a position that no game could reach, or a move asked for off turn. */
export class InvalidPosition extends Error {}
/** Thrown by `Game.play` for a move that cannot be read, or that the rules refuse. */
export class IllegalMove extends Error {}
/** Thrown by `new Game` for rules that describe no playable game. */
export class InvalidRules extends Error {}
/** Thrown for a record or a deal that does not replay. */
export class InvalidRecord extends Error {}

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
 * The default `version` is 1 for the rules that it can show, and 2 for the others.
 */
export function observe(
  position: Position,
  options?: { version?: 1 | 2 },
): { observation: Float32Array; mask: Int8Array };

/**
 * The network's own outputs: a logit for each legal move, and its value. In a match, the value of
 * `expert` is the win reward that the seat expects: 1 for a sure win, and 0 for even chances. With
 * `target: 0` it is the net points to come, divided by a round's usual award: 4 * max_pip, or 4
 * where tiles are counted, 6 where threes score, and 1 where wins are counted.
 */
export function evaluate(position: Position): { moves: string[]; logits: number[]; value: number };
