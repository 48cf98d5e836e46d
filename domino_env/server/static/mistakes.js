// A seat's mistakes, the worst first. The list grows as the server judges each decision.

import { call } from "./api.js";
import { $, html } from "./dom.js";

const MOST_LISTED = 12;

const verdicts = new Map(); // by position, so that nothing is judged twice
let listing = 0; // a newer list stops an older one
let current = null;
let hasAnswered = false; // until then, the server may be compiling

/** A decision's moves with their costs, the best first, and whether the one played was a mistake. */
export async function judge(decision) {
  const key = JSON.stringify(decision.position);
  if (!verdicts.has(key)) verdicts.set(key, call("POST", "analyse", decision.position));
  const analysis = await verdicts.get(key).catch((error) => {
    verdicts.delete(key);
    throw error;
  });
  hasAnswered = true;
  const moves = decision.moves.map((move) => ({ ...move, ...analysis.moves[move.move] }));
  moves.sort((first, second) => first.cost - second.cost);
  const played = moves.find(({ move }) => move === decision.played);
  const best = moves.find(({ move }) => move === analysis.best);
  return { moves, best, played, mistaken: isWorse(played), unit: analysis.unit };
}

/** Whether a move is behind the best by more than the analysis could be out. */
export const isWorse = (move) => move.cost_ci[0] > 0;

/** How far a move is behind the best one. */
export function costOf({ cost }, { unit }) {
  const [amount, of] = unit === "points" ? [cost, " points"] : [100 * cost, "% to win"];
  return `−${Math.max(amount, 0.01).toFixed(amount < 0.1 ? 2 : 1)}${of}`;
}

/** List the mistakes of `seat` in `rounds`. A click on one calls `goTo` with its round and step. */
export async function listMistakes(match, seat, rounds, goTo) {
  const mine = (listing += 1);
  const mistakes = [];
  let judged = 0;
  $("mistakes").replaceChildren();
  $("progress").textContent = "Judging…";
  $("lessons").ariaBusy = true;
  for (const round of rounds.toReversed()) {
    const decisions = await call("POST", `review/decisions?round=${round}&seat=${seat}`, match);
    for (const [done, decision] of decisions.entries()) {
      if (mine !== listing) return;
      const waiting = hasAnswered ? `${done + 1} of ${decisions.length}` : "the first is slow";
      $("progress").textContent = `Judging round ${round}: ${waiting}…`;
      const verdict = await judge(decision);
      if (mine !== listing) return;
      judged += 1;
      if (verdict.mistaken) insert(mistakes, verdict.played.cost, entry(decision, verdict, goTo));
    }
    if (mine !== listing) return;
  }
  $("progress").textContent = summary(mistakes.length, judged);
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

/** Entries already there stay, so that one is not replaced under a finger. */
function insert(costs, cost, item) {
  const rank = costs.filter((other) => other >= cost).length;
  costs.push(cost);
  $("mistakes").insertBefore(item, $("mistakes").children[rank] ?? null);
  $("mistakes").children[MOST_LISTED]?.remove();
  markCurrent();
}

function entry({ round, step }, verdict, goTo) {
  const button = html(
    "button",
    { value: `${round}:${step}`, onclick: () => goTo(round, step) },
    html("b", {}, costOf(verdict.played, verdict)),
    html("small", {}, `Round ${round}, move ${step + 1}`),
    html("span", {}, `Played: ${verdict.played.words}`),
    html("span", { className: "better" }, `Better: ${verdict.best.words}`),
  );
  return html("li", {}, button);
}

function summary(mistakes, judged) {
  if (!judged) return "There was never a choice to make.";
  const decisions = `${judged} decision${judged > 1 ? "s" : ""}`;
  if (!mistakes) return `No clear mistake in ${decisions}.`;
  return `${mistakes} of ${decisions} fell short, the worst first.`;
}
