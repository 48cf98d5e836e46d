// Where the tiles of a round lie, as the engine's geometry has it.

import { PLAN } from "./constants.mjs";
import { calls, shared } from "./engine.mjs";
import { NOBODY, moveText, range, readMove, readTiles, somebody, tileText } from "./notation.mjs";
import { isObject, refuse, shown, whole } from "./values.mjs";

/** The end that was chosen for each tile, by the tile's text. */
export function readAims(aims, rules) {
  if (!isObject(aims)) refuse(`expected an end's id for each tile, not ${shown(aims)}`);
  const tiles = readTiles(Object.keys(aims), rules).map(tileText);
  const ids = Object.values(aims).map((id) => whole(id, "each id", 0, PLAN.ids - 1));
  return new Map(tiles.map((tile, index) => [tile, ids[index]]));
}

/** The `tiles` and open `ends` after `plays`, which follow any `engine`. */
export function layoutOf(engine, plays, rules, aims, inPlay) {
  const first = engine ? readTiles([engine], rules) : [];
  const codes = [...first, ...plays.map((play) => readMove(play, rules, false))];
  const chosen = codes.map((code) => aims.get(tileText(code)) ?? NOBODY);
  shared.past.set([...codes, ...chosen].map(BigInt));
  const count = codes.length + calls.lay_out(codes.length);
  const rows = range(count).map((index) => shared.plan.subarray(index * PLAN.width));
  const place = (row) => ({ x: row[PLAN.X], y: row[PLAN.Y], angle: row[PLAN.ANGLE] });
  return {
    tiles: rows.slice(0, codes.length).map((row) => ({
      tile: tileText(row[PLAN.TILE]),
      ...place(row),
      parent: somebody(row[PLAN.PARENT]),
      covers: somebody(row[PLAN.COVERS]),
      apart: !!row[PLAN.SET_APART],
    })),
    ends: rows.slice(codes.length).map((row) => {
      const [, number, suffix] = /(\d+)-0(.*)/.exec(moveText(row[PLAN.PLAY], rules));
      const [open, due] = [PLAN.OPEN, PLAN.DUE].map((column) => inPlay && !!row[column]);
      const counts = row[PLAN.COUNTS];
      return { id: row[PLAN.ID], number: +number, ...place(row), suffix, counts, open, due };
    }),
  };
}
