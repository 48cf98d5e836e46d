// Reading a position: its moves are replayed on a table, and each must be possible.

import { CHOICES, DEFAULTS, FORMAT, MAX_SCORE, PRESETS, RANGES } from "./constants.mjs";
import { Table, range, textOf, tileCount } from "./table.mjs";
import { fieldsOf, flag, listed, located, oneOf, refuse, shown, whole } from "./values.mjs";

const REQUIRED = ["rules", "seat", "hand", "leader", "lead", "moves"];
const FIELDS = [...REQUIRED, "scores", "due", "over", "format"];
const RULE_FIELDS = Object.keys(DEFAULTS);
const HALVES = /^\[?\s*(\d{1,2})(?:\s*[-_|,:\u2013]\s*|\s+)(\d{1,2})\s*\]?$/;

/** What the seat knows: {table, seat, hand, scores, moves}, where `moves` are its legal ones. */
export function readPosition(position) {
  const fields = fieldsOf(position, FIELDS, REQUIRED);
  whole(fields.format ?? FORMAT, "format", 1, FORMAT);
  const rules = located("rules", () => readRules(fields.rules));
  const [seat, leader, due] = ["seat", "leader", "due"].map((name) =>
    whole(name in fields ? fields[name] : fields.leader, name, 0, rules.players - 1),
  );
  const byHighest = oneOf(fields.lead, ["highest", "free"], "lead") === "highest";
  if (due !== leader && (byHighest || rules.layout !== "cross")) {
    refuse("due differs from leader only after a free lead in a cross game");
  }
  const sides = rules.teams ? 2 : rules.players;
  const given = listed(fields.scores ?? Array(sides).fill(0), "scores");
  if (given.length !== sides) refuse(`scores must have one number for each of the ${sides} sides`);
  const scores = given.map((score) => whole(score, "each score", 0, MAX_SCORE));

  const table = new Table(rules, leader, due, byHighest);
  listed(fields.moves, "moves").forEach((written, index) =>
    located(`move ${index + 1}`, () => replay(table, readMove(written, table))),
  );
  const hand = located("hand", () => readHand(fields.hand, table, seat));
  const over = flag(fields.over ?? false, "over") || someoneIsOut(table);
  const moves = over || seat !== table.turn ? [] : table.legalMoves(hand);
  return { table, seat, hand, scores, over, moves };
}

function readRules(given) {
  const known = [...RULE_FIELDS, "preset", "format", "description"];
  const fields = typeof given === "string" ? { preset: given } : fieldsOf(given, known);
  whole(fields.format ?? FORMAT, "format", 1, FORMAT);
  const presets = Object.keys(PRESETS);
  const preset = "preset" in fields ? PRESETS[oneOf(fields.preset, presets, "preset")] : {};
  const players = readRule("players", fields.players ?? preset.players ?? DEFAULTS.players);
  const rules = { ...DEFAULTS, ...preset[players], players };
  for (const name of RULE_FIELDS) {
    // As in a rules file, a field may hold one value for each table size.
    if (name in fields) rules[name] = readRule(name, forTable(fields[name], players));
  }
  checkRules(rules);
  return rules;
}

const forTable = (value, players) => (value?.constructor === Object ? value[players] : value);

function readRule(name, value) {
  if (name in CHOICES) return oneOf(value, CHOICES[name], name);
  return name in RANGES ? whole(value, name, ...RANGES[name]) : flag(value, name);
}

function checkRules(rules) {
  const { layout, draw } = rules;
  if (rules.players * rules.hand_size > tileCount(rules)) refuse("the set is too small to deal");
  if (rules.teams && rules.players !== 4) refuse("teams need 4 players");
  if (rules.branching !== "off" && layout !== "cross") refuse("branching needs layout = cross");
  if (rules.fives && layout !== "spinner") refuse("fives needs layout = spinner");
  if (draw === "none" && rules.draw_limit) refuse("draw_limit must be 0 with draw = none");
  if (draw === "none" && layout === "cross") refuse("layout = cross needs draw = forced or free");
  if (rules.rounding !== "exact" && (rules.count !== "pips" || rules.max_pip < 6)) {
    refuse("rounding needs count = pips and max_pip 6 or more");
  }
}

