// The menu, the address and the keyboard.

import { call } from "./api.js";
import { $ } from "./dom.js";
import { deal, putBack, resume, reviewOfGame, suspend } from "./game.js";
import { closeReview, isReviewing, openReview } from "./review.js";
import { showProblem } from "./seats.js";
import { openSetup, prepareSetup } from "./setup.js";

const ARROWS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

function review(match) {
  suspend();
  openReview(match);
}

function backToTheGame() {
  closeReview();
  $("setup").close();
  resume();
}

$("new").onclick = openSetup;
$("more").onclick = () => $("menu").showModal();
$("review").onclick = $("learn").onclick = () => reviewOfGame().then(review).catch(showProblem);
$("close").onclick = onhashchange = backToTheGame;
$("open").onclick = () => $("file").click();
$("file").onchange = () => {
  const [file] = $("file").files;
  $("file").value = ""; // so that the same file can be opened again
  $("menu").close();
  const blame = (error) => showProblem(new Error(`${file.name}: ${error.message}`));
  if (file) call("POST", "review", file).then(review).catch(blame);
};

document.onkeydown = (event) => {
  const { key, target } = event;
  const typing = document.querySelector("dialog[open]") || target.matches("input, select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const hasKey = (button) => button.ariaKeyShortcuts.toLowerCase().split(" ").includes(key.toLowerCase());
  const shortcut = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (button) => button.offsetParent && hasKey(button),
  );
  if (shortcut) shortcut.click();
  else if (isReviewing()) return;
  else if (key === "Escape") putBack();
  else if (key in ARROWS) moveFocus(ARROWS[key]);
  else return;
  event.preventDefault();
};

/** Among the ends while a tile waits for one, and otherwise among the playable tiles. */
function moveFocus(way) {
  const buttons = document.querySelector(".target") ? ".target" : "#yours button:enabled";
  const ring = [...document.querySelectorAll(buttons)];
  ring.at((ring.indexOf(document.activeElement) + way) % ring.length)?.focus();
}

prepareSetup(async (setup) => {
  if (await deal(setup)) closeReview();
});
resume();
