// A live match: the person's moves, the bots' moves, and the count between rounds.

import { showBoard } from "./board.js";
import { ask } from "./bots.js";
import { keepTheRest } from "./copies.js";
import { $, classes, html } from "./dom.js";
import { showMatch } from "./menu.js";
import { clearProblems, showProblem } from "./problems.js";
import { promptOf } from "./prompt.js";
import { isChaining, optionOf, sceneOf } from "./scene.js";
import { showAdvice, showNews, showSeats } from "./seats.js";
import { adviser, pace } from "./settings.js";
import { standingTile } from "./tiles.js";

const BEATS_TO_COUNT = 5; // how long a watched round's hands stay on show
const STRAY_CLICK = 900; // milliseconds in which a click was meant for what went before the count
const DOUBLE_CLICK = 500;

let match = null;
let scene = null;
let legal = []; // the person's options, on their turn
let chosen = null; // the tile that waits for an end
let suggested = null; // the move of the latest hint
let paused = false;
let failed = false;
let moment = 0; // an answer about an earlier one is dropped
let lastClick = -Infinity;

/** Show a match, and let it go on. */
export function resume(next) {
  if (next.id !== match?.id) paused = false;
  [match, scene] = [next, null];
  proceed();
}

/** Stop drawing and playing, so that something else can use the table. */
export function suspend() {
  moment += 1;
  [chosen, legal] = [null, []];
  delete $("table").dataset.waitsFor;
  $("actions").hidden = true;
  clearProblems("bot", "hint");
}

export function keep(kept) {
  if (kept.keep()) clearProblems("storage");
  else showProblem("storage", "This browser cannot keep the match, so a reload would lose it. Its storage is full or turned off.");
}

function change(action) {
  action();
  keep(match);
  proceed();
}

function proceed() {
  suspend();
  const { game, you, waitsFor } = match;
  const before = scene;
  scene = sceneOf(match, game, match.shown, you);
  legal = waitsFor === "you" ? game.legalMoves().map((move) => optionOf(scene, move)) : [];
  [suggested, failed] = [null, false];
  showMatch(match);
  showAdvice();
  show();
  if (before && !before.counted && scene.counted) holdTheCount();
  const isAutomatic = !paused && (waitsFor === "bot" || (you === null && waitsFor === "deal"));
  $("table").ariaBusy = isAutomatic;
  if (isAutomatic) playOn(waitsFor === "deal" ? BEATS_TO_COUNT : before?.turn === scene.turn ? 0.4 : 1);
  if (you !== null || !before) focus("#yours .drawn:enabled", "#yours button:enabled", "#actions .primary:enabled", "#table");
}

/** After so many beats, make the bot's move, or deal for a person who only watches. */
async function playOn(beats) {
  const [now, { game, seats, you }] = [moment, match];
  const wait = new Promise((resolve) => setTimeout(resolve, beats * pace()));
  if (scene.counted) return wait.then(() => now === moment && nextRound());
  try {
    const [{ move }] = await Promise.all([ask("move", seats[game.turn], game.position(game.turn), match.luck), wait]);
    if (now !== moment) return;
    change(() => match.play(move));
    if (you === null) keepTheRest();
  } catch ({ message }) {
    if (now !== moment) return;
    [failed, $("table").ariaBusy] = [true, false];
    showActions();
    showProblem("bot", `${match.names[game.turn]} cannot move: ${message}`);
  }
}

const nextRound = () => match.waitsFor === "deal" && change(() => (match.shown += 1));

export function holdTheCount() {
  const buttons = $("count").querySelectorAll("button");
  buttons.forEach((button) => (button.disabled = true));
  setTimeout(() => buttons.forEach((button) => (button.disabled = false)), STRAY_CLICK);
}

function show() {
  $("table").dataset.waitsFor = match.waitsFor;
  showSeats(scene, match.you ?? 0, legal.length ? tileButton : undefined);
  showNews(scene.caption, `${scene.duty} ${legal.length ? promptOf(scene, match.game, legal) : ""}`.trim());
  showActions();
  showBoard(scene, targets());
}

