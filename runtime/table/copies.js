// A site keeps copies of its files, so that it works offline. Browsers allow that over HTTPS and on localhost.

import { catalogue } from "./catalogue.js";

const workers = catalogue.offline ? navigator.serviceWorker : null;
let hasAskedForAll = false;

/** Keep the page and the network for its first game. The others are large, so are only for one who `plays`. */
export function keepTheSite(plays) {
  if (!workers || hasAskedForAll) return;
  hasAskedForAll = plays;
  const wish = { script: import.meta.url, wantsAll: plays && !navigator.connection?.saveData };
  workers.register("offline.js").catch(() => {}); // as in a private window: the page works without
  workers.oncontrollerchange = () => workers.ready.then(({ active }) => active.postMessage(wish));
  workers.oncontrollerchange();
}
