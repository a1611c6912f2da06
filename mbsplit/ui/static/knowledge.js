// Prior knowledge: tiers, arcs and latents. `known` has the fields of the library's Knowledge.

import { ask, chip, choices, keepingFocus, matching, whileBusy } from "./common.js";
import { address, news, reading, save, settings } from "./settings.js";

const MAX_SHOWN = 60;
const RULES = { required: "must cause", forbidden: "cannot directly cause", precedences: "comes before", probabilities: "may cause" };

const blank = () => ({ tiers: [], closed_tiers: [], required: [], forbidden: [], probabilities: [], precedences: [], latents: [] });
const known = (settings.knowledge = { ...blank(), ...settings.knowledge });

let columns = [];
/** The tier that a click fills. It may be the one after the last, which exists once it has a variable. */
let current = Math.max(known.tiers.length - 1, 0);

const variableNames = () => [...columns, ...known.latents.map((latent) => latent.name)];
const poolFilter = () => matching(byId("pool-filter").value);

function change(edit, fallback) {
  edit();
  keepingFocus(draw, fallback);
  save();
}

function andMore(count, advice = "") {
  return count > MAX_SHOWN && aside(`and ${(count - MAX_SHOWN).toLocaleString("en")} more${advice}`);
}

// Tiers

function unplaced() {
  const placed = new Set(known.tiers.flat());
  return variableNames().filter((name) => !placed.has(name)).filter(poolFilter());
}

function place(names) {
  if (names.length) change(() => (known.tiers[current] = [...(known.tiers[current] ?? []), ...names]), () => byId("pool").querySelector("button"));
}

function removeTier(number) {
  known.tiers.splice(number, 1);
  known.closed_tiers = known.closed_tiers.filter((each) => each !== number).map((each) => each - (each > number));
  current = Math.min(current - (current > number), known.tiers.length);
}

function tier(members, number) {
  const choose = () => {
    current = number;
    keepingFocus(draw);
  };
  const close = ({ target }) => change(() => (known.closed_tiers = [...known.closed_tiers.filter((each) => each !== number), ...(target.checked ? [number] : [])]));
  const remove = (name) => () => change(() => (members.length > 1 ? members.splice(members.indexOf(name), 1) : removeTier(number)), () => byId("add-tier"));
  const listed = members.length > MAX_SHOWN ? members.filter(poolFilter()) : members;
  const head = element(
    "div",
    { class: "row" },
    element("label", { class: "check grow" }, element("input", { type: "radio", name: "tier", checked: number === current, "data-key": `tier ${number}`, change: choose }), element("b", {}, `Tier ${number + 1}`), number === 0 && aside("earliest")),
    members.length > 0 && [
      element("label", { class: "check aside" }, element("input", { type: "checkbox", checked: known.closed_tiers.includes(number), "data-key": `closed ${number}`, change: close }), "No arcs within it"),
      element("button", { class: "small plain", "aria-label": `Remove tier ${number + 1}`, click: () => change(() => removeTier(number), () => byId("add-tier")) }, "Remove"),
    ],
  );
  const chips = members.length ? [listed.slice(0, MAX_SHOWN).map((name) => chip(name, remove(name))), andMore(listed.length)] : aside("Click variables to put them here.");
  return element("div", { class: number === current ? "group current" : "group" }, head, element("div", { class: "chips" }, chips));
}

function drawTiers() {
  const free = unplaced();
  const offer = (name) => element("button", { class: "chip", click: () => place([name]) }, name);
  fill(byId("pool"), free.slice(0, MAX_SHOWN).map(offer), andMore(free.length, ": type to narrow the list"));
  byId("pool-hint").textContent = free.length ? `These are in no tier. A click puts one in tier ${current + 1}.` : "No variable is left.";
  byId("place-all").textContent = `Put all in tier ${current + 1}`;
  byId("place-all").disabled = !free.length;
  fill(byId("tiers"), [...known.tiers, ...(current === known.tiers.length ? [[]] : [])].map(tier));
  byId("add-tier").disabled = current === known.tiers.length;
}

byId("pool-filter").addEventListener("input", drawTiers);
byId("place-all").addEventListener("click", () => place(unplaced()));
byId("add-tier").addEventListener("click", () => {
  current = known.tiers.length;
  drawTiers();
  byId("pool").querySelector("button")?.focus({ preventScroll: true });
});

// Arcs

const arcForm = byId("arc-form");

