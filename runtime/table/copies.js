// A site keeps copies of its files, so that it works offline. Browsers allow that over HTTPS and on localhost.

import { catalogue } from "./catalogue.js";

const workers = catalogue.offline ? navigator.serviceWorker : null;
let hasAsked = false;

/** Keep the page, and the network for its first game. */
export function keepThePage() {
  workers?.register("offline.js").catch(() => {}); // as in a private window: the page works without
}

/** Keep the networks for the other games too. They are large, so this waits until play has begun. */
export function keepTheRest() {
  if (hasAsked || navigator.connection?.saveData) return;
  hasAsked = true;
  workers?.ready.then(({ active }) => active.postMessage("keep the rest"));
}
