// The list of columns: how each was read, its distribution, and the controls that change it.

import { arrange, field, matching } from "./common.js";
import { controls, inputFor, news, reading, save, settings } from "./settings.js";

const PAGE = 50;
const MAX_BARS = 40;
const KINDS = { number: "A number", bins: "Bins", ordered: "Ordered categories", categories: "Categories" };
const NUMBERS = { date: "A date", time: "A time" };

const ownControls = controls.filter((control) => control.place === "column");
let shown = PAGE;
/** The column whose controls are open. */
let editing = null;
const rows = new Map();

const isChanged = (name) => Object.values(settings.columns[name] ?? {}).some(Boolean);

function distribution({ kind, shares, states, range, unit }) {
  const order = [...shares.keys()].sort((i, j) => shares[j] - shares[i]);
  const bars = (kind === "categories" ? order.slice(0, MAX_BARS) : [...shares.keys()]).map((i) =>
    element("i", { style: `--p: ${shares[i] / shares[order[0]]}`, class: !shares[i] && "none", title: states && `${states[i]}: ${percent(shares[i])}` }),
  );
  const words = range
    ? `from ${measure(range[0], unit)} to ${measure(range[1], unit)}`
    : order.slice(0, 3).map((i) => `${states[i]} ${percent(shares[i])}`).join(", ") + (states.length > 3 ? ",\u00a0…" : "");
  return [element("div", { class: range ? "bars joined" : "bars" }, bars), aside(words)];
}

function readAs(column) {
  if (column.kind) return [(column.range && NUMBERS[column.unit]) || KINDS[column.kind], column.states && ` (${column.states.length})`, column.note && remark(column.note)];
  const role = ownControls.find((control) => control.kind === "role" && settings.columns[column.name]?.[control.name]);
  if (role) return element("span", { class: "tag" }, role.label);
  if (column.absent) return element("span", { class: "tag error" }, "Not in this file");
  if (column.setAside) return [element("span", { class: "tag warning" }, "Set aside"), remark(column.setAside)];
  return aside(reading.unread ? "Not read yet" : "Not a variable of its own");
}

/** A column has at most one use, and a role belongs to at most one column. */
function editorOf(name) {
  const values = (settings.columns[name] ??= {});
  const uses = ownControls.filter((control) => control.kind !== "list");
  const help = aside();
  const explain = () => fill(help, uses.find((use) => values[use.name])?.help ?? "Its values say what it is.");
  const change = ({ target }) => {
    for (const use of uses) {
      const chosen = use.name === target.value;
      for (const each of chosen && use.kind === "role" ? Object.values(settings.columns) : [values]) delete each[use.name];
      if (chosen) values[use.name] = true;
    }
    explain();
    save();
  };
  const options = uses.map((use) => element("option", { value: use.name, selected: Boolean(values[use.name]) }, use.label));
  const picker = element("select", { change }, element("option", { value: "" }, "As found"), options);
  explain();
  const lists = ownControls.filter((control) => control.kind === "list").map((control) => inputFor(control, values));
  return element("div", { class: "fields" }, field("Read it as", picker, help), lists);
}

/** A column's row is made once and then updated, so that an answer from the server disturbs neither typing nor a click. */
function makeRow(name) {
  const [title, kind, shape, gaps] = [element("b"), element("div"), element("div", { class: "distribution" }), element("div")];
  const [button, states, editor] = [element("button", { class: "small" }), element("p"), element("div", { class: "editor" })];
  const item = element("li", {}, element("div", { class: "column" }, title, kind, shape, gaps, button), editor);
  let forgets = false;
  button.addEventListener("click", () => {
    if (forgets) delete settings.columns[name];
    editing = forgets || editing === name ? null : name;
    fill(editor, editing === name && [states, editorOf(name)]);
    draw();
    if (forgets) save();
  });
  const update = (column) => {
    const open = editing === name;
    const verb = (forgets = column.absent) ? "Forget" : open ? "Done" : "Change";
    fill(title, name, isChanged(name) && [" ", element("span", { class: "tag changed" }, "changed")]);
    fill(kind, readAs(column));
    fill(shape, column.shares && distribution(column));
    fill(gaps, column.missing > 0 && [percent(column.missing / reading.rows), aside(` ${column.missing.toLocaleString("en")} missing`)]);
    fill(states, open && column.states?.map((state, i) => [element("span", { class: "tag" }, state, " ", aside(percent(column.shares[i]))), " "]));
    if (button.textContent !== verb) button.textContent = verb;
    Object.assign(button, { ariaLabel: `${verb}: ${name}`, ariaExpanded: open });
    if (!item.classList.toggle("open", open)) fill(editor);
    return item;
  };
  return update;
}

/** Those that the file has, in its order; then any that were made from them; then any that only the settings name. */
function everyColumn() {
  const found = new Map(reading.names.map((name) => [name, { name }]));
  for (const column of reading.columns ?? []) found.set(column.name, column);
  const lost = Object.keys(settings.columns).filter((name) => !found.has(name) && isChanged(name));
  return [...lost.map((name) => ({ name, absent: reading.names.length > 0 })), ...found.values()];
}

function draw() {
  const wanted = matching(byId("column-filter").value);
  const found = everyColumn().filter(({ name }) => wanted(name));
  const items = found.slice(0, shown).map((column) => (rows.get(column.name) ?? rows.set(column.name, makeRow(column.name)).get(column.name))(column));
  const none = reading.unread && !reading.names.length ? "No column could be read." : "No column has that in its name.";
  arrange(byId("column-list"), items.length ? items : [element("li", { class: "nothing" }, none)]);
  byId("more-columns").hidden = found.length <= shown;
  byId("more-columns").textContent = `Show more of the other ${(found.length - shown).toLocaleString("en")}`;
}

news.addEventListener("read", draw);
byId("column-filter").addEventListener("input", () => {
  shown = PAGE;
  draw();
});
byId("more-columns").addEventListener("click", () => {
  shown += 4 * PAGE;
  draw();
});
