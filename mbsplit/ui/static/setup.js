// The three steps from an opened table to a run.

import "./columns.js";
import "./knowledge.js";
import { ask, whileBusy } from "./common.js";
import { address, controls, inputFor, news, reading, save, settings, showFault } from "./settings.js";

function showStep(event) {
  const steps = [...document.querySelectorAll(".steps a")];
  const current = steps.find((step) => step.hash === location.hash) ?? steps[0];
  for (const step of steps) {
    step.ariaCurrent = step === current ? "step" : null;
    byId(`step-${step.hash.slice(1)}`).hidden = step !== current;
  }
  if (!event) return;
  scrollTo(0, 0);
  current.focus({ focusVisible: false });
}

for (const place of ["file", "learning", "advanced"]) {
  const here = controls.filter((control) => control.place === place).sort((a, b) => (b.kind === "flag") - (a.kind === "flag"));
  fill(byId(`${place}-controls`), here.map((control) => inputFor(control, settings.options)));
}

news.addEventListener("read", () => {
  const usable = reading.columns?.filter((column) => column.kind).length;
  const unused = reading.columns?.length - usable;
  const facts = reading.unread ? ["Not read yet"] : [counted(reading.rows, "row"), counted(usable, "variable"), unused > 0 && `${unused} set aside`];
  byId("facts").textContent = facts.filter(Boolean).join(" · ");
  if (reading.unread && !reading.names.length) byId("file-options").open = true;
});

const form = byId("start");
const { where, token, address: cluster } = form.elements;
[where.value, cluster.value] = [settings.on_cluster ? "cluster" : "here", settings.address];
byId("cluster").hidden = !settings.on_cluster;
form.addEventListener("change", () => {
  Object.assign(settings, { on_cluster: where.value === "cluster", address: cluster.value.trim() });
  byId("cluster").hidden = !settings.on_cluster;
  save();
});
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await whileBusy(form.querySelector("button"), "Starting…", byId("fault"), async () => {
    location.href = (await ask("POST", `${address}/runs`, { settings, token: token.value })).url;
  });
  showFault(byId("fault").textContent);
});

addEventListener("hashchange", showStep);
showStep();
save();