function readHalves(written, table) {
  const halves = typeof written === "string" ? HALVES.exec(written.trim())?.slice(1) : written;
  if (!Array.isArray(halves) || halves.length !== 2) {
    refuse(`cannot read ${shown(written)}: write a tile as 6-4`);
  }
  return Array.from(halves, (half) => whole(half, "each half of a tile", 0, table.rules.max_pip));
}

function readMove(written, table) {
  const text = typeof written === "string" ? written.trim().toLowerCase() : "";
  if (text === "draw" || text === "pass") return text;
  const misplay = text.endsWith("!");
  const unmarked = (misplay ? text.slice(0, -1) : text).trim();
  const onDouble = unmarked.endsWith("*");
  if (onDouble && table.rules.layout !== "spinner") refuse("only spinner games mark a play with *");
  const halves = readHalves(onDouble ? unmarked.slice(0, -1) : unmarked || written, table);
  const [matched, leftOpen] = table.moves ? halves : upright(halves);
  return { matched, leftOpen, onDouble, misplay };
}

const upright = (halves) => [Math.max(...halves), Math.min(...halves)];

/** Make `move` on the table, if some hand would allow it. */
function replay(table, move) {
  if (someoneIsOut(table)) refuse(`the round was over before ${textOf(move)}`);
  const tiles = typeof move === "string" ? [] : [upright([move.matched, move.leftOpen])];
  for (const tile of tiles) checkCouldHold(table, table.turn, tile);
  const legal = table.legalMoves(tiles).map(textOf).includes(textOf(move));
  if (move.misplay && (legal || !mayMisplay(table))) {
    refuse(`${textOf(move)}! is marked as a misplay, but cannot be one here`);
  }
  if (!move.misplay && !legal) refuse(`${textOf(move)} is not possible: ${whyNot(table, move)}`);
  table.show(move);
}

function mayMisplay(table) {
  const numbers = range(table.numbers);
  const couldPlay = numbers.some(
    (end) => table.isPlayable(end) && numbers.some((n) => couldHold(table, table.turn, end, n)),
  );
  return table.rules.misplay === "forced_pass" && !table.misplayed.has(table.turn) && couldPlay;
}

function whyNot(table, move) {
  if (!table.moves) return "it cannot open the round";
  if (move === "draw") return "no draw is left";
  if (move === "pass") return "a seat must draw before it may pass";
  const open = (onDouble) => range(table.numbers).filter((n) => table.isOpen(n, onDouble));
  const ends = [...open(false), ...open(true).map((number) => `${number}*`)];
  return `the first half must match one of ${ends.join(", ")}`;
}

function readHand(written, table, seat) {
  const size = table.seats[seat].tiles;
  if (listed(written, "it").length !== size) {
    refuse(`it has ${written.length} tiles, but after these moves seat ${seat} holds ${size}`);
  }
  const hand = Array.from(written, (tile) => upright(readHalves(tile, table)));
  const names = hand.map((tile) => tile.join("-"));
  hand.forEach((tile, index) => {
    if (names.indexOf(names[index]) < index) refuse(`${names[index]} appears twice`);
    checkCouldHold(table, seat, tile);
  });
  return hand;
}

function couldHold(table, seat, a, b) {
  return !table.placed[a][b] && table.placesFor(table.seats[seat], a, b) > 0;
}

function checkCouldHold(table, seat, [high, low]) {
  if (table.placed[high][low]) refuse(`${high}-${low} is already on the table`);
  if (!couldHold(table, seat, high, low)) {
    refuse(`seat ${seat} cannot hold ${high}-${low}: the lead, a draw or a pass ruled that out`);
  }
}

const someoneIsOut = (table) => table.seats.some((seat) => seat.tiles === 0);
