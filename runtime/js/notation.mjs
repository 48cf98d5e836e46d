// Tiles, moves and causes of refusal: between their text and the engine's numbers.

import { CODES, LANES, LIMITS, MESSAGES, MOVES } from "./constants.mjs";
import { options } from "./engine.mjs";
import { listed, refuse, shown, whole } from "./values.mjs";

const { DRAW, PASS, MISPLAY, DOUBLE, TRAIN } = MOVES;
const HALVES = /^\[?\s*(\d{1,2})(?:\s*[-_|,:\u2013]\s*|\s+)(\d{1,2})\s*\]?$/;
const LONGEST = 200; // characters of a tile or a move, so that no pattern can take long

export const range = (count) => Array.from({ length: count }, (_, index) => index);

// The usual spellings are looked up, which is ten times quicker than reading them.
const NUMBERS = range(LIMITS.pip + 1);
const USUAL_TILES = new Map(NUMBERS.flatMap((a) => NUMBERS.map((b) => [`${a}-${b}`, [a, b]])));

export const NOBODY = -1;
export const somebody = (seat) => (seat === NOBODY ? null : seat);

const halvesOf = (code) => [(code >> 4) & 15, code & 15];
const codeOf = ([first, second]) => (first << 4) | second;
const upright = (halves) => [Math.max(...halves), Math.min(...halves)];

/** The tile of a move, or one in a deal. */
export const tileText = (code) => upright(halvesOf(code)).join("-");

export function moveText(code, { players }) {
  if (code === DRAW || code === PASS) return code === DRAW ? "draw" : "pass";
  const end = (code >> 8) & 15;
  const train = end < TRAIN ? "" : `@${end - TRAIN === players ? "m" : end - TRAIN}`;
  const marks = (end === DOUBLE ? "*" : "") + (code >= MISPLAY ? "!" : "");
  return halvesOf(code).join("-") + marks + train;
}

/** The tiles of a seat, highest first, from the `hands` of a match. */
export function handText(hands, seat) {
  const tiles = [];
  for (let high = LANES - 1; high >= 0; high--) {
    const lows = hands[seat * LANES + high];
    for (let low = high; lows && low >= 0; low--) {
      if ((lows >> low) & 1) tiles.push(`${high}-${low}`);
    }
  }
  return tiles;
}

/** Tiles that are all different, and all of the set that `rules` play with. */
export function readTiles(written, rules) {
  const codes = [];
  for (const tile of listed(written, "it", LIMITS.tiles)) {
    const halves = readHalves(tile) ?? refuse(`${shown(tile)} is not a tile: write one as 6-4`);
    checkInSet(halves, rules);
    const code = codeOf(upright(halves));
    if (codes.includes(code)) refuse(`${tileText(code)} appears twice`);
    codes.push(code);
  }
  return codes;
}

/** A move, with any mark of a misplay. One that `opens` the round gets its higher half first. */
export function readMove(written, rules, opens) {
  const isText = typeof written === "string";
  const text = isText && written.length <= LONGEST ? written.trim().toLowerCase() : "";
  if (text === "draw" || text === "pass") return text === "draw" ? DRAW : PASS;
  const [, tile, spaced, aim] = /^([^@]*?)([*! ]*)(?:@(.*))?$/s.exec(text);
  const [halves, marks] = [readHalves(isText ? tile : written), spaced.replaceAll(" ", "")];
  if (!halves || !/^\*?!?$/.test(marks)) {
    refuse(`${shown(written)} is not a move: write 6-4, draw or pass`);
  }
  const train = aim?.trim();
  if (train !== undefined && train !== "m" && !range(LIMITS.players).map(String).includes(train)) {
    refuse(`${shown(written)} names no train: write a seat or m, as in 6-4@0`);
  }
  const turned = opens ? upright(halves) : halves;
  checkInSet(turned, rules);
  const end = readEnd(turned.join("-"), marks, train, rules);
  return (end << 8) + codeOf(turned) + (marks.includes("!") ? MISPLAY : 0);
}

/** Refuse for the engine's `cause`, if it has one. `move` is the one in question. */
export function check(cause, rules, move) {
  if (!cause) return;
  const part = (shift, size) => Number(BigInt.asUintN(size, BigInt(cause) >> BigInt(shift)));
  const styles = {
    "": (number) => number,
    a: (number) => `${number === 8 || number === 11 ? "an" : "a"} ${number}`,
    numbers: (bits) => range(LANES).filter((number) => (bits >> number) & 1).join(", "),
    tile: tileText,
    move: (code) => moveText(code, rules),
    train: (train) => (train === rules.players ? "the public train" : `seat ${train}'s train`),
  };
  const fill = (_, name, style) => {
    if (/\d/.test(name)) return styles[style](part(16 * (1 + +name), 16));
    if (name === "tile_count") return options.tiles[0];
    return name === "move" ? moveText(move, rules) : rules[name];
  };
  const message = MESSAGES[part(8, 8)] + MESSAGES[part(0, 8)];
  refuse(message.replace(/{(\w+):?(\w*)}/g, fill), CODES[part(0, 8)]);
}

function readHalves(written) {
  if (USUAL_TILES.has(written)) return USUAL_TILES.get(written);
  const isText = typeof written === "string" && written.length <= LONGEST;
  const halves = isText ? HALVES.exec(written.trim())?.slice(1).map(Number) : written;
  if (!Array.isArray(halves) || halves.length !== 2) return null;
  return Array.from(halves, (half) => whole(half, "each half of a tile", 0, LIMITS.pip));
}

function checkInSet(halves, { max_pip }) {
  if (Math.max(...halves) <= max_pip) return;
  refuse(`there is no ${tileText(codeOf(halves))} in a set that ends at ${max_pip}`);
}

function readEnd(tile, marks, train, { layout, players }) {
  const play = tile + marks + (train ? `@${train}` : "");
  if (marks.includes("*") && layout !== "spinner") {
    refuse(`only spinner games mark a play with *: drop it from ${play}`);
  }
  if (layout !== "trains") {
    if (train) refuse(`only games of trains mark a play with @: drop it from ${play}`);
    return marks.includes("*") ? DOUBLE : 0;
  }
  if (train === "m" || +train < players) return TRAIN + (train === "m" ? players : +train);
  refuse(
    `${play} names none of the trains: write ${tile}@m for the public one, ` +
      `or ${tile}@0 to ${tile}@${players - 1} for a seat's`,
  );
}
