// Observations by name. Each slice's size is data, which the export wrote.

import { FEATURES, FLAGS, LIMITS } from "./constants.mjs";
import { calls, options, shared } from "./engine.mjs";
import { refuse, shown } from "./values.mjs";

const { slices, axes, absent } = FEATURES;
const NAMES = Object.keys(slices);
const KNOWN = `The names are compact, history:N, ${NAMES.join(", ")}`;

/** Tell the engine where each of `features` goes under its rules, and return their total size. */
export function useFeatures(features, rules) {
  const given = typeof features === "string" ? [features] : features;
  if (!Array.isArray(given) || !given.length || [...given].some((it) => typeof it !== "string")) {
    const example = '["compact", "history"]';
    refuse(`features must be a list of names, such as ${example}, not ${shown(features)}`);
  }
  const wanted = given.flatMap(standsFor).map((name) => name.split(":"));
  const lengths = {
    seats: rules.players,
    numbers: rules.max_pip + 1,
    flags: FLAGS.length,
    moves: wanted.reduce((sum, [, moves = 0]) => sum + +moves, 0),
    actions: wanted.some(([name]) => slices[name].axes.includes("actions")) ? calls.actions() : 0,
  };
  shared.offsets.fill(absent);
  shared.offsets.set([...axes.map((axis) => lengths[axis]), 0], NAMES.length);
  let size = 0;
  for (const [name] of wanted) {
    const index = NAMES.indexOf(name);
    if (shared.offsets[index] !== absent) {
      refuse(`features repeats '${name}': give each once. ${KNOWN}`);
    }
    shared.offsets[index] = size;
    size += slices[name].axes.reduce((all, axis) => all * lengths[axis], slices[name].entries);
  }
  return size;
}

function standsFor(name) {
  const varies = (each) => (calls.conditions() >> slices[each].varies) & 1;
  if (name === "compact") return NAMES.filter(varies);
  if (name === "history") return [`history:${2 * options.tiles[0]}`];
  if (!name.startsWith("history:")) {
    return NAMES.includes(name) ? [name] : refuse(`there is no feature ${shown(name)}. ${KNOWN}`);
  }
  const moves = name.slice("history:".length);
  if (/^\d+$/.test(moves) && moves >= 1 && moves <= LIMITS.moves) return [name];
  const most = LIMITS.moves.toLocaleString("en");
  refuse(`in history:N, N must be a whole number from 1 to ${most}, not ${shown(moves)}`);
}
