// What if: a monitor of each variable's distribution, which moves as states are observed or set.

import { arrange, ask, chip, keepingFocus, matching } from "./common.js";

const PAGE = 24;
const BATCH = 4;
const MAX_STATES = 8;
const LEAST_CHANGE = 0.005;
/** A sampled answer has moved only if it differs by this many standard errors. */
const ERRORS = 3;
const TRAIT_LEVELS = { low: -1, middle: 0, high: 1 };

/** For each variable that is supposed, its `mode` ("given" or "do") and its `value`. */
const supposed = new Map();
/** Each variable's answer with nothing supposed, and its latest. */
const [before, now] = [new Map(), new Map()];
const [monitors, unfolded] = [new Map(), new Set()];
let [listed, shown, round] = [[], PAGE, 0];

/** A network that fits keeps its order. In a larger one, those nearest to `starts` come first. */
function nearestFirst(starts) {
  const reached = new Set(variables.length > PAGE ? starts : []);
  for (const i of reached) for (const link of drawnLinksOf(i)) reached.add(otherEnd(link, i));
  return [...new Set([...reached, ...variables.keys()])];
}

function list(starts = []) {
  const wanted = matching(byId("monitor-filter").value);
  const found = nearestFirst([...starts, ...supposed.keys()]).filter((i) => wanted(variables[i].name));
  listed = found.slice(0, shown);
  const cards = listed.map((i) => monitors.get(i) ?? monitors.set(i, element("div", {})).get(i));
  arrange(byId("monitors"), cards.length ? cards : [remark("No variable has that in its name.")]);
  byId("more-monitors").hidden = found.length <= shown;
  byId("more-monitors").textContent = `Show more of the other ${(found.length - shown).toLocaleString("en")}`;
  listed.forEach(drawMonitor);
  refresh();
}

function suppose(i, value) {
  const mode = byId("mode").querySelector(":checked").value;
  const same = supposed.get(i)?.value === value && supposed.get(i).mode === mode;
  if (same || value === "") supposed.delete(i);
  else supposed.set(i, { mode, value });
  drawSuppositions();
  if (variables.length > PAGE && !same && supposed.size === 1) {
    byId("monitor-filter").value = "";
    list();
    monitors.get(i).scrollIntoView({ block: "nearest" });
  } else {
    drawMonitor(i);
    refresh();
  }
}

function forget(...some) {
  for (const i of some) supposed.delete(i);
  drawSuppositions();
  byId("mode").querySelector(":checked").focus();
  refresh();
}

function drawSuppositions() {
  const told = ([i, { mode, value }]) => chip(`${mode === "do" ? "set" : "seen"}: ${variables[i].name} = ${value}`, () => forget(i), mode);
  const clear = element("button", { class: "small plain", click: () => forget(...supposed.keys()) }, "Clear all");
  fill(byId("suppositions"), supposed.size ? [[...supposed].map(told), supposed.size > 1 && clear] : aside("Nothing is supposed yet."));
}

/** Asks for the monitors that are shown, a few at a time, until a later change takes over. */
async function refresh() {
  if (!byId("what-if").classList.contains("seen") && !supposed.size) return;
  const [mine, section] = [++round, byId("what-if")];
  const values = (mode) => Object.fromEntries([...supposed].filter(([, each]) => each.mode === mode).map(([i, { value }]) => [variables[i].name, value]));
  const answers = async (some, suppositions) => {
    const targets = some.map((i) => variables[i].name);
    return targets.length ? (await ask("POST", `${location.pathname}/query`, { targets, ...suppositions })).answers : [];
  };
  const [waiting, caveats] = [listed.filter((i) => !supposed.has(i)), new Set()];
  for (const i of waiting) monitors.get(i).classList.add("waiting");
  [section.ariaBusy, byId("what-if-fault").textContent] = [true, ""];
  try {
    while (waiting.length) {
      const some = waiting.splice(0, BATCH);
      const unknown = some.filter((i) => !before.has(i));
      (await answers(unknown)).forEach((answer, place) => before.set(unknown[place], answer));
      if (mine !== round) return;
      const found = supposed.size ? await answers(some, { given: values("given"), do: values("do") }) : some.map((i) => before.get(i));
      if (mine !== round) return;
      some.forEach((i, place) => {
        now.set(i, found[place]);
        if (!variables[i].latent) for (const caveat of found[place].caveats) caveats.add(caveat);
        drawMonitor(i);
      });
    }
  } catch (error) {
    if (mine !== round) return;
    byId("what-if-fault").textContent = error.message;
  }
  section.ariaBusy = null;
  drawCaveats([...caveats]);
  const error = Math.max(0, ...listed.filter((i) => !supposed.has(i)).map((i) => now.get(i)?.error ?? 0));
  byId("sampled").textContent = error ? `Some figures come from sampling, with a standard error of up to ${Math.ceil(1000 * error) / 10} percentage points.` : "";
}

function drawCaveats(caveats) {
  fill(byId("to-caveats"), `${counted(caveats.length, "caution")} below`).hidden = !caveats.length;
  fill(byId("caveats"), caveats.map((text) => element("p", { class: "warning" }, text)));
}

const noise = (i, error) => ERRORS * Math.hypot(before.get(i)?.[error] ?? 0, now.get(i)?.[error] ?? 0);

