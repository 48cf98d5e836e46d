// Where the tiles of a round lie, as the engine's geometry has it.

import { PLAN } from "./constants.mjs";
import { calls, shared } from "./engine.mjs";
import { moveText, range, readMove, readTiles, somebody, tileText } from "./notation.mjs";

/** The `tiles` and open `ends` after `plays`, which follow any `engine`. */
export function layoutOf(engine, plays, rules) {
  const first = engine ? readTiles([engine], rules) : [];
  const codes = [...first, ...plays.map((play) => readMove(play, rules, false))];
  shared.past.set(codes.map(BigInt));
  const count = codes.length + calls.lay_out(codes.length);
  const rows = range(count).map((index) => shared.plan.subarray(index * PLAN.width));
  const place = (row) => ({ x: row[PLAN.X], y: row[PLAN.Y], angle: row[PLAN.ANGLE] });
  return {
    tiles: rows.slice(0, codes.length).map((row) => ({
      tile: tileText(row[PLAN.TILE]),
      ...place(row),
      parent: somebody(row[PLAN.PARENT]),
    })),
    ends: rows.slice(codes.length).map((row) => {
      const [, number, suffix] = /(\d+)-0(.*)/.exec(moveText(row[PLAN.PLAY], rules));
      return { number: +number, ...place(row), suffix };
    }),
  };
}
