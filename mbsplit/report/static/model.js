// The network that the page shows. Variables are known by their places in `variables`.

const model = JSON.parse(byId("model").textContent);
const { variables } = model;

/** For each variable, the links that touch it, drawn or not. */
const linksOf = variables.map(() => []);
for (const link of model.links) for (const end of [link.parent, link.child]) linksOf[end].push(link);

const drawnLinksOf = (i) => linksOf[i].filter((link) => link.status !== "undrawn");
const otherEnd = (link, i) => (link.parent === i ? link.child : link.parent);

function anchor(i, attributes = {}) {
  return element("a", { href: `#v${i}`, class: variables[i].latent && "latent", ...attributes }, variables[i].name);
}

/** What goes with one state of a latent, in a few words. */
function gist(i, state, most = Infinity) {
  const told = (sign) => (sign.of ? `${variables[sign.of[0]].name} = ${variables[sign.of[0]].states[sign.of[1]]}` : sign.label);
  return variables[i].meanings[state].signs.slice(0, most).map(told).join(", ") || "nothing stands out";
}
