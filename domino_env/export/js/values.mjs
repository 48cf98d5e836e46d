// Checks on what the caller passes in, with messages that say what to pass instead.

export class InvalidPosition extends Error {
  name = "InvalidPosition";
}

export function refuse(message) {
  throw new InvalidPosition(message);
}

/** Call `read`, and put `where` in front of any refusal. */
export function located(where, read) {
  try {
    return read();
  } catch (error) {
    if (error instanceof InvalidPosition) refuse(`${where}: ${error.message}`);
    throw error;
  }
}

export const shown = (value) => String(JSON.stringify(value)).slice(0, 80);

const fold = (name) => name.trim().toLowerCase().replaceAll("-", "_");

export function oneOf(value, choices, what) {
  const choice = choices.find((each) => typeof value === "string" && fold(each) === fold(value));
  return choice ?? refuse(`unknown ${what} ${shown(value)}: choose from ${choices.join(", ")}`);
}

export function whole(value, what, low, high) {
  const number = typeof value === "string" && /^\s*[+-]?\d+\s*$/.test(value) ? +value : value;
  if (Number.isInteger(number) && number >= low && number <= (high ?? Infinity)) return number;
  const span = high === null ? `${low} or more` : `from ${low} to ${high}`;
  refuse(`${what} must be a whole number, ${span}, not ${shown(value)}`);
}

export const flag = (value, what) => oneOf(String(value), ["true", "false"], what) === "true";

export function listed(value, what) {
  if (!Array.isArray(value)) refuse(`${what} must be a list, not ${shown(value)}`);
  return Array.from(value);
}

/** `value` with its keys spelled as in `known`. Unknown keys are refused. */
export function fieldsOf(value, known, required = []) {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    refuse(`expected an object with named fields, not ${shown(value)}`);
  }
  const fields = {};
  for (const [key, item] of Object.entries(value)) {
    const name = known.includes(key) ? key : oneOf(key, known, "field");
    if (name in fields) refuse(`the field "${name}" is given twice: keep one`);
    if (item !== undefined) fields[name] = item;
  }
  for (const name of required) if (!(name in fields)) refuse(`the field "${name}" is missing`);
  return fields;
}
