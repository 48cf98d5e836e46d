// What has happened and why, told from the game's events. Every figure here is the engine's.

import { listing, playWords, plural, seatsOf, sideName, sideOf, sidesOf, signed } from "./words.js";
import { say, trainName, whose, within } from "./words.js";

const MOVES = ["play", "misplay", "draw", "pass"];

/** Each round's `deal` and `moves`. A move has what it led to: its `mark` or `unmark`, its `scores`,
 * and any `round_end` and `match_end`. A score has the side's points `before` it. */
export function roundsOf(events) {
  const [rounds, totals] = [[], []];
  for (const event of events) {
    const { deal, moves } = rounds.at(-1) ?? {};
    if (event.type === "deal") rounds.push({ deal: { ...event, scores: [] }, moves: [] });
    else if (MOVES.includes(event.type)) {
      const opens = !deal.engine && !deal.table && !moves.some(({ type }) => type === "play");
      moves.push({ ...event, opens, scores: [] });
    } else if (event.type === "score") {
      const before = totals[event.side] ?? 0;
      totals[event.side] = before + event.points;
      (moves.at(-1) ?? deal).scores.push({ ...event, before });
    } else moves.at(-1)[event.type] = event;
  }
  return rounds;
}

/** Whether a pass only ended a first turn in trains. Any other first pass marks the train. */
export function endsChain({ rules }, moves, move) {
  const isFirst = moves.find(({ type, seat }) => type === "pass" && seat === move.seat) === move;
  return rules.first_turn === "chain" && isFirst && !move.mark;
}

export function dealTold({ names }, { leader, engine, searched }) {
  const search = searched ? `, found after ${plural(searched, "draw")}` : "";
  const told = [engine && `The engine is the ${engine}${search}.`, leader !== null && `${names[leader]} went first.`];
  return told.filter(Boolean).join(" ");
}

/** A move, and what it did to a train's mark. A drawn tile is named only if `you` drew it. */
export function moveTold(cast, moves, move, you) {
  const { type, seat, opens } = move;
  const deed = {
    play: () => `${opens ? "led" : "played"} ${playWords(cast, move.move, opens)}`,
    misplay: () => `misplayed ${move.tile}, and lost the turn`,
    draw: () => `drew ${seat === you ? move.tile : "a tile"}`,
    pass: () => (endsChain(cast, moves, move) ? "ended the first turn" : "passed"),
  }[type]();
  const told = `${cast.names[seat]} ${deed}`;
  if (move.mark) return `${told}, which marks ${trainName(cast, seat)}: anyone may now play on it.`;
  return move.unmark ? `${told}, which takes its mark off: it is closed to the others again.` : `${told}.`;
}

/** A score's `reason` with its figures, and the `sum` that gives the side's new total. */
export function scoreTold(cast, score) {
  const { before, points } = score;
  return { reason: reasonOf(cast, score), sum: `${before} ${signed(points).replace(/\d/, " $&")} = ${before + points}` };
}

function reasonOf(cast, score) {
  const { points, reason, overshoot } = score;
  const side = sideName(cast, score.side);
  const earned = {
    ends: () => `for ends of ${added(score.ends.filter(Boolean), score.total)}${divided(cast, score)}`,
    pips: () => `for the pips left: ${counted(cast, score)}`,
    tiles: () => `for the tiles left: ${counted(cast, score)}`,
    win: () => "for winning the round",
    capicua: () => "for a capicúa, a last tile that fitted both ends",
    pass_bonus: () => "for making everyone else pass",
  }[reason]?.();
  if (overshoot) return `${side} lost the ${overshoot} ${earned}, because that would pass ${cast.rules.target}.`;
  if (earned) return `${side} scored ${points} ${earned}.`;
  if (reason === "penalty") return `${side} had ${plural(points, "pip")} left.`;
  if (reason === "streak") return `${side} lost ${plural(-points, "point")}, because a lost round wipes the score.`;
  return `${side} began with ${plural(points, "point")}.`;
}

export const added = (terms, total) => (terms.length && String(terms) !== String(total) ? `${terms.join(" + ")} = ${total}` : total);

/** With threes, the points are how many fives and how many threes the sum of the ends has. */
function divided({ rules }, { total }) {
  if (!rules.threes) return "";
  const parts = Object.entries({ five: 5, three: 3 }).flatMap(([name, size]) => (total % size ? [] : plural(total / size, name)));
  return `, which is ${parts.join(" and also ")}`;
}

function counted(cast, { counted: amounts, deducted, rounding, points }) {
  const held = amounts.flatMap((amount, side) => (amount ? `${amount} from ${within(sideName(cast, side))}` : []));
  const parts = [
    listing(held) || "none",
    deducted && `less ${deducted} for the winner's own`,
    rounding && `rounded ${rounding > 0 ? "up" : "down"} to ${points}`,
  ];
  return parts.filter(Boolean).join(", ");
}

/** How a round ended, from its last move. */
export function endingTold(cast, { round_end: { ending, winner, pips }, scores, seat }) {
  if (ending === "target") return `${sideName(cast, sideOf(cast.rules, seat))} reached the target.`;
  if (ending === "out") return `${cast.names[winner]} went out.`;
  const unpaid = winner !== null && cast.rules.blocked_score === "none" && !scores.some((it) => it.reason === "penalty");
  return `Nobody can play, so the round is blocked. ${blockTold(cast, winner, pips)}${unpaid ? " A block scores nothing." : ""}`;
}

function blockTold(cast, winner, pips) {
  const byHand = cast.rules.blocked_winner === "seat";
  const weights = Array.from({ length: sidesOf(cast.rules) }, (_, side) => {
    const hands = seatsOf(cast, side).map((seat) => pips[seat]);
    return byHand ? Math.min(...hands) : hands.reduce((sum, each) => sum + each);
  });
  const [least, next] = weights.toSorted((first, second) => first - second);
  const tie = `The lightest ${byHand || !cast.rules.teams ? "hands" : "teams"} tie on ${plural(least, "pip")}`;
  if (winner === null) return `${tie}, so nobody wins it.`;
  const name = byHand ? cast.names[winner] : sideName(cast, sideOf(cast.rules, winner));
  if (least === next) return `${tie}, and it goes to ${within(name)}, who came first from the leader.`;
  return `${name} won it with the ${byHand ? "lightest hand" : "fewest pips"}, ${least} against ${next}.`;
}

/** What a hand's pips do not show. */
export function blankTold({ rules, names }, { hands }) {
  const seat = hands.findIndex((hand) => hand.includes("0-0"));
  return rules.double_blank && seat >= 0 ? `The 0-0 in ${whose(names[seat])} hand counts ${rules.double_blank}.` : "";
}

export function matchTold(cast, { winner, scores }) {
  if (winner === null) return say("no_winner");
  const told = cast.rules.count !== "penalty" ? "won_by" : cast.rules.target ? "won_lowest" : "won";
  const next = Math.max(...scores.filter((_, side) => side !== winner));
  return say(told, { side: sideName(cast, winner), score: scores[winner], next });
}