function drawArcs() {
  const statements = Object.keys(RULES).flatMap((rule) => known[rule].map((terms) => [rule, terms]));
  const item = ([rule, terms]) => {
    const [parent, child, probability] = terms;
    const words = element("span", { class: "grow" }, element("b", {}, parent), ` ${RULES[rule]} `, element("b", {}, child), probability != null && ` (${percent(probability)})`);
    const click = () => change(() => known[rule].splice(known[rule].indexOf(terms), 1), () => arcForm.elements.parent);
    return element("li", { class: rule }, words, element("button", { class: "small plain", "aria-label": `Remove: ${words.textContent}`, click }, "Remove"));
  };
  fill(byId("arc-list"), statements.map(item));
}

arcForm.addEventListener("submit", (event) => {
  event.preventDefault();
  const { parent, rule, child } = Object.fromEntries(new FormData(arcForm));
  if (!known[rule].some(([a, b]) => a === parent && b === child)) change(() => known[rule].push([parent, child]));
});

// Latents

function kin(latent, side, label) {
  const names = (latent[side] ??= []);
  const key = `${side} of ${latent.name}`;
  const picker = element("select", { class: "small", "aria-label": `${label} of ${latent.name}`, "data-key": key }, choices(columns.filter((name) => !names.includes(name)), "Choose…"));
  const back = () => document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  const add = element("button", { class: "small", "aria-label": `Add to the ${label.toLowerCase()} of ${latent.name}`, click: () => picker.value && change(() => names.push(picker.value), back) }, "Add");
  const chips = names.map((name) => chip(name, () => change(() => names.splice(names.indexOf(name), 1), back)));
  return [element("dt", {}, label), element("dd", { class: "chips" }, chips, element("span", { class: "adder" }, picker, add))];
}

function forget(latent) {
  known.latents.splice(known.latents.indexOf(latent), 1);
  for (const rule of Object.keys(RULES)) known[rule] = known[rule].filter((terms) => !terms.includes(latent.name));
  known.tiers = known.tiers.map((members) => members.filter((name) => name !== latent.name));
  while (known.tiers.some((members) => !members.length)) removeTier(known.tiers.findIndex((members) => !members.length));
}

function latentEditor(latent) {
  const setStates = ({ target }) => {
    latent.states = target.value ? Number(target.value) : null;
    save();
  };
  const setIndicators = ({ target }) => {
    latent.indicators = target.checked;
    save();
  };
  const states = element("input", { type: "number", class: "small", min: 2, value: latent.states, placeholder: "found", "aria-label": `States of ${latent.name}`, change: setStates });
  const remove = element("button", { class: "small plain", "aria-label": `Remove ${latent.name}`, click: () => change(() => forget(latent), () => byId("latent-form").elements.latent) }, "Remove");
  return element(
    "div",
    { class: "group declared" },
    element("div", { class: "row" }, element("b", { class: "grow" }, latent.name), remove),
    element("dl", {}, kin(latent, "children", "Effects"), kin(latent, "parents", "Causes"), element("dt", {}, "States"), element("dd", {}, states)),
    element("label", { class: "check aside" }, element("input", { type: "checkbox", checked: latent.indicators, change: setIndicators }), "Its effects only measure it, and have no other arcs"),
  );
}

byId("latent-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const name = event.target.elements.latent.value.trim();
  event.target.reset();
  if (name) change(() => known.latents.push({ name, children: [], parents: [], states: null }));
});

// All three

function draw() {
  drawTiers();
  drawArcs();
  fill(byId("latent-list"), known.latents.map(latentEditor));
  for (const picker of [arcForm.elements.parent, arcForm.elements.child]) {
    const { value } = picker;
    fill(picker, choices(variableNames(), "Choose…")).value = variableNames().includes(value) ? value : "";
  }
}

news.addEventListener("read", () => {
  const usable = reading.columns?.filter((column) => column.kind).map((column) => column.name) ?? reading.names;
  if (JSON.stringify(usable) === JSON.stringify(columns)) return;
  columns = usable;
  keepingFocus(draw);
});

const [loader, picker] = [byId("choose-knowledge"), byId("knowledge-file")];
loader.addEventListener("click", () => picker.click());
picker.addEventListener("change", () =>
  whileBusy(loader, "Loading…", byId("fault"), async () => {
    const [file] = picker.files;
    const loaded = await ask("POST", `${address}/knowledge`, file).finally(() => (picker.value = ""));
    if (Object.values(known).some((statements) => statements.length) && !confirm(`Replace what is here with ${file.name}?`)) return;
    current = Math.max(loaded.tiers.length - 1, 0);
    change(() => Object.assign(known, loaded));
  }),
);
draw();
