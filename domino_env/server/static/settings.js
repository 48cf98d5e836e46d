// What outlasts a game: the menu's settings, and whatever else is worth remembering.

import { catalogue } from "./api.js";
import { $ } from "./dom.js";

export const pace = () => Number($("pace").value);

/** The bot chosen to give hints, if it is one of `able`, or else the first of those. */
export const adviser = (able) => (able.includes($("adviser").value) ? $("adviser").value : able[0]);

/** What was stored under `name`. A browser may refuse to store, and then nothing is. */
export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(name));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    localStorage.setItem(name, JSON.stringify(value));
  } catch {
    // The page works without it.
  }
}

$("adviser").append(...catalogue.bots.map((name) => new Option(name, name)));
for (const select of [$("adviser"), $("pace"), $("faces")]) {
  const saved = String(recall(select.id));
  if ([...select.options].some((option) => option.value === saved)) select.value = saved;
  select.onchange = () => {
    remember(select.id, select.value);
    document.body.dataset.faces = $("faces").value;
  };
}
document.body.dataset.faces = $("faces").value;
