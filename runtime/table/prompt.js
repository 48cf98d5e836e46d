// What the person may do, and why they must draw or pass. The reasons are the game's own.

import { isChaining, isFirstTurn } from "./scene.js";
import { say } from "./words.js";

/** `legal` are the options of the person, who is on turn in `game`. */
export function promptOf(scene, game, legal) {
  const { rules, layout, you } = scene;
  const [canPlay, canDraw] = [legal.some(({ tile }) => tile), legal.some(({ move }) => move === "draw")];
  if (!layout.tiles.length) {
    if (rules.layout === "cross") return say("lead_double");
    if (legal.length === game.hand(you).length) return say("lead_any");
    const [high, low] = legal[0].tile.split("-");
    return say(high === low ? "lead_highest" : "lead_heaviest", legal[0]);
  }
  if (isChaining(scene)) return say(canPlay ? "chain_on" : "chain_done");
  if (canPlay) return say(isFirstTurn(scene) ? "begin_chain" : canDraw ? "play_or_draw" : "play");
  const [due, onTrains] = [layout.ends.find((end) => end.due), rules.layout === "trains"];
  const stuck = due ? say("lacks", due) : say(isFirstTurn(scene) ? "no_fit_on_own" : onTrains ? "no_fit_on_trains" : "no_fit");
  if (canDraw) return say("must_draw", { stuck });
  const told = say("must_pass", { stuck, why: say(whyNoDraw(game)) });
  return onTrains && !scene.marked.includes(you) ? `${told} ${say("marks")}` : told;
}

function whyNoDraw(game) {
  try {
    game.copy().play("draw");
  } catch ({ code }) {
    return code;
  }
}
