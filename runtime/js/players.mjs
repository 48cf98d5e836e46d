// Which of the export's bots is meant, and which of its networks plays some rules.

import { calls } from "./engine.mjs";
import { NAMES, unshown } from "./rules.mjs";
import { InvalidPosition, located, oneOf } from "./values.mjs";
import { BOTS, EXPORTED, NETWORKS, TABLES } from "./weights.mjs";

export function botNamed(name = EXPORTED) {
  return BOTS[located("", () => oneOf(name, Object.keys(BOTS), "bot"), RangeError)];
}

/** A bot's network for the `rules` in the engine: by its table, or else by its own games. */
export function networkFor({ router }, rules) {
  if (!router) throw new Error(`an export of ${EXPORTED} has no network: export expert`);
  const { table, games, shape } = router;
  if (shape && (shape.max_pip !== rules.max_pip || shape.actions !== calls.actions())) {
    const needs = `max_pip = ${shape.max_pip} and ${shape.actions} actions`;
    refuseGame(`this export's network plays only games with ${needs}`);
  }
  return NETWORKS[routeFor(TABLES[table], rules)?.network ?? nearestGame(games, rules)];
}

/** The row of a table that takes `rules`, as Python's `Router.route_for` finds it. */
function routeFor({ routes, houseRules }, rules) {
  let [nearest, fewest] = [null, Infinity];
  for (const route of routes) {
    const distance = distanceOf(route, rules, houseRules);
    if (distance < fewest) [nearest, fewest] = [route, distance];
  }
  return nearest;
}

function distanceOf({ games, layout, version }, rules, houseRules) {
  if (layout && layout !== rules.layout) return Infinity;
  if (version && version !== (unshown(rules) ? 2 : 1)) return Infinity;
  if (!games.length) return NAMES.length;
  const isNear = (game) => NAMES.every((it) => game[it] === rules[it] || houseRules.includes(it));
  return Math.min(...games.filter(isNear).map((game) => changesBetween(game, rules).length));
}

const changesBetween = (game, rules) => Object.keys(game).filter((it) => game[it] !== rules[it]);

/** The number of the network for that of `games` which `rules` are. */
function nearestGame(games, rules) {
  if (!games.length) {
    const reason = `it reads observation version 1, which cannot show ${unshown(rules)}`;
    refuseGame(`this export's network cannot play them: ${reason}`);
  }
  const changes = games.map(([game]) => changesBetween(game, rules));
  const fewest = changes.reduce((best, each) => (each.length < best.length ? each : best));
  const [[game, network], [name]] = [games[changes.indexOf(fewest)], fewest];
  if (!name) return network;
  refuseGame(
    `this export is for a game with ${name} = ${game[name]}, not ${rules[name]}: export ` +
      "the bot again with --rules for this game, or expert without --rules for every game",
  );
}

function refuseGame(reason) {
  throw new InvalidPosition(`rules: ${reason}`, "other_game");
}
