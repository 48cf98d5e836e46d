// Drawing one tile. Half a tile is a square of side 2.

import { catalogue } from "./catalogue.js";
import { svg } from "./dom.js";

/** A tile about the origin, with its second half centred on `[dx, dy]`. It has both pips and
 * numerals, and the style sheet shows one or the other. Without numbers, it lies face down. */
export function drawTile(numbers, [dx, dy]) {
  const turn = `rotate(${(180 / Math.PI) * Math.atan2(dy, dx)})`;
  const size = { x: -1.93, y: -0.94, width: 3.86, height: 1.88, rx: 0.28 };
  const slab = (name, transform) => svg("rect", { class: name, ...size, transform });
  const tile = svg("g", {}, slab("edge", `translate(0 0.1) ${turn}`), slab("face", turn));
  if (!numbers) {
    tile.classList.add("back");
    tile.append(svg("circle", { class: "pin", r: 0.2 }));
    return tile;
  }
  tile.append(svg("line", { class: "groove", y1: -0.7, y2: 0.7, transform: turn }));
  numbers.forEach((number, half) => {
    const { pips, radius, colour } = catalogue.faces[number];
    const way = half ? 1 : -1;
    const dots = pips.map(([across, along]) => `M${way + along} ${across}h0`).join("");
    const pen = { stroke: colour, "stroke-width": 2 * radius, transform: turn };
    const at = { x: way * dx, y: way * dy + 0.5, fill: colour };
    tile.append(svg("path", { class: "pips", d: dots, ...pen }));
    tile.append(svg("text", { class: number > 9 ? "numeral long" : "numeral", ...at }, number));
  });
  return tile;
}

/** A tile standing in a hand, from its name, such as "6-4". */
export function standingTile(name) {
  const label = name ? { role: "img", "aria-label": name } : { "aria-hidden": true };
  const tile = drawTile(name?.split("-").map(Number), [0, 1]);
  return svg("svg", { class: "tile", viewBox: "-1 -2 2 4.1", ...label }, tile);
}