/** Each button keeps its place all through a match, so that no other can come under a finger. */
function showActions() {
  const { you, waitsFor, rules } = match;
  const plays = you !== null && !failed;
  const shown = {
    actions: true,
    undo: plays,
    hint: plays,
    draw: plays && rules.draw !== "none",
    pass: plays,
    pause: you === null && !failed && waitsFor !== "nobody",
    retry: failed,
    deal: waitsFor === "deal",
    again: waitsFor === "nobody",
  };
  for (const [id, isShown] of Object.entries(shown)) $(id).hidden = !isShown;
  $("undo").disabled = !match.lastOwnMove();
  $("hint").disabled = legal.length < 2;
  for (const id of ["draw", "pass"]) {
    $(id).disabled = !legal.some(({ move }) => move === id);
    // A turn that could go on should not look as if it ought to end.
    $(id).classList.toggle("primary", !$(id).disabled && legal.length === 1);
  }
  const [key, rest] = legal.length && isChaining(scene) ? ["E", "nd turn"] : ["P", "ass"];
  $("pass").replaceChildren(html("u", {}, key), rest);
  $("pass").ariaKeyShortcuts = key.toLowerCase();
  $("pass").classList.toggle("long", rules.first_turn === "chain");
  $("pause").textContent = paused ? "Go on" : "Pause";
}

const playsOf = (tile) => legal.filter((option) => option.tile && option.tile === tile);

function tileButton(tile) {
  const drawn = scene.moves.slice(scene.moves.findLastIndex(({ type, seat }) => type !== "draw" || seat !== match.you) + 1);
  const state = { disabled: !playsOf(tile).length, ariaPressed: tile === chosen, ariaLabel: tile };
  const className = classes({ drawn: drawn.some((move) => move.tile === tile) });
  return html("button", { ...state, className, onclick: () => choose(tile) }, standingTile(tile));
}

function targets() {
  return playsOf(chosen).flatMap(({ move, words, ends }) => {
    if (!ends.length) return { text: "+", label: `Lead ${move}`, pick: () => play(move) };
    const look = { best: move === suggested };
    return ends.map((id) => ({ id, look, label: `Play ${words}`, pick: () => play(move, id) }));
  });
}

/** Pick a tile up. A second click plays it if it has only one move, or else puts it back. */
function choose(tile) {
  if (tile === chosen) return playsOf(tile).length === 1 ? play(playsOf(tile)[0].move) : putBack();
  chosen = tile;
  show();
  focus(".target.best", ".target");
}

export function putBack() {
  const tile = chosen;
  if (!tile) return;
  chosen = null;
  show();
  focus(`#yours button[aria-label="${tile}"]`);
}

function play(move, end) {
  change(() => match.play(move, end));
  keepTheRest();
}

async function hint() {
  const [now, bot] = [moment, adviser()];
  try {
    const answer = await ask("hint", bot, match.game.position(match.you), match.luck);
    if (now !== moment) return;
    const ranked = Object.entries(answer.probabilities).sort(([, first], [, second]) => second - first);
    const chips = ranked.map(([move, chance]) => ({
      words: optionOf(scene, move).words,
      figure: `${Math.round(100 * chance)}%`,
      best: move === answer.move,
    }));
    clearProblems("hint");
    showAdvice(`${bot} says`, chips);
    [chosen, suggested] = [null, answer.move];
    choose(optionOf(scene, answer.move).tile ?? "");
  } catch ({ message }) {
    if (now === moment) showProblem("hint", `${bot} has no hint, and the menu has other bots: ${message}`);
  }
}

function focus(...selectors) {
  const found = selectors.map((selector) => document.querySelector(selector)).find((it) => it?.checkVisibility());
  found?.focus({ preventScroll: true });
}

/** A handler that takes a double click or tap as one. A key press has no `detail`. */
const once = (action) => (event) => {
  if (event.detail && event.timeStamp - lastClick < DOUBLE_CLICK) return;
  if (event.detail) lastClick = event.timeStamp;
  action();
};

$("hint").onclick = hint;
$("draw").onclick = once(() => play("draw"));
$("pass").onclick = once(() => play("pass"));
$("undo").onclick = once(() => change(() => match.undo()));
$("deal").onclick = nextRound;
$("retry").onclick = proceed;
$("pause").onclick = () => {
  paused = !paused;
  proceed();
};
$("adviser").addEventListener("change", () => clearProblems("hint"));
