// Asking for an effect, and showing the answer.

import { ask, choices, field, recipes, whileBusy } from "./common.js";

const form = byId("effect-form");
const observed = new Map(variables.filter((variable) => !variable.latent).map((variable) => [variable.name, variable]));
const variablePicker = (picker) => fill(picker, choices([...observed.keys()], "Choose…"));

/** A number is typed, and a state chosen. */
function valueInput(variable, name, prompt) {
  if (variable.number) return element("input", { name, placeholder: prompt, autocomplete: "off", size: 12 });
  return element("select", { name }, choices(variable.states, prompt));
}

variablePicker(form.elements.treatment).addEventListener("change", ({ target }) => {
  const variable = observed.get(target.value);
  const prompts = variable?.number ? ["lower quartile", "upper quartile"] : ["(default)", "(default)"];
  fill(byId("effect-values"), variable && [field("From", valueInput(variable, "from", prompts[0])), field("To", valueInput(variable, "to", prompts[1]))]);
});
variablePicker(form.elements.outcome).addEventListener("change", ({ target }) => {
  const variable = observed.get(target.value);
  fill(byId("effect-state"), variable && !variable.number && field("Its state", valueInput(variable, "state", "(default)")));
});

byId("add-condition").addEventListener("click", ({ target }) => {
  const value = element("span", { class: "row" });
  const change = (event) => {
    const variable = observed.get(event.target.value);
    fill(value, variable && field("is", valueInput(variable, "value", variable.number ? "such as 30..50" : null)));
    value.querySelector("input")?.setAttribute("required", "");
  };
  const picker = variablePicker(element("select", { name: "column", required: true, change }));
  const remove = () => {
    row.remove();
    target.focus();
  };
  const row = element("div", { class: "row bar" }, field("Only where", picker), value, element("button", { type: "button", class: "plain", click: remove }, "Remove"));
  byId("subgroup").append(row);
  picker.focus();
});

/** The interval, and that of each answer that differs from it, on one scale that includes zero. */
function plot(effect) {
  const lines = [effect, ...effect.answers.filter(({ low, high }) => low !== effect.low || high !== effect.high)];
  const [least, most] = [Math.min(0, ...lines.map((each) => each.low)), Math.max(0, ...lines.map((each) => each.high))];
  const at = (x) => `${6 + (88 * (x - least)) / (most - least || 1)}%`;
  const line = ({ estimate, low, high, probability, method }) => [
    lines.length > 1 && aside(method ? `${method} alone${effect.answers.length > 1 ? `, with probability ${percent(probability)}` : ""}` : "all told"),
    element("div", { class: method ? "interval part" : "interval", style: `--low: ${at(low)}; --high: ${at(high)}; --estimate: ${at(estimate)}` }),
  ];
  return element("div", { class: "plot", style: `--zero: ${at(0)}`, "aria-hidden": "true" }, lines.map(line), element("span", { class: "zero aside" }, "no effect"));
}

/** The library words the answer: the question, the figure, and then the details, some indented under others. */
function answerOf(effect) {
  const [question, headline, ...details] = effect.lines;
  const detail = (line) =>
    line.startsWith("Note: ") ? element("p", { class: effect.settled ? "note" : "warning" }, line.slice(6)) : element("p", { class: line.startsWith(" ") && "detail" }, line.trim());
  return [
    element("p", {}, question),
    element("p", { class: "headline" }, headline.replace("NOT SETTLED", "").trim(), !effect.settled && element("span", { class: "tag warning" }, "not settled")),
    [effect, ...effect.answers].every(({ low, high }) => low != null && high != null) && plot(effect),
    details.map(detail),
    element("details", {}, element("summary", {}, "Repeat this estimate"), recipes(effect.recipes)),
  ];
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = new FormData(form);
  const [treatment, outcome, from, to, state] = ["treatment", "outcome", "from", "to", "state"].map((name) => typed.get(name) || null);
  const given = Object.fromEntries(typed.getAll("column").map((column, place) => [column, typed.getAll("value")[place]]));
  whileBusy(byId("estimate"), "Estimating…", byId("effect-fault"), async () => {
    fill(byId("effect-answer"));
    fill(byId("effect-answer"), answerOf(await ask("POST", `${location.pathname}/effect`, { treatment, outcome, values: [from, to], state, given })));
  });
});
