// Dominoes and its bots. This needs nothing but the files beside it, and bot.d.mts describes it.

import { CAUSES, LIMITS, OBSERVATION_VERSION } from "./constants.mjs";
import { addressOf, calls, fetchSegment, shared } from "./engine.mjs";
import { useFeatures } from "./features.mjs";
import { check, moveText } from "./notation.mjs";
import { botNamed, networkFor } from "./players.mjs";
import { listedMoves, usePosition, useScores, useTurn } from "./position.mjs";
import { unshown, useRules } from "./rules.mjs";
import { InvalidPosition, InvalidRules, located, optionsOf, readSeed, refuse } from "./values.mjs";
import { shown, uniformFrom, whole } from "./values.mjs";
import { ANALYSIS, EXPORTED, NETWORK } from "./weights.mjs";

export { Game } from "./game.mjs";
export { IllegalMove, InvalidPosition, InvalidRecord, InvalidRules } from "./values.mjs";

export async function load(given, options = {}) {
  const { bot, analysis = false } = optionsOf(options, ["bot", "analysis"]);
  const rules = located("", () => useRules(given), InvalidRules);
  const user = analysis ? analyst() : botNamed(bot);
  if (user.router) await fetchSegment(networkFor(user, rules));
}

export function choose(position, options = {}) {
  const { bot, temperature, seed, uniform } = readOptions(options);
  const { rules } = useTurn(position);
  const count = weigh(bot, rules, seed);
  return moveText(calls.choice(count, temperature, uniform ?? calls.uniform()), rules);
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

export function analyse(position, options = {}) {
  const seed = readSeed(optionsOf(options, ["seed"]).seed);
  const [user, { rules }] = [analyst(), useTurn(position)];
  const network = networkFor(user, rules);
  calls.set_seed(seed);
  const count = found(calls.analyse(addressOf(user.workspace), addressOf(network)));
  const best = Math.max(...shared.scores.subarray(0, count));
  const verdicts = listedMoves(count, rules).map((move, index) => {
    const [value, low, high] = ["scores", "cost_lows", "cost_highs"].map((it) => shared[it][index]);
    return [move, { value, cost: best - value, costCi: [low, high] }];
  });
  return Object.fromEntries(verdicts.sort(([, one], [, other]) => one.cost - other.cost));
}

export function legalMoves(position, options) {
  refuseOptions(options, "legalMoves");
  return usePosition(position).moves;
}

export function observe(position, options = {}) {
  const { version = null, features = null } = optionsOf(options, ["version", "features"]);
  const { rules, seat, moves } = usePosition(position);
  const size = located("", () => writeObservation(seat, version, features, rules), RangeError);
  calls.mask();
  const mask = shared.mask.slice(0, calls.actions());
  if (!moves.length) mask.fill(0);
  return { observation: shared.observation.slice(0, size), mask };
}

export function evaluate(position, options) {
  refuseOptions(options, "evaluate");
  const { rules, moves } = useTurn(position);
  const count = weigh(NETWORK, rules, 0n);
  return { moves, logits: logitsOf(moves, count, rules), value: valueIn(rules) };
}

export function matchEquity(given, scores, round = 0) {
  const { target } = located("", () => useRules(given), InvalidRules);
  if (!target) {
    throw new InvalidRules("these rules are a single round, and not a match: give them a target");
  }
  const sides = located("", () => useScores(scores), RangeError).length;
  const rounds = located("", () => whole(round, "round", 0, LIMITS.round), RangeError);
  calls.match_equity(addressOf(NETWORK.workspace), rounds);
  return [...shared.scores.subarray(0, sides)];
}

function analyst() {
  if (ANALYSIS) return ANALYSIS;
  throw new Error(`an export of ${EXPORTED} cannot analyse: export expert`);
}

/** What the value that the network has just given stands for, by what it trained for. */
function valueIn(rules) {
  const { objectives } = networkFor(NETWORK, rules);
  if (!objectives.length || objectives.includes("win")) return shared.value[0];
  if (!rules.target) return objectives.includes("points") ? shared.value[0] : NaN;
  return calls.win_reward(addressOf(NETWORK.workspace), objectives.includes("equity"));
}

/** The caller's `random` is used first, and only where chance has a say. */
function readOptions(options, samples = true) {
  const given = optionsOf(options, ["bot", "seed", "temperature", "random"]);
  const bot = botNamed(given.bot);
  const { seed, temperature = bot.temperature ?? 0, random = Math.random } = given;
  if (typeof random !== "function") {
    throw new TypeError(`random must be a function like Math.random, not ${shown(random)}`);
  }
  if (!(Number.isFinite(temperature) && temperature >= 0)) {
    throw new RangeError(`temperature must be a number, 0 or more, not ${shown(temperature)}`);
  }
  const isNetwork = "temperature" in bot;
  if (temperature && !isNetwork) {
    throw new RangeError("only a network takes a temperature: for a weaker bot, name a level");
  }
  const uniform = (seed ?? null) === null && temperature && samples ? uniformFrom(random) : null;
  return { bot, temperature, uniform, seed: readSeed(seed, isNetwork ? () => 0 : random) };
}

/** A number is no option: it is the index that `positions.map(call)` passes. */
function refuseOptions(options, call) {
  if (options === undefined || typeof options === "number") return;
  throw new TypeError(`${call} takes no options, so drop ${shown(options)}`);
}

/** Have the engine list the legal moves with the bot's logits, and count them. */
function weigh(bot, rules, seed) {
  const { kind, setting, workspace, router } = bot;
  const network = router || bot === NETWORK ? networkFor(bot, rules) : null;
  calls.set_seed(seed);
  return found(calls.weigh(kind, setting, addressOf(workspace), addressOf(network)));
}

function found(count) {
  if (!count) located("", () => check(CAUSES.NO_DEAL), InvalidPosition);
  return count;
}

function logitsOf(moves, count, rules) {
  const weighed = listedMoves(count, rules);
  return moves.map((move) => shared.scores[weighed.indexOf(move)]);
}

/** Have the engine write what `seat` sees, and return its size. */
function writeObservation(seat, version, features, rules) {
  if (features === null) return calls.observe(seat, readVersion(version, rules));
  if (version !== null) {
    refuse("features stands in place of the observation's version: give only one");
  }
  const size = useFeatures(features, rules);
  calls.observe_features(seat, size);
  return size;
}

function readVersion(version, rules) {
  const wanted = whole(version ?? (unshown(rules) ? 2 : 1), "version", 1, OBSERVATION_VERSION);
  if (wanted > 1 || !unshown(rules)) return wanted;
  refuse(`observation version 1 cannot show ${unshown(rules)}: that needs version 2`);
}
