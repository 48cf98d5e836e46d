// node run_bot.mjs FOLDER FUNCTION < questions.json: what a function of an export makes of each.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [folder, source] = process.argv.slice(2);
const bot = await import(pathToFileURL(`${folder}/bot.mjs`));
const { default: respond } = await import(
  `data:text/javascript,${encodeURIComponent(`export default ${source}`)}`
);

globalThis.outcome = (attempt) => {
  try {
    return attempt() ?? null;
  } catch (error) {
    return { error: error.name, message: error.message, code: error.code };
  }
};
globalThis.digest = (array) =>
  new Uint8Array(array.buffer).reduce((sum, byte, at) => sum + byte * (1 + (at % 1009)), 0);

const questions = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify(questions.map((each) => outcome(() => respond(each, bot)))));
