// Showing what the address names.

import { addressOf, go, place } from "./address.js";
import { showBoard } from "./board.js";
import { prepare } from "./bots.js";
import { catalogue } from "./catalogue.js";
import { keepTheSite } from "./copies.js";
import { $ } from "./dom.js";
import "./input.js";
import { Match, dropOldMatches, isKeptAs, keptMatches } from "./match.js";
import { showMatch } from "./menu.js";
import { holdTheCount, keep, resume, suspend } from "./play.js";
import { clearProblems, showProblem } from "./problems.js";
import { closeReview, isReviewing, openReview } from "./review.js";
import { inPlayersWords } from "./rules.js";
import { clearSeats } from "./seats.js";
import { drafted, openSetup, prepareSetup } from "./setup.js";
import { onStored } from "./storage.js";

const LARGEST_RECORD = 2 * 2 ** 20;

const unkept = new Map(); // every match of this visit, for a browser that stores nothing
let match = null;

function showPlace() {
  const wanted = place();
  const latest = wanted.match ?? keptMatches().find(({ file }) => !file)?.id;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  suspend();
  if (!latest) return showEmptyTable();
  try {
    if (latest !== match?.id) match = find(latest);
  } catch ({ message }) {
    return showEmptyTable(message);
  }
  if (!wanted.match) history.replaceState(null, "", addressOf({ match: latest }));
  if (match.file || (wanted.round && match.record().rounds.length)) return openReview(match, wanted);
  closeReview();
  resume(match);
}

function find(id) {
  try {
    return Match.open(id);
  } catch (error) {
    if (!unkept.has(id)) throw error;
    return unkept.get(id);
  }
}

function showEmptyTable(reason) {
  match = null;
  closeReview();
  showMatch(null);
  clearSeats();
  showBoard();
  $("table").ariaBusy = false;
  openSetup(reason);
}

function begin(fresh) {
  dropOldMatches();
  keep(fresh);
  unkept.set(fresh.id, fresh);
  clearProblems("record");
  go({ match: fresh.id });
}

/** Deal a match, and get its bots ready. A refusal is in a player's words. */
async function deal(setup) {
  let fresh;
  try {
    fresh = Match.deal(setup);
  } catch (error) {
    throw error.name === "InvalidRules" ? new Error(inPlayersWords(error.message)) : error;
  }
  for (const bot of new Set(setup.seats.filter(Boolean))) {
    if (await prepare(bot, fresh.game.position(fresh.game.turn))) continue;
    throw new Error(`${bot} was not made for these rules. Change the house rules, or choose another bot.`);
  }
  begin(fresh);
}

async function openRecord(file) {
  if (file.size > LARGEST_RECORD) throw new Error("it is larger than the limit of 2 MB");
  // Unlike `file.text()`, this reads UTF-16 too.
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    Object.assign(reader, { onload: resolve, onerror: () => reject(reader.error) }).readAsText(file);
  });
  begin(Match.fromFile(file.name, JSON.parse(reader.result)));
}

$("new").onclick = () => openSetup();
$("review").onclick = $("learn").onclick = () => {
  const last = match.record().rounds.length;
  go(match.game.over ? { match: match.id, round: 1 } : { match: match.id, round: last, scope: last });
};
$("close").onclick = () => go(match.file ? { table: "" } : { match: match.id });
$("again").onclick = () => {
  holdTheCount(); // or it could start a second match while the first one's bots are fetched
  deal(match).catch(({ message }) => showProblem("bot", message));
};
$("open").onclick = () => $("file").click();
$("file").onchange = () => {
  const [file] = $("file").files;
  $("file").value = ""; // so that the same file can be opened again
  $("menu").close();
  if (file) openRecord(file).catch(({ message }) => showProblem("record", `${file.name} is not a record that can be shown: ${message}`));
};
addEventListener("hashchange", showPlace);
onStored((name) => {
  if (!isKeptAs(match, name)) return;
  match = Match.open(match.id); // another tab has moved
  if (!isReviewing()) resume(match);
});

prepareSetup(deal);
showPlace();
// The first opponent is fetched while the person reads the form.
const { rules, seats } = drafted();
const isNeeded = !match && !catalogue.served.includes(seats.at(-1));
Promise.resolve(isNeeded && prepare(seats.at(-1), { rules })).then(() => keepTheSite(keptMatches().length > 0));
