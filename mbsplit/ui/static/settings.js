// The table's settings. Each change is sent to the server, which keeps it and says how the table then reads.

import { ask, choices, field } from "./common.js";

const setup = JSON.parse(byId("setup").textContent);
export const { settings, controls } = setup;
export const address = `/tables/${setup.id}`;
settings.columns = Object.assign(Object.create(null), settings.columns); // A column may be called "constructor".

/** The server's last answer: the `names` in the file, and its `rows` and `columns` unless it is `unread`. */
export let reading = { names: [] };
/** It fires "read" with each answer. */
export const news = new EventTarget();

let [sending, stale] = [false, false];

/** Changes that are made while one is on its way go together in the next. */
export async function save() {
  stale = true;
  if (sending) return;
  sending = document.body.ariaBusy = true;
  try {
    while (stale) {
      stale = false;
      reading = await ask("PUT", `${address}/settings`, settings);
    }
    showFault(reading.fault);
    news.dispatchEvent(new Event("read"));
  } catch (error) {
    showFault(error.message);
  } finally {
    [sending, document.body.ariaBusy] = [false, null];
  }
}

/** A message names an option as the command line does. Here it is named as its control is. */
export function showFault(message = "") {
  const named = (words, verb, name, space = "") => {
    const control = controls.find((each) => each.name === name.replaceAll("-", "_"));
    return control ? `${verb ? "choose " : ""}“${control.label}”${space && control.place === "column" ? " for " : space}` : words;
  };
  byId("fault").textContent = message.replace(/(pass )?--(?:no-)?([a-z][a-z-]*)( (?='))?/g, named);
}

/** The input for one option. `values` holds what was typed, under the option's name. */
export function inputFor(control, values) {
  const { name, label, help, kind } = control;
  const ticked = kind === "flag";
  const change = ({ target }) => {
    values[name] = ticked ? target.checked : target.value;
    save();
  };
  const attributes = { name, change };
  if (ticked) {
    const box = element("input", { type: "checkbox", checked: values[name] ?? control.default, ...attributes });
    return element("label", { class: "check" }, box, element("span", {}, label, aside(help)));
  }
  const input =
    kind === "choice"
      ? element("select", attributes, choices(control.choices, control.default === null && "(not given)"))
      : element("input", { placeholder: control.default, autocomplete: "off", ...attributes });
  input.value = values[name] ?? (kind === "choice" ? (control.default ?? "") : "");
  return field(label, input, aside(help, kind === "list" && control.place === "file" && " Put commas between them."));
}
