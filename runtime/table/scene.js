// All that the table shows of a game at one moment. It holds no hand that is face down.

import { added, blankTold, endingTold, endsChain, matchTold, moveTold, roundsOf, scoreTold } from "./story.js";
import { YOU, listing, partsOf, playWords, plural, sideName, sideOf, trainName, trainOf } from "./words.js";

const MORE = ["", "one more tile", "two more tiles", "three more tiles", "four tiles"];

/** The `round` of `game`, which is some moment of `match`, for the person in seat `you`. */
export function sceneOf(match, game, round, you, showsAll = false) {
  const { rules, names } = match;
  const { moves } = roundsOf(game.events(you ?? 0))[round];
  const last = moves.at(-1);
  const end = last?.round_end;
  const layout = game.layout(round, match.aims[round] ?? {});
  const scene = { rules, names, you, round, number: match.numberOf(round), moves, layout, counted: Boolean(end) };
  Object.assign(scene, { turn: end ? null : game.turn, marked: end ? [] : game.marked });
  const won = (seat) => (last?.match_end ? game.winner === sideOf(rules, seat) : end?.winner === seat);
  const seats = names.map((name, seat) => ({
    name,
    score: game.scores[sideOf(rules, seat)],
    change: pointsOf(newScores(scene).filter(({ side }) => side === sideOf(rules, seat))),
    did: end ? heldBy(end, seat) : latestTurn(scene, seat),
    size: end ? end.hands[seat].length : game.handSizes[seat],
    hand: end ? end.hands[seat] : showsAll || seat === you ? game.hand(seat) : null,
    won: won(seat),
  }));
  return Object.assign(scene, {
    seats,
    facts: factsOf(scene, game),
    sum: rules.fives && layout.tiles.length ? sumOf(layout.ends) : null,
    caption: end ? outcome(scene, game) : caption(scene),
    duty: duty(scene),
    headline: end ? headline(scene) : "",
    reckoning: end ? reckoning(scene) : [],
  });
}

/** A move of the seat on turn: its `words`, any `tile`, and the ids of the `ends` that it may cover. */
export function optionOf(scene, move) {
  const { tile, matched, suffix } = partsOf(move);
  if (!tile) return { move, words: move === "pass" && isChaining(scene) ? "end the turn" : move, ends: [] };
  const ends = scene.layout.ends.filter((end) => end.open && end.number === matched && end.suffix === suffix);
  return { move, tile, words: playWords(scene, move, !scene.layout.tiles.length), ends: ends.map(({ id }) => id) };
}

/** Whether the seat on turn may lay a chain, because it has yet to end its first turn. */
export const isFirstTurn = ({ rules, moves, turn }) =>
  rules.first_turn === "chain" && !moves.some(({ type, seat }) => type === "pass" && seat === turn);

export const isChaining = (scene) => isFirstTurn(scene) && scene.moves.at(-1)?.type === "play";

const pointsOf = (scores) => scores.reduce((sum, { points }) => sum + points, 0);
const heldBy = ({ hands, pips }, seat) => (hands[seat].length ? plural(pips[seat], "pip") : "went out");

/** The last move's scores, after any pass bonus that the person would otherwise miss. One is news for a
 * whole lap of the table, though its winner plays again at once, and it is part of the round's count. */
function newScores({ rules, moves, counted }) {
  const earlier = moves.slice(counted ? 0 : -1 - rules.players, -1).flatMap(({ scores }) => scores);
  return [...earlier.filter(({ reason }) => reason === "pass_bonus"), ...(moves.at(-1)?.scores ?? [])];
}

function factsOf({ rules, number, counted }, game) {
  const byRounds = rules.finish === "rounds" && rules.target > 0;
  const planned = number <= rules.target ? ` of ${rules.target}` : ", to break the tie";
  const lowest = rules.count === "penalty";
  const aim = rules.finish === "exact" ? "Exactly" : lowest ? "Ends at" : "Target";
  return [
    `Round ${number}${byRounds ? planned : ""}`,
    !counted && rules.draw !== "none" && `Boneyard ${game.boneyard}`,
    rules.target && !byRounds && `${aim} ${rules.target}`,
    lowest && "Lowest score wins",
  ].filter(Boolean);
}

