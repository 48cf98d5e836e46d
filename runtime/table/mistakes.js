// A seat's mistakes, the worst first. The list grows as each decision is judged.

import { analyse } from "./bots.js";
import { $, html } from "./dom.js";
import { optionOf, sceneOf } from "./scene.js";
import { plural } from "./words.js";

const verdicts = new Map(); // by position, so that nothing is judged twice
let listing = 0; // a newer list stops an older one
let current = null;

/** What `judge` takes, if the seat on turn in `game` had a choice when it made `move`. */
export function decisionAt(game, move) {
  const legal = game.legalMoves();
  return legal.length > 1 && legal.includes(move) ? { position: game.position(game.turn), move } : null;
}

/** A decision's moves with their costs, the best first, and whether the one played was a mistake. */
export async function judge({ position, move }) {
  const key = JSON.stringify(position);
  if (!verdicts.has(key)) verdicts.set(key, analyse(position));
  const analysis = await verdicts.get(key).catch((error) => {
    verdicts.delete(key);
    throw error;
  });
  const moves = Object.entries(analysis).map(([each, verdict]) => ({ move: each, ...verdict }));
  const played = moves.find((each) => each.move === move);
  return { moves, best: moves[0], played, mistaken: isWorse(played) };
}

/** Whether a move is behind the best by more than the analysis could be out. */
export const isWorse = (move) => move.costCi[0] > 0;

/** How far a move is behind the best one. */
export function costOf({ cost }, { rules }) {
  const [amount, of] = rules.target ? [100 * cost, "% to win"] : [cost, " points"];
  return `−${Math.max(amount, 0.01).toFixed(amount < 0.1 ? 2 : 1)}${of}`;
}

/** List the mistakes of `seat` in `rounds`. A click on one calls `goTo` with its round and step. */
export async function listMistakes(match, seat, rounds, goTo) {
  const mine = (listing += 1);
  const costs = [];
  let judged = 0;
  $("mistakes").replaceChildren();
  $("lessons").ariaBusy = true;
  try {
    for (const round of rounds.toReversed()) {
      const decisions = decisionsOf(match, round, seat);
      for (const [done, decision] of decisions.entries()) {
        $("progress").textContent = `Judging round ${match.numberOf(round)}: ${done + 1} of ${decisions.length}…`;
        const verdict = await judge(decision);
        if (mine !== listing) return;
        judged += 1;
        if (verdict.mistaken) insert(costs, verdict.played.cost, entry(match, decision, verdict, goTo));
      }
    }
    $("progress").textContent = summary(costs.length, judged);
  } catch ({ message }) {
    if (mine !== listing) return;
    $("progress").textContent = `The analysis has stopped: ${message}`;
  }
  $("lessons").ariaBusy = false;
}

export function stopListing() {
  listing += 1;
}

export function markCurrent(place = current) {
  current = place;
  for (const button of $("mistakes").querySelectorAll("button")) {
    button.ariaCurrent = button.value === `${place.round}:${place.step}`;
  }
}

function decisionsOf(match, round, seat) {
  const game = match.gameAt(round, 0);
  return match.record().rounds[round].moves.flatMap((move, step) => {
    const decision = game.turn === seat && decisionAt(game, move);
    game.play(move);
    return decision ? { ...decision, round, step } : [];
  });
}

/** Entries already there stay, so that one is not replaced under a finger. */
function insert(costs, cost, item) {
  const rank = costs.filter((other) => other >= cost).length;
  costs.push(cost);
  $("mistakes").insertBefore(item, $("mistakes").children[rank] ?? null);
  markCurrent();
}

function entry(match, { round, step, position }, verdict, goTo) {
  const scene = sceneOf(match, match.gameAt(round, step), round, position.seat);
  const button = html(
    "button",
    { value: `${round}:${step}`, onclick: () => goTo(round, step) },
    html("b", {}, costOf(verdict.played, match)),
    html("small", {}, `Round ${scene.number}, move ${step + 1}`),
    html("span", {}, `Played: ${optionOf(scene, verdict.played.move).words}`),
    html("span", { className: "better" }, `Better: ${optionOf(scene, verdict.best.move).words}`),
  );
  return html("li", {}, button);
}

function summary(mistakes, judged) {
  if (!judged) return "There was never a choice to make.";
  if (!mistakes) return `No clear mistake in ${plural(judged, "decision")}.`;
  return `${mistakes} of ${plural(judged, "decision")} fell short. All are listed, the worst first.`;
}
