// The panel beside the drawing: the list of variables, or all about one of them.

const MAX_LISTED = 200;
const MAX_HEADING = 24;
const STRENGTH =
  "Strength is the share of a child's spread that the parent causes. It has + if more of the parent means more of the child, " +
  "− if less, and ± if both. Of two states, the second counts as more.";
const [panel, search] = [byId("panel"), byId("search")];

/** Each function here gives more to show under a variable's name. `mbsplit ui` adds its own. */
const panelExtras = [];

function kindOf({ latent, number, trait, states }) {
  return (latent ? "latent, " : "") + (number ? "a number" : trait ? "a trait" : counted(states.length, "state"));
}

function strengthOf({ strength, sign }) {
  const [mark, look] = { "+": ["+", "raises"], "-": ["−", "lowers"], mixed: ["±"] }[sign] ?? [""];
  return element("span", { class: look }, mark, strength.toFixed(2));
}

function linkTable(i, title, links) {
  const weighed = links.some((link) => link.exists != null);
  const drawn = links.some((link) => link.status !== "undrawn");
  const figures = (tag, ...cells) => weighed && cells.map((cell) => element(tag, { class: "figure" }, cell));
  const row = (link) => {
    const way = (link.status === "open" || link.status === "undrawn") && aside(link.parent === i ? "to " : "from ");
    const direction = share(link.this_way) || (link.status === "open" && aside("either way"));
    const name = element("th", {}, way, anchor(otherEnd(link, i)), link.byForm && aside(" direction from the form"));
    return element("tr", {}, name, drawn && element("td", { class: "figure" }, strengthOf(link)), figures("td", share(link.exists), direction));
  };
  const head = element("tr", {}, element("th", {}, title), drawn && element("th", { class: "figure" }, "Strength"), figures("th", "Link exists", "Points this way"));
  return links.length > 0 && element("table", { class: "links" }, element("thead", {}, head), element("tbody", {}, links.map(row)));
}

function chanceTable(variable) {
  const deviations = (trait) => trait.map((value) => `${figure(Math.round(10 * value) / 10)} sd`);
  const parents = variable.parents.map((i) => variables[i]).map(({ name, states, trait }) => ({ name, states: trait ? deviations(trait) : states }));
  const numbered = parents.some((parent) => parent.name.length > MAX_HEADING);
  const headings = parents.map((parent, place) => (numbered ? `(${place + 1})` : parent.name));
  const letters = parents.map((parent, place) => Math.min(Math.max(headings[place].length, ...parent.states.map((state) => state.length)), 16) + 2);
  const widths = parents.length <= 4 ? letters : Array(4).fill(Math.max(...letters));
  const layout = `grid-template-columns: ${widths.map((width) => `${width}fr`).join(" ")}; --letters: ${widths.reduce((a, b) => a + b, 0)}`;
  const given = (texts) => {
    const grid = element("div", { style: layout }, texts.map((text) => element("span", {}, text)));
    return parents.length > 0 && element("th", { class: "given" }, grid);
  };
  const rows = variable.rows.map((row, rest) => {
    const states = parents.toReversed().map(({ states }) => {
      const state = states[rest % states.length];
      rest = Math.floor(rest / states.length);
      return state;
    });
    const cells = row.map((p) => element("td", { class: "figure", style: `--p: ${p}` }, p.toFixed(3)));
    return element("tr", {}, given(states.reverse()), cells);
  });
  const heads = [given(headings), variable.states.map((state) => element("th", { class: "figure" }, element("div", {}, state)))];
  const title = parents.length ? "Its probabilities, given its parents" : "Its probabilities";
  const table = element("table", {}, element("thead", {}, element("tr", {}, heads)), element("tbody", {}, rows));
  return [
    element("h3", {}, title),
    numbered && parents.map((parent, place) => remark(`${headings[place]} ${parent.name}`)),
    element("div", { class: "chances scroll", tabindex: 0, role: "region", "aria-label": title }, table),
    rows.length < variable.rowCount && remark(`The first ${rows.length} of ${variable.rowCount} rows.`),
  ];
}

