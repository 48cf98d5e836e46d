/** A tile, such as "6-4" or [6, 4]. */
export type Tile = string | readonly [number, number];

/** A preset, with any fields changed. Without a preset, the defaults are those of "draw". */
export interface Rules {
  preset?: string;
  // options
}

/** All that one seat knows. */
export interface Position {
  /** A preset's name, or fields. */
  rules: string | Rules;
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
   */
  moves: readonly Tile[];
  /** Points by side. The default is none. */
  scores?: readonly number[];
  /** In a cross game, the seat first due to lead, if it was skipped for want of a double. */
  due?: number;
  /** Whether the match has ended. */
  over?: boolean;
  format?: 1;
}

export interface Options {
  /** 0 plays the most likely move. Higher values sample, which makes the bot weaker. */
  temperature?: number;
  /** Gives a number from 0 up to 1. The default is Math.random. */
  random?: () => number;
}

/** Thrown for a position that no game could reach, or a move asked for off turn. */
export class InvalidPosition extends Error {}

/** The bot's move. After "draw", add the tile and the move to the position, and ask again. */
export function choose(position: Position, options?: Options): string;

/** The bot's probability for each legal move. */
export function probabilities(position: Position, options?: Options): Record<string, number>;

/** The seat's legal moves. There are none off turn. */
export function legalMoves(position: Position): string[];

/** The observation and action mask of the Python environments, which an ONNX export takes. */
export function observe(position: Position): { observation: Float32Array; mask: Int8Array };

/** The network's own outputs: a logit for each legal move, and its value. */
export function evaluate(position: Position): { moves: string[]; logits: number[]; value: number };
