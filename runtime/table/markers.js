// The numbers on the open ends. They keep their size at any zoom, and step aside for each other.

import { onScreen, view } from "./camera.js";
import { $, classes, html, svg } from "./dom.js";

const TARGET = 44; // what a finger can hit
const LOW_TARGET = 72; // the width of one that its lane keeps lower than that
const SMALLEST = 22;
const LARGEST = 32;

// Every place to try, by its offset in pixels from where a marker belongs, the nearest first.
const STEPS = Array.from({ length: 101 }, (_, at) => 6 * (at - 50));
const OFFSETS = STEPS.flatMap((x) => STEPS.map((y) => [x, y])).sort(
  (first, second) => Math.hypot(...first) - Math.hypot(...second),
);

let markers = [];

/** Each of `ends` has a place `at`, a `heading`, a `text`, a spoken `label` and a `look`. It may count
 * so many `times`, or end one of some lanes that are `pitch` apart. One with a function `pick` is a button. */
export function showMarkers(ends) {
  markers = ends.map((end) => {
    const className = classes({ marker: true, target: end.pick, ...end.look });
    const kind = end.pick ? { onclick: end.pick } : { role: "img" };
    const element = html(end.pick ? "button" : "span", { className, ariaLabel: end.label, ...kind }, end.text);
    if (Number.isFinite(end.times)) element.dataset.times = `×${end.times}`;
    return { ...end, element };
  });
  $("markers").replaceChildren(...markers.map(({ element }) => element));
  markers.sort((first, second) => Boolean(second.pick) - Boolean(first.pick));
}

/** Whether every button can be seen and hit. */
export const areInReach = () =>
  markers.every(({ pick, element }) => !pick || (!element.hidden && element.offsetHeight >= SMALLEST));

export function placeMarkers() {
  const { unit, spread, width, height } = view();
  const taken = [];
  const leaders = [];
  for (const { at, heading, pitch, pick, element } of markers) {
    const lane = pitch ? Math.floor(pitch * unit * spread) : Infinity;
    const size = Math.min(lane, pick ? TARGET : Math.min(LARGEST, Math.max(SMALLEST, 1.6 * unit)));
    const length = pick && size < TARGET ? LOW_TARGET : size;
    const [x, y] = onScreen(at);
    // A button out of view waits at the edge, so that every move can be made at any zoom.
    element.hidden = (!pick && (x < 0 || x > width)) || ((!pick || pitch > 0) && (y < 0 || y > height));
    if (element.hidden) continue;
    const clear = Math.max(0, length / 2 - unit + 2); // of its own tile
    const within = (value, side, extent) => Math.max(extent / 2 + 2, Math.min(side - extent / 2 - 2, value));
    const spot = ([dx, dy]) => ({
      x: within(within(x + clear * heading[0], width, length) + dx, width, length),
      y: pitch ? y : within(within(y + clear * heading[1], height, size) + dy, height, size),
      size,
    });
    const isFree = (offset) => pitch || !taken.some((other) => overlap(other, spot(offset))); // a train's never leaves its lane
    const place = spot(OFFSETS.find(isFree) ?? [0, 0]);
    taken.push(place);
    element.style.setProperty("--size", `${size}px`);
    element.style.width = `${length}px`;
    element.style.translate = `${Math.round(place.x - length / 2)}px ${Math.round(place.y - size / 2)}px`;
    const tip = { x1: x - unit * heading[0], y1: y - unit * heading[1] };
    const look = classes({ leader: true, lit: pick });
    leaders.push(svg("line", { class: look, ...tip, x2: place.x, y2: place.y }));
  }
  $("leaders").replaceChildren(...leaders);
}

function overlap(first, second) {
  const apart = Math.max(Math.abs(first.x - second.x), Math.abs(first.y - second.y));
  return apart < (first.size + second.size) / 2 + 1;
}
