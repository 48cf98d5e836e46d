// The new-game form. It keeps what was chosen, and each game's house rules, between visits.

import { catalogue } from "./api.js";
import { $, html } from "./dom.js";
import { houseRules, showHouse } from "./house.js";
import { recall, remember } from "./settings.js";

const YOU = "";

const draft = { preset: catalogue.preset, sizes: {}, level: catalogue.opponent, seats: {}, house: {} };
Object.assign(draft, recall("draft"));
const save = () => remember("draft", draft);
const changes = () => (draft.house[$("preset").value] ??= {});
const table = () => catalogue.presets[$("preset").value].tables[$("size").value];

export function openSetup() {
  $("refusal").textContent = "";
  if (!$("setup").open) $("setup").showModal();
}

/** Fill in the form. `deal` gets the rules and the seats, and throws if they are refused. */
export function prepareSetup(deal) {
  const presets = Object.entries(catalogue.presets);
  for (const label of Object.keys(catalogue.families)) {
    const members = presets.filter(([, { family }]) => family === label);
    $("preset").append(group(label, members.map(([name, { title }]) => new Option(title, name))));
  }
  choose($("preset"), draft.preset, "draw");
  onChange($("preset"), (name) => (draft.preset = name));
  onChange($("size"), (size) => (draft.sizes[draft.preset] = size));
  onChange($("level"), (level) => Object.assign(draft, { level, seats: {} }));
  $("restore").onclick = () => {
    delete draft.house[$("preset").value];
    save();
    show();
  };
  $("cancel").onclick = () => $("setup").close();
  $("house").addEventListener("invalid", () => ($("house-rules").open = true), true);
  $("setup").onsubmit = async (event) => {
    event.preventDefault();
    const seats = [...$("lineup").querySelectorAll("select")].map(({ value }) => value || null);
    $("start").disabled = true;
    try {
      await deal({ rules: houseRules(table().rules, changes()), seats });
      $("setup").close();
    } catch (error) {
      $("refusal").textContent = error.message;
    }
    $("start").disabled = false;
  };
  show();
}

function show() {
  const { description, family, players, tables } = catalogue.presets[$("preset").value];
  $("about").replaceChildren(description, html("small", {}, catalogue.families[family]));
  $("size").replaceChildren(...Object.keys(tables).map((size) => new Option(size, size)));
  choose($("size"), draft.sizes[$("preset").value], players);
  const { rules, bots } = table();
  $("level").replaceChildren(...botOptions(bots));
  choose($("level"), draft.level, catalogue.opponent, bots[0]);
  const seats = Array.from({ length: rules.players }, (_, seat) => seatField(seat, rules, bots));
  $("lineup").replaceChildren(...seats);
  showHouse(rules, changes(), save);
  $("refusal").textContent = "";
}

function seatField(seat, rules, bots) {
  const you = seat ? [] : [new Option("You", YOU)];
  const select = html("select", { id: `seat-${seat}` }, ...you, ...botOptions(bots, seat ? "" : "Watch "));
  choose(select, draft.seats[seat], seat ? $("level").value : YOU);
  select.onchange = () => {
    draft.seats[seat] = select.value;
    save();
  };
  const role = rules.teams && seat === 2 ? "Partner" : `Seat ${seat}`;
  return html("label", {}, seat ? role : "Your seat", select);
}

function botOptions(able, prefix = "") {
  return Object.entries(catalogue.kinds).flatMap(([label, names]) => {
    const offered = names.filter((name) => able.includes(name));
    return offered.length ? group(label, offered.map((name) => new Option(prefix + name, name))) : [];
  });
}

const group = (label, options) => html("optgroup", { label }, ...options);

/** Select the first of `values` that is on offer. */
function choose(select, ...values) {
  const offered = [...select.options].map(({ value }) => value);
  select.value = values.map(String).find((value) => offered.includes(value)) ?? offered[0];
}

function onChange(select, note) {
  select.onchange = () => {
    note(select.value);
    save();
    show();
  };
}
