// Dominoes and its bots. This needs nothing but the files beside it, and bot.d.mts describes it.

import { MESSAGES, NO_DEAL, OBSERVATION_VERSION } from "./constants.mjs";
import { addressOf, calls, shared } from "./engine.mjs";
import { moveText } from "./notation.mjs";
import { botNamed, networkFor } from "./players.mjs";
import { listedMoves, usePosition, useTurn } from "./position.mjs";
import { unshown } from "./rules.mjs";
import { InvalidPosition, located, readSeed, refuse, shown, whole } from "./values.mjs";
import { ANALYSIS, EXPORTED, NETWORK } from "./weights.mjs";

export { Game } from "./game.mjs";
export { IllegalMove, InvalidPosition, InvalidRecord, InvalidRules } from "./values.mjs";

export function choose(position, options = {}) {
  const { bot, temperature, seed, luck } = readOptions(options);
  const { rules } = useTurn(position);
  const count = weigh(bot, rules, seed);
  return moveText(calls.choice(count, temperature, luck ?? calls.luck()), rules);
}

export function probabilities(position, options = {}) {
  const { bot, temperature, seed } = readOptions(options, false);
  const { rules, moves } = useTurn(position);
  const logits = logitsOf(moves, weigh(bot, rules, seed), rules);
  const top = Math.max(...logits);
  const odds = logits.map((logit) => Math.exp((logit - top) / (temperature || 1)));
  const total = odds.reduce((sum, each) => sum + each);
  return Object.fromEntries(moves.map((move, index) => [move, odds[index] / total]));
}

export function analyse(position, { seed } = {}) {
  if (!ANALYSIS) throw new Error(`an export of ${EXPORTED} cannot analyse: export expert`);
  const { rules } = useTurn(position);
  const network = networkFor(rules);
  calls.seed(readSeed(seed));
  const count = found(calls.analyse(addressOf(ANALYSIS), addressOf(network)));
  const best = Math.max(...shared.scores.subarray(0, count));
  const verdicts = listedMoves(count, rules).map((move, index) => {
    const [value, low, high] = ["scores", "cost_lows", "cost_highs"].map((it) => shared[it][index]);
    return [move, { value, cost: best - value, costCi: [low, high] }];
  });
  return Object.fromEntries(verdicts.sort(([, one], [, other]) => one.cost - other.cost));
}

export function legalMoves(position) {
  return usePosition(position).moves;
}

export function observe(position, { version } = {}) {
  const { rules, seat, moves } = usePosition(position);
  const size = calls.observe(seat, located("", () => readVersion(version, rules), RangeError));
  const mask = shared.mask.slice(0, calls.actions());
  if (!moves.length) mask.fill(0);
  return { observation: shared.observation.slice(0, size), mask };
}

export function evaluate(position) {
  const { rules, moves } = useTurn(position);
  const count = weigh(NETWORK, rules, 0n);
  return { moves, logits: logitsOf(moves, count, rules), value: shared.value[0] };
}

/** The caller's `random` is used first, and only where chance has a say. */
function readOptions(options, samples = true) {
  const bot = botNamed(options.bot);
  const { seed, temperature = bot.temperature ?? 0, random = Math.random } = options;
  if (!(Number.isFinite(temperature) && temperature >= 0)) {
    throw new RangeError(`temperature must be a number, 0 or more, not ${shown(temperature)}`);
  }
  const isNetwork = "temperature" in bot;
  if (temperature && !isNetwork) {
    throw new RangeError("only a network takes a temperature: for a weaker bot, name a level");
  }
  const luck = (seed ?? null) === null && temperature && samples ? random() : null;
  return { bot, temperature, luck, seed: readSeed(seed, isNetwork ? () => 0 : random) };
}

/** Have the engine list the legal moves with the bot's logits, and count them. */
function weigh({ kind, setting, workspace, usesNetwork }, rules, seed) {
  const network = usesNetwork ? networkFor(rules) : null;
  calls.seed(seed);
  return found(calls.weigh(kind, setting, addressOf(workspace), addressOf(network)));
}

function found(count) {
  if (!count) throw new InvalidPosition(MESSAGES[NO_DEAL]);
  return count;
}

function logitsOf(moves, count, rules) {
  const weighed = listedMoves(count, rules);
  return moves.map((move) => shared.scores[weighed.indexOf(move)]);
}

function readVersion(version, rules) {
  const wanted = whole(version ?? (unshown(rules) ? 2 : 1), "version", 1, OBSERVATION_VERSION);
  if (wanted > 1 || !unshown(rules)) return wanted;
  refuse(`observation version 1 cannot show ${unshown(rules)}: that needs version 2`);
}
