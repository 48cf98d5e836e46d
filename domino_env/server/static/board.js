// The felt: the tiles, the trains' signs, and the ends.

import { catalogue } from "./api.js";
import { TIGHT_LANE, follow, onScreen, view } from "./camera.js";
import { $, classes, html, svg } from "./dom.js";
import { placeMarkers, showMarkers } from "./markers.js";
import { drawTile } from "./tiles.js";

const SMALLEST_PIP = 1.85; // pixels of radius; any less, and tiles show numerals
const BARE = { tiles: [], ends: [], trains: [], lines: [], facts: [], max_pip: 0, fresh: 0 };

let shown = { scene: BARE, marks: [] };
let drawn = []; // each tile on the felt, as JSON
let turn = (point) => point;

/** Each of `marks` restyles the end with its `id`: see `showMarkers`. One with none is the lead. */
export function showBoard(scene = BARE, marks = []) {
  const before = shown.scene;
  shown = { scene, marks };
  $("facts").replaceChildren(...scene.facts.map((fact) => html("span", {}, fact)));
  $("total").replaceChildren(...(scene.total == null ? [] : ["Ends ", html("b", {}, scene.total)]));
  $("view").style.setProperty("--trains", scene.trains.length);
  $("board").ariaLabel = `${scene.tiles.length} tiles on the table`;
  draw(before.round !== scene.round || before === BARE);
  if (scene.scored && scene.step === before.step + 1) celebrate(scene);
}

function draw(fresh) {
  const { scene, marks } = shown;
  // Arms spread wider than they are tall, so an upright screen gets them turned.
  const upright = innerHeight > 1.3 * innerWidth && !scene.trains.length;
  turn = upright ? ([x, y]) => [-y, x] : (point) => point;
  layTiles(scene);
  const lines = scene.lines.map((line) => svg("polyline", { points: line.map(turn).join(" ") }));
  $("lines").replaceChildren(...lines);
  $("signs").replaceChildren(...scene.trains.map(sign));

  const ends = scene.ends.map(({ id, number, at, heading, label, due, shut }) => {
    const mark = marks.find((each) => each.id === id);
    const place = { at: turn(at), heading: turn(heading) };
    return { text: number, label, ...place, ...mark, look: { due, shut, ...mark?.look } };
  });
  const leads = marks.filter(({ id }) => id === undefined);
  showMarkers([...ends, ...leads.map((mark) => ({ at: [0, 0], heading: [0, 0], ...mark }))]);

  const tips = ends.map(({ at }) => at);
  const [first, second] = scene.trains.map(({ start }) => start[1]);
  const kerbs = scene.trains.flatMap(({ start: [x, y] }) => [[x, y - 1.5], [x, y + 1]]);
  const points = [[0, 0], ...tips, ...kerbs, ...scene.tiles.flatMap(({ halves }) => halves.map(turn))];
  follow({ points, ends: tips, pitch: second - first }, place, fresh);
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
  const { scene } = shown;
  const { unit, spread } = view();
  const [left, top] = onScreen([0, 0]);
  $("camera").style.transform = `translate(${left}px, ${top}px) scale(${unit})`;
  $("camera").style.setProperty("--spread", spread);
  $("camera").classList.toggle("small", catalogue.faces[scene.max_pip].radius * unit < SMALLEST_PIP);
  const starts = scene.trains.map(({ start }) => onScreen(start));
  const tight = starts.length > 0 && starts[1][1] - starts[0][1] < TIGHT_LANE - 0.01;
  $("signs").classList.toggle("tight", tight);
  starts.forEach(([x, y], at) => {
    const corner = tight ? [2, y - 8] : [Math.max(4, x + 4), y - Math.max(unit, 11) - 18];
    $("signs").children[at].style.translate = `${corner[0]}px ${corner[1]}px`;
  });
  placeMarkers();
}

function celebrate({ scored, tiles }) {
  const [x, y] = onScreen(turn(tiles.at(-1).halves[1]));
  const points = html("span", { className: "points", ariaHidden: true }, `+${scored}`);
  Object.assign(points.style, { left: `${x}px`, top: `${y}px` });
  $("view").append(points);
  setTimeout(() => points.remove(), 1600);
}

new ResizeObserver(() => draw(false)).observe($("view"));
