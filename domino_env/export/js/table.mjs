// The public side of a round, and the moves that it allows. This mirrors domino_env/_core.
// A tile is [high, low]. A move is "draw", "pass" or {matched, leftOpen, onDouble, misplay}.

export const DOUBLES_RANK = 1000;

export const range = (count) => Array.from({ length: count }, (_, index) => index);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const tileCount = (rules) => ((rules.max_pip + 1) * (rules.max_pip + 2)) / 2;

/** Orders tiles for the lead: doubles first, then by weight, then by the higher half. */
const rank = (a, b) => (a === b ? DOUBLES_RANK + 1 + a : (a + b) * 16 + Math.max(a, b));

/** A set of tiles as a grid, with 1 at both [a][b] and [b][a] for each tile. */
export function gridOf(tiles, numbers) {
  const grid = range(numbers).map(() => Array(numbers).fill(0));
  for (const [a, b] of tiles) grid[a][b] = grid[b][a] = 1;
  return grid;
}

export function textOf(move) {
  if (typeof move === "string") return move;
  return `${move.matched}-${move.leftOpen}${move.onDouble ? "*" : ""}`;
}

export class Table {
  moves = 0;
  opening = [];
  duty = 0; // the double whose sides must be covered first
  dutySides = 0;
  spinner = -1;
  tipsOpen = false;
  misplayed = new Set(); // the seats that have misplayed since the last tile
  leadRank = 2 * DOUBLES_RANK; // the lead may have ruled out tiles that rank above this

  constructor(rules, leader, due, ledByHighest) {
    const numbers = rules.max_pip + 1;
    const zeros = () => Array(numbers).fill(0);
    Object.assign(this, { rules, numbers, leader, ledByHighest, turn: leader });
    this.boneyard = tileCount(rules) - rules.players * rules.hand_size;
    this.actionCount = numbers ** 2 * (rules.layout === "spinner" ? 2 : 1) + 2;
    this.placed = gridOf([], numbers);
    this.ends = zeros();
    this.doubleEnds = zeros(); // free sides or tips, in a spinner game
    this.seats = range(rules.players).map(() => ({
      tiles: rules.hand_size,
      drew: 0,
      passed: false,
      lastPlay: null,
      matched: zeros(),
      leftOpen: zeros(),
      // How many of its tiles could carry each number, and last, could rank above the lead.
      mayHold: Array(numbers + 1).fill(rules.hand_size),
    }));
    for (let seat = due; seat !== leader; seat = (seat + 1) % rules.players) {
      this.leadRank = DOUBLES_RANK;
      this.seats[seat].mayHold[numbers] = 0;
    }
  }

  /** Whether a plain end, or a double, that shows `number` may be covered now. */
  isOpen(number, onDouble) {
    if (onDouble) return this.doubleEnds[number] > 0;
    return this.dutySides ? number === this.duty : this.ends[number] > 0;
  }

  isPlayable(number) {
    return this.isOpen(number, false) || this.isOpen(number, true);
  }

  get drawsLeft() {
    const { draw, draw_limit: limit } = this.rules;
    if (draw === "none" || this.moves === 0) return 0;
    return Math.min(limit ? limit - this.seats[this.turn].drew : Infinity, this.boneyard);
  }

  /** The legal moves of the seat to move, if it holds `tiles`, in the engine's order. */
  legalMoves(tiles) {
    const moves = [];
    for (const [high, low] of this.moves ? [] : this.#leads(tiles)) {
      moves.push({ matched: high, leftOpen: low, onDouble: false });
    }
    for (const [high, low] of tiles) {
      for (const onDouble of [false, true]) {
        if (this.isOpen(high, onDouble)) moves.push({ matched: high, leftOpen: low, onDouble });
        if (low === high) continue;
        if (this.isOpen(low, onDouble)) moves.push({ matched: low, leftOpen: high, onDouble });
      }
    }
    moves.sort((a, b) => this.actionOf(a) - this.actionOf(b));
    if (this.drawsLeft && (this.rules.draw === "free" || !moves.length)) moves.push("draw");
    if (this.moves && !moves.length) moves.push("pass");
    return moves;
  }

  actionOf(move) {
    const draw = this.numbers ** 2;
    if (typeof move === "string") return move === "draw" ? draw : draw + 1;
    return move.matched * this.numbers + move.leftOpen + (move.onDouble ? draw + 2 : 0);
  }

  /** How many of the seat's tiles could be this one. None, if it has shown that it lacks it. */
  placesFor({ mayHold }, a, b) {
    const aboveLead = rank(a, b) > this.leadRank ? mayHold[this.numbers] : Infinity;
    return Math.min(mayHold[a], mayHold[b], aboveLead);
  }

