// From a scene's layout to what the felt draws. Half a tile is a square of side 2 here.

import { trainName, trainOf } from "./words.js";

const LANE_START = 2; // where the trains leave the track that joins them

const centreOf = ({ x, y }) => [2 * x, 2 * y];
const headingOf = ({ angle }) => [Math.cos, Math.sin].map((part) => Number(part((angle * Math.PI) / 180).toFixed(4)));

export function shapesOf(scene) {
  const { tiles, ends } = scene.layout;
  const trains = scene.rules.layout === "trains" ? ends.map((end) => trainAt(scene, end)) : [];
  trains.sort((first, second) => first.start[1] - second.start[1]);
  const bridges = tiles.filter(({ apart }) => apart).map((tile) => [tile, tiles[tile.parent]].map(centreOf));
  return {
    tiles: tiles.map(tileAt),
    ends: ends.map((end) => endAt(scene, end)),
    lines: [...bridges, ...tracks(trains.map(({ start }) => start))],
    trains,
    fresh: freshTiles(scene),
  };
}

function tileAt(laid) {
  const [[x, y], [dx, dy]] = [centreOf(laid), headingOf(laid)];
  return { numbers: laid.tile.split("-").map(Number), halves: [[x - dx, y - dy], [x + dx, y + dy]] };
}

function endAt(scene, end) {
  const { id, number, due, counts, open } = end;
  const train = trainOf(end.suffix);
  const shut = !open && !scene.counted;
  // Where the ends score, a double counts both its halves, and a spinner's tips nothing.
  const times = scene.rules.fives && counts !== number ? counts / number : null;
  const label = [
    `${shut ? "A closed" : "An open"} ${number}`,
    train !== null && ` on ${trainName(scene, train)}`,
    times !== null && `, which counts ${counts}`,
  ];
  return { id, number, at: centreOf(end), heading: headingOf(end), label: label.filter(Boolean).join(""), due, shut, times };
}

function trainAt({ names, marked, you }, end) {
  const train = trainOf(end.suffix);
  const label = train === "m" ? "Public" : names[train];
  return { label, marked: marked.includes(train), yours: train === you, open: end.open, start: [LANE_START, 2 * end.y] };
}

function tracks(starts) {
  if (!starts.length) return [];
  return [[[0, 0], [LANE_START, 0]], [starts[0], starts.at(-1)], ...starts.map(([x, y]) => [[x, y], [x + 2, y]])];
}

/** How many tiles to pick out: those laid since the person last moved, and at least one. */
function freshTiles({ moves, you }) {
  const laid = (some) => some.filter(({ type }) => type === "play").length;
  const since = moves.findLastIndex(({ seat }) => seat === you) + 1;
  return Math.max(since && laid(moves.slice(since)), Math.min(laid(moves), 1));
}
