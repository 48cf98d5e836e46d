// Checks on what the caller passes in, with messages that say what to pass instead.

class Refusal extends Error {}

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
export function refuse(message) {
  throw new Refusal(message);
}

/** Call `read`. Put `where` in front of any refusal, and make it an error of this `Kind`. */
export function located(where, read, Kind = Refusal) {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Kind(where ? `${where}: ${error.message}` : error.message);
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

const fold = (name) => name.trim().toLowerCase().replaceAll("-", "_");

export function oneOf(value, choices, what) {
  if (choices.includes(value)) return value;
  const spelling = typeof value === "string" ? fold(value).slice(0, 80) : "";
  const choice = choices.find((each) => fold(each) === spelling);
  if (choice) return choice;
  const likeness = (each) => (2 * inCommon(fold(each), spelling)) / (each + spelling).length;
  const nearest = choices.reduce((best, each) => (likeness(each) > likeness(best) ? each : best));
  const hint = likeness(nearest) >= 0.6 ? `did you mean '${nearest}'? ` : "";
  refuse(`unknown ${what} ${shown(value)}: ${hint}choose from ${choices.join(", ")}`);
}

/** The length of the longest run that two words share, and of those on each side of it. */
function inCommon(one, other) {
  for (let size = Math.min(one.length, other.length); size > 0; size--) {
    for (let here = 0; here + size <= one.length; here++) {
      const there = other.indexOf(one.slice(here, here + size));
      if (there < 0) continue;
      const before = inCommon(one.slice(0, here), other.slice(0, there));
      return before + size + inCommon(one.slice(here + size), other.slice(there + size));
    }
  }
  return 0;
}

export function whole(value, what, low, high = null) {
  const number = typeof value === "string" && /^\s*[+-]?\d+\s*$/.test(value) ? +value : value;
  if (Number.isInteger(number) && number >= low && number <= (high ?? Infinity)) return number;
  const span = high === null ? `${low} or more` : `from ${low} to ${high}`;
  refuse(`${what} must be a whole number, ${span}, not ${shown(value)}`);
}

export function flag(value, what) {
  const spelling = typeof value === "string" ? fold(value) : shown(value);
  if (spelling === "true" || spelling === "false") return spelling === "true";
  refuse(`${what} must be true or false, not ${shown(value)}`);
}

export function listed(value, what, most) {
  if (!Array.isArray(value)) refuse(`${what} must be a list, not ${shown(value)}`);
  if (value.length <= most) return Array.from(value);
  const [count, limit] = [value.length, most].map((number) => number.toLocaleString("en"));
  refuse(`${what} has ${count} entries, and the limit is ${limit}`);
}

export const isObject = (value) => typeof value === "object" && !!value && !Array.isArray(value);

/** `value` with its keys spelled as in `known`. Unknown keys are refused. */
export function fieldsOf(value, known, required = []) {
  if (!isObject(value)) refuse(`expected an object with named fields, not ${shown(value)}`);
  const fields = {};
  for (const [key, item] of Object.entries(value)) {
    const name = oneOf(key, known, "field");
    if (name in fields) refuse(`the field '${name}' is given twice: keep one`);
    if (item !== undefined) fields[name] = item;
  }
  for (const name of required) if (!(name in fields)) refuse(`the field '${name}' is missing`);
  return fields;
}

export function checkFormat(value, newest) {
  const version = whole(value ?? newest, "format", 1);
  if (version <= newest) return;
  refuse(`format ${version} is newer than this release reads (${newest}): upgrade domino-env`);
}

/** A seed as the engine takes it. Without one, `random` makes one up. */
export function readSeed(seed, random = Math.random) {
  const given = seed ?? Math.floor(random() * 2 ** 53);
  const exact = typeof given === "bigint" || Number.isSafeInteger(given);
  if (exact && given >= 0 && given < 2 ** 64) return BigInt(given);
  throw new RangeError(
    `seed must be a whole number below 2 ** 53, or a BigInt below 2 ** 64, not ${shown(given)}`,
  );
}
