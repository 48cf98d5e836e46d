// Reading rules. All that is known of an option or a preset is data, which the export wrote.

import { FLAGS, FORMATS, OPTIONS, PRESETS, TOO_FEW_TILES } from "./constants.mjs";
import { calls, matchBytes, options, start } from "./engine.mjs";
import { checkFormat, fieldsOf, flag, isObject, oneOf, refuse, whole } from "./values.mjs";

export const NAMES = Object.keys(OPTIONS);
const FIELDS = [...NAMES, "preset", "format", "description"];
// A game's positions repeat its rules, and checking those costs more than all the rest.
const remembered = new Map();
const MOST_REMEMBERED = 128;

/** Check a preset's name or some fields, and give the engine an empty match with those rules. */
export function useRules(given) {
  const fields = typeof given === "string" ? { preset: given } : given;
  const key = isObject(fields) && Object.values(fields).every(isPlain) && JSON.stringify(fields);
  const { rules, bytes } = remembered.get(key) ?? read(fieldsOf(fields, FIELDS), key);
  matchBytes.set(bytes);
  return rules;
}

/** Whether JSON tells this value from every other. */
const isPlain = (it) => typeof it === "string" || typeof it === "boolean" || Number.isFinite(it);

function read(fields, key) {
  checkFormat(fields.format, FORMATS.rules);
  const presets = Object.keys(PRESETS);
  const preset = "preset" in fields ? PRESETS[oneOf(fields.preset, presets, "preset")] : {};
  const laidOver = { ...preset, ...fields };
  const valueOf = (name) => (name in laidOver ? laidOver[name] : OPTIONS[name].default);
  const players = readOption("players", valueOf("players"));
  const rules = {};
  for (const name of NAMES) rules[name] = readOption(name, forTable(name, valueOf(name), players));
  pack(rules);
  checkTogether({ ...rules, sides: options.sides[0], tile_count: options.tiles[0] });
  const checked = { rules: Object.freeze(rules), bytes: matchBytes.slice() };
  if (remembered.size >= MOST_REMEMBERED) remembered.clear();
  if (key) remembered.set(key, checked);
  return checked;
}

/** The first option that version 1 of the observation cannot show, as in "layout = trains". */
export function unshown(rules) {
  const name = NAMES.find((each) => OPTIONS[each].shown?.includes(rules[each]) === false);
  return name && `${name} = ${rules[name]}`;
}

/** As in a rules file, a field may hold one value for each table size. */
function forTable(name, value, players) {
  if (!isObject(value)) return value;
  return value[players] ?? refuse(`${name} has no value for ${players} players: add one`);
}

function readOption(name, value) {
  const { limits, codes } = OPTIONS[name];
  if (limits) return whole(value, name, ...limits);
  return codes ? oneOf(value, Object.keys(codes), name) : flag(value, name);
}

function pack(rules) {
  start();
  matchBytes.fill(0);
  for (const name of NAMES) {
    const { codes, most } = OPTIONS[name];
    options[name][0] = codes ? codes[rules[name]] : Math.min(rules[name], most);
  }
  FLAGS.forEach(([name, value], bit) => {
    if (rules[name] === value) options.flags[0] |= 1n << BigInt(bit);
  });
  calls.complete_rules();
}

/** Refuse fields that are each valid, but make no game together. */
function checkTogether(rules) {
  const complain = (message) => refuse(message.replace(/{(\w+)}/g, (_, name) => rules[name]));
  if (rules.players * rules.hand_size > rules.tile_count - rules.engine) {
    complain(TOO_FEW_TILES[+rules.engine]);
  }
  for (const name of NAMES) {
    if (rules[name] === OPTIONS[name].default) continue;
    for (const { field, allowed, when, says } of OPTIONS[name].needs) {
      const applies = !when.length || when.includes(rules[name]);
      if (applies && !allowed.includes(rules[field])) complain(says);
    }
  }
}
