// Stepping through a record, with a bot's opinion of each move.

import { call } from "./api.js";
import { showBoard } from "./board.js";
import { $ } from "./dom.js";
import { resume, suspend } from "./game.js";
import { showAdvice, showProblem, showSeats } from "./seats.js";
import { adviser } from "./setup.js";

let record = null;
let lengths = []; // the number of moves in each round
let wanted = null; // the round and step to show
let loading = false;

/** Review a record, given as a file or an object. One that the server refuses changes nothing. */
export async function review(candidate) {
  ({ lengths } = await call("POST", "review", candidate));
  record = candidate;
  suspend();
  $("round").replaceChildren(...lengths.map((_, at) => new Option(`Round ${at + 1}`, at + 1)));
  $("yours").classList.remove("choosing");
  showSteps(true);
  $("on").focus();
  goTo(1, 0);
}

export function closeReview() {
  wanted = null;
  showSteps(false);
}

function showSteps(reviewing) {
  $("steps").hidden = !reviewing;
  $("actions").hidden = reviewing;
}

/** Steps that are asked for while one loads are skipped, so a held key floods nothing. */
async function goTo(round, step) {
  wanted = { round, step };
  $("round").value = round;
  $("step").max = lengths[round - 1];
  $("step").value = step;
  if (loading) return;
  loading = $("table").ariaBusy = true;
  for (let place; wanted && place !== wanted; ) await show((place = wanted)).catch(showProblem);
  loading = $("table").ariaBusy = false;
}

async function show(place) {
  const path = `review?${new URLSearchParams(place)}`;
  const { scene, position, played } = await call("POST", path, record);
  if (!wanted) return;
  showProblem();
  showSeats(scene, 0);
  showAdvice(position ? `${adviser()} is thinking…` : "The deal.");
  showBoard(scene);
  if (!position || place !== wanted) return;
  const answer = await call("POST", `move?bot=${encodeURIComponent(adviser())}`, position);
  const verdict = answer.move === played ? "agrees" : "differs";
  if (wanted) showAdvice(`${adviser()} ${verdict}`, { answer, played, opening: place.step === 1 });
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
$("round").onchange = () => goTo(Number($("round").value), 0);
$("step").oninput = () => goTo(wanted.round, Number($("step").value));
$("close").onclick = () => {
  closeReview();
  resume();
};