/** The mean of a number or a trait, how it has moved, and where most cases lie. */
function average(i) {
  const [{ unit, trait }, was, is] = [variables[i], before.get(i), now.get(i)];
  if (supposed.has(i)) return element("p", { class: "average" }, element("b", {}, supposed.get(i).value, trait && " sd"));
  if (!is) return element("p", { class: "average" });
  const step = 10 ** Math.floor(Math.log10((was.interval[1] - was.interval[0]) / 40 || 1));
  const shown = (x, own = unit) => measure(Math.round(x / step) * step + 0, own);
  const change = is.mean - was.mean;
  const moved = Math.abs(change) > Math.max(noise(i, "mean_error"), step / 2);
  return element(
    "p",
    { class: "average" },
    element("b", {}, shown(is.mean), trait && " sd"),
    moved && element("span", { class: change > 0 ? "up" : "down" }, change > 0 && "+", shown(change, unit === "date" ? "days" : unit)),
    aside(`on average; 95% lie from ${shown(is.interval[0])} to ${shown(is.interval[1])}`),
  );
}

/** Where a number is typed. It is made once, so that an answer does not wipe what is being typed. */
function valueForm(i) {
  const { name, unit } = variables[i];
  const input = element("input", { class: "small", placeholder: unit === "date" ? "yyyy-mm-dd" : "a value", "aria-label": `A value of ${name}`, required: true });
  const submit = (event) => {
    event.preventDefault();
    suppose(i, input.value.trim());
    input.value = "";
  };
  return element("form", { submit }, input, element("button", { class: "small", "aria-label": `Apply the value of ${name}` }, "Apply"));
}

/** A trait lies on a grid, so each level is the nearest point of that. */
function traitLevels(i) {
  const level = ([label, wanted]) => {
    const value = variables[i].trait.toSorted((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted))[0].toFixed(2);
    const pressed = String(supposed.get(i)?.value === value);
    return element("button", { class: "small", "aria-pressed": pressed, "data-key": `${label} ${i}`, click: () => suppose(i, value) }, label);
  };
  return element("div", { class: "levels" }, Object.entries(TRAIT_LEVELS).map(level));
}

function stateRow(i, place) {
  const [state, fixed] = [variables[i].states[place], supposed.get(i)];
  const certain = variables[i].states.includes(fixed?.value) ? Number(fixed.value === state) : undefined;
  const [was, p] = [before.get(i)?.probabilities[state], fixed ? certain : now.get(i)?.probabilities[state]];
  const moved = !fixed && Math.abs(p - was) >= Math.max(LEAST_CHANGE, noise(i, "error"));
  const change = moved && `${p > was ? "+" : "−"}${Math.round(100 * Math.abs(p - was))}`;
  return element(
    "button",
    { class: "state", style: `--p: ${p ?? 0}; --was: ${was ?? 0}`, "aria-pressed": String(fixed?.value === state), "data-key": `state ${i} ${place}`, click: () => suppose(i, state) },
    element("span", {}, state, variables[i].meanings && aside(gist(i, place, 1))),
    element("span", { class: moved && (p > was ? "up" : "down") }, change),
    element("span", {}, p == null ? "" : percent(p)),
    element("i", { class: moved && "moved" }),
  );
}

function drawMonitor(i) {
  const [{ name, states, latent, number, trait }, card, fixed] = [variables[i], monitors.get(i), supposed.get(i)];
  const weight = (place) => (states[place] === fixed?.value ? 2 : (before.get(i)?.probabilities[states[place]] ?? 0));
  const folded = states.length > MAX_STATES && !unfolded.has(i);
  const places = folded ? [...states.keys()].sort((a, b) => weight(b) - weight(a)).slice(0, MAX_STATES - 2).sort((a, b) => a - b) : [...states.keys()];
  const unfold = () => {
    unfolded.add(i);
    drawMonitor(i);
  };
  card.className = ["monitor", fixed?.mode, latent && "latent"].filter(Boolean).join(" ");
  const head = element("h3", {}, name, fixed && element("span", { class: "tag" }, fixed.mode === "do" ? "set" : "seen"));
  const more = folded && element("button", { class: "small plain", click: unfold }, `Show all ${states.length} states`);
  const body = [head, (number || trait) && average(i), trait ? traitLevels(i) : [places.map((place) => stateRow(i, place)), more]];
  if (!card.hasChildNodes()) fill(card, element("div"), number && valueForm(i));
  keepingFocus(() => fill(card.firstChild, body), () => card.querySelector("button"));
}

panelExtras.push((i) => {
  const click = () => {
    byId("monitor-filter").value = "";
    list([i]);
    monitors.get(i).scrollIntoView({ block: "center" });
    monitors.get(i).querySelector("button, input").focus({ preventScroll: true });
  };
  return element("button", { class: "small", click }, "What if…");
});

byId("monitor-filter").addEventListener("input", () => list());
byId("more-monitors").addEventListener("click", () => {
  shown += PAGE;
  list();
});
drawSuppositions();
list();

// A tangled network takes a while to answer, so nothing is asked until the monitors come into view.
new IntersectionObserver((entries, observer) => {
  if (!entries.some((entry) => entry.isIntersecting)) return;
  observer.disconnect();
  byId("what-if").classList.add("seen");
  refresh();
}).observe(byId("monitors"));
