// Everything round the felt: the seats, the news and a bot's opinion.

import { $, classes, html } from "./dom.js";
import { standingTile } from "./tiles.js";

const MANY_TILES = 16;
const BACKS_SHOWN = 8;

/** Show a scene with seat `near` at the bottom. `holder` may wrap each of that seat's tiles. */
export function showSeats(scene, near, holder = standingTile) {
  const count = scene.seats.length;
  const others = Array.from({ length: count - 1 }, (_, place) => (near + 1 + place) % count);
  const isPartner = (seat) => scene.teams && seat % 2 === near % 2;
  const otherSeat = (seat) => drawSeat(scene, seat, isPartner(seat), standingTile);
  const scrolled = $("yours").querySelector(".hand")?.scrollTop;
  $("others").replaceChildren(...others.map(otherSeat));
  $("yours").replaceChildren(drawSeat(scene, near, false, holder));
  $("yours").querySelector(".hand").scrollTop = scrolled;
  $("table").classList.toggle("crowd", count > 4);
  $("table").classList.toggle("big-set", scene.max_pip > 6);
  $("bar").classList.toggle("counted", scene.counted);
  $("title").textContent = scene.game;
}

export function clearSeats() {
  for (const id of ["others", "yours"]) $(id).replaceChildren();
  $("title").textContent = "Dominoes";
  showNews("", "");
  showAdvice();
}

function drawSeat(scene, seat, isPartner, holder) {
  const { name, score, change, did, size, hand, won, marked } = scene.seats[seat];
  const backs = Array.from({ length: Math.min(size, BACKS_SHOWN) }, () => standingTile());
  const tiles = hand?.map(holder) ?? [...backs, html("b", {}, size)];
  const look = classes({ hand: true, "face-up": hand, many: size > MANY_TILES });
  const gained = change ? `${change > 0 ? "+" : "−"}${Math.abs(change)}` : "";
  return html(
    "div",
    { className: classes({ seat: true, "on-turn": scene.turn === seat, won, marked }) },
    html("span", { className: "name" }, name, isPartner ? html("i", {}, "partner") : ""),
    html(
      "span",
      { className: "tally", title: "Points" },
      html("span", { className: classes({ change: true, bad: scene.lowest_wins || change < 0 }) }, gained),
      html("span", { className: "score" }, score),
    ),
    html("span", { className: "did" }, did),
    html("div", { className: look, role: "group", ariaLabel: `${size} tiles` }, ...tiles),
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

export function showProblem(error) {
  $("problem").textContent = error?.message ?? "";
}
