// The house rules of the new-game form. Only options that apply to the game are shown.

import { catalogue } from "./catalogue.js";
import { $, html } from "./dom.js";
import { applies, lacking, meaningOf, quotedLabel, setting, valueText } from "./rules.js";
import { listing } from "./words.js";

const { options, defaults } = catalogue;
const OFFERED = Object.keys(options).filter((name) => options[name].offered);

/** The `usual` rules with `changes`, and every option that then does not apply at its default. */
export function houseRules(usual, changes) {
  const rules = { ...usual, ...changes };
  const isIdle = (name) => !applies(name, rules) && rules[name] !== defaults[name];
  for (let name; (name = OFFERED.find(isIdle)); ) rules[name] = defaults[name];
  return rules;
}

/** Show a control for each option. They call `onChange` with its name and value, or null for the usual one. */
export function showHouse(usual, given, onChange) {
  const changes = { ...given };
  const fields = OFFERED.map((name) => {
    const { limits, choices, summary, label } = options[name];
    const input = Object.assign(control(limits, choices), { name, value: changes[name] ?? usual[name] });
    input.oninput = input.onchange = () => {
      changes[name] = limits ? input.value : choices[input.selectedIndex];
      if (String(changes[name]) === String(usual[name])) delete changes[name];
      refresh(usual, changes);
      onChange(name, changes[name] ?? null);
    };
    return html("label", { title: summary }, label, input, html("small"));
  });
  $("house").replaceChildren(...fields);
  refresh(usual, changes);
}

/** Bring the controls that a `refusal` names into sight, and add how to reach any that do not apply yet. */
export function pointOut(refusal, rules) {
  const name = OFFERED.find((each) => refusal.includes(quotedLabel(each)) && controlOf(each).parentElement.hidden);
  if (OFFERED.some((each) => refusal.includes(quotedLabel(each)))) $("house-rules").open = true;
  if (!name) return refusal;
  controlOf(name).parentElement.hidden = false;
  return pointOut(`${refusal} ${lacking(name, rules)}`, rules);
}

const controlOf = (name) => $("house").querySelector(`[name=${name}]`);

function refresh(usual, changes) {
  const rules = houseRules(usual, changes);
  const changed = OFFERED.filter((name) => String(rules[name]) !== String(usual[name]));
  for (const input of $("house").querySelectorAll("[name]")) {
    const { name, parentElement: label } = input;
    label.hidden = input.disabled = !applies(name, rules);
    label.classList.toggle("changed", changed.includes(name));
    input.nextElementSibling.textContent = options[name].limits ? "" : meaningOf(name, rules[name]);
  }
  const dropped = changed.filter((name) => !applies(name, rules)).map((name) => `“${setting(name, rules)}”`);
  $("dropped").textContent = dropped.length ? `Your changes also bring ${listing(dropped)}.` : "";
  $("changed").textContent = changed.length ? `${changed.length} changed` : "";
  $("restore").hidden = !changed.length;
}

function control(limits, choices) {
  if (!limits) return html("select", {}, ...choices.map((value) => new Option(valueText(value), value)));
  return html("input", { type: "number", required: true, min: limits[0], max: limits[1] ?? "" });
}
