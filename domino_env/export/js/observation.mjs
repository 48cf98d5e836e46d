// A seat's observation. This mirrors domino_env/_core/observation.py.

import { CEILING, FEATURES, RULE_FLAGS, SEATS, SUM_UNIT } from "./constants.mjs";
import { DOUBLES_RANK, gridOf, range, sum } from "./table.mjs";

// Python multiplies by 32-bit reciprocals. Doing the same gives the very same bits.
const per = (count) => Math.fround(1 / Math.max(count, 1));

export function observationOf(view) {
  const features = {
    ...ruleFeatures(view.table),
    ...tileFeatures(view),
    ...layoutFeatures(view.table),
    ...seatFeatures(view),
  };
  const values = [];
  const add = (value) => (Array.isArray(value) ? value.forEach(add) : values.push(value));
  for (const name of FEATURES) add(features[name]);
  return new Float32Array(values).map((value) => Math.min(value, CEILING));
}

function ruleFeatures({ rules }) {
  return {
    is_match: rules.target > 0,
    target: rules.target / 256,
    max_pip: rules.max_pip / 8,
    dealt: rules.hand_size / 8,
    draw_limit: rules.draw_limit / 4,
    rules: RULE_FLAGS.map(([name, value]) => rules[name] === value),
  };
}

function tileFeatures({ table, hand }) {
  const numbers = range(table.numbers);
  const own = gridOf(hand, table.numbers);
  const unseen = own.map((row, a) => row.map((held, b) => 1 - held - table.placed[a][b]));
  const pips = (grid) => sum(grid.map((row, n) => n * (sum(row) + row[n])));
  const perNumber = per(table.rules.max_pip);
  return {
    pips: (pips(own) * perNumber) / 8,
    unseen_pips: (pips(unseen) * perNumber) / 32,
    boneyard: table.boneyard / 16,
    draws_left: Math.min(table.drawsLeft, 4) / 4,
    number: numbers.map((n) => n * perNumber),
    in_hand: own.map((row) => sum(row) / 4),
    unseen: unseen.map((row) => sum(row) / 4),
    double_in_hand: own.map((row, n) => row[n]),
    double_unseen: unseen.map((row, n) => row[n]),
    double_above_lead: numbers.map((n) => n >= table.leadRank - DOUBLES_RANK),
    hand: own,
    table: table.placed,
  };
}

function layoutFeatures(table) {
  const numbers = range(table.numbers);
  const sumsWithout = (onDouble) =>
    numbers.map((n) =>
      table.rules.fives && table.isOpen(n, onDouble) ? table.sumWithout(n, onDouble) / SUM_UNIT : 0,
    );
  return {
    opening_move: table.moves === 0,
    led_by_highest: table.ledByHighest,
    opening_tile: numbers.map((n) => table.opening.includes(n)),
    playable: numbers.map((n) => table.isPlayable(n)),
    ends: table.ends.map((count) => count / 2),
    duty: numbers.map((n) => (n === table.duty ? table.dutySides / 2 : 0)),
    double_ends: table.doubleEnds.map((count) => count / 2),
    spinner: numbers.map((n) => n === table.spinner),
    sum_without_end: sumsWithout(false),
    sum_without_double: sumsWithout(true),
  };
}

/** Each has the observer's entry, then the others' in playing order, then zeros. */
function seatFeatures({ table, seat: observer, scores }) {
  const { players, target } = table.rules;
  const numbers = range(table.numbers);
  const bySeat = (read) =>
    range(SEATS).map((place) => {
      const index = (observer + place) % players;
      return place < players ? read(table.seats[index], index) : 0;
    });
  const rowBySeat = (read) =>
    bySeat((seat) => seat).map((seat) => numbers.map((n) => (seat ? read(seat, n) : 0)));
  const scoreOf = (index) => scores[index % scores.length];
  return {
    seated: bySeat(() => 1),
    turn: bySeat((_, index) => index === table.turn),
    leader: bySeat((_, index) => index === table.leader),
    passed: bySeat((seat) => seat.passed),
    drew: bySeat((seat) => seat.drew / 4),
    hand_sizes: bySeat((seat) => seat.tiles / 8),
    may_hold_above_lead: bySeat((seat) => seat.mayHold[table.numbers] * per(seat.tiles)),
    scores: bySeat((_, index) => scoreOf(index) * per(target || 128)),
    points_to_go: bySeat((_, index) => Math.max(target - scoreOf(index), 0) / 128),
    may_hold: rowBySeat((seat, n) => seat.mayHold[n] * per(seat.tiles)),
    matched: rowBySeat((seat, n) => seat.matched[n] / 2),
    left_open: rowBySeat((seat, n) => seat.leftOpen[n] / 2),
    last_play: rowBySeat(({ lastPlay: play }, n) =>
      n === play?.leftOpen ? 1 : n === play?.matched ? 0.5 : 0,
    ),
  };
}
