// The heading, and the dialogs about the match on show: its rules, its log, and the matches that are kept.

import { addressOf } from "./address.js";
import { catalogue } from "./catalogue.js";
import { $, classes, html } from "./dom.js";
import { forgetMatch, keptMatches } from "./match.js";
import { clauses, houseRulesOf, setting } from "./rules.js";
import { scoreLine } from "./seats.js";
import { blankTold, dealTold, endingTold, matchTold, moveTold, roundsOf, scoreTold } from "./story.js";
import { plural } from "./words.js";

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
  if (match && $("moves").open) fillLog();
}

function showRules() {
  const { title, description, family } = catalogue.presets[match.preset];
  const item = ({ setting: text, usual, meaning }) => {
    const mark = usual === null ? "" : html("i", {}, `House rule. Usually: ${usual}`);
    return html("li", { className: classes({ changed: usual !== null }) }, html("b", {}, text), mark, html("small", {}, meaning));
  };
  const isUsual = !houseRulesOf(match.preset, match.rules).length;
  $("rules-title").textContent = `How to play ${title}`;
  $("gist").textContent = `${description} ${catalogue.families[family]}${isUsual ? "" : " That is the usual game: this one has house rules."}`;
  $("clauses").replaceChildren(...clauses(match.preset, match.rules).map(item));
  open("rules");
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
  const section = ({ deal, moves }) => [
    html("h3", {}, `Round ${deal.round + 1}`),
    html("p", {}, dealTold(match, deal)),
    ...scoresOf(deal),
    html("ol", {}, ...moves.map(entry)),
  ];
  $("entries").replaceChildren(...rounds.flatMap(section));
}

function fillMatches() {
  const entry = ({ id, preset, file, scores, over, updated }) => {
    const when = new Date(updated).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    const name = file ?? catalogue.presets[preset].title;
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
