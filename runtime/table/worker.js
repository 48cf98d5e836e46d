// Bots think here, so that the page never waits for them.

import { analyse, choose, load, probabilities } from "./bot/bot.js";

const CALLS = {
  load: () => null,
  move: (position, options) => ({ move: choose(position, options) }),
  hint: (position, options) => ({ move: choose(position, options), probabilities: probabilities(position, options) }),
  analyse: (position) => analyse(position, { seed: 0 }),
};

onmessage = async ({ data: { id, call, position, options } }) => {
  try {
    await load(position.rules, { bot: options?.bot, analysis: call === "analyse" });
    postMessage({ id, answer: CALLS[call](position, options) });
  } catch ({ name, message, code }) {
    // That is how `fetch` fails.
    postMessage({ id, error: { message: name === "TypeError" ? "its network could not be fetched" : message, code } });
  }
};
