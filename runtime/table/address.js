// The page's address names the `match` on show and, in a review, its `round`, `move`, `seat` and `scope`.

export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
export const addressOf = (fields) => `#${new URLSearchParams(fields)}`;

let pending;

/** Go to a place, so that Back returns to this one. */
export function go(fields) {
  settle();
  location.hash = addressOf(fields);
}

/** Write down where the person now is. Browsers refuse to do so at the rate of a held key. */
export function note(fields) {
  const isIdle = pending === undefined;
  pending = addressOf(fields);
  if (!isIdle) return;
  settle();
  pending = null;
  setTimeout(() => {
    settle();
    pending = undefined;
  }, 350);
}

function settle() {
  if (!pending) return;
  history.replaceState(null, "", pending);
  pending = null;
}

addEventListener("hashchange", () => (pending &&= null));
addEventListener("beforeunload", settle);
