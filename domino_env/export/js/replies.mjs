// What could follow a play when fives score. This mirrors bots/_compiled/network/replies.py.

import { DRAWN, POINTS_UNIT, SCORING_ODDS } from "./constants.mjs";
import { range, sum } from "./table.mjs";

/** A function from a play to its hints. `own` and `unseen` say whether the tile a-b is so. */
export function replyCounter(table, own, unseen) {
  const set = range(table.numbers).flatMap((high) => range(high + 1).map((low) => [high, low]));
  const [hand, hidden] = [own, unseen].map((has) => set.filter((tile) => has(...tile)));
  const { mayHold, tiles } = table.seats[(table.turn + 1) % table.rules.players];
  const room = (a, b) => Math.min(mayHold[a], mayHold[b]);
  const share = tiles / Math.max(sum(hidden.map((tile) => room(...tile))), 1);

  return (play) => {
    const next = table.withTile(play);
    const kept = hand.filter(([high, low]) => !next.placed[high][low]);
    const replies = playsOf(next, hidden).map(({ move, points }) => {
      const held = share * room(move.matched, move.leftOpen);
      const follows = playsOf(next.withTile(move), kept).map((follow) => follow.points);
      const odds = held * (points ? SCORING_ODDS : 1) + DRAWN;
      return { points, held, odds, best: Math.max(0, ...follows), canFollow: follows.length > 0 };
    });
    const allOdds = Math.max(sum(replies.map((reply) => reply.odds)), DRAWN);
    const mean = (name) => sum(replies.map((reply) => reply.odds * reply[name])) / allOdds;
    const outcomes = ["points", "best", "canFollow"].map(mean);
    return [...tally(playsOf(next, kept)), ...tally(replies), ...outcomes];
  };
}

/** Each way to play one of `tiles`, with what it scores. */
function playsOf(table, tiles) {
  const plays = table.legalMoves(tiles).filter((move) => typeof move !== "string");
  return plays.map((move) => {
    const total = table.sumAfter(move);
    return { move, points: total % 5 ? 0 : total / POINTS_UNIT };
  });
}

function tally(plays) {
  const total = (count) => sum(plays.map(({ held = 1, points }) => held * count(points)));
  return [total(() => 1), total((points) => points > 0), total((points) => points)];
}