/** The `total` of the ends, and the `terms` that lead up to it, as in "4×2 + 2 = ". */
function sumOf(ends) {
  const counting = ends.filter(({ counts }) => counts);
  const total = counting.reduce((sum, { counts }) => sum + counts, 0);
  const terms = counting.map(({ number, counts }) => (counts === number ? number : `${number}×2`));
  return { total, terms: String(added(terms, total)).replace(/\d+$/, "") };
}

function duty(scene) {
  const due = scene.layout.ends.filter((end) => end.due);
  if (!due.length) return "";
  const [double, train] = [`${due[0].number}-${due[0].number}`, trainOf(due[0].suffix)];
  if (train !== null) return `The ${double} on ${trainName(scene, train)} must be covered.`;
  return `The ${double} must be covered with ${MORE[due.length]}.`;
}

function caption(scene) {
  const { names, turn, moves, rules, you } = scene;
  const verb = moves.length || rules.engine ? ["turn", "move"] : ["lead", "lead"];
  const next = names[turn] === YOU ? `Your ${verb[0]}.` : `${names[turn]} to ${verb[1]}.`;
  const last = moves.at(-1);
  if (!last) return next;
  const told = (scores) => scores.map((score) => scoreTold(scene, score).reason);
  const earlier = newScores(scene).filter((score) => !last.scores.includes(score));
  return [...told(earlier), moveTold(scene, moves, last, you), ...told(last.scores), next].join(" ");
}

function outcome(scene, game) {
  const { rules, number, moves } = scene;
  const last = moves.at(-1);
  const reached = rules.finish === "rounds" ? number : Math.max(...game.scores);
  const overtime = rules.target > 0 && reached >= rules.target ? " First place is shared, so there is another round." : "";
  return endingTold(scene, last) + (last.match_end ? ` ${matchTold(scene, last.match_end)}` : overtime);
}

function headline(scene) {
  const { round_end: end, match_end: verdict } = scene.moves.at(-1);
  const side = verdict ? verdict.winner : end.winner === null ? null : sideOf(scene.rules, end.winner);
  return `${side === null ? "Nobody" : sideName(scene, side)} won the ${verdict ? "match" : "round"}`;
}

function reckoning(scene) {
  const blank = blankTold(scene, scene.moves.at(-1).round_end);
  return [...(blank ? [{ reason: blank, sum: "" }] : []), ...newScores(scene).map((score) => scoreTold(scene, score))];
}

/** What a seat last did, as in "drew 2 and played 6-4 for 10". */
function latestTurn(scene, seat) {
  const { moves } = scene;
  const until = moves.findLastIndex((move) => move.seat === seat) + 1;
  const turn = moves.slice(moves.slice(0, until).findLastIndex((move) => move.seat !== seat) + 1, until);
  const runs = [];
  for (const move of turn) runs.at(-1)?.[0].type === move.type ? runs.at(-1).push(move) : runs.push([move]);
  return listing(runs.flatMap((run) => deedOf(scene, run)));
}

function deedOf(scene, run) {
  const last = run.at(-1);
  if (last.type === "draw") return `drew ${run.length}`;
  if (last.type === "pass") return endsChain(scene, scene.moves, last) ? [] : last.mark ? "passed, so marked" : "passed";
  if (last.type === "misplay") return `misplayed ${last.tile}`;
  const tiles = run.length > 2 ? `${run.length} tiles` : listing(run.map(({ tile }) => tile));
  const [score] = last.scores;
  const gain = !score ? "" : score.overshoot ? `, but ${score.overshoot} is too many` : ` for ${score.points}`;
  return `played ${tiles}${gain}${run.some(({ unmark }) => unmark) ? ", so unmarked" : ""}`;
}
