// Drawing one tile. Half a tile is a square of side 2, as in the server's layout.

import { catalogue } from "./api.js";
import { svg } from "./dom.js";

/** A tile with its halves centred on two points. Without numbers, it lies face down. */
export function drawTile(numbers, centres) {
  const [[x1, y1], [x2, y2]] = centres;
  const [x, y] = [(x1 + x2) / 2, (y1 + y2) / 2];
  const [dx, dy] = [(x2 - x1) / 2, (y2 - y1) / 2];
  const [width, height] = [1.9 + 2 * Math.abs(dx), 1.86 + 2 * Math.abs(dy)];
  const slab = (name, drop) =>
    svg("rect", { class: name, x: x - width / 2, y: y - height / 2 + drop, width, height, rx: 0.28 });
  const tile = svg("g", {}, slab("edge", 0.1), slab("face", 0));
  if (numbers) {
    const [gx, gy] = [0.7 * dy, 0.7 * dx];
    tile.append(svg("line", { class: "groove", x1: x - gx, y1: y - gy, x2: x + gx, y2: y + gy }));
    numbers.forEach((number, half) => {
      const { pips, radius, colour } = catalogue.faces[number];
      const [cx, cy] = centres[half];
      for (const [across, along] of pips) {
        const at = { cx: cx + across * dy + along * dx, cy: cy - across * dx + along * dy };
        tile.append(svg("circle", { ...at, r: radius, fill: colour }));
      }
    });
  } else {
    tile.classList.add("back");
    tile.append(svg("circle", { class: "pin", cx: x, cy: y, r: 0.2 }));
  }
  return tile;
}

/** A tile standing in a hand, from its name, such as "6-4". */
export function standingTile(name) {
  const label = name ? { role: "img", "aria-label": name } : { "aria-hidden": true };
  const tile = drawTile(name?.split("-").map(Number), [[1, 1], [1, 3]]);
  return svg("svg", { class: "tile", viewBox: "0 0 2 4.1", ...label }, tile);
}
