// The menu's settings, which outlast a match.

import { catalogue } from "./catalogue.js";
import { $ } from "./dom.js";
import { recall, remember } from "./storage.js";

export const pace = () => Number($("pace").value);
export const adviser = () => $("adviser").value;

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
