// Keys and taps. A held key makes one move, and a double tap presses one button.

import { putBack } from "./play.js";
import { isReviewing } from "./review.js";

const ARROWS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
const REPEATING = [...Object.keys(ARROWS), "+", "=", "-", "Tab"];
const TAPPED_TWICE = "#yours *, #zoom *, #steps *"; // on purpose
const DOUBLE_TAP = 500; // milliseconds
const FINGER = 30; // pixels

let lastTap = null;

/** Among the ends while a tile waits for one, and otherwise among the playable tiles. */
function moveFocus(way) {
  const buttons = document.querySelector(".target") ? ".target" : "#yours button:enabled";
  const ring = [...document.querySelectorAll(buttons)];
  ring.at((ring.indexOf(document.activeElement) + way) % ring.length)?.focus();
}

document.onkeydown = (event) => {
  const { key, target } = event;
  const typing = document.querySelector("dialog[open]") || target.matches("input, select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const hasKey = (button) => button.ariaKeyShortcuts.toLowerCase().split(" ").includes(key.toLowerCase());
  const shortcut = [...document.querySelectorAll("[aria-keyshortcuts]")].find((button) => button.offsetParent && hasKey(button));
  if (event.repeat && !REPEATING.includes(key)) {
    if (!shortcut && key !== "Enter") return;
  } else if (shortcut) shortcut.click();
  else if (isReviewing()) return;
  else if (key === "Escape") putBack();
  else if (key in ARROWS) moveFocus(ARROWS[key]);
  else return;
  event.preventDefault();
};

/** A button may bring another under the finger, so the second half of a double tap goes nowhere. */
function dropSecondTap(event) {
  const { detail, timeStamp, clientX: x, clientY: y, target } = event;
  if (!detail) return; // a key pressed it
  if (lastTap && timeStamp - lastTap.timeStamp < DOUBLE_TAP && Math.hypot(x - lastTap.x, y - lastTap.y) < FINGER) {
    event.stopPropagation();
    event.preventDefault();
  } else lastTap = target.closest("button, a") && !target.matches(TAPPED_TWICE) ? { timeStamp, x, y } : null;
}

addEventListener("click", dropSecondTap, true);
