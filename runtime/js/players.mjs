// Which of the export's bots is meant, and which of its networks plays some rules.

import { calls } from "./engine.mjs";
import { NAMES, unshown } from "./rules.mjs";
import { InvalidPosition, located, oneOf } from "./values.mjs";
import { BOTS, EXPORTED, HOME, ROUTER, SHAPE } from "./weights.mjs";

let warned = false;

export function botNamed(name = EXPORTED) {
  return BOTS[located("", () => oneOf(name, Object.keys(BOTS), "bot"), RangeError)];
}

/** The network for the `rules` in the engine, chosen as Python's `SpecialistRouter` chooses. */
export function networkFor(rules) {
  if (!ROUTER) throw new Error(`an export of ${EXPORTED} has no network: export expert`);
  const general = generalFor(rules);
  checkFit(general, rules);
  if (HOME && !warned) warnIfAway(rules);
  let [nearest, fewest] = [general, NAMES.length];
  for (const specialist of ROUTER.specialists) {
    for (const trained of specialist.version <= general.version ? specialist.rules : []) {
      const changes = changesBetween(trained, rules);
      if (changes.length < fewest && changes.every((name) => ROUTER.houseRules.includes(name))) {
        [nearest, fewest] = [specialist, changes.length];
      }
    }
  }
  return nearest;
}

function generalFor(rules) {
  const knowsLayout = (network) => network.rules.some(({ layout }) => layout === rules.layout);
  const fits = ROUTER.general.version > 1 || !unshown(rules);
  return (fits ? null : ROUTER.fallbacks.find(knowsLayout)) ?? ROUTER.general;
}

const changesBetween = (first, second) => NAMES.filter((name) => first[name] !== second[name]);

function checkFit(network, rules) {
  if (SHAPE && (SHAPE.max_pip !== rules.max_pip || SHAPE.actions !== calls.actions())) {
    throw new InvalidPosition(`rules: this export plays only ${SHAPE.games}`);
  }
  if (network.version === 1 && unshown(rules)) {
    const reason = `it reads observation version 1, which cannot show ${unshown(rules)}`;
    throw new InvalidPosition(`rules: this export's network cannot play them: ${reason}`);
  }
}

function warnIfAway(rules) {
  const name = changesBetween(HOME, rules).find((each) => each !== "target");
  if (!name) return;
  warned = true;
  console.warn(
    `domino-env: this bot is for one game, with ${name} = ${HOME[name]}, and may play badly with ` +
      `${name} = ${rules[name]}. Export a bot for these rules, or expert without --rules.`,
  );
}
