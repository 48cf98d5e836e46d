// A live game. The server holds it, and the address holds its key, so a reload loses nothing.

import { call } from "./api.js";
import { showBoard } from "./board.js";
import { $, html } from "./dom.js";
import { showAdvice, showProblem, showSeats } from "./seats.js";
import { adviser, openSetup, pace } from "./setup.js";
import { standingTile } from "./tiles.js";

const BEATS_TO_COUNT = 5; // how long a watched round's hands stay on show

let game = null;
let chosen = null; // the tile that waits for an end
let paused = false;
let failed = false;
let timer;
let latest = 0; // only the reply to the latest request is shown

/** Show the game that the address names, or else the form. */
export async function resume() {
  if (location.hash.length > 1) return send("GET", "");
  showActions();
  $("table").ariaBusy = false;
  openSetup();
}

export function start(fresh) {
  if (game) call("DELETE", `games/${game.id}`).catch(() => {}); // it would expire anyway
  suspend();
  history.replaceState(null, "", `#${fresh.id}`);
  paused = false;
  receive(fresh);
}

/** Stop drawing and playing, so that something else can use the table. */
export function suspend() {
  clearTimeout(timer);
  chosen = null;
  latest += 1;
}

export const recordPath = () => `games/${game.id}/record`;

async function send(method, action, body) {
  suspend();
  const request = latest;
  $("table").ariaBusy = true;
  try {
    const key = encodeURIComponent(location.hash.slice(1));
    const reply = await call(method, `games/${key}${action}`, body);
    if (request === latest) receive(reply);
  } catch (error) {
    if (request !== latest) return;
    $("table").ariaBusy = false;
    failed = true;
    showActions();
    showProblem(error);
    if (error.status === 404) {
      history.replaceState(null, "", location.pathname);
      openSetup();
    }
  }
}

function receive(reply) {
  [game, chosen, failed] = [reply, null, false];
  showProblem();
  showAdvice();
  show();
  const watched = game.you === null && game.waits_for === "deal";
  const automatic = !paused && (watched || game.waits_for === "bot");
  $("table").ariaBusy = automatic;
  if (automatic) {
    const delay = pace() * (watched ? BEATS_TO_COUNT : 1);
    timer = setTimeout(() => send("POST", `/${game.waits_for}`), delay);
  } else if (game.you !== null) {
    focus("#yours button:enabled", "#actions .primary:not([hidden])");
  }
}

function show() {
  $("table").dataset.waitsFor = game.waits_for;
  $("yours").classList.toggle("choosing", game.waits_for === "you");
  showSeats(game.scene, game.you ?? 0, game.waits_for === "you" ? tileButton : undefined);
  showActions();
  showBoard(game.scene, targets());
}

function showActions() {
  const waitsFor = failed ? null : game?.waits_for;
  const isLegal = (move) => waitsFor && game.legal.some((option) => option.move === move);
  const offered = {
    hint: waitsFor === "you",
    draw: isLegal("draw"),
    pass: isLegal("pass"),
    deal: waitsFor === "deal",
    again: waitsFor === "nobody",
    pause: game?.you === null && waitsFor && waitsFor !== "nobody",
    retry: failed,
    review: game?.finished_rounds,
    download: game?.finished_rounds,
  };
  for (const [id, isOffered] of Object.entries(offered)) $(id).hidden = !isOffered;
  $("pause").textContent = paused ? "Go on" : "Pause";
  if (game) $("download").href = `api/${recordPath()}`;
}

const playsOf = (tile) => game.legal.filter((option) => option.tile && option.tile === tile);

function tileButton(tile) {
  const state = { disabled: !playsOf(tile).length, ariaPressed: tile === chosen, ariaLabel: tile };
  return html("button", { ...state, onclick: () => choose(tile) }, standingTile(tile));
}

function targets() {
  return playsOf(chosen).flatMap(({ move, ends }) => {
    if (!ends.length) return { at: [0, 0], text: "+", label: `Lead ${move}`, pick: () => play(move) };
    return ends.map(({ end, number, at }) => {
      const label = `Play ${chosen} on the ${move.endsWith("*") ? "double " : ""}${number}`;
      return { at, text: number, label, pick: () => play(move, end) };
    });
  });
}

/** Pick a tile up. A second click plays it if it has only one move, or else puts it back. */
function choose(tile) {
  if (tile === chosen) return playsOf(tile).length === 1 ? play(playsOf(tile)[0].move) : putBack();
  chosen = tile;
  show();
  focus(".target");
}

export function putBack() {
  const tile = chosen;
  if (!tile) return;
  chosen = null;
  show();
  focus(`#yours button[aria-label="${tile}"]`);
}

function play(move, end) {
  if ($("table").ariaBusy !== "true") send("POST", "/play", { move, end });
}

async function hint() {
  const request = latest;
  try {
    const answer = await call("GET", `games/${game.id}/hint?bot=${encodeURIComponent(adviser())}`);
    const opening = !game.scene.tiles.length;
    if (request === latest) showAdvice(`${adviser()} says`, { answer, opening });
  } catch (error) {
    showProblem(error);
  }
}

function focus(...selectors) {
  const found = selectors.map((selector) => document.querySelector(selector)).find(Boolean);
  found?.focus({ preventScroll: true });
}

$("hint").onclick = hint;
$("draw").onclick = () => play("draw");
$("pass").onclick = () => play("pass");
$("deal").onclick = () => send("POST", "/deal");
$("again").onclick = openSetup;
$("retry").onclick = resume;
$("pause").onclick = () => {
  paused = !paused;
  resume();
};
