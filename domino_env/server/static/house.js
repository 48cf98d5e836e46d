// The house rules of the new-game form. Only options that apply to the game are shown.

import { catalogue } from "./api.js";
import { $, html } from "./dom.js";

const { options } = catalogue;

/** The `usual` rules with `changes`, and every option that then does not apply at its default. */
export function houseRules(usual, changes) {
  const wanted = { ...catalogue.defaults, ...usual, ...changes };
  const idle = Object.keys(options).filter((name) => !applies(name, wanted));
  return { ...wanted, ...Object.fromEntries(idle.map((name) => [name, catalogue.defaults[name]])) };
}

/** Show a control for each option. They write into `changes`, and then call `onChange`. */
export function showHouse(usual, changes, onChange) {
  const standard = houseRules(usual, {});
  const fields = Object.entries(options).map(([name, option]) => {
    const input = Object.assign(control(option), { name, value: changes[name] ?? standard[name] });
    input.oninput = () => {
      changes[name] = option.limits ? input.value : option.choices[input.selectedIndex].value;
      if (String(changes[name]) === String(standard[name])) delete changes[name];
      refresh(usual, changes);
      onChange();
    };
    return html("label", { title: option.summary }, option.label, input, html("small"));
  });
  $("house").replaceChildren(...fields);
  refresh(usual, changes);
}

function refresh(usual, changes) {
  const rules = houseRules(usual, changes);
  for (const input of $("house").querySelectorAll("[name]")) {
    const { name, parentElement: label } = input;
    label.hidden = input.disabled = !applies(name, rules);
    label.classList.toggle("changed", name in changes);
    input.nextElementSibling.textContent = options[name].choices?.[input.selectedIndex].meaning ?? "";
  }
  const count = $("house").querySelectorAll(".changed:not([hidden])").length;
  $("changed").textContent = count ? `${count} changed` : "";
  $("restore").hidden = !count;
}

function applies(name, rules) {
  const isMet = ([field, allowed]) => allowed.map(String).includes(String(rules[field]));
  return options[name].needs.every(isMet);
}

function control({ limits, choices }) {
  if (!limits) return html("select", {}, ...choices.map(({ text, value }) => new Option(text, value)));
  return html("input", { type: "number", required: true, min: limits[0], max: limits[1] ?? "" });
}
