// The drawing: moving about in it, and showing one variable's neighbourhood.

const MIN_LEGIBLE_SCALE = 0.8;
const MAX_FITTED_SCALE = 1.4;
const CLICK_PIXELS = 5;

const canvas = byId("canvas");
const svg = canvas.querySelector("svg");
const view = svg.viewBox.baseVal;
const nodeOf = (i) => byId(`node${model.drawnAs[i] ?? i}`); // A lagged copy shares its variable's node.
const lineOf = (link) => byId(`arc${link.parent}-${link.child}`);

function shape(tag, attributes = {}, ...children) {
  const made = document.createElementNS(svg.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return fill(made, ...children);
}

const closeUp = byId("close-up") ?? svg.appendChild(shape("g", { id: "close-up" }));
svg.setAttribute("aria-hidden", "true"); // The panel tells all that it shows.

/** The box of what is shown: the whole network, or the chosen variable's neighbourhood. */
let framed;
let movedByHand = false;

const scaleNow = () => svg.getScreenCTM().a;

function toDrawing(x, y) {
  return new DOMPoint(x, y).matrixTransform(svg.getScreenCTM().inverse());
}

function frame(box) {
  const width = Math.max(box.width * 1.06, canvas.clientWidth / MAX_FITTED_SCALE);
  const height = Math.max(box.height * 1.06, canvas.clientHeight / MAX_FITTED_SCALE);
  Object.assign(view, { x: box.x + (box.width - width) / 2, y: box.y + (box.height - height) / 2, width, height });
  [framed, movedByHand] = [box, false];
}

function boxAround(parts) {
  const boxes = parts.map((part) => part.getBoundingClientRect());
  const least = toDrawing(Math.min(...boxes.map((b) => b.left)), Math.min(...boxes.map((b) => b.top)));
  const most = toDrawing(Math.max(...boxes.map((b) => b.right)), Math.max(...boxes.map((b) => b.bottom)));
  return { x: least.x, y: least.y, width: most.x - least.x, height: most.y - least.y };
}

function zoom(factor, about = { x: view.x + view.width / 2, y: view.y + view.height / 2 }) {
  view.x = about.x - (about.x - view.x) * factor;
  view.y = about.y - (about.y - view.y) * factor;
  view.width *= factor;
  view.height *= factor;
  movedByHand = true;
}

/** Moves the drawing right and down by so many pixels. */
function shift(right, down) {
  const scale = scaleNow();
  view.x -= right / scale;
  view.y -= down / scale;
  movedByHand = true;
}

function clearMarks() {
  for (const marked of svg.querySelectorAll(".near")) marked.classList.remove("near", "chosen");
  closeUp.replaceChildren();
  canvas.className = "";
}

function showWhole() {
  clearMarks();
  frame(boxAround([svg.querySelector(".graph")]));
}

/** `columns` are the parents, the chosen variable, its children and their other parents. */
function showNeighbourhood(columns, joining) {
  showWhole();
  const parts = [...columns.flat().map(nodeOf), ...joining.map(lineOf)];
  for (const part of parts) part.classList.add("near");
  nodeOf(columns[1][0]).classList.add("chosen");
  canvas.className = "focused";
  if (scaleNow() < MIN_LEGIBLE_SCALE) frame(boxAround(parts));
  const scale = model.layered ? scaleNow() : 0; // A straight arc that passes behind a node would mislead.
  if (scale >= MIN_LEGIBLE_SCALE || columns.flat().some((i) => i in model.drawnAs)) return;
  const inPlace = framed;
  drawCloseUp(columns, joining);
  if (scaleNow() > scale) return;
  closeUp.replaceChildren();
  canvas.className = "focused";
  frame(inPlace);
}

/** Copies of the neighbours side by side, for when they cannot be read where they lie. */
function drawCloseUp(columns, joining) {
  const places = new Map();
  let left = 0;
  for (const column of columns.filter((members) => members.length)) {
    const boxes = column.map((i) => nodeOf(i).getBBox());
    const width = Math.max(...boxes.map((box) => box.width));
    let top = -boxes.reduce((sum, box) => sum + box.height + 16, 0) / 2;
    boxes.forEach((box, row) => {
      const place = { x: left + width / 2, y: top + 8 + box.height / 2, reach: box.width / 2 };
      const copy = nodeOf(column[row]).cloneNode(true);
      copy.id = `copy${column[row]}`;
      copy.setAttribute("transform", `translate(${place.x - box.x - place.reach} ${top + 8 - box.y})`);
      closeUp.append(copy);
      places.set(column[row], place);
      top += box.height + 16;
    });
    left += width + 64;
  }
  for (const link of joining) closeUp.prepend(arrow(link, places.get(link.parent), places.get(link.child)));
  canvas.className = "close";
  frame(closeUp.getBBox());
}

function arrow(link, from, to) {
  const side = Math.sign(to.x - from.x);
  const [start, tip] = [from.x + side * from.reach, to.x - side * to.reach];
  const [middle, base] = [(start + tip) / 2, tip - side * 8];
  const copy = lineOf(link).cloneNode(true);
  copy.removeAttribute("id");
  copy.querySelector("path").setAttribute("d", `M${start},${from.y} C${middle},${from.y} ${middle},${to.y} ${base},${to.y}`);
  copy.querySelector("polygon").setAttribute("points", `${base},${to.y - 2.5} ${tip - side},${to.y} ${base},${to.y + 2.5}`);
  return copy;
}

// One pointer drags, and two pinch.

const pointers = new Map();
let travelled = 0;

canvas.addEventListener("pointerdown", (event) => {
  if (!pointers.size) travelled = 0;
  if (event.button === 0) pointers.set(event.pointerId, event);
});
addEventListener("pointermove", (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  pointers.set(event.pointerId, event);
  const [right, down] = [event.clientX - before.clientX, event.clientY - before.clientY];
  const other = [...pointers.values()].find((pointer) => pointer !== event);
  const distance = (pointer) => Math.hypot(pointer.clientX - other.clientX, pointer.clientY - other.clientY) + 1;
  travelled += Math.abs(right) + Math.abs(down);
  if (other) zoom(distance(before) / distance(event), toDrawing(other.clientX, other.clientY));
  else shift(right, down);
});
for (const ending of ["pointerup", "pointercancel"]) addEventListener(ending, (event) => pointers.delete(event.pointerId));

canvas.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return; // A pinch on a touchpad sets ctrlKey; a plain wheel scrolls the page.
  event.preventDefault();
  zoom(Math.exp(Math.max(-0.3, Math.min(0.3, event.deltaY / 100))), toDrawing(event.clientX, event.clientY));
});

const KEYS = {
  ArrowLeft: () => shift(60, 0),
  ArrowRight: () => shift(-60, 0),
  ArrowUp: () => shift(0, 60),
  ArrowDown: () => shift(0, -60),
  "+": () => zoom(2 / 3),
  "=": () => zoom(2 / 3),
  "-": () => zoom(3 / 2),
  0: () => frame(framed),
};
canvas.addEventListener("keydown", (event) => {
  if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[event.key]();
});
byId("zoom-in").addEventListener("click", KEYS["+"]);
byId("zoom-out").addEventListener("click", KEYS["-"]);
addEventListener("resize", () => movedByHand || frame(framed));
addEventListener("beforeprint", () => frame(framed));
