// Stepping through a match. Each step shows the table as it was before a move, and judges the move.

import { go, note } from "./address.js";
import { showBoard } from "./board.js";
import { $, classes, html } from "./dom.js";
import { showMatch } from "./menu.js";
import { costOf, decisionAt, isWorse, judge, listMistakes, markCurrent, stopListing } from "./mistakes.js";
import { optionOf, sceneOf } from "./scene.js";
import { showAdvice, showNews, showSeats } from "./seats.js";
import { moveTold, roundsOf } from "./story.js";
import { standingTile } from "./tiles.js";
import { YOU } from "./words.js";

let match = null;
let rounds = []; // the moves of each
let listed = ""; // whose mistakes, in which rounds of which match
let here = null; // the `round` and `step` on show, from 0
let isJudging = false;

export const isReviewing = () => Boolean(match);

/** Review a match from the place that an address gives. */
export function openReview(reviewed, { round, move, seat, scope }) {
  const wasClosed = !match;
  match = reviewed;
  rounds = match.record().rounds.map(({ moves }) => moves);
  const label = (name) => (name === YOU ? "Your moves" : `${name}'s moves`);
  $("whose").replaceChildren(...match.names.map((name, at) => new Option(label(name), at)));
  $("scope").replaceChildren(new Option("Whole match", ""), ...rounds.map((_, at) => new Option(`Round ${match.numberOf(at)}`, at + 1)));
  $("whose").selectedIndex = bounded(seat ?? match.you, match.names.length - 1);
  $("scope").selectedIndex = bounded(scope, rounds.length);
  showMatch(match);
  showPanels(true);
  if (wasClosed) $("on").focus();
  const first = bounded(round - 1, rounds.length - 1);
  goTo(first, bounded(move - 1, rounds[first].length));
  showMistakes();
}

export function closeReview() {
  [match, here, listed] = [null, null, ""];
  stopListing();
  showPanels(false);
}

const bounded = (text, most) => Math.max(0, Math.min(Math.trunc(text) || 0, most));
const seat = () => $("whose").selectedIndex;
const placeOf = (round, step) => ({ match: match.id, round: round + 1, move: step + 1, seat: seat(), scope: $("scope").value });

function showPanels(reviewing) {
  document.body.classList.toggle("reviewing", reviewing);
  for (const id of ["steps", "lessons", "close"]) $(id).hidden = !reviewing;
}

function showMistakes() {
  const scope = $("scope").selectedIndex;
  const wanted = [match.id, seat(), scope, rounds.length].join();
  if (wanted === listed) return;
  listed = wanted;
  listMistakes(match, seat(), scope ? [scope - 1] : [...rounds.keys()], (round, step) => go(placeOf(round, step)));
}

function goTo(round, step) {
  const game = match.gameAt(round, step);
  const scene = sceneOf(match, game, round, seat(), $("reveal").ariaPressed === "true");
  const move = rounds[round][step];
  here = { round, step, scene, story: scene.caption, played: null, decision: null };
  if (move) {
    const { moves } = roundsOf(match.game.events(seat()))[round];
    const laid = match.game.layout(round, match.aims[round] ?? {}).tiles[scene.layout.tiles.length];
    const played = optionOf(scene, move);
    here.played = { ...played, ends: played.ends.filter((id) => id === laid?.covers) };
    here.story = moveTold(match, moves, moves[step], seat());
    here.decision = decisionAt(game, move);
  }
  Object.assign($("step"), { max: rounds[round].length, value: step });
  $("table").ariaBusy = false;
  note(placeOf(round, step));
  markCurrent(here);
  show();
  showAdvice(here.decision ? "Thinking…" : move ? "There was no choice." : " ");
  judgeHere();
}

/** Steps that go by while one is judged are skipped, so a held key floods nothing. */
async function judgeHere() {
  if (isJudging) return;
  isJudging = true;
  for (let asked; here?.decision && asked !== here; ) {
    asked = here;
    await judge(asked.decision).then(
      (verdict) => asked === here && show(verdict),
      ({ message }) => asked === here && showAdvice(`The move cannot be judged: ${message}`),
    );
  }
  isJudging = false;
}

function show(verdict) {
  const { scene, story, played } = here;
  const better = verdict?.mistaken ? optionOf(scene, verdict.best.move) : null;
  const look = { played: true, wrong: better };
  const holder = (tile) => {
    const className = classes({ ...(tile === played?.tile && look), best: tile === better?.tile });
    return html("span", { className }, standingTile(tile));
  };
  showSeats(scene, seat(), holder);
  showNews(story, scene.duty);
  const marks = (move, style) => move?.ends.slice(0, 1).map((id) => ({ id, look: style })) ?? [];
  const shared = better?.ends.includes(played.ends[0]);
  showBoard(scene, [...marks(played, { ...look, best: shared }), ...marks(better, { best: true })]);
  if (!verdict) return;
  const chips = verdict.moves.map((each) => ({
    words: optionOf(scene, each.move).words,
    figure: each === verdict.best ? "best" : isWorse(each) ? costOf(each, match) : "close",
    best: each === verdict.best,
    played: each === verdict.played,
    wrong: each === verdict.played && verdict.mistaken,
  }));
  // The move that was played comes second at the latest, so that it is never scrolled out of view.
  showAdvice(" ", chips.sort((first, second) => second.best - first.best || second.played - first.played));
}

$("on").onclick = () => {
  const { round, step } = here;
  if (step < rounds[round].length) goTo(round, step + 1);
  else if (round + 1 < rounds.length) goTo(round + 1, 0);
};
$("back").onclick = () => {
  const { round, step } = here;
  if (step > 0) goTo(round, step - 1);
  else if (round > 0) goTo(round - 1, rounds[round - 1].length);
};
$("step").oninput = () => goTo(here.round, Number($("step").value));
$("scope").onchange = $("whose").onchange = () => {
  goTo(Math.max($("scope").selectedIndex - 1, 0), 0);
  showMistakes();
};
$("reveal").onclick = () => {
  $("reveal").ariaPressed = $("reveal").ariaPressed !== "true";
  goTo(here.round, here.step);
};
