// A site's service worker. It keeps a copy of each file, and serves that when the network fails.

const FIRST = /* first */;
const LATER = /* later */;
const FAMILY = `dominoes ${registration.scope} `;
const CACHE = FAMILY + /* version */;

async function keep(files) {
  const cache = await caches.open(CACHE);
  for (const file of files) {
    if (!(await cache.match(file))) await cache.add(new Request(file, { cache: "no-cache" }));
  }
}

async function takeOver() {
  const older = (await caches.keys()).filter((name) => name.startsWith(FAMILY) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await clients.claim();
}

async function kept(request) {
  const cache = await caches.open(CACHE);
  return (await cache.match(request.url.replace(/\/([?#].*)?$/, "/index.html"), { ignoreSearch: true })) ?? Response.error();
}

addEventListener("install", (event) => event.waitUntil(keep(FIRST).then(() => skipWaiting())));
addEventListener("activate", (event) => event.waitUntil(takeOver()));
addEventListener("message", (event) => event.waitUntil(keep(LATER).catch(() => {}))); // the next visit tries again
addEventListener("fetch", (event) => {
  if (event.request.method === "GET") event.respondWith(fetch(event.request).catch(() => kept(event.request)));
});
