// Which part of the table is in view. It follows the play until the person pans or zooms.

import { $ } from "./dom.js";

const LARGEST_FIT = 24; // pixels for a unit, which is a quarter of a tile's length
const LARGEST_ZOOM = 40;
const LEGIBLE = 9; // trains lose their oldest tiles from view before they shrink past this
const MARGIN = 18;
const OVERRUN = 4; // units
const WIDEST_LANE = 84;
const GUTTER = 70;
/** Trains closer than this have their signs beside them, in a gutter, rather than above. */
export const TIGHT_LANE = 38;
const GLIDE = 320; // milliseconds

const calm = matchMedia("(prefers-reduced-motion: reduce)");
const fingers = new Map();

let subject = null;
let redraw = () => {};
let steered = false;
let frame;
/** The point `x, y` of the layout is in the middle. `spread` moves trains apart to fill the felt. */
let lens = { x: 0, y: 0, unit: LARGEST_FIT, spread: 1 };
let size = { width: 0, height: 0 };

export const view = () => ({ ...lens, ...size });

/** Where a point of the layout is in the view, in pixels. */
export function onScreen([x, y]) {
  const { unit, spread } = lens;
  return [size.width / 2 + unit * (x - lens.x), size.height / 2 + unit * spread * (y - lens.y)];
}

/** Keep `points` in view, or at least the `ends` of lanes that are `pitch` apart, if there are any.
 * `draw` is called whenever the view changes. A `fresh` table takes the view back at once. */
export function follow(next, draw, fresh) {
  [subject, redraw] = [next, draw];
  size = measure();
  if (fresh) steer(false);
  redraw();
  if (!steered) glide(fitting(), fresh);
}

/** Take the view back from the person. */
export function fit() {
  steer(false);
  glide(fitting());
}

function fitting({ crop = true } = {}) {
  const { points, ends, pitch } = subject;
  const [across, down] = [0, 1].map((axis) => extent(points.map((point) => point[axis])));
  const [width, height] = [size.width, size.height].map((side) => Math.max(side - 2 * MARGIN, 40));
  const most = Math.min(LARGEST_FIT, height / down.span);
  if (!pitch) return { x: across.middle, y: down.middle, unit: Math.min(most, width / across.span), spread: 1 };

  // Tight lanes have their signs in a gutter, so they can share the whole height.
  const roomy = Math.min((pitch * height) / down.span, WIDEST_LANE);
  const gutter = roomy < TIGHT_LANE ? GUTTER : 0;
  const lane = gutter ? Math.min(Math.max(size.height - 4, 20) / ends.length, TIGHT_LANE - 1) : roomy;
  const y = gutter ? extent(ends.map((end) => end[1])).middle : down.middle - 0.4;
  const room = Math.max(width - gutter, 40);
  const cropped = crop ? Math.min(LEGIBLE, room / (extent(ends.map(([x]) => x)).span + 4)) : 0;
  const unit = Math.min(most, lane / pitch, Math.max(room / across.span, cropped));
  const left = across.low + Math.max(0, across.span - room / unit);
  const x = left + (width / 2 - gutter) / unit;
  return { x, y, unit, spread: Math.max(1, lane / pitch / unit) };
}

function extent(values) {
  const [low, high] = [Math.min(...values) - 1, Math.max(...values) + 1];
  return { low, middle: (low + high) / 2, span: high - low };
}

function glide(goal, atOnce) {
  cancelAnimationFrame(frame);
  const [from, began] = [lens, performance.now()];
  const step = () => {
    const time = atOnce || calm.matches || document.hidden ? 1 : (performance.now() - began) / GLIDE;
    const done = 1 - (1 - Math.min(time, 1)) ** 3;
    const between = (key) => [key, from[key] + done * (goal[key] - from[key])];
    lens = Object.fromEntries(Object.keys(goal).map(between));
    redraw();
    if (done < 1) frame = requestAnimationFrame(step);
  };
  step();
}

function steer(byHand) {
  steered = byHand;
  $("fit").hidden = !byHand;
}

/** Zoom by `factor` about the pixel `from`, and carry that spot to the pixel `to`. */
function move(factor, from, to = from, atOnce = true) {
  if (!subject) return;
  const smallest = fitting({ crop: false }).unit / 1.5;
  const unit = Math.min(LARGEST_ZOOM, Math.max(smallest, lens.unit * factor));
  const middle = [size.width / 2, size.height / 2];
  const [x, y] = [lens.x, lens.y].map((now, axis) => {
    const shift = (from[axis] - middle[axis]) / lens.unit - (to[axis] - middle[axis]) / unit;
    const { low, span } = extent(subject.points.map((point) => point[axis]));
    // The middle of the view stays near the tiles, so that they cannot be lost.
    const [least, most] = [Math.min(low - OVERRUN, now), Math.max(low + span + OVERRUN, now)];
    return Math.min(most, Math.max(least, now + shift / (axis ? lens.spread : 1)));
  });
  steer(true);
  glide({ ...lens, x, y, unit }, atOnce);
}

function measure() {
  const { width, height } = $("view").getBoundingClientRect();
  return { width, height };
}

function pixelOf({ clientX, clientY }) {
  const { left, top } = $("view").getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/** The middle of the fingers, and how far apart they are. */
function grip() {
  const [first, second = first] = fingers.values();
  const middle = first.map((value, axis) => (value + second[axis]) / 2);
  return { middle, width: Math.hypot(first[0] - second[0], first[1] - second[1]) || 1 };
}

$("view").onpointerdown = (event) => {
  if (event.button || event.target.closest("button")) return;
  $("view").setPointerCapture(event.pointerId);
  fingers.set(event.pointerId, pixelOf(event));
};
$("view").onpointermove = (event) => {
  const last = fingers.get(event.pointerId);
  const now = pixelOf(event);
  const isTap = last && !steered && Math.hypot(now[0] - last[0], now[1] - last[1]) < 6;
  if (!last || isTap) return;
  const before = grip();
  fingers.set(event.pointerId, now);
  const after = grip();
  move(after.width / before.width, before.middle, after.middle);
};
$("view").onpointerup = $("view").onpointercancel = (event) => fingers.delete(event.pointerId);
$("view").onwheel = (event) => {
  event.preventDefault();
  move(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 200), pixelOf(event));
};
for (const [id, factor] of [["nearer", 1.5], ["farther", 1 / 1.5]]) {
  $(id).onclick = () => move(factor, [size.width / 2, size.height / 2], undefined, false);
}
$("fit").onclick = fit;
