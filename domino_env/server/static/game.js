// A live game. The server holds it, and the address holds its key, so a reload loses nothing.

import { call } from "./api.js";
import { showBoard } from "./board.js";
import { $, classes, html } from "./dom.js";
import { clearSeats, showAdvice, showNews, showProblem, showSeats } from "./seats.js";
import { adviser, pace } from "./settings.js";
import { openSetup } from "./setup.js";
import { standingTile } from "./tiles.js";

const BEATS_TO_COUNT = 5; // how long a watched round's hands stay on show
const STRAY_CLICK = 900; // milliseconds in which a click was meant for what went before the count

let game = null;
let chosen = null; // the tile that waits for an end
let suggested = null; // the move of the latest hint
let drawn = []; // the tiles that came from the boneyard this turn
let paused = false;
let failed = false;
let timer;
let latest = 0; // only the reply to the latest request is shown

/** Show the game that the address names, or else the form. */
export function resume() {
  if (game && location.hash !== `#${game.id}`) forget();
  if (location.hash.length > 1) return send("GET", "");
  forget();
  $("table").ariaBusy = false;
  openSetup();
}

/** Start a game in place of this one, unless that would end a match that the person wants. */
export async function deal(setup) {
  const playing = game && game.you !== null && game.waits_for !== "nobody";
  if (playing && !(await confirmEnding())) return false;
  const fresh = await call("POST", "games", setup);
  if (game) call("DELETE", `games/${game.id}`).catch(() => {}); // it would expire anyway
  forget();
  history.replaceState(null, "", `#${fresh.id}`);
  receive(fresh);
  return true;
}

/** Stop drawing and playing, so that something else can use the table. */
export function suspend() {
  clearTimeout(timer);
  latest += 1;
}

export const reviewOfGame = () => call("GET", `games/${game.id}/review`);

function forget() {
  suspend();
  [game, paused, failed] = [null, false, false];
  delete $("table").dataset.waitsFor;
  clearSeats();
  showActions();
  showBoard();
}

function confirmEnding() {
  $("warning").returnValue = "";
  $("warning").showModal();
  return new Promise((resolve) => {
    $("warning").onclose = () => resolve($("warning").returnValue === "abandon");
  });
}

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
      resume();
    }
  }
}

function receive(reply) {
  const before = game?.scene.round === reply.scene.round ? game : null;
  const handOf = ({ scene, you }) => scene.seats[you]?.hand ?? [];
  const added = before ? handOf(reply).filter((tile) => !handOf(before).includes(tile)) : [];
  drawn = added.length ? [...drawn, ...added] : [];
  [game, chosen, suggested, failed] = [reply, null, null, false];
  showProblem();
  showAdvice();
  show();
  if (before && !before.scene.counted && game.scene.counted) holdTheCount();
  const watched = game.you === null && game.waits_for === "deal";
  const automatic = !paused && (watched || game.waits_for === "bot");
  $("table").ariaBusy = automatic;
  if (automatic) {
    const goesOn = before?.scene.turn === game.scene.turn;
    const delay = pace() * (watched ? BEATS_TO_COUNT : goesOn ? 0.4 : 1);
    timer = setTimeout(() => send("POST", `/${game.waits_for}`), delay);
  } else if (game.you !== null) {
    focus("#yours .drawn:enabled", "#yours button:enabled", "#actions .primary:not([hidden])");
  }
}

function holdTheCount() {
  const buttons = $("count").querySelectorAll("button");
  buttons.forEach((button) => (button.disabled = true));
  setTimeout(() => buttons.forEach((button) => (button.disabled = false)), STRAY_CLICK);
}

function show() {
  const { scene, you, waits_for: waitsFor } = game;
  $("table").dataset.waitsFor = waitsFor;
  showSeats(scene, you ?? 0, waitsFor === "you" ? tileButton : undefined);
  showNews(scene.caption, [scene.duty, game.prompt].join(" ").trim());
  showActions();
  showBoard(scene, targets());
  $("headline").textContent = game.headline;
  $("clauses").replaceChildren(...game.clauses.map((clause) => html("li", {}, clause)));
}

function showActions() {
  const waitsFor = failed ? null : game?.waits_for;
  const isLegal = (move) => waitsFor && game.legal.some((option) => option.move === move);
  const offered = {
    hint: waitsFor === "you" && game.legal.length > 1,
    draw: isLegal("draw"),
    pass: isLegal("pass") && !game.chaining,
    stop: isLegal("pass") && game.chaining,
    count: waitsFor && game.scene.counted,
    deal: waitsFor === "deal",
    again: waitsFor === "nobody",
    pause: game?.you === null && waitsFor && waitsFor !== "nobody",
    retry: failed,
    review: game?.finished_rounds,
    download: game?.finished_rounds,
    rules: game,
  };
  for (const [id, isOffered] of Object.entries(offered)) $(id).hidden = !isOffered;
  // A turn that could go on should not look as if it ought to end.
  $("stop").classList.toggle("primary", game?.legal.length === 1);
  $("pause").textContent = paused ? "Go on" : "Pause";
  if (game) $("download").href = `api/games/${game.id}/record`;
}

const playsOf = (tile) => game.legal.filter((option) => option.tile && option.tile === tile);

function tileButton(tile) {
  const state = { disabled: !playsOf(tile).length, ariaPressed: tile === chosen, ariaLabel: tile };
  const className = classes({ drawn: drawn.includes(tile) });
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
  if ($("table").ariaBusy !== "true") send("POST", "/play", { move, end });
}

async function hint() {
  const [request, bot] = [latest, adviser(game.advisers)];
  const answer = await call("GET", `games/${game.id}/hint?bot=${encodeURIComponent(bot)}`);
  if (request !== latest) return;
  const optionOf = (move) => game.legal.find((option) => option.move === move);
  const chips = Object.entries(answer.probabilities).map(([move, chance]) => ({
    words: optionOf(move).words,
    figure: `${Math.round(100 * chance)}%`,
    best: move === answer.move,
  }));
  showAdvice(`${bot} says`, chips);
  [chosen, suggested] = [null, answer.move];
  choose(optionOf(answer.move).tile ?? "");
}

function focus(...selectors) {
  const found = selectors.map((selector) => document.querySelector(selector)).find(Boolean);
  found?.focus({ preventScroll: true });
  found?.closest(".hand") && found.scrollIntoView({ block: "nearest" });
}

$("hint").onclick = () => hint().catch(showProblem);
$("draw").onclick = () => play("draw");
$("pass").onclick = $("stop").onclick = () => play("pass");
$("deal").onclick = () => send("POST", "/deal");
$("again").onclick = () => {
  holdTheCount(); // or a double click would start two games
  deal(game.setup).catch(showProblem);
};
$("retry").onclick = resume;
$("pause").onclick = () => {
  paused = !paused;
  resume();
};
