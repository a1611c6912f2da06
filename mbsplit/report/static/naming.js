// Naming a latent and its states.

const NAME_LINE = 20;

/** A report changes the names in place. `mbsplit ui` puts its own function here, which stores them. */
const naming = { keep: keepInPage };

function keepInPage(i, name, states) {
  for (const link of drawnLinksOf(i)) variables[link.child].described = reworded(variables[link.child].described, variables[i], name, states);
  Object.assign(variables[i], { name, states });
  for (const mention of document.querySelectorAll(`[data-name="${i}"]`)) mention.textContent = name;
  for (const mention of document.querySelectorAll(`[data-state^="${i} "]`)) {
    mention.textContent = states[mention.dataset.state.split(" ")[1]];
  }
  clearMarks();
  relabel(nodeOf(i), name);
  for (const link of drawnLinksOf(i)) {
    lineOf(link).querySelector("title").textContent = `${variables[link.parent].name}->${variables[link.child].name}`;
  }
  showChosen();
  byId("unsaved-names").hidden = false;
}

/** A sentence that mentions `latent`, or one of its states as in "H1 = s2", with the new names. */
function reworded(sentence, latent, name, states) {
  const literally = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const mention = new RegExp(`(?<= )${literally(latent.name)}(?: = (${latent.states.map(literally).join("|")}))?(?=[ ,.])`, "g");
  return sentence.replace(mention, (_, state) => (state ? `${name} = ${states[latent.states.indexOf(state)]}` : name));
}

function relabel(node, name) {
  const [ellipse, [first, ...rest]] = [node.querySelector("ellipse"), node.querySelectorAll("text")];
  const lines = name.match(new RegExp(`\\S.{0,${NAME_LINE}}(?=\\s|$)|\\S{1,${NAME_LINE}}`, "gu"));
  const texts = lines.map((line, row) => {
    const text = fill(first.cloneNode(), line);
    text.setAttribute("y", ellipse.cy.baseVal.value + 4 + 14 * (row - (lines.length - 1) / 2));
    return node.appendChild(text);
  });
  for (const old of [first, ...rest]) old.remove();
  node.querySelector("title").textContent = name;
  ellipse.setAttribute("rx", Math.max(27, ...texts.map((text) => 0.6 * text.getComputedTextLength() + 8)));
  ellipse.setAttribute("ry", 4 + 10 * lines.length);
}

function faultInNames(i, name, states) {
  if (![name, ...states].every(Boolean)) return "A name cannot be empty.";
  if (new Set(states).size < states.length) return "Each state needs a name of its own.";
  const taken = variables.some((other, j) => j !== i && other.name === name);
  return taken ? `Another variable is already called “${name}”.` : "";
}

for (const card of document.querySelectorAll("form[data-latent]")) {
  const i = Number(card.dataset.latent);
  const [inputs, start, fault] = [[...card.querySelectorAll("input")], card.querySelector(".start-naming"), card.querySelector(".error")];
  start.addEventListener("click", () => {
    [variables[i].name, ...variables[i].states].slice(0, inputs.length).forEach((text, place) => (inputs[place].value = text));
    card.classList.add("naming");
    inputs[0].focus();
    inputs[0].select();
  });
  card.addEventListener("reset", () => {
    card.classList.remove("naming");
    fault.textContent = "";
    start.focus();
  });
  card.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [name, ...typed] = inputs.map((input) => input.value.trim().replace(/\s+/g, " "));
    const states = typed.length ? typed : variables[i].states;
    try {
      if ((fault.textContent = faultInNames(i, name, states))) return;
      await naming.keep(i, name, states);
      card.reset();
    } catch (error) {
      fault.textContent = error.message;
    }
  });
}

byId("save-copy")?.addEventListener("click", () => {
  const copy = document.documentElement.cloneNode(true);
  copy.querySelector("#model").textContent = JSON.stringify(model).replaceAll("<", "\\u003c");
  copy.querySelector("#unsaved-names").hidden = true;
  download("report.html", new Blob([`<!doctype html>\n${copy.outerHTML}`], { type: "text/html" }));
});