function stateMeanings(i) {
  const { name, states, meanings } = variables[i];
  const entries = meanings && states.map((state, place) => [element("dt", {}, state), element("dd", {}, gist(i, place))]);
  return meanings && [element("h3", {}, `What goes with each state of ${name}`), element("dl", { class: "meanings" }, entries)];
}

function showVariable(i) {
  const variable = variables[i];
  const having = (status) => linksOf[i].filter((link) => link.status === status);
  const [directed, open] = [having("directed"), having("open")];
  const children = drawnLinksOf(i).filter((link) => link.parent === i).map((link) => link.child);
  const joined = new Set([i, ...variable.parents, ...children]);
  const shared = children.flatMap((child) => drawnLinksOf(child).filter((link) => link.child === child && !joined.has(link.parent)));
  const spouses = [...new Set(shared.map((link) => link.parent))];
  fill(
    panel,
    element("h2", { tabindex: -1 }, variable.name),
    remark(kindOf(variable)),
    panelExtras.map((extra) => extra(i)),
    !drawnLinksOf(i).length && element("p", {}, "No arc joins it to another variable."),
    linkTable(i, "Parents (causes)", directed.filter((link) => link.child === i)),
    linkTable(i, "Children (effects)", directed.filter((link) => link.parent === i)),
    linkTable(i, "Direction open", open),
    open.length > 0 && remark("Open means that the arc turned round fits the data equally well, so either variable may be the cause."),
    directed.some((link) => link.byForm) && remark("A direction from the form rests on a curve or skewed noise that fits better that way round."),
    linkTable(i, "Not drawn, but plausible", having("undrawn")),
    drawnLinksOf(i).length > 0 && remark(STRENGTH),
    spouses.length > 0 && [
      element("h3", {}, "Its children's other parents"),
      element("p", {}, spouses.map((j, place) => [place > 0 && ", ", anchor(j)])),
    ],
    variable.described && [element("h3", {}, "How it depends on its parents"), element("p", { id: "described" }, variable.described)],
    variable.rows.length > 0 && chanceTable(variable),
    [i, ...variable.parents].map(stateMeanings),
  );
  showNeighbourhood([variable.parents, [i], children, spouses], [...drawnLinksOf(i), ...shared]);
}

/** The list is one stop for the Tab key, and the arrow keys move within it. */
function showMatches() {
  const wanted = search.value.trim().toLowerCase();
  const name = (i) => variables[i].name.toLowerCase();
  const found = [...variables.keys()].filter((i) => name(i).includes(wanted));
  found.sort((i, j) => (name(j) === wanted) - (name(i) === wanted) || variables[j].latent - variables[i].latent);
  const listed = found.slice(0, MAX_LISTED).map((i, place) => [anchor(i, { tabindex: place ? -1 : 0 }), aside(kindOf(variables[i]))]);
  const unused = model.unused.filter(([column]) => column.toLowerCase().includes(wanted)).slice(0, MAX_LISTED);
  listed.push(...unused.map(([column, reason]) => [element("span", {}, column), aside(reason)]));
  fill(
    panel,
    remark(listed.length ? "Choose a variable, here or in the drawing, to see its links and how it depends on them." : "No column has that in its name."),
    element("ul", { class: "matches" }, listed.map((item) => element("li", {}, item))),
    found.length > MAX_LISTED && remark(`And ${found.length - MAX_LISTED} more: type to narrow the list.`),
  );
}

search.addEventListener("input", showMatches);
byId("side").addEventListener("keydown", (event) => {
  const stops = [search, ...panel.querySelectorAll(".matches a")];
  const [place, step] = [stops.indexOf(event.target), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  if (place === 0 && event.key === "Enter" && search.value) stops[1]?.click();
  if (place < 0 || !step) return;
  event.preventDefault();
  stops[place + step]?.focus();
});
