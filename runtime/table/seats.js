// Everything round the felt: the seats, the news and a bot's opinion.

import { $, classes, html } from "./dom.js";
import { standingTile } from "./tiles.js";
import { YOU, plural, sideName, sideOf, signed, within } from "./words.js";

const MANY_TILES = 16;
const BACKS_SHOWN = 8;
const TILES_IN_A_ROW = 8; // on a phone

/** Show a scene with seat `near` at the bottom. `holder` may wrap each of that seat's tiles. */
export function showSeats(scene, near, holder = (tile) => html("span", {}, standingTile(tile))) {
  const count = scene.seats.length;
  const others = Array.from({ length: count - 1 }, (_, place) => (near + 1 + place) % count);
  $("others").replaceChildren(...others.map((seat) => drawSeat(scene, seat, standingTile)));
  $("yours").replaceChildren(drawSeat(scene, near, holder));
  $("yours").dataset.rows = Math.min(Math.ceil(scene.seats[near].size / TILES_IN_A_ROW), 4);
  $("table").className = classes({ crowd: count > 4, "big-set": scene.rules.max_pip > 6, counted: scene.counted });
  $("count").hidden = !scene.counted;
  $("headline").textContent = scene.headline;
  $("reckoning").replaceChildren(...scene.reckoning.map((score) => scoreLine(score, "li")));
}

export function clearSeats() {
  for (const id of ["others", "yours"]) $(id).replaceChildren();
  $("count").hidden = true;
  showNews("", "");
  showAdvice();
}

export const scoreLine = ({ reason, sum }, tag) => html(tag, { className: "scoring" }, html("span", {}, reason), html("b", {}, sum));

/** A seat's team, by the name that the sentences give it. The person's own is plain from the partner. */
function teamOf(scene, seat) {
  if (!scene.rules.teams) return "";
  if (!scene.names.includes(YOU)) return within(sideName(scene, sideOf(scene.rules, seat)));
  return scene.names[seat ^ 2] === YOU ? "partner" : "";
}

function drawSeat(scene, seat, holder) {
  const tag = teamOf(scene, seat);
  const { name, score, change, did, size, hand, won } = scene.seats[seat];
  const backs = Array.from({ length: Math.min(size, BACKS_SHOWN) }, () => standingTile());
  const tiles = hand?.map((tile) => holder(tile)) ?? [...backs, html("b", {}, size)];
  const look = classes({ hand: true, "face-up": hand, many: size > MANY_TILES });
  const isBad = scene.rules.count === "penalty" || change < 0;
  return html(
    "div",
    { className: classes({ seat: true, "on-turn": scene.turn === seat, won, marked: scene.marked.includes(seat) }) },
    html("span", { className: "name" }, name, tag && html("i", { className: classes({ rival: seat % 2 }) }, tag)),
    html(
      "span",
      { className: "tally", title: "Points" },
      html("span", { className: classes({ change: true, bad: isBad }) }, change ? signed(change) : ""),
      html("span", { className: "score" }, score),
    ),
    html("span", { className: "did" }, did),
    html("div", { className: look, role: "group", ariaLabel: plural(size, "tile") }, ...tiles),
  );
}

/** Text that has not changed is left alone, or a screen reader would say it again. */
export function showNews(caption, prompt) {
  for (const [id, text] of Object.entries({ caption, prompt })) {
    if ($(id).textContent !== text) $(id).textContent = text;
  }
}

/** Show `title` and then a chip for each of `moves`, or hide the strip if there is no title. */
export function showAdvice(title, moves = []) {
  const chips = moves.map(({ words, figure, best, played, wrong }) =>
    html(
      "span",
      { className: classes({ chip: true, best, played, wrong }) },
      words,
      html("b", {}, figure),
      played ? html("i", {}, "played") : "",
    ),
  );
  $("advice").replaceChildren(html("span", {}, title ?? ""), ...chips);
  $("advice").hidden = !title;
}
