// What the browser keeps. Sites that share a host keep apart, by their paths.

const HOME = new URL(".", location).pathname;
const PREFIX = HOME === "/" ? "" : HOME;

let persisting;

/** What was stored under `name`. A browser may refuse to store, and then nothing is. */
export function recall(name) {
  return attempt(() => JSON.parse(localStorage.getItem(PREFIX + name)));
}

/** Store `value`, and say whether the browser let it be. */
export function remember(name, value) {
  return attempt(() => localStorage.setItem(PREFIX + name, JSON.stringify(value)) ?? true);
}

/** Ask the browser not to clear what is stored when it is short of room, or the site lies unused. */
export function askToPersist() {
  persisting ??= navigator.storage?.persist?.().catch(() => false);
}

export function forget(name) {
  attempt(() => localStorage.removeItem(PREFIX + name));
}

/** The rest of each stored name that begins with `start`. */
export function namesAfter(start) {
  const keys = attempt(() => Object.keys(localStorage)) ?? [];
  return keys.filter((key) => key.startsWith(PREFIX + start)).map((key) => key.slice((PREFIX + start).length));
}

/** Call `notice` with each name that another tab stores under. */
export function onStored(notice) {
  addEventListener("storage", ({ key, newValue }) => newValue && notice(key.slice(PREFIX.length)));
}

function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}
