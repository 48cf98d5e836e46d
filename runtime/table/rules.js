// A game's name and its rules, in a player's words.

import { catalogue } from "./catalogue.js";
import { listing } from "./words.js";

const { options, presets, defaults } = catalogue;
const NAMES = Object.keys(options);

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
export const applies = (name, rules) => !unmet(name, rules).length;

const unmet = (name, rules) => options[name].needs.filter(([field, allowed]) => !allowed.map(String).includes(String(rules[field])));

/** An option and its value, as in "Later leads: highest". */
export const setting = (name, rules) => `${labelOf(name)}: ${valueText(rules[name])}`;

/** The sentences that are true of `rules`, by topic. */
export function howToPlay(rules) {
  const holds = ([, terms]) => terms.every(([field, values, isAmong]) => values.includes(rules[field]) === isAmong);
  const filledIn = ([text]) => text.replace(/{(\w+)}/g, (_, field) => rules[field]);
  return Object.entries(catalogue.sentences).map(([topic, all]) => [topic, [...new Set(all.filter(holds).map(filledIn))]]);
}

export function meaningOf(name, value) {
  const { meanings } = options[name];
  return (meanings[value] ?? meanings.other).replaceAll("{0}", value);
}

/** The package's refusal of some rules, with the form's labels in place of the fields' names. */
export function inPlayersWords(message) {
  const quoted = (name) => (name in options ? quotedLabel(name) : valueText(name));
  const isSet = (whole, name, value) => (name === "players" ? `${value} players` : `${quoted(name)} set to ${value}`);
  const worded = message
    .replace(/^(\w+)(?= needs | must )/, quoted)
    .replace(/(\w+) = (\w+)/g, isSet)
    .replace(/\b[a-z]+_\w+/g, quoted)
    .replace(/\b(true|false|down5|nearest5)\b/g, valueText);
  return sentence(worded);
}

/** What must be set before an option applies to `rules`. */
export function lacking(name, rules) {
  const setTo = ([field, allowed]) => `${quotedLabel(field)} set to ${listing(allowed.map(valueText), "or")}`;
  return `${quotedLabel(name)} needs ${listing(unmet(name, rules).map(setTo))}.`;
}

export function valueText(value) {
  const spelled = { true: "yes", false: "no", down5: "down to five", nearest5: "nearest five" };
  return spelled[value] ?? String(value).replaceAll("_", " ");
}

export const quotedLabel = (name) => `“${labelOf(name)}”`;

const labelOf = (name) => options[name].label.replace(/ \(.*/, "");
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
