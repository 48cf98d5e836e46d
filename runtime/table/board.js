// The felt: the tiles, the trains' signs, and the ends.

import { TIGHT_LANE, fit, follow, onScreen, view } from "./camera.js";
import { catalogue } from "./catalogue.js";
import { $, classes, html, svg } from "./dom.js";
import { areInReach, placeMarkers, showMarkers } from "./markers.js";
import { shapesOf } from "./shapes.js";
import { drawTile } from "./tiles.js";
import { plural } from "./words.js";

const SMALLEST_PIP = 1.85; // pixels of radius; any less, and tiles show numerals
const SIGN_HEIGHT = 16; // pixels
const SHORT = 700; // pixels; on a screen no higher, the felt is wider than it is tall
const BARE = { rules: { max_pip: 0 }, layout: { tiles: [], ends: [] }, moves: [], facts: [], marked: [] };

let shown = { scene: BARE, shapes: shapesOf(BARE), marks: [] };
let drawn = []; // each tile on the felt, as JSON
let turn = (point) => point;

/** Each of `marks` restyles the end with its `id`: see `showMarkers`. One with none is the lead. */
export function showBoard(scene = BARE, marks = []) {
  const before = shown.scene;
  shown = { scene, shapes: shapesOf(scene), marks };
  const key = scene.marked.length ? html("span", { id: "key" }, html("b", {}, "marked"), " after a pass: open to all") : "";
  $("facts").replaceChildren(...scene.facts.map((fact) => html("span", {}, fact)), key);
  $("total").replaceChildren(...(scene.sum ? [`Ends ${scene.sum.terms}`, html("b", {}, scene.sum.total)] : []));
  $("board").ariaLabel = `${plural(scene.layout.tiles.length, "tile")} on the table`;
  draw(before.round !== scene.round || before.names !== scene.names);
  if (!areInReach()) fit();
  if (scene.moves.length === before.moves.length + 1) celebrate(scene.moves.at(-1));
}

function draw(fresh) {
  const { shapes, marks } = shown;
  // Arms spread wider than they are tall, so an upright screen gets them turned.
  const upright = innerHeight > Math.max(1.3 * innerWidth, SHORT) && !shapes.trains.length;
  turn = upright ? ([x, y]) => [-y, x] : (point) => point;
  layTiles(shapes);
  const lines = shapes.lines.map((line) => svg("polyline", { points: line.map(turn).join(" ") }));
  $("lines").replaceChildren(...lines);
  $("signs").replaceChildren(...shapes.trains.map(sign));

  const [first, second] = shapes.trains.map(({ start }) => start[1]);
  const pitch = second - first;
  const ends = shapes.ends.map(({ id, number, at, heading, label, due, shut, times }) => {
    const mark = marks.find((each) => each.id === id);
    const place = { at: turn(at), heading: turn(heading), pitch };
    return { text: number, label, times, ...place, ...mark, look: { due, shut, ...mark?.look } };
  });
  const leads = marks.filter(({ id }) => id === undefined);
  showMarkers([...ends, ...leads.map((mark) => ({ at: [0, 0], heading: [0, 0], ...mark }))]);

  const tips = ends.map(({ at }) => at);
  const kerbs = shapes.trains.flatMap(({ start: [x, y] }) => [[x, y - 1.5], [x, y + 1]]);
  const points = [[0, 0], ...tips, ...kerbs, ...shapes.tiles.flatMap(({ halves }) => halves.map(turn))];
  follow({ points, ends: tips, pitch }, place, fresh);
}

/** Tiles that are already down are left alone, so that only a new one is seen to land. */
function layTiles({ tiles, fresh }) {
  const wanted = tiles.map(({ numbers, halves }) => JSON.stringify([numbers, halves.map(turn)]));
  const differs = drawn.findIndex((tile, at) => tile !== wanted[at]);
  const kept = differs < 0 ? drawn.length : differs;
  [...$("tiles").children].slice(kept).forEach((element) => element.remove());
  for (const { numbers, halves } of tiles.slice(kept)) {
    const [[x1, y1], [x2, y2]] = halves.map(turn);
    const tile = drawTile(numbers, [(x2 - x1) / 2, (y2 - y1) / 2]);
    if (tiles.length === kept + 1) tile.classList.add("arriving");
    const holder = svg("g", {}, tile);
    holder.style.translate = `${(x1 + x2) / 2}px calc(var(--spread) * ${(y1 + y2) / 2}px)`;
    $("tiles").append(holder);
  }
  [...$("tiles").children].forEach((holder, at) => {
    holder.classList.toggle("fresh", at >= tiles.length - fresh);
  });
  drawn = wanted;
}

function sign({ label, marked, yours, open }) {
  const mark = marked ? html("b", {}, "marked") : "";
  return html("span", { className: classes({ sign: true, marked, yours, open }) }, label, mark);
}

function place() {
  const { scene, shapes } = shown;
  const { unit, spread } = view();
  const [left, top] = onScreen([0, 0]);
  $("camera").style.transform = `translate(${left}px, ${top}px) scale(${unit})`;
  $("camera").style.setProperty("--spread", spread);
  $("camera").classList.toggle("small", catalogue.faces[scene.rules.max_pip].radius * unit < SMALLEST_PIP);
  const starts = shapes.trains.map(({ start }) => onScreen(start));
  const lane = starts.length ? starts[1][1] - starts[0][1] : Infinity;
  const tight = lane < TIGHT_LANE - 0.01;
  $("view").classList.toggle("cramped", lane < SIGN_HEIGHT);
  $("signs").classList.toggle("tight", tight);
  starts.forEach(([x, y], at) => {
    const corner = tight ? [2, y - 8] : [Math.max(4, x + 4), y - Math.max(unit, 11) - 18];
    $("signs").children[at].style.translate = `${corner[0]}px ${corner[1]}px`;
  });
  placeMarkers();
}

function celebrate({ scores }) {
  const scored = scores.find(({ reason, points }) => points && ["ends", "pass_bonus"].includes(reason));
  if (!scored) return;
  const [x, y] = onScreen(turn(shown.shapes.tiles.at(-1).halves[1]));
  const points = html("span", { className: "points", ariaHidden: true }, `+${scored.points}`);
  Object.assign(points.style, { left: `${x}px`, top: `${y}px` });
  $("view").append(points);
  setTimeout(() => points.remove(), 1600);
}

new ResizeObserver(() => draw(false)).observe($("view"));
