// Names for seats, sides, trains and moves. A `cast` is anything with the `rules` and the seats' `names`.

import { catalogue } from "./catalogue.js";

export const YOU = "You";

/** One of the captions that the page shares with Python, filled in. */
export const say = (caption, blanks) => catalogue.captions[caption].replace(/{(\w+)}/g, (_, name) => blanks[name]);

export const sidesOf = ({ teams, players }) => (teams ? 2 : players);
export const sideOf = (rules, seat) => seat % sidesOf(rules);
export const seatsOf = ({ rules, names }, side) => [...names.keys()].filter((seat) => sideOf(rules, seat) === side);

export const plural = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;
export const signed = (points) => `${points < 0 ? "−" : "+"}${Math.abs(points)}`;

/** Items as a sentence lists them. */
export const listing = (items, and = "and") => [items.slice(0, -1).join(", "), ...items.slice(-1)].filter(String).join(` ${and} `);

export function sideName(cast, side) {
  const members = seatsOf(cast, side).map((seat) => cast.names[seat]);
  if (!cast.rules.teams) return members[0];
  if (!cast.names.includes(YOU)) return `Team ${"AB"[side]}`;
  return members.includes(YOU) ? "Your team" : "The other team";
}

/** A name in the middle of a sentence. */
export const within = (name) => name.replace(/^(You|Your team|The other team|Team [AB])$/, (it) => it[0].toLowerCase() + it.slice(1));
export const whose = (name) => (name === YOU ? "your" : `${within(name)}'s`);

/** The train of a seat, or the public one for "m". */
export const trainName = (cast, train) => (train === "m" ? "the public train" : `${whose(cast.names[train])} train`);

/** The parts of a play such as "4-6@m". A draw or a pass has none. */
export function partsOf(move) {
  const [, matched, other, suffix] = /^(\d+)-(\d+)([^!]*)/.exec(move) ?? [];
  if (!matched) return {};
  const tile = `${Math.max(matched, other)}-${Math.min(matched, other)}`;
  return { tile, matched: Number(matched), suffix, train: trainOf(suffix) };
}

export const trainOf = (suffix) => (suffix === "@m" ? "m" : suffix[0] === "@" ? Number(suffix.slice(1)) : null);

/** A play, as in "6-4 on the 6". One that `opens` the round goes on nothing. */
export function playWords(cast, move, opens) {
  const { tile, matched, suffix, train } = partsOf(move);
  if (opens) return tile;
  if (train !== null) return say("on_train", { tile, train: trainName(cast, train) });
  return say(suffix ? "on_double" : "on_end", { tile, number: matched });
}
