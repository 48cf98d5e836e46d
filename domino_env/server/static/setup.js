// The new-game form, and the two settings that outlast a game.

import { call, catalogue } from "./api.js";
import { $, html } from "./dom.js";

const YOU = "";
// Players has a control of its own. The table offers only legal moves, so nobody can misplay.
const NOT_HOUSE_RULES = ["players", "misplay"];

export const adviser = () => $("adviser").value;
export const pace = () => Number($("pace").value);

export function openSetup() {
  $("refusal").textContent = "";
  $("setup").showModal();
}

/** Fill in the form. `onStart` gets each new game. */
export function prepareSetup(onStart) {
  $("preset").append(...options(Object.keys(catalogue.presets)));
  $("preset").value = "draw";
  $("adviser").append(...options(catalogue.bots));
  for (const select of [$("preset"), $("adviser"), $("pace")]) remember(select);
  $("preset").onchange = showSizes;
  $("size").onchange = showTable;
  $("cancel").onclick = () => $("setup").close();
  $("setup").onsubmit = async (event) => {
    event.preventDefault();
    const fields = [...$("house").querySelectorAll("[name]")].map(({ name, value }) => [name, value]);
    const rules = { players: $("size").value, ...Object.fromEntries(fields) };
    try {
      const game = await call("POST", "games", { rules, seats: lineup().map((name) => name || null) });
      $("setup").close();
      onStart(game);
    } catch (error) {
      $("refusal").textContent = error.message;
    }
  };
  showSizes();
}

function showSizes() {
  const { description, tables } = catalogue.presets[$("preset").value];
  const size = $("size").value;
  $("about").textContent = description;
  $("size").replaceChildren(...options(Object.keys(tables)));
  if (size in tables) $("size").value = size;
  showTable();
}

function showTable() {
  const rules = catalogue.presets[$("preset").value].tables[$("size").value];
  const before = lineup();
  const seats = Array.from({ length: rules.players }, (_, seat) => {
    const you = seat ? [] : [new Option("You", YOU)];
    const bots = catalogue.bots.map((name) => new Option(seat ? name : `Watch ${name}`, name));
    const select = html("select", { id: `seat-${seat}` }, ...you, ...bots);
    if (seat in before) select.value = before[seat];
    const role = rules.teams && seat === 2 ? "Partner" : "Opponent";
    return html("label", {}, seat ? role : "Your seat", select);
  });
  $("lineup").replaceChildren(...seats);
  const fields = Object.entries(catalogue.options)
    .filter(([name]) => !NOT_HOUSE_RULES.includes(name))
    .map(([name, option]) =>
      html("label", {}, option.label, Object.assign(control(option), { name, value: rules[name] })),
    );
  $("house").replaceChildren(...fields);
}

function control({ limits, choices }) {
  if (limits) {
    const [min, max] = limits;
    return html("input", { type: "number", required: true, min, max: max ?? "" });
  }
  const words = choices.map((value) => new Option(value.replace("_", " "), value));
  return html("select", {}, ...(words.length ? words : [new Option("no", false), new Option("yes", true)]));
}

const options = (names) => names.map((name) => new Option(name, name));
const lineup = () => [...$("lineup").querySelectorAll("select")].map((select) => select.value);

function remember(select) {
  const saved = localStorage.getItem(select.id);
  if ([...select.options].some((option) => option.value === saved)) select.value = saved;
  select.addEventListener("change", () => localStorage.setItem(select.id, select.value));
}
