// A live match: the person's moves, the bots' moves, and the count between rounds.

import { showBoard } from "./board.js";
import { ask, isUnfit } from "./bots.js";
import { catalogue } from "./catalogue.js";
import { keepTheSite } from "./copies.js";
import { $, classes, html } from "./dom.js";
import { showMatch } from "./menu.js";
import { clearProblems, showProblem } from "./problems.js";
import { promptOf } from "./prompt.js";
import { isChaining, optionOf, sceneOf } from "./scene.js";
import { showAdvice, showNews, showSeats } from "./seats.js";
import { adviser, pace } from "./settings.js";
import { askToPersist } from "./storage.js";
import { standingTile } from "./tiles.js";

const BEATS_TO_COUNT = 5; // how long a watched round's hands stay on show
const STRAY_CLICK = 900; // milliseconds in which a click was meant for what went before the count

let match = null;
let scene = null;
let legal = []; // the person's options, on their turn
let chosen = null; // the tile that waits for an end
let suggested = null; // the move of the latest hint
let failure = null; // why the bot on turn has not moved
let moment = 0; // an answer about an earlier one is dropped

/** Show a match, and let it go on. */
export function resume(next) {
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
  const { game, you, waitsFor, paused } = match;
  const before = scene;
  scene = sceneOf(match, game, match.shown, you);
  legal = waitsFor === "you" ? game.legalMoves().map((move) => optionOf(scene, move)) : [];
  [suggested, failure] = [null, null];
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
    if (you === null) keepTheSite(true);
  } catch (error) {
    if (now !== moment) return;
    [failure, $("table").ariaBusy] = [error, false];
    offerSubstitutes();
    showActions();
    const remedy = isUnfit(error) ? ". Choose another bot for its seat, and the match goes on." : "";
    showProblem("bot", `${match.names[game.turn]} cannot move: ${error.message}${remedy}`);
  }
}

function offerSubstitutes() {
  const { preset, rules, seats, game } = match;
  const { bots } = catalogue.presets[preset].tables[rules.players] ?? catalogue;
  const others = bots.filter((bot) => bot !== seats[game.turn]).map((bot) => new Option(bot, bot));
  $("substitute").replaceChildren(html("option", { disabled: true, selected: true }, "Choose another bot"), ...others);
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
  const { you, waitsFor, rules, paused } = match;
  const plays = you !== null && !failure;
  const shown = {
    actions: true,
    undo: plays,
    hint: plays,
    draw: plays && rules.draw !== "none",
    pass: plays,
    pause: you === null && !failure && waitsFor !== "nobody",
    retry: failure && !isUnfit(failure),
    substitute: failure && isUnfit(failure),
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
  keepTheSite(true);
  askToPersist();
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
  const found = selectors.map((selector) => document.querySelector(selector)).find((it) => it?.offsetParent);
  found?.focus({ preventScroll: true });
}

$("hint").onclick = hint;
$("draw").onclick = () => play("draw");
$("pass").onclick = () => play("pass");
$("undo").onclick = () => change(() => match.undo());
$("deal").onclick = nextRound;
$("retry").onclick = proceed;
$("substitute").onchange = () => change(() => match.substitute(match.seats[match.game.turn], $("substitute").value));
$("pause").onclick = () => change(() => (match.paused = !match.paused));
$("adviser").addEventListener("change", () => clearProblems("hint"));
