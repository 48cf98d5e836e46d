// The engine, compiled to WebAssembly. It takes all the memory that it needs at its first use.

import { BINARY } from "./binary.mjs";
import { LAYOUT } from "./constants.mjs";
import { PAGES } from "./weights.mjs";

const PAGE = 1 << 16;
const loaded = new WeakSet();
// Cloudflare Workers compile only while a module loads. A failure is thrown by the first call.
const compiled = compile();
let memory;

/** The module's functions. */
export let calls;
/** The records that they work on, with a typed array for each field. `options` are the rules. */
export let shared, match, table, options, details;
/** All of `match`, which includes its table and its rules. */
export let matchBytes;

export function start() {
  if (calls) return;
  if (compiled instanceof Error) throw compiled;
  const { exports } = new WebAssembly.Instance(compiled);
  exports.memory.grow(PAGES - exports.memory.buffer.byteLength / PAGE);
  memory = exports.memory.buffer;
  [shared, match, table, options] = LAYOUT.records.map(viewsOf);
  details = viewsOf(LAYOUT.details);
  matchBytes = new Uint8Array(memory, ...LAYOUT.match);
  calls = exports;
}

/** Put a network or a workspace in memory, unless it is there, and return its address. */
export function addressOf(segment) {
  if (!segment) return 0;
  if (loaded.has(segment)) return segment.address;
  if (segment.file) throw new Error("this network is not loaded yet: await load(rules) first");
  return place(segment, decode(segment.data));
}

/** Put in memory a network that has a file of its own. */
export async function fetchSegment(segment) {
  if (!segment.file || loaded.has(segment)) return;
  const response = await fetch(new URL(segment.file, import.meta.url));
  const bytes = new Uint8Array(await response.arrayBuffer());
  if (response.ok && bytes.length === segment.size) place(segment, bytes);
  else throw new Error(`${segment.file} is missing or cut short`);
}

function place(segment, bytes) {
  new Uint8Array(memory).set(bytes, segment.address);
  loaded.add(segment);
  return segment.address;
}

function compile() {
  try {
    return new WebAssembly.Module(decode(BINARY));
  } catch (cause) {
    return new Error(
      "the dominoes engine is WebAssembly, which cannot run here. If the page has a content " +
        "security policy, add 'wasm-unsafe-eval' to its script-src. In React Native, use a " +
        "WebView. In a Cloudflare Worker, set a compatibility_date of 2025-06-01 or later. " +
        `Otherwise use Node 18, or a browser from late 2023 on (${cause.message})`,
      { cause },
    );
  }
}

function decode(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

function viewsOf(fields) {
  const view = ([type, address, length]) => new globalThis[type](memory, address, length);
  return Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, view(field)]));
}
