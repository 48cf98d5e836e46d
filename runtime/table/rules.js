// A game's name and its rules, in a player's words.

import { catalogue } from "./catalogue.js";

const { options, presets, defaults } = catalogue;
const NAMES = Object.keys(options);
const ALWAYS_TOLD = ["max_pip", "hand_size", "target"];
const ABOUT_PIPS = ["out_score", "blocked_score", "rounding"];

/** A preset's rules for so many players. */
export function usualRules(preset, players) {
  const { tables, players: usual } = presets[preset];
  return { ...defaults, ...(tables[players] ?? tables[usual]).rules, players: Number(players) };
}

/** The options in which `rules` depart from the preset. */
export function houseRulesOf(preset, rules) {
  const usual = usualRules(preset, rules.players);
  return NAMES.filter((name) => String(rules[name]) !== String(usual[name]));
}

/** The preset for a record that names none. Another number is a small change, another choice a large one. */
export function nearestPreset(rules) {
  const cost = (total, name) => total + (options[name].limits ? 1 : 10);
  const distance = (preset) => houseRulesOf(preset, rules).reduce(cost, 0) + preset.length / 100;
  return Object.keys(presets).reduce((best, preset) => (distance(preset) < distance(best) ? preset : best));
}

/** Whether the other options give this one anything to decide. */
export function applies(name, rules) {
  return options[name].needs.every(([field, allowed]) => allowed.map(String).includes(String(rules[field])));
}

/** An option and its value, as in "Later leads: highest". */
export const setting = (name, rules) => `${labelOf(name)}: ${valueText(rules[name])}`;

/** The rules in force, each with its meaning and our rulings. The house rules come first. */
export function clauses(preset, rules) {
  const [house, usual] = [houseRulesOf(preset, rules), usualRules(preset, rules.players)];
  const isTelling = (name) => {
    if (rules[name] !== defaults[name] || ALWAYS_TOLD.includes(name)) return true;
    const isIdle = !options[name].offered || (ABOUT_PIPS.includes(name) && rules.count !== "pips");
    return typeof rules[name] === "string" && applies(name, rules) && !isIdle;
  };
  return [...house, ...NAMES.filter((name) => !house.includes(name) && isTelling(name))].map((name) => ({
    setting: setting(name, rules),
    usual: house.includes(name) ? valueText(usual[name]) : null,
    meaning: [sentence(meaningOf(name, rules[name])), ...rulingsOf(name, rules)].join(" "),
  }));
}

export function meaningOf(name, value) {
  const { meanings } = options[name];
  return (meanings[value] ?? meanings.other).replaceAll("{0}", value);
}

/** The package's refusal of some rules, with the form's labels in place of the fields' names. */
export function inPlayersWords(message) {
  const quoted = (name) => (name in options ? `“${labelOf(name)}”` : valueText(name));
  const isSet = (whole, name, value) => (name === "players" ? `${value} players` : `${quoted(name)} set to ${value}`);
  const worded = message
    .replace(/^(\w+)(?= needs | must )/, quoted)
    .replace(/(\w+) = (\w+)/g, isSet)
    .replace(/\b[a-z]+_\w+/g, quoted)
    .replace(/\b(true|false|down5|nearest5)\b/g, valueText);
  return sentence(worded);
}

export function valueText(value) {
  const spelled = { true: "yes", false: "no", down5: "down to five", nearest5: "nearest five" };
  return spelled[value] ?? String(value).replaceAll("_", " ");
}

function rulingsOf(name, rules) {
  const matters = ({ when, given }) =>
    (!when.length || when.includes(rules[name])) && Object.keys(given).every((it) => rules[it] === given[it]);
  return options[name].rulings.filter(matters).map(({ says }) => says);
}

const labelOf = (name) => options[name].label.replace(/ \(.*/, "");
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
