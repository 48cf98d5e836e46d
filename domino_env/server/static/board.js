// The tiles on the felt, zoomed to fit, and a button on each end that the chosen tile fits.

import { $, html, svg } from "./dom.js";
import { drawTile } from "./tiles.js";

const LARGEST_UNIT = 23; // pixels for a quarter of a tile's length
const SMALLEST_TARGET = 32; // what a finger can hit
const MARGIN = 14;

let shown = { scene: { tiles: [], ends: [] }, targets: [] };

/** Each of `targets` has a place `at`, a `text`, a spoken `label`, and a function `pick`. */
export function showBoard(scene, targets = []) {
  const arriving = scene.tiles.length === shown.scene.tiles.length + 1;
  shown = { scene, targets };
  const buttons = targets.map(({ text, label, pick }) =>
    html("button", { className: "target primary", ariaLabel: label, onclick: pick }, text),
  );
  $("targets").replaceChildren(...buttons);
  draw(arriving);
  const ends = scene.ends.map((end) => end.number).join(", ") || "none";
  $("board").ariaLabel = `${scene.tiles.length} tiles on the table. Open ends: ${ends}.`;
}

function draw(arriving) {
  const { scene, targets } = shown;
  const { width, height } = $("board").getBoundingClientRect();
  // A layout is wider than it is tall, so an upright screen gets it turned.
  const turn = innerHeight > 1.3 * innerWidth ? ([x, y]) => [-y, x] : (point) => point;

  const tiles = scene.tiles.map((tile) => drawTile(tile.numbers, tile.centres.map(turn)));
  tiles.at(-1)?.setAttribute("class", arriving ? "latest arriving" : "latest");
  const spots = scene.ends.map((end) => turn(end.at));
  const ends = spots.map(([x, y], index) => drawEnd(x, y, scene.ends[index].number));
  const bridges = scene.tiles
    .filter((tile) => tile.bridge)
    .map((tile) => svg("polyline", { class: "bridge", points: tile.bridge.map(turn).join(" ") }));
  $("camera").replaceChildren(...bridges, ...ends, ...tiles);

  const points = [[0, 0], ...spots, ...scene.tiles.flatMap((tile) => tile.centres.map(turn))];
  const [across, down] = [0, 1].map((axis) => extent(points.map((point) => point[axis])));
  const room = (pixels, { span }) => (pixels - 2 * MARGIN) / span;
  const unit = Math.min(LARGEST_UNIT, room(width, across), room(height, down));
  const [left, top] = [width / 2 - unit * across.middle, height / 2 - unit * down.middle];
  $("camera").style.transform = `translate(${left}px, ${top}px) scale(${unit})`;

  $("targets").style.setProperty("--target", `${Math.max(SMALLEST_TARGET, 1.8 * unit)}px`);
  targets.forEach((target, index) => {
    const [x, y] = turn(target.at);
    const at = { left: `${left + unit * x}px`, top: `${top + unit * y}px` };
    Object.assign($("targets").children[index].style, at);
  });
}

function drawEnd(x, y, number) {
  const parts = [svg("circle", { r: 0.8 }), svg("text", { y: 0.36 }, number)];
  return svg("g", { class: "end", transform: `translate(${x} ${y})` }, ...parts);
}

function extent(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return { middle: (low + high) / 2, span: high - low + 2 };
}

new ResizeObserver(() => draw(false)).observe($("felt"));
