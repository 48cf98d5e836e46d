// Everything round the felt: the seats, the news and a bot's opinion.

import { $, classes, html } from "./dom.js";
import { standingTile } from "./tiles.js";

const MANY_TILES = 12;

/** Show a scene with seat `near` at the bottom. `holder` may wrap each of that seat's tiles. */
export function showSeats(scene, near, holder) {
  const count = scene.seats.length;
  const others = Array.from({ length: count - 1 }, (_, place) => (near + 1 + place) % count);
  const isPartner = (seat) => scene.teams && seat % 2 === near % 2;
  $("others").replaceChildren(...others.map((seat) => drawSeat(scene, seat, isPartner(seat))));
  $("yours").replaceChildren(drawSeat(scene, near, false, holder));
  const target = scene.target ? `First to ${scene.target}` : "Single round";
  $("facts").textContent = `Round ${scene.round}  ·  ${target}  ·  Boneyard ${scene.boneyard}`;
  if ($("caption").textContent !== scene.caption) $("caption").textContent = scene.caption;
  $("bar").classList.toggle("counted", Boolean(scene.result));
}

function drawSeat(scene, seat, isPartner, holder = standingTile) {
  const { name, score, did, size, hand, pips } = scene.seats[seat];
  const won = scene.result?.winner === seat;
  const count = `${size ? `${pips} pips left` : "out"}${won ? `, +${scene.result.award}` : ""}`;
  const tiles = hand?.map(holder) ?? Array.from({ length: size }, () => standingTile());
  const look = classes({ hand: true, "face-up": hand, many: size > MANY_TILES });
  return html(
    "div",
    { className: classes({ seat: true, "on-turn": scene.turn === seat, won }) },
    html(
      "div",
      { className: "who" },
      html("span", { className: "score", title: "Points" }, score),
      html("span", { className: "name", title: name }, isPartner ? `Partner: ${name}` : name),
      html("span", { className: "did" }, scene.result ? count : did),
    ),
    html("div", { className: look, role: "group", ariaLabel: `${size} tiles` }, ...tiles),
  );
}

/** Show a bot's `answer` after `title`, or hide the strip if there is no title. */
export function showAdvice(title, { answer, played, opening } = {}) {
  const chances = Object.entries(answer?.probabilities ?? {}).map(([move, chance]) => {
    const chip = html(
      "span",
      { className: classes({ chance: true, best: move === answer.move }) },
      opening ? move : inWords(move),
      html("b", {}, `${Math.round(100 * chance)}%`),
      move === played ? html("i", {}, "played") : "",
    );
    chip.style.setProperty("--chance", `${100 * chance}%`);
    return chip;
  });
  $("advice").replaceChildren(html("span", {}, title ?? ""), ...chances);
  $("advice").hidden = !title;
}

function inWords(move) {
  const [, matched, open, onDouble] = move.match(/^(\d+)-(\d+)(\*?)/) ?? [];
  if (!matched) return move;
  const tile = `${Math.max(matched, open)}-${Math.min(matched, open)}`;
  return `${tile} on the ${onDouble ? "double " : ""}${matched}`;
}

export function showProblem(error) {
  $("problem").textContent = error?.message ?? "";
}
