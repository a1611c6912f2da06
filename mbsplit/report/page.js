"use strict";

const byId = (id) => document.getElementById(id);
const { variables, arcs } = JSON.parse(byId("model").textContent);
const [canvas, panel, search] = ["canvas", "panel", "search"].map(byId);
const svg = canvas.querySelector("svg");
const view = svg.viewBox.baseVal;
const whole = { x: view.x, y: view.y, width: view.width, height: view.height };
const closeUp = svg.appendChild(document.createElementNS(svg.namespaceURI, "g"));
const nodeOf = (i) => byId(`node${i}`);
const lineOf = (arc) => byId(`arc${arc.parent}-${arc.child}`);
const MIN_LEGIBLE_SCALE = 0.8;
const SURE = 0.9;
const MAX_LISTED = 200;
const MAX_FITTED_SCALE = 1.5;

/** Strings among the children become text nodes, never markup. */
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// The drawing

function toDrawing(x, y) {
  return new DOMPoint(x, y).matrixTransform(svg.getScreenCTM().inverse());
}

function fit(box) {
  const width = Math.max(box.width * 1.08, canvas.clientWidth / MAX_FITTED_SCALE);
  const height = Math.max(box.height * 1.08, canvas.clientHeight / MAX_FITTED_SCALE);
  Object.assign(view, { x: box.x + (box.width - width) / 2, y: box.y + (box.height - height) / 2, width, height });
}

function boxAround(nodes) {
  const boxes = nodes.map((node) => node.getBoundingClientRect());
  const least = toDrawing(Math.min(...boxes.map((b) => b.left)), Math.min(...boxes.map((b) => b.top)));
  const most = toDrawing(Math.max(...boxes.map((b) => b.right)), Math.max(...boxes.map((b) => b.bottom)));
  return { x: least.x, y: least.y, width: most.x - least.x, height: most.y - least.y };
}

function zoom(factor, about = { x: view.x + view.width / 2, y: view.y + view.height / 2 }) {
  view.x = about.x - (about.x - view.x) * factor;
  view.y = about.y - (about.y - view.y) * factor;
  view.width *= factor;
  view.height *= factor;
}

function showWhole() {
  for (const marked of svg.querySelectorAll(".near")) marked.classList.remove("near", "chosen");
  closeUp.replaceChildren();
  canvas.className = "";
  fit(whole);
}

/** `columns` are the parents, the chosen variable, its children and their other parents. */
function showNeighbourhood(columns, joining) {
  const nodes = columns.flat().map(nodeOf);
  for (const part of [...nodes, ...joining.map(lineOf)]) part.classList.add("near");
  nodeOf(columns[1][0]).classList.add("chosen");
  canvas.className = "focused";
  fit(boxAround(nodes));
  if (svg.getScreenCTM().a < MIN_LEGIBLE_SCALE) drawCloseUp(columns, joining);
}

/** When neighbours lie too far apart to read, draw copies of them side by side. */
function drawCloseUp(columns, joining) {
  const places = new Map();
  let left = 0;
  for (const column of columns.filter((members) => members.length)) {
    const boxes = column.map((i) => nodeOf(i).getBBox());
    const width = Math.max(...boxes.map((box) => box.width));
    boxes.forEach((box, row) => {
      const place = { x: left + width / 2, y: 46 * (row - column.length / 2), reach: box.width / 2 };
      const copy = nodeOf(column[row]).cloneNode(true);
      copy.id = `copy${column[row]}`;
      copy.setAttribute("transform", `translate(${place.x - box.x - place.reach} ${place.y - box.y - box.height / 2})`);
      closeUp.append(copy);
      places.set(column[row], place);
    });
    left += width + 80;
  }
  for (const arc of joining) closeUp.prepend(arrow(arc, places.get(arc.parent), places.get(arc.child)));
  canvas.className = "close";
  fit(closeUp.getBBox());
}

function arrow(arc, from, to) {
  const side = Math.sign(to.x - from.x);
  const [start, tip] = [from.x + side * from.reach, to.x - side * to.reach];
  const [middle, base] = [(start + tip) / 2, tip - side * 8];
  const copy = lineOf(arc).cloneNode(true);
  copy.removeAttribute("id");
  copy.querySelector("path").setAttribute("d", `M${start},${from.y} C${middle},${from.y} ${middle},${to.y} ${base},${to.y}`);
  copy.querySelector("polygon").setAttribute("points", `${base},${to.y - 2.5} ${tip - side},${to.y} ${base},${to.y + 2.5}`);
  return copy;
}

// The panel

function link(i) {
  return element("a", { href: `#v${i}`, class: variables[i].latent ? "latent" : "" }, variables[i].name);
}

function quiet(tag, text) {
  return element(tag, { class: "quiet" }, text);
}

function list(title, items) {
  return items.length ? [element("h4", {}, title), element("ul", {}, ...items.map((item) => element("li", {}, ...item)))] : [];
}

