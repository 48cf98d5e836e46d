// Stepping through a match. Each step shows the table as it was before a move, and judges the move.

import { call } from "./api.js";
import { showBoard } from "./board.js";
import { $, classes, html } from "./dom.js";
import { costOf, isWorse, judge, listMistakes, markCurrent, stopListing } from "./mistakes.js";
import { showAdvice, showNews, showProblem, showSeats } from "./seats.js";
import { standingTile } from "./tiles.js";

let match = null; // the record, with the seats' names and the ends that were chosen
let lengths = []; // the number of moves in each round
let wanted = null; // the round and step to show
let loading = false;

export const isReviewing = () => Boolean(match);

/** Review a match, as the server describes one. */
export function openReview(review) {
  ({ match, lengths } = review);
  const whose = (name) => (name === "You" ? "Your moves" : `${name}'s moves`);
  $("whose").replaceChildren(...match.names.map((name, seat) => new Option(whose(name), seat)));
  $("whose").value = review.seat;
  const rounds = lengths.map((_, at) => new Option(`Round ${at + 1}`, at + 1));
  $("scope").replaceChildren(new Option("Whole match", ""), ...rounds);
  $("scope").value = review.round ?? "";
  showPanels(true);
  $("on").focus();
  showScope();
}

export function closeReview() {
  match = wanted = null;
  stopListing();
  showPanels(false);
}

function showPanels(reviewing) {
  document.body.classList.toggle("reviewing", reviewing);
  for (const id of ["steps", "lessons", "close"]) $(id).hidden = !reviewing;
}

function showScope() {
  const round = Number($("scope").value);
  const rounds = round ? [round] : lengths.map((_, at) => at + 1);
  listMistakes(match, Number($("whose").value), rounds, goTo).catch(showProblem);
  goTo(rounds[0], 0);
}

/** Steps that are asked for while one loads are skipped, so a held key floods nothing. */
async function goTo(round, step) {
  wanted = { round, step };
  $("step").max = lengths[round - 1];
  $("step").value = step;
  markCurrent(wanted);
  if (loading) return;
  loading = $("table").ariaBusy = true;
  for (let place; wanted && place !== wanted; ) await load((place = wanted)).catch(showProblem);
  loading = false;
  if (wanted) $("table").ariaBusy = false;
}

async function load(place) {
  const query = new URLSearchParams({ ...place, seat: $("whose").value });
  const moment = await call("POST", `review/step?${query}`, match);
  if (!wanted) return;
  showProblem();
  show(moment);
  if (!moment.decision || place !== wanted) return showAdvice(moment.played ? "The only move." : " ");
  showAdvice("Thinking…");
  const stillWanted = (then) => (result) => place === wanted && then(result);
  judge(moment.decision).then(
    stillWanted((verdict) => show(moment, verdict)),
    stillWanted((error) => showAdvice(error.message)),
  );
}

function show({ scene, story, played }, verdict) {
  const seat = Number($("whose").value);
  const better = verdict?.mistaken ? verdict.best : null;
  const look = { played: true, wrong: better };
  const holder = (tile) => {
    const className = classes({ ...(tile === played?.tile && look), best: tile === better?.tile });
    return html("span", { className }, standingTile(tile));
  };
  const isSeen = (at) => at === seat || scene.counted || $("reveal").ariaPressed === "true";
  const seats = scene.seats.map((each, at) => (isSeen(at) ? each : { ...each, hand: null }));
  showSeats({ ...scene, seats }, seat, holder);
  showNews(story, scene.duty);
  const marks = (move, style) => move?.ends.slice(0, 1).map((id) => ({ id, look: style })) ?? [];
  const shared = better?.ends.includes(played.ends[0]);
  showBoard(scene, [...marks(played, { ...look, best: shared }), ...marks(better, { best: true })]);
  if (!verdict) return;
  const chips = verdict.moves.map((move) => ({
    words: move.words,
    figure: move === verdict.best ? "best" : isWorse(move) ? costOf(move, verdict) : "close",
    best: move === verdict.best,
    played: move === verdict.played,
    wrong: move === verdict.played && verdict.mistaken,
  }));
  // The move that was played comes second at the latest, so that it is never scrolled out of view.
  showAdvice(" ", chips.sort((first, second) => second.best - first.best || second.played - first.played));
}

$("on").onclick = () => {
  const { round, step } = wanted;
  if (step < lengths[round - 1]) goTo(round, step + 1);
  else if (round < lengths.length) goTo(round + 1, 0);
};
$("back").onclick = () => {
  const { round, step } = wanted;
  if (step > 0) goTo(round, step - 1);
  else if (round > 1) goTo(round - 1, lengths[round - 2]);
};
$("step").oninput = () => goTo(wanted.round, Number($("step").value));
$("scope").onchange = $("whose").onchange = showScope;
$("reveal").onclick = () => {
  $("reveal").ariaPressed = $("reveal").ariaPressed !== "true";
  goTo(wanted.round, wanted.step);
};
