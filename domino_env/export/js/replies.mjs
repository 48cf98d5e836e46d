// What could answer a play when fives score. This mirrors bots/_compiled/network/replies.py.

import { END_ROWS, NEXT_HAND_SIZE, NEXT_MAY_HOLD, POINTS_UNIT } from "./constants.mjs";
import { SUM_ROWS, SUM_UNIT } from "./constants.mjs";
import { range, sum } from "./table.mjs";

/** A function from a play to its totals. `at`, `own` and `unseen` read the `observation`. */
export function replyCounter(observation, size, { at, own, unseen }) {
  const numbers = range(size);
  const mayHold = (number) => at(NEXT_MAY_HOLD, number) > 0;
  const possible = (a, b) => unseen(a, b) * mayHold(a) * mayHold(b);
  const halves = sum(numbers.flatMap((a) => numbers.map((b) => possible(a, b))));
  const share = (2 * 8 * observation[NEXT_HAND_SIZE]) / Math.max(halves, 1);
  const ends = [false, true].flatMap((isDouble) =>
    numbers.map((number) => ({
      number,
      isDouble,
      count: 2 * at(END_ROWS[+isDouble], number),
      others: SUM_UNIT * at(SUM_ROWS[+isDouble], number),
    })),
  );
  const sums = ends.map((end) => end.others + (end.count && !end.isDouble ? end.number : 0));
  const before = Math.max(...sums);

  return ({ matched, leftOpen, onDouble }) => {
    const covered = ends[onDouble * size + matched];
    const change = covered.others + leftOpen * (1 + (matched === leftOpen)) - before;
    const open = ends
      .filter((end) => end.count > (end === covered))
      .map((end) => [end.number, end.others + change]);
    const isPlayed = (a, b) => a + b === matched + leftOpen && (a === matched || b === matched);
    const totals = new Float64Array(6);
    for (const [end, others] of [...open, [leftOpen, covered.others]]) {
      for (const number of numbers) {
        const total = others + number * (1 + (number === end));
        const points = total % 5 ? 0 : total;
        const held = [own(end, number) * !isPlayed(end, number), possible(end, number) * share];
        held.forEach((chance, holder) => {
          totals[3 * holder] += chance;
          totals[3 * holder + 1] += chance * (points > 0);
          totals[3 * holder + 2] += (chance * points) / POINTS_UNIT;
        });
      }
    }
    return totals;
  };
}
