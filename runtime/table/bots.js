// Asking a bot: in a worker, or through the server if only Python can run it.

import { catalogue } from "./catalogue.js";

const [OTHER_GAME, GONE] = ["other_game", "no_such_bot"];
const UNFIT = { [OTHER_GAME]: "it was not made for these rules", [GONE]: "it is no longer offered here" };

class Thinker {
  #worker;
  #waiting = new Map();
  #asked = 0;

  ask(call, position, options) {
    this.#worker ??= this.#start();
    const id = (this.#asked += 1);
    this.#worker.postMessage({ id, call, position, options });
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  #start() {
    const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }) => this.#settle(data);
    worker.onerror = () => {
      this.#worker = null; // the next question starts another
      for (const id of this.#waiting.keys()) this.#settle({ id, error: { message: "its script could not be fetched. Try reloading the page" } });
    };
    return worker;
  }

  #settle({ id, answer, error }) {
    const { resolve, reject } = this.#waiting.get(id);
    this.#waiting.delete(id);
    error ? reject(failure(error.message, error.code)) : resolve(answer);
  }
}

// Each has a worker, so that a long review holds up no move.
const [player, analyst] = [new Thinker(), new Thinker()];

/** A bot's `move`. For a "hint" it gives its `probabilities` too. */
export async function ask(call, bot, position, seed) {
  if (!catalogue.bots.includes(bot)) throw failure("", GONE);
  return catalogue.served.includes(bot) ? askServer(bot, position) : player.ask(call, position, { bot, seed });
}

export const analyse = (position) => analyst.ask("analyse", position);

/** Whether a bot that failed so would fail again, however often it was asked. */
export const isUnfit = ({ code }) => code in UNFIT;

/** Get a bot ready for the game of `position`, and say whether it plays that game. */
export async function prepare(bot, position) {
  try {
    await ask("load", bot, position);
    return true;
  } catch ({ code }) {
    return code !== OTHER_GAME; // any other fault is told when the bot is to move
  }
}

async function askServer(bot, position) {
  const request = { method: "POST", body: JSON.stringify(position) };
  const response = await fetch(`api/move?${new URLSearchParams({ bot })}`, request).catch(() => {
    throw failure("the server does not answer. Is domino-env serve still running?");
  });
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  if (response.ok) return reply;
  throw failure(reply.error, reply.code);
}

function failure(message, code) {
  return Object.assign(new Error(UNFIT[code] ?? message), { code });
}
