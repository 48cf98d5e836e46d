// The heading, and the dialogs about the match on show: its rules, its log, and the matches that are kept.

import { addressOf } from "./address.js";
import { catalogue } from "./catalogue.js";
import { $, html } from "./dom.js";
import { forgetMatch, keptMatches } from "./match.js";
import { houseRulesOf, howToPlay, setting, usualRules, valueText } from "./rules.js";
import { scoreLine } from "./seats.js";
import { blankTold, dealTold, endingTold, matchTold, moveTold, roundsOf, scoreTold } from "./story.js";
import { listing, plural, sideOf } from "./words.js";

const NEAR_THE_END = 40; // pixels

let match = null;

/** Everything here is about `shown` from now on. It may be null. */
export function showMatch(shown) {
  match = shown;
  const title = match ? catalogue.presets[match.preset].title : "Dominoes";
  const house = match ? houseRulesOf(match.preset, match.rules) : [];
  document.title = $("title").textContent = title;
  const settings = html("span", { className: "wide" }, ` · ${house.map((name) => setting(name, match.rules)).join(" · ")}`);
  $("variant").replaceChildren(...(house.length ? [plural(house.length, "house rule"), settings] : []));
  $("heading").disabled = $("how").hidden = $("log").hidden = !match;
  $("download").hidden = $("review").hidden = !match?.record().rounds.length;
  if (match && $("moves").open) followLog();
}

function showRules() {
  const { preset, rules } = match;
  const [{ title, description }, usual] = [catalogue.presets[preset], usualRules(preset, rules.players)];
  const house = houseRulesOf(preset, rules);
  const item = (name) => html("li", {}, html("b", {}, setting(name, rules)), html("i", {}, `House rule. Usually: ${valueText(usual[name])}`));
  const usualSentences = howToPlay(usual).flatMap(([, sentences]) => sentences);
  const marked = (text) => [usualSentences.includes(text) ? text : html("mark", {}, text), " "];
  const section = ([topic, sentences]) => [html("h3", {}, topic), html("p", {}, ...sentences.flatMap(marked))];
  $("rules-title").textContent = `How to play ${title}`;
  $("gist").textContent = house.length ? "" : description; // which house rules may belie
  $("departures").replaceChildren(...house.map(item));
  $("clauses").replaceChildren(...howToPlay(rules).flatMap(section));
  open("rules");
}

/** The latest move stays in view, unless the person has scrolled back to read. */
function followLog() {
  const { scrollTop, scrollHeight, clientHeight } = $("moves");
  fillLog();
  $("moves").scrollTop = scrollHeight - scrollTop - clientHeight < NEAR_THE_END ? $("moves").scrollHeight : scrollTop;
}

function fillLog() {
  const count = match.given ?? match.shown + 1;
  const rounds = roundsOf(match.game.events(match.you ?? 0)).slice(0, count);
  const scoresOf = ({ scores }) => scores.map((score) => scoreLine(scoreTold(match, score), "p"));
  const entry = (move, _, moves) => {
    const end = move.round_end && `${endingTold(match, move)} ${blankTold(match, move.round_end)}`;
    const verdict = move.match_end ? html("p", {}, matchTold(match, move.match_end)) : "";
    return html("li", {}, moveTold(match, moves, move, match.you), end ? html("p", {}, end) : "", ...scoresOf(move), verdict);
  };
  const section = ({ deal, moves }, round) => [
    html("h3", {}, `Round ${match.numberOf(round)}`),
    html("p", {}, dealTold(match, deal)),
    ...scoresOf(deal),
    html("ol", {}, ...moves.map(entry)),
  ];
  $("entries").replaceChildren(...rounds.flatMap(section));
}

/** Who a kept match is against, or who is watched in it. */
function rivalsOf({ seats, record }) {
  const sideOfYou = seats.includes(null) ? sideOf(record.rules, seats.indexOf(null)) : null;
  const rivals = new Set(seats.filter((_, seat) => sideOf(record.rules, seat) !== sideOfYou));
  return `${sideOfYou === null ? "played by" : "against"} ${listing([...rivals])}`;
}

function fillMatches() {
  const entry = (kept) => {
    const { id, preset, file, scores, over, updated } = kept;
    const when = new Date(updated).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    const name = file ?? `${catalogue.presets[preset].title} ${rivalsOf(kept)}`;
    const about = html("small", {}, `${over ? "Finished" : "Unfinished"}, ${scores.join(" to ")} · ${when}`);
    const link = html("a", { className: "button", href: addressOf({ match: id }), onclick: () => $("menu").close() }, name, about);
    const drop = () => {
      if (!over && !confirm(`Forget this unfinished match of ${name} for good?`)) return;
      forgetMatch(id);
      fillMatches();
    };
    return html("li", {}, link, html("button", { type: "button", ariaLabel: `Forget ${name}`, onclick: drop }, "Forget"));
  };
  const others = keptMatches().filter(({ id }) => id !== match?.id);
  $("kept").replaceChildren(...others.map(entry));
  $("matches").hidden = !others.length;
}

function download() {
  const href = URL.createObjectURL(new Blob([JSON.stringify(match.record())], { type: "application/json" }));
  html("a", { href, download: match.file ?? `${match.preset}.json` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function open(id) {
  $("menu").close();
  $(id).showModal();
  $(id).scrollTop = id === "moves" ? $(id).scrollHeight : 0;
}

$("heading").onclick = $("how").onclick = showRules;
$("download").onclick = download;
$("log").onclick = () => {
  fillLog();
  open("moves");
};
$("more").onclick = () => {
  fillMatches();
  open("menu");
};
