// A dominoes bot, exported by domino-env. It needs nothing but the files beside it.
// bot.d.mts describes a position and each function.

import { GAME_COLUMNS } from "./constants.mjs";
import { runNetwork } from "./network.mjs";
import { observationOf } from "./observation.mjs";
import { readPosition } from "./position.mjs";
import { sum, textOf } from "./table.mjs";
import { refuse } from "./values.mjs";
import { FITS, NETWORK, SPECIALISTS, TEMPERATURE } from "./weights.mjs";

export { InvalidPosition } from "./values.mjs";

export function choose(position, { temperature = TEMPERATURE, random = Math.random } = {}) {
  checkTemperature(temperature);
  const { moves, logits } = evaluate(position);
  const best = moves[logits.indexOf(Math.max(...logits))];
  if (!temperature) return best;
  let luck = random();
  return moves[softmax(logits, temperature).findIndex((chance) => (luck -= chance) < 0)] ?? best;
}

export function probabilities(position, { temperature = TEMPERATURE } = {}) {
  checkTemperature(temperature);
  const { moves, logits } = evaluate(position);
  const chances = softmax(logits, temperature || 1);
  return Object.fromEntries(moves.map((move, index) => [move, chances[index]]));
}

export function legalMoves(position) {
  return readPosition(position).moves.map(textOf);
}

export function observe(position) {
  const view = readPosition(position);
  const mask = new Int8Array(view.table.actionCount);
  for (const move of view.moves) mask[view.table.actionOf(move)] = 1;
  return { observation: observationOf(view), mask };
}

export function evaluate(position) {
  const view = readPosition(position);
  const { table, seat, moves } = view;
  if (view.over) refuse("there is no move to make: the game is over");
  if (seat !== table.turn) refuse(`seat ${seat} has no move: it is seat ${table.turn}'s turn`);
  if (!moves.length) refuse(`seat ${seat} cannot lead a cross game: it holds no double`);
  checkFit(table);
  const observation = observationOf(view);
  const { logits, value } = runNetwork(networkFor(observation), observation, table, moves);
  return { moves: moves.map(textOf), logits, value };
}

function networkFor(observation) {
  const isPlayed = (game) => GAME_COLUMNS.every((column, at) => observation[column] === game[at]);
  return SPECIALISTS.find(({ games }) => games.some(isPlayed)) ?? NETWORK;
}

function checkFit({ rules }) {
  if (!FITS || (FITS.max_pip === rules.max_pip && FITS.layouts.includes(rules.layout))) return;
  const layouts = FITS.layouts.join(" or ");
  refuse(`rules: this export plays only max_pip = ${FITS.max_pip}, with layout = ${layouts}`);
}

function checkTemperature(temperature) {
  if (!(Number.isFinite(temperature) && temperature >= 0)) {
    throw new RangeError(`temperature must be a number, 0 or more, not ${temperature}`);
  }
}

function softmax(logits, temperature) {
  const top = Math.max(...logits);
  const odds = logits.map((logit) => Math.exp((logit - top) / temperature));
  const total = sum(odds);
  return odds.map((each) => each / total);
}