function arcItem(arc, other) {
  const percent = (p) => `${Math.round(100 * p)}%`;
  const doubt = arc.probability < SURE * arc.adjacency ? `this way ${percent(arc.probability)}` : "";
  const item = [link(other), quiet("span", arc.determined ? doubt : "direction open")];
  if (arc.adjacency === undefined) return item;
  const title = `Joined: ${percent(arc.adjacency)}. In this direction: ${percent(arc.probability)}.`;
  return [...item, element("span", { class: "share", style: `--p: ${arc.adjacency}`, title }, percent(arc.adjacency))];
}

function table(variable) {
  const parents = variable.parents.map((i) => variables[i]);
  const head = [
    ...parents.map((parent) => element("th", {}, parent.name)),
    ...variable.states.map((state) => element("th", { class: "number" }, state)),
  ];
  const rows = variable.rows.map((row, rest) => {
    const cells = row.map((p) => element("td", { class: "number", style: `--p: ${p}` }, p.toFixed(3)));
    for (const { states } of [...parents].reverse()) {
      cells.unshift(element("th", {}, states[rest % states.length]));
      rest = Math.floor(rest / states.length);
    }
    return element("tr", {}, ...cells);
  });
  const cut = rows.length < variable.rowCount ? `The first ${rows.length} of ${variable.rowCount} rows.` : "";
  const body = element("table", {}, element("thead", {}, element("tr", {}, ...head)), element("tbody", {}, ...rows));
  const title = parents.length ? "Its probabilities, given its parents" : "Its probabilities";
  return [element("h4", {}, title), body, quiet("p", cut)];
}

function showVariable(i) {
  const variable = variables[i];
  const incoming = arcs.filter((arc) => arc.child === i);
  const outgoing = arcs.filter((arc) => arc.parent === i);
  const children = outgoing.map((arc) => arc.child);
  const joined = new Set([i, ...variable.parents, ...children]);
  const shared = arcs.filter((arc) => !joined.has(arc.parent) && children.includes(arc.child));
  const spouses = [...new Set(shared.map((arc) => arc.parent))];
  const kind = `${variable.latent ? "latent" : "observed"} · ${variable.states.length} states`;
  panel.replaceChildren(
    element("h3", {}, variable.name, element("small", {}, kind)),
    ...list("Parents", incoming.map((arc) => arcItem(arc, arc.parent))),
    ...list("Children", outgoing.map((arc) => arcItem(arc, arc.child))),
    ...list("Its children's other parents", spouses.map((j) => [link(j)])),
    ...table(variable),
  );
  showNeighbourhood([variable.parents, [i], children, spouses], [...incoming, ...outgoing, ...shared]);
}

function showMatches() {
  const wanted = search.value.trim().toLowerCase();
  const name = (i) => variables[i].name.toLowerCase();
  const found = [...variables.keys()].filter((i) => name(i).includes(wanted));
  found.sort((i, j) => (name(j) === wanted) - (name(i) === wanted) || variables[j].latent - variables[i].latent);
  const items = found.slice(0, MAX_LISTED).map((i) => [link(i), quiet("span", `${variables[i].states.length} states`)]);
  const rest = found.length > MAX_LISTED ? `And ${found.length - MAX_LISTED} more: type to narrow the list.` : "";
  panel.replaceChildren(
    ...list("Choose one for its neighbourhood and table", items),
    quiet("p", found.length ? rest : "No variable has that in its name."),
  );
}

// The chosen variable is the address's #v…, so links and the Back button work.

function follow() {
  const i = Number(/^#v(\d+)$/.exec(location.hash)?.[1]);
  search.value = "";
  showWhole();
  if (variables[i]) {
    showVariable(i);
    if (byId("explorer").getBoundingClientRect().top < 0) scrollTo(0, 0);
  } else {
    showMatches();
  }
  panel.scrollTop = 0;
}

function go(hash) {
  if (location.hash === hash) follow();
  else location.hash = hash;
}

let travelled = 0;
canvas.addEventListener("pointerdown", () => (travelled = 0));
canvas.addEventListener("pointermove", (event) => {
  if (event.buttons !== 1) return;
  const scale = svg.getScreenCTM().a;
  view.x -= event.movementX / scale;
  view.y -= event.movementY / scale;
  travelled += Math.abs(event.movementX) + Math.abs(event.movementY);
});
canvas.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return; // A pinch sets ctrlKey; a plain wheel scrolls the page.
  event.preventDefault();
  zoom(Math.exp(Math.max(-0.3, Math.min(0.3, event.deltaY / 100))), toDrawing(event.clientX, event.clientY));
});
canvas.addEventListener("click", (event) => {
  const node = event.target.closest(".node");
  if (node && travelled < 5) go(node.id.replace(/\D+/, "#v"));
});
document.addEventListener("click", (event) => {
  if (event.target.closest("a")?.hash === location.hash) follow();
});
search.addEventListener("input", showMatches);
search.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && search.value) panel.querySelector("a")?.click();
});
byId("zoom-in").addEventListener("click", () => zoom(2 / 3));
byId("zoom-out").addEventListener("click", () => zoom(3 / 2));
byId("show-all").addEventListener("click", () => go("#all"));
addEventListener("hashchange", follow);
follow();