  /** In All Fives, what the other ends would add up to once this one is covered. */
  sumWithout(number, onDouble) {
    const longSides = (n) => (n === this.spinner && this.tipsOpen ? 0 : this.doubleEnds[n]);
    const total = sum(this.ends.map((count, n) => n * (count + (longSides(n) ? 2 : 0))));
    if (!onDouble) return total - number;
    return total - (longSides(number) === 1 ? 2 * number : 0);
  }

  /** What the ends would add up to after a play. */
  sumAfter({ matched, leftOpen, onDouble }) {
    if (!this.moves) return matched + leftOpen;
    return this.sumWithout(matched, onDouble) + leftOpen * (1 + (matched === leftOpen));
  }

  /** A copy to look ahead on: the play's tile is laid, and the seats stay as they are. */
  withTile(play) {
    const copy = Object.assign(new Table(this.rules, this.leader, this.leader), this, {
      placed: this.placed.map((row) => [...row]),
      ends: [...this.ends],
      doubleEnds: [...this.doubleEnds],
    });
    copy.#place(play);
    copy.moves += 1;
    return copy;
  }

  /** Apply a legal move, or a misplay, as everyone at the table sees it. */
  show(move) {
    const seat = this.seats[this.turn];
    if (move === "pass" || (move === "draw" && this.rules.draw === "forced")) {
      for (const number of range(this.numbers)) {
        if (this.isPlayable(number)) seat.mayHold[number] = 0;
      }
    }
    if (move === "draw") {
      seat.mayHold = seat.mayHold.map((count) => count + 1);
      seat.tiles += 1;
      seat.drew += 1;
      this.boneyard -= 1;
    } else {
      if (move.misplay) this.misplayed.add(this.turn);
      if (move === "pass" || move.misplay) seat.passed = true;
      else this.#play(seat, move);
      this.turn = (this.turn + 1) % this.rules.players;
      Object.assign(this.seats[this.turn], { drew: 0, passed: false });
    }
    this.moves += 1;
  }

  #leads(tiles) {
    if (this.rules.layout === "cross") return tiles.filter(([high, low]) => high === low);
    const top = Math.max(...tiles.map((tile) => rank(...tile)));
    return tiles.filter((tile) => !this.ledByHighest || rank(...tile) === top);
  }

  #play(seat, move) {
    const { matched, leftOpen } = move;
    // Striking off the oldest tile that this one could have been keeps every count true.
    const oldest = this.placesFor(seat, matched, leftOpen);
    seat.mayHold = seat.mayHold.map((count) => (count >= oldest ? count - 1 : count));
    seat.matched[matched] += 1;
    seat.leftOpen[leftOpen] += 1;
    seat.lastPlay = move;
    seat.tiles -= 1;
    this.misplayed.clear();
    if (!this.moves) this.#lead(matched, leftOpen);
    this.#place(move);
  }

  #place({ matched, leftOpen, onDouble }) {
    this.placed[matched][leftOpen] = this.placed[leftOpen][matched] = 1;
    if (this.moves) this.#cover(matched, onDouble);
    else if (matched !== leftOpen) this.ends[matched] += 1;
    if (matched === leftOpen) this.#layDouble(matched);
    else this.ends[leftOpen] += 1;
    if (this.placed[this.duty].every(Boolean)) this.dutySides = 0;
  }

  #lead(high, low) {
    this.opening = [high, low];
    if (this.ledByHighest && this.rules.layout !== "cross") {
      this.leadRank = rank(high, low);
      for (const seat of this.seats) seat.mayHold[this.numbers] = 0;
    }
  }

  #cover(number, onDouble) {
    (onDouble ? this.doubleEnds : this.ends)[number] -= 1;
    this.dutySides = Math.max(this.dutySides - 1, 0);
    if (onDouble && number === this.spinner && !this.tipsOpen && !this.doubleEnds[number]) {
      this.tipsOpen = true;
      this.doubleEnds[number] = 2;
    }
  }

  #layDouble(number) {
    const { layout, branching } = this.rules;
    const opening = this.moves === 0;
    (layout === "spinner" ? this.doubleEnds : this.ends)[number] += opening ? 2 : 1;
    if (layout === "spinner" && this.spinner < 0) this.spinner = number;
    if (layout === "cross" && (opening || branching !== "off")) {
      this.ends[number] += 2;
      if (opening || branching === "required") {
        this.duty = number;
        this.dutySides = opening ? 4 : 2;
      }
    }
  }
}
