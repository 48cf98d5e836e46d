// Checks on what the caller passes in, with messages that say what to pass instead.

class Refusal extends Error {
  constructor(message, code = "unreadable") {
    super(message);
    this.code = code;
  }
}

export class InvalidPosition extends Refusal {
  name = "InvalidPosition";
}

export class IllegalMove extends Refusal {
  name = "IllegalMove";
}

export class InvalidRules extends Refusal {
  name = "InvalidRules";
}

export class InvalidRecord extends Refusal {
  name = "InvalidRecord";
}

/** Throw for bad input. Some caller's `located` decides the kind of error. */
export function refuse(message, code) {
  throw new Refusal(message, code);
}

/** Call `read`. Put `where` in front of any refusal, and make it an error of this `Kind`. */
export function located(where, read, Kind = Refusal) {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Kind(where ? `${where}: ${error.message}` : error.message, error.code);
  }
}

export function shown(value) {
  if (typeof value === "string") return `'${value.slice(0, 80)}'`;
  if (typeof value !== "object") return String(value).slice(0, 80);
  try {
    return JSON.stringify(value).slice(0, 80);
  } catch {
    return "an object"; // it holds itself, or a BigInt
  }
}

export function oneOf(value, choices, what) {
  if (choices.includes(value)) return value;
  refuse(`unknown ${what} ${shown(value)}: choose from ${choices.join(", ")}`);
}

export function whole(value, what, low, high = null) {
  const number = typeof value === "string" && /^\s*[+-]?\d+\s*$/.test(value) ? +value : value;
  if (Number.isInteger(number) && number >= low && number <= (high ?? Infinity)) return number;
  const span = high === null ? `${low} or more` : `from ${low} to ${high}`;
  refuse(`${what} must be a whole number, ${span}, not ${shown(value)}`);
}

export function flag(value, what) {
  if (typeof value === "boolean") return value;
  refuse(`${what} must be true or false, not ${shown(value)}`);
}

export function listed(value, what, most) {
  if (!Array.isArray(value)) refuse(`${what} must be a list, not ${shown(value)}`);
  if (value.length <= most) return Array.from(value);
  const [count, limit] = [value.length, most].map((number) => number.toLocaleString("en"));
  refuse(`${what} has ${count} entries, and the limit is ${limit}`);
}

export const isObject = (value) => typeof value === "object" && !!value && !Array.isArray(value);

/** The fields of `value` that are not undefined. Any that is not `known` is refused. */
export function fieldsOf(value, known, required = [], what = "field") {
  if (!isObject(value)) refuse(`expected an object with named fields, not ${shown(value)}`);
  const fields = {};
  for (const [name, item] of Object.entries(value)) {
    oneOf(name, known, what);
    if (item !== undefined) fields[name] = item;
  }
  for (const name of required) if (!(name in fields)) refuse(`the field '${name}' is missing`);
  return fields;
}

/** The options of a call, which takes those that are `known`. */
export function optionsOf(value, known) {
  if (isObject(value)) return located("", () => fieldsOf(value, known, [], "option"), TypeError);
  throw new TypeError(`options are named, as in { ${known.join(", ")} }, not ${shown(value)}`);
}

export function checkFormat(value, newest) {
  const version = value === undefined ? newest : whole(value, "format", 1);
  if (version <= newest) return;
  refuse(`format ${version} is newer than this release reads (${newest}): upgrade domino-env`);
}

/** A seed as the engine takes it. Without one, `random` makes one up. */
export function readSeed(seed, random = Math.random) {
  const given = seed ?? Math.floor(uniformFrom(random) * 2 ** 53);
  const exact = typeof given === "bigint" || Number.isSafeInteger(given);
  if (exact && given >= 0 && given < 2 ** 64) return BigInt(given);
  throw new RangeError(
    `seed must be a whole number below 2 ** 53, or a BigInt below 2 ** 64, not ${shown(given)}`,
  );
}

/** The next number of a caller's `random`. */
export function uniformFrom(random) {
  const number = random();
  if (typeof number === "number" && number >= 0 && number < 1) return number;
  throw new RangeError(`random must return a number from 0 up to 1, not ${shown(number)}`);
}
