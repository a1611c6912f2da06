// Saving the drawing: the whole network or one neighbourhood, with the legend below it.

const PICTURE_MARGIN = 20;
const MIN_PICTURE_WIDTH = 420;
const PIXELS_PER_POINT = 3;
const MAX_PIXELS = 16_000_000; // The largest canvas that every browser allows.

/** The legend in rows no wider than `width`, and the height that they take. */
function legendIn(width) {
  const group = shape("g", { "font-family": "Helvetica,Arial,sans-serif", "font-size": 10, fill: "#16212e" });
  let [x, y] = [0, 0];
  for (const item of byId("legend").children) {
    const meaning = item.textContent.trim();
    const needed = 50 + 5.4 * meaning.length;
    if (x + needed > width) [x, y] = [0, y + 22];
    const entry = [item.querySelector("g").cloneNode(true), shape("text", { x: 34, y: 12 }, meaning)];
    group.append(shape("g", { transform: `translate(${x} ${y})` }, entry));
    x += needed;
  }
  return [group, y + 16];
}

function picture() {
  const drawn = (closeUp.hasChildNodes() ? closeUp : svg.querySelector(".graph")).cloneNode(true);
  const focused = canvas.className === "focused";
  const box = focused ? boxAround([...svg.querySelectorAll(".near")]) : framed;
  if (focused) for (const far of drawn.querySelectorAll(":is(.node, .edge):not(.near)")) far.remove();
  const inner = Math.max(box.width, MIN_PICTURE_WIDTH);
  const scale = Math.max(inner / 1200, 1);
  const [legend, legendHeight] = legendIn(inner / scale);
  const [x, y] = [box.x + (box.width - inner) / 2 - PICTURE_MARGIN, box.y - PICTURE_MARGIN];
  const [width, height] = [inner + 2 * PICTURE_MARGIN, box.height + legendHeight * scale + 3 * PICTURE_MARGIN];
  legend.setAttribute("transform", `translate(${x + PICTURE_MARGIN} ${y + box.height + 2 * PICTURE_MARGIN}) scale(${scale})`);
  const paper = shape("rect", { x, y, width, height, fill: "white" });
  const whole = shape("svg", { viewBox: `${x} ${y} ${width} ${height}`, width, height }, paper, drawn, legend);
  return { text: new XMLSerializer().serializeToString(whole), width, height };
}

async function savePng() {
  const { text, width, height } = picture();
  const scale = Math.min(PIXELS_PER_POINT, Math.sqrt(MAX_PIXELS / (width * height)));
  const image = element("img", { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const pixels = element("canvas", { width: Math.floor(width * scale), height: Math.floor(height * scale) });
  pixels.getContext("2d").drawImage(image, 0, 0, pixels.width, pixels.height);
  pixels.toBlob((blob) => download("network.png", blob));
}

byId("save-png").addEventListener("click", savePng);
byId("save-svg").addEventListener("click", () => download("network.svg", new Blob([picture().text], { type: "image/svg+xml" })));
