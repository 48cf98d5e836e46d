// The two kinds of network. This mirrors domino_env/learn/symmetric.py and bots/flat.py.

import { KINDS, MAX_SUM, ROWS, SUM_ROWS, SUM_UNIT, VALUES } from "./constants.mjs";
import { replyCounter } from "./replies.mjs";
import { range } from "./table.mjs";

/** A logit for each of `moves`, and the value. */
export function runNetwork(network, observation, table, moves) {
  network.unpacked ??= Object.fromEntries(
    Object.entries(network.weights).map(([name, packed]) => [name, unpack(packed)]),
  );
  const run = network.architecture.kind === "flat" ? runFlat : runSymmetric;
  return run(network.architecture, network.unpacked, Float64Array.from(observation), table, moves);
}

function runFlat(architecture, weights, observation, table, moves) {
  const activate = architecture.activation === "relu" ? relu : (values) => values.map(Math.tanh);
  const [logits, value] = ["policy", "value"].map((head) => {
    let outputs = linear(weights, `${head}.0`, observation);
    for (let layer = 1; layer <= architecture[head].length; layer++) {
      outputs = linear(weights, `${head}.${layer}`, activate(outputs));
    }
    return outputs;
  });
  return { logits: moves.map((move) => logits[table.actionOf(move)]), value: value[0] };
}

function runSymmetric({ width, layers }, weights, observation, table, moves) {
  const apply = (name, ...parts) => linear(weights, name, ...parts);
  const numbers = range(table.numbers);
  // After the single values come the rows, then the hand's plane, then the table's.
  const at = (row, number) => observation[VALUES + row * table.numbers + number];
  const own = (a, b) => at(ROWS + a, b);
  const unseen = (a, b) => 1 - own(a, b) - at(ROWS + table.numbers + a, b);
  const blend = (vectors, share) =>
    vectors.reduce((total, vector, n) => add(total, vector, share(n)), new Float64Array(width));
  const mean = (vectors) => blend(vectors, () => 1 / table.numbers);

  let game = relu(apply("read_game", observation.subarray(0, VALUES)));
  const firstNews = apply("tell_numbers", game);
  let each = numbers.map((number) => {
    const features = new Float64Array(ROWS).map((_, row) => at(row, number));
    const totals = [number, ...SUM_ROWS.map((row) => features[row] * SUM_UNIT)];
    const flagsOf = (total) => range(5).map((left) => +(table.rules.fives && total % 5 === left));
    const remainders = Float64Array.from(totals.flatMap(flagsOf));
    return relu(add(apply("read_numbers", features, remainders), firstNews));
  });
  for (const layer of range(layers)) {
    game = add(relu(apply(`layers.${layer}.summarise`, game, mean(each))), game);
    const news = apply(`layers.${layer}.tell_numbers`, game);
    each = each.map((vector, a, all) => {
      const joined = [blend(all, (b) => own(a, b) / 2), blend(all, (b) => unseen(a, b) / 4)];
      return add(relu(add(apply(`layers.${layer}.mix`, vector, ...joined), news)), vector);
    });
  }
  game = relu(apply("conclude", game, mean(each)));

  const embedding = (name, index) => weights[name].subarray(2 * width * index);
  const repliesTo = table.rules.fives && replyCounter(table, own, unseen);
  function weighPlay(play) {
    const { matched, leftOpen, onDouble } = play;
    const isDouble = matched === leftOpen;
    const features = apply("weigh_move", each[matched], each[leftOpen], game);
    add(features, embedding("kinds", isDouble + 2 * onDouble));
    if (!table.rules.fives) return features;
    repliesTo(play).forEach((hint, index) => add(features, embedding("replies", index), hint));
    return add(features, embedding("sums", Math.min(table.sumAfter(play), MAX_SUM)));
  }
  const weighWait = (move) =>
    add(apply("weigh_move", new Float64Array(2 * width), game), embedding("kinds", KINDS[move]));
  const weigh = (move) => (typeof move === "string" ? weighWait(move) : weighPlay(move));
  const logits = moves.map((move) => apply("score_move", relu(weigh(move)))[0]);
  return { logits, value: apply("value", game)[0] };
}

/** A layer's outputs, for the inputs that `parts` make when laid end to end. */
function linear(weights, name, ...parts) {
  const matrix = weights[`${name}.weight`];
  const outputs = new Float64Array(weights[`${name}.bias`]);
  const height = outputs.length;
  const width = matrix.length / height;
  let column = 0;
  for (const part of parts) {
    for (let index = 0; index < part.length; index++, column++) {
      const input = part[index];
      if (input === 0) continue; // as many are, after a ReLU
      for (let row = 0; row < height; row++) outputs[row] += matrix[row * width + column] * input;
    }
  }
  return outputs;
}

// These two change their first argument, and return it.
function add(values, others, scale = 1) {
  for (let index = 0; index < values.length; index++) values[index] += scale * others[index];
  return values;
}

function relu(values) {
  for (let index = 0; index < values.length; index++) values[index] = Math.max(values[index], 0);
  return values;
}

/** Each weight is a signed count of `step`, in three bytes with the lowest first. */
function unpack({ step, digits }) {
  const bytes = atob(digits);
  const byte = (index) => bytes.charCodeAt(index);
  const countAt = (at) => ((byte(at) << 8) | (byte(at + 1) << 16) | (byte(at + 2) << 24)) >> 8;
  return new Float32Array(bytes.length / 3).map((_, index) => countAt(3 * index) * step);
}
