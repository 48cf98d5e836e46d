// What has happened, as plain objects. The engine tells it, in rows of numbers.

import { ENDINGS, EVENTS } from "./constants.mjs";
import { match, shared } from "./engine.mjs";
import { NOBODY, handText, moveText, range, somebody, tileText } from "./notation.mjs";

const COLUMN = Object.fromEntries(EVENTS.columns.map((name, index) => [name, index]));
const STYLES = {
  move: moveText,
  tile: tileText,
  engine: (tile) => (tile === NOBODY ? null : tileText(tile)),
  reason: (reason) => EVENTS.reasons[reason][0],
  ending: (ending) => ENDINGS[ending - 1],
  winner: somebody,
  leader: somebody,
};

/** The events of the engine's last deal or move. They show every tile, so `seenBy` must follow. */
export function latestEvents(rules, round) {
  return range(shared.event_count[0]).map((index) => {
    const row = shared.events.subarray(index * EVENTS.width);
    const [type, names] = EVENTS.types[row[COLUMN.type]];
    const event = { type, round };
    for (const name of names) event[name] = valueOf(name, row, rules);
    for (const name of type === "score" ? EVENTS.reasons[row[COLUMN.reason]][1] : []) {
      event[name] = valueOf(name, row, rules);
    }
    return event;
  });
}

/** A copy of an event, with only the tiles that `seat` saw. */
export function seenBy(seat, event) {
  const copy = (value) => (Array.isArray(value) ? value.map(copy) : value);
  const seen = {};
  for (const name in event) seen[name] = copy(name === "hand" ? event.hand[seat] : event[name]);
  if (event.type === "draw" && event.seat !== seat) delete seen.tile;
  return seen;
}

function valueOf(name, row, rules) {
  if (name in COLUMN) return (STYLES[name] ?? Number)(row[COLUMN[name]], rules);
  if (name === "hand" || name === "hands") {
    return range(rules.players).map((seat) => handText(match.hands, seat));
  }
  return range(row[COLUMN.figures]).map((place) => row[COLUMN.figures + 1 + place]);
}
