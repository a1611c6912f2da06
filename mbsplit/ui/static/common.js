// What the pages' scripts share, beyond the report's dom.js.

/** Asks the server. A refusal is thrown as an Error that holds its message. */
export async function ask(method, path, body) {
  const headers = { Accept: "application/json" };
  const response = await fetch(path, { method, headers, body: body instanceof Blob ? body : JSON.stringify(body) }).catch(() => {
    throw new Error("mbsplit does not answer. Is “mbsplit ui” still running?");
  });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** Does `work` with `button` disabled and saying `meanwhile`, and shows any fault in the element `fault`. */
export async function whileBusy(button, meanwhile, fault, work) {
  if (button.ariaDisabled) return;
  const label = button.textContent;
  [button.textContent, button.ariaDisabled, fault.textContent] = [meanwhile, true, ""];
  try {
    await work();
  } catch (error) {
    fault.textContent = error.message;
  } finally {
    [button.textContent, button.ariaDisabled] = [label, null];
  }
}

/** Redraws part of the page, and gives the focus back to the control with the same `data-key`, or else to `fallback`. */
export function keepingFocus(redraw, fallback) {
  const focused = document.activeElement;
  redraw();
  if (focused.isConnected) return;
  const again = focused.dataset.key && document.querySelector(`[data-key="${CSS.escape(focused.dataset.key)}"]`);
  (again || fallback?.())?.focus({ preventScroll: true });
}

/** Gives `parent` these children. If they are in place already, nothing moves and the focus stays. */
export function arrange(parent, children) {
  if (children.length === parent.children.length && children.every((child, i) => child === parent.children[i])) return;
  const focused = document.activeElement;
  fill(parent, children);
  focused.focus({ preventScroll: true });
}

/** The options of a select, after an empty one that says `prompt` if there is one. */
export function choices(names, prompt) {
  return [prompt && element("option", { value: "" }, prompt), names.map((name) => element("option", { value: name }, name))];
}

export const field = (label, ...controls) => element("label", { class: "field" }, label, " ", ...controls);

/** A removable item. */
export function chip(text, remove, kind = "") {
  const cross = element("span", { "aria-hidden": "true" }, "×");
  return element("button", { type: "button", class: `chip ${kind}`, "aria-label": `Remove ${text}`, click: remove }, text, cross);
}

export const matching = (text) => (name) => name.toLowerCase().includes(text.trim().toLowerCase());

/** A command and a Python program, each with a button that copies it. */
export function recipes({ command, python }) {
  const block = (title, text) => {
    const copy = async ({ target }) => {
      await navigator.clipboard.writeText(text);
      target.textContent = "Copied";
      setTimeout(() => (target.textContent = "Copy"), 1500);
    };
    const head = element("div", { class: "card-head" }, element("h3", {}, title), element("button", { class: "small", click: copy }, "Copy"));
    return element("div", { class: "card recipe" }, head, element("pre", {}, text));
  };
  return element("div", { class: "halves" }, block("At the command line", command), block("In Python", python));
}
