// The menu and the keyboard.

import { call } from "./api.js";
import { $ } from "./dom.js";
import { putBack, recordPath, resume, start } from "./game.js";
import { closeReview, review } from "./review.js";
import { showProblem } from "./seats.js";
import { openSetup, prepareSetup } from "./setup.js";

const ARROWS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

$("new").onclick = openSetup;
$("open").onclick = () => $("file").click();
$("review").onclick = () => call("GET", recordPath()).then(review).catch(showProblem);
$("file").onchange = () => {
  const [file] = $("file").files;
  $("file").value = ""; // so that the same file can be opened again
  if (file) review(file).catch((error) => showProblem(new Error(`${file.name}: ${error.message}`)));
};

document.onkeydown = (event) => {
  const { key, target } = event;
  const typing = $("setup").open || target.matches("input, select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const shortcut = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (button) => button.offsetParent && button.ariaKeyShortcuts.toLowerCase() === key.toLowerCase(),
  );
  if (shortcut) shortcut.click();
  else if (key === "Escape") putBack();
  else if (key in ARROWS) moveFocus(ARROWS[key]);
  else return;
  event.preventDefault();
};

/** Among the ends while a tile waits for one, and otherwise among the playable tiles. */
function moveFocus(way) {
  const buttons = $("targets").children.length ? ".target" : "#yours button:enabled";
  const ring = [...document.querySelectorAll(buttons)];
  ring.at((ring.indexOf(document.activeElement) + way) % ring.length)?.focus();
}

prepareSetup((game) => {
  closeReview();
  start(game);
});
resume();
