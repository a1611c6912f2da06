// A run's page until it has a result.

import { ask } from "./common.js";

const POLL_MILLISECONDS = 500;
const HEADINGS = {
  running: "Learning the network",
  stopping: "Stopping with the best network so far",
  done: "Opening the result",
  failed: "The run failed",
  abandoned: "The run was abandoned",
  "on the cluster": "Asking the cluster",
};
/** What the engine's stages do. One that is not here is shown by its name. */
const STAGES = {
  dependencies: "Finding which columns go together",
  "missing cells": "Allowing for the missing cells",
  blankets: "Finding each variable's neighbours",
  partitions: "Learning small groups of variables",
  merge: "Joining the groups",
  release: "Searching the whole network",
  factors: "Looking for traits behind groups of columns",
  "all rows": "Searching again with every row",
  regions: "Refining it, and weighing hidden causes",
  latent: "Fitting the latent",
  posterior: "Weighing how sure each arc is",
};

let timer;

function stage([name, done, total], current) {
  const label = STAGES[name] ?? name[0].toUpperCase() + name.slice(1);
  const bar = current && element("progress", { max: total, value: done || null, "aria-label": label });
  const count = current && total > 1 && aside(`${done.toLocaleString("en")} of ${counted(total, "task")}`);
  return element("li", { class: current ? "current" : "past" }, element("span", {}, label), count, bar);
}

function show({ status, seconds, stages, notes, job, error }) {
  const alive = status === "running" || status === "stopping";
  const waiting = [job ? "Waiting for the cluster" : "Reading the table", 0, 1];
  const shown = stages.length || !alive ? stages : [waiting];
  const [list, drawn] = [byId("stages"), JSON.stringify([shown, alive])];
  if (list.dataset.drawn !== drawn) fill(list, shown.map((each, i) => stage(each, alive && i === shown.length - 1)));
  [list.dataset.drawn, list.hidden] = [drawn, !shown.length];
  if (byId("status").textContent !== HEADINGS[status]) byId("status").textContent = HEADINGS[status];
  byId("elapsed").textContent = alive ? ` · ${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}` : "";
  byId("fault").textContent = status === "failed" ? error || "Its process ended without a result. It may have run out of memory." : "";
  fill(byId("notes"), notes.map((note) => element("p", { class: "note" }, note[0].toUpperCase() + note.slice(1))));
  byId("while-running").hidden = !alive;
  byId("stop").hidden = status !== "running";
  byId("abandon").hidden = status !== "stopping";
  byId("after-failing").hidden = status !== "failed" && status !== "abandoned";
  byId("follow").hidden = !job || status !== "failed";

  clearTimeout(timer);
  if (status === "done") location.reload();
  else if (status === "on the cluster") order("follow");
  else if (alive) timer = setTimeout(() => update("GET", "progress"), POLL_MILLISECONDS);
}

function update(method, path, body) {
  ask(method, `${location.pathname}/${path}`, body).then(show, (error) => {
    byId("fault").textContent = error.message;
    clearTimeout(timer);
    timer = setTimeout(() => update("GET", "progress"), 4 * POLL_MILLISECONDS);
  });
}

const order = (order, token) => update("POST", "orders", { order, token });

byId("stop").addEventListener("click", () => order("stop"));
byId("abandon").addEventListener("click", () => confirm("Abandon the run, and keep nothing of it?") && order("abandon"));
byId("follow").addEventListener("submit", (event) => {
  event.preventDefault();
  order("follow", event.target.elements.token.value);
});
show(JSON.parse(byId("progress").textContent));
