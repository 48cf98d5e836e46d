// A bot that searches thinks here, so that the page never waits for it.
import { choose } from "./bot.mjs";

onmessage = ({ data }) => postMessage(choose(data.position, { bot: data.bot }));
