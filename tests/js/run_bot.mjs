// node run_bot.mjs FOLDER < positions.json: what an exported bot makes of each position.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const bot = await import(pathToFileURL(`${process.argv[2]}/bot.mjs`));
const base64 = (array) => Buffer.from(array.buffer).toString("base64");

function answer(position) {
  const known = {};
  try {
    const { observation, mask } = bot.observe(position);
    Object.assign(known, { observation: base64(observation), mask: base64(mask) });
    known.legal = bot.legalMoves(position);
    return { ...known, ...bot.evaluate(position) };
  } catch (error) {
    if (!(error instanceof bot.InvalidPosition)) throw error;
    return { ...known, error: error.message };
  }
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(answer)));
