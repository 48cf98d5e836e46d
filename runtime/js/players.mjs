// Which of the export's bots is meant, and which of its networks plays some rules.

import { calls } from "./engine.mjs";
import { NAMES, unshown } from "./rules.mjs";
import { InvalidPosition, located, oneOf } from "./values.mjs";
import { BOTS, EXPORTED, NETWORKS } from "./weights.mjs";

export function botNamed(name = EXPORTED) {
  return BOTS[located("", () => oneOf(name, Object.keys(BOTS), "bot"), RangeError)];
}

/** A bot's network for the `rules` in the engine, chosen as Python's `SpecialistRouter` chooses. */
export function networkFor({ router }, rules) {
  if (!router) throw new Error(`an export of ${EXPORTED} has no network: export expert`);
  if (router.games) return NETWORKS[nearestGame(router.games, rules)];
  const general = generalFor(router, rules);
  checkFit(general, router.shape, rules);
  let [nearest, fewest] = [general, NAMES.length];
  for (const specialist of router.specialists.map((index) => NETWORKS[index])) {
    for (const trained of specialist.version <= general.version ? specialist.rules : []) {
      const changes = changesBetween(trained, rules);
      if (changes.length < fewest && changes.every((name) => router.houseRules.includes(name))) {
        [nearest, fewest] = [specialist, changes.length];
      }
    }
  }
  return nearest;
}

function generalFor({ general, fallbacks }, rules) {
  const knowsLayout = (index) => NETWORKS[index].rules.some((it) => it.layout === rules.layout);
  const fits = NETWORKS[general].version > 1 || !unshown(rules);
  return NETWORKS[(fits ? null : fallbacks.find(knowsLayout)) ?? general];
}

const changesBetween = (game, rules) => Object.keys(game).filter((it) => game[it] !== rules[it]);

/** The number of the network for that of `games` which `rules` are. */
function nearestGame(games, rules) {
  const changes = games.map(([game]) => changesBetween(game, rules));
  const fewest = changes.reduce((best, each) => (each.length < best.length ? each : best));
  const [[game, network], [name]] = [games[changes.indexOf(fewest)], fewest];
  if (!name) return network;
  throw new InvalidPosition(
    `rules: this export is for a game with ${name} = ${game[name]}, not ${rules[name]}: export ` +
      "the bot again with --rules for this game, or expert without --rules for every game",
    "other_game",
  );
}

function checkFit(network, shape, rules) {
  if (shape && (shape.max_pip !== rules.max_pip || shape.actions !== calls.actions())) {
    const needs = `plays only games with max_pip = ${shape.max_pip} and ${shape.actions} actions`;
    throw new InvalidPosition(`rules: this export's network ${needs}`, "other_game");
  }
  if (network.version === 1 && unshown(rules)) {
    const reason = `it reads observation version 1, which cannot show ${unshown(rules)}`;
    const message = `rules: this export's network cannot play them: ${reason}`;
    throw new InvalidPosition(message, "other_game");
  }
}
