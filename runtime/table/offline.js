// A site's service worker. It keeps one whole version of the site, and shows a newer one once it has that.
//
// Only index.html ever changes. It names the folder of its version, and a network is named by its hash.

const FAMILY = `dominoes ${registration.scope} `;
const CACHE = `${FAMILY}files`;
const UNCHANGING = /(table|network)-[0-9a-f]{16}/;
const KEPT_PAGE = "kept-page";
const VERSION = /table-[0-9a-f]{16}\//;
const TO_ANSWER = 3000; // milliseconds that a visitor waits for the host
const TO_SEND = 15_000; // and then for a new version

let updating = Promise.resolve();

async function fetched(file, integrity) {
  const response = await fetch(file, { cache: "no-cache", integrity });
  // Some hosts send a page in place of a file that they lack.
  const isStandIn = !file.endsWith(".html") && response.headers.get("Content-Type")?.includes("html");
  if (!response.ok || isStandIn) throw new Error(`the host has no ${file}`);
  return response;
}

async function fetchedPage() {
  const response = await fetched("index.html");
  return { text: await response.text(), headers: response.headers };
}

/** Keep `files`, which has the hash of each, or "", by its path. */
async function keep(files) {
  const cache = await caches.open(CACHE);
  const add = async ([file, hash]) => (await cache.match(file)) ?? cache.put(file, await fetched(file, hash));
  await Promise.all(Object.entries(files).map(add));
}

/** The host's `page`, and the files that it needs `first`, which are now kept, and `later`. */
async function newest(toAnswer, toSend) {
  const { text, headers } = await within(toAnswer, fetchedPage());
  const page = new Response(text, { headers }); // made anew, since a browser refuses one that was redirected
  const [folder] = text.match(VERSION) ?? [];
  if (!folder) return { page }; // the site has made way for another
  const list = `${folder}files.json`;
  const keepFirst = async () => {
    await keep({ [list]: "" });
    const { first, later } = await (await caches.match(list)).json();
    await keep(first);
    return { page, folder, first: { ...first, [list]: "" }, later };
  };
  return within(toSend, keepFirst());
}

function within(milliseconds, work) {
  return Promise.race([work, new Promise((_, reject) => setTimeout(reject, milliseconds))]);
}

async function visit(request) {
  try {
    return (await newest(TO_ANSWER, TO_SEND)).page;
  } catch {
    return (await caches.match(KEPT_PAGE)) ?? fetch(request);
  }
}

/** The kept version gives way only to one that has all that the visitor wants. */
async function update({ script, wantsAll }) {
  const { page, folder, first, later } = await newest(10 * TO_ANSWER, 10 * TO_SEND);
  if (!folder) return;
  if (wantsAll) await keep(later);
  const cache = await caches.open(CACHE);
  await cache.put(KEPT_PAGE, page);
  const isAlone = (await clients.matchAll()).length === 1;
  if (!isAlone || !script.includes(folder)) return; // an open page may still need an older version
  const wanted = [KEPT_PAGE, ...Object.keys({ ...first, ...later })].map((file) => new URL(file, location).href);
  for (const request of await cache.keys()) if (!wanted.includes(request.url)) await cache.delete(request);
  for (const name of await caches.keys()) if (name.startsWith(FAMILY) && name !== CACHE) await caches.delete(name);
}

addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("message", (event) => {
  updating = updating.then(() => update(event.data)).catch(() => {}); // the next visit tries again
  event.waitUntil(updating);
});
addEventListener("fetch", (event) => {
  const { request } = event;
  const path = request.url.slice(registration.scope.length);
  if (request.mode === "navigate" && /^(index\.html)?([?#]|$)/.test(path)) event.respondWith(visit(request));
  else if (UNCHANGING.test(path)) event.respondWith(caches.match(request).then((kept) => kept ?? fetch(request)));
});
