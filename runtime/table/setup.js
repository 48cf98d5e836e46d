// The new-game form. It keeps what was chosen, and each game's house rules, between visits.

import { catalogue } from "./catalogue.js";
import { $, html } from "./dom.js";
import { houseRules, pointOut, showHouse } from "./house.js";
import { usualRules } from "./rules.js";
import { recall, remember } from "./storage.js";

const YOU = "";
const MIXED = "(mixed)"; // no bot is named so

const { games, opponent } = catalogue;
// It has only what the person chose, so that all else follows the site.
const draft = { sizes: {}, seats: {}, house: {}, ...recall("draft") };
const siteGame = () => games.find(({ preset }) => preset === $("preset").value);
const allChanges = () => Object.entries({ ...siteGame()?.house, ...draft.house[$("preset").value] });
const changes = () => Object.fromEntries(allChanges().filter(([, value]) => value !== null));
const seats = () => [...$("lineup").querySelectorAll("select")].map(({ value }) => value || null);
const usual = () => usualRules($("preset").value, $("size").value);

/** Open the form, with any `reason` for there being no match to show. */
export function openSetup(reason = "") {
  $("refusal").textContent = reason;
  if (!$("setup").open) $("setup").showModal();
}

/** The `preset`, the `rules` and the `seats` that the form has now. */
export function drafted() {
  return { preset: $("preset").value, rules: houseRules(usual(), changes()), seats: seats() };
}

/** Fill in the form. `deal` gets what is drafted, and throws if that is refused. */
export function prepareSetup(deal) {
  const presets = Object.entries(catalogue.presets).filter(([, { offered }]) => offered);
  for (const label of Object.keys(catalogue.families)) {
    const members = presets.filter(([, { family }]) => family === label);
    if (members.length) $("preset").append(group(label, members.map(([name, { title }]) => new Option(title, name))));
  }
  choose($("preset"), draft.preset, games[0].preset);
  onChange($("preset"), (name) => (draft.preset = name));
  onChange($("size"), (size) => (draft.sizes[$("preset").value] = size));
  // The person's own seat is not one to play against, so a watcher goes on watching.
  onChange($("level"), (level) => Object.assign(draft, { level, seats: { 0: draft.seats[0] } }));
  $("restore").onclick = () => {
    for (const name of Object.keys(changes())) changeRule(name, null);
    show();
  };
  $("cancel").onclick = () => $("setup").close();
  $("house").addEventListener("invalid", () => ($("house-rules").open = true), true);
  $("setup").onsubmit = async (event) => {
    event.preventDefault();
    $("start").disabled = true;
    await deal(drafted()).catch(({ message }) => ($("refusal").textContent = pointOut(message, drafted().rules)));
    $("start").disabled = false;
  };
  show();
}

/** Any change may have put a refusal right. */
function save() {
  remember("draft", draft);
  $("refusal").textContent = "";
}

function changeRule(name, value) {
  (draft.house[$("preset").value] ??= {})[name] = value;
  save();
}

function show() {
  const { description, family, players, tables } = catalogue.presets[$("preset").value];
  $("about").replaceChildren(description, html("small", {}, catalogue.families[family]));
  $("size").replaceChildren(...Object.keys(tables).map((size) => new Option(size, size)));
  choose($("size"), draft.sizes[$("preset").value], siteGame()?.players, players);
  const [rules, { bots }] = [usual(), tables[$("size").value]];
  $("level").replaceChildren(...botOptions(bots));
  choose($("level"), draft.level, opponent, "casual");
  $("lineup").replaceChildren(...Array.from({ length: rules.players }, (_, seat) => seatField(seat, rules, bots)));
  $("level").append(html("option", { value: MIXED, disabled: true, hidden: true }, "a mix"));
  sumUpSeats();
  showHouse(rules, changes(), changeRule);
}

/** What is dealt is what the seats say, so the rest of the form says the same. */
function sumUpSeats() {
  const [own, ...others] = seats();
  const isMixed = new Set(others).size > 1;
  $("level").value = isMixed ? MIXED : others[0];
  $("watched").textContent = own ? `${own} plays for you` : "";
  $("start").textContent = own ? "Deal and watch" : "Deal";
  if (own || isMixed) $("seating").open = true;
}

function seatField(seat, rules, bots) {
  const you = seat ? [] : [new Option("You", YOU)];
  const select = html("select", { id: `seat-${seat}` }, ...you, ...botOptions(bots, seat ? "" : "Watch "));
  choose(select, draft.seats[seat], seat ? $("level").value : YOU);
  select.onchange = () => {
    draft.seats[seat] = select.value;
    save();
    sumUpSeats();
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
