// What the person may do, and why they must draw or pass. The reasons are the game's own.

import { isChaining, isFirstTurn } from "./scene.js";

const NO_DRAW = {
  no_drawing: "this game has no drawing",
  no_boneyard: "the boneyard is empty",
  only_reserve: "the rest of the boneyard is never drawn",
  draw_limit: "you may draw no more this turn",
};

/** `legal` are the options of the person, who is on turn in `game`. */
export function promptOf(scene, game, legal) {
  const { rules, layout, you } = scene;
  const [canPlay, canDraw] = [legal.some(({ tile }) => tile), legal.some(({ move }) => move === "draw")];
  if (!layout.tiles.length) {
    if (rules.layout === "cross") return "Lead a double.";
    if (legal.length === game.hand(you).length) return "Lead any tile.";
    const [high, low] = legal[0].tile.split("-");
    return `You must lead the ${high === low ? "highest double" : "heaviest tile"}, ${legal[0].tile}.`;
  }
  if (isChaining(scene)) return canPlay ? "Add to your train, or end your turn." : "No more fits: end your turn.";
  if (canPlay && isFirstTurn(scene)) return "Only your own train is open in a first turn: lay as long a chain as you like.";
  if (canPlay) return canDraw ? "Play a tile, or draw." : "Play a tile.";
  const due = layout.ends.find((end) => end.due);
  const open = isFirstTurn(scene) ? " your own train" : rules.layout === "trains" ? " a train that is open to you" : "";
  const stuck = due ? `You hold no ${due.number}` : `Nothing fits${open}`;
  if (canDraw) return `${stuck}, so you must draw.`;
  const marks = rules.layout === "trains" && !scene.marked.includes(you) ? " That marks your train, and opens it to all." : "";
  return `${stuck} and ${whyNoDraw(game)}, so you must pass.${marks}`;
}

function whyNoDraw(game) {
  try {
    game.copy().play("draw");
  } catch ({ code }) {
    return NO_DRAW[code];
  }
}
