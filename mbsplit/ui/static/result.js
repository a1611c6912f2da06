// What `mbsplit ui` adds to the report's view, whose own script has already run.

import { ask, recipes } from "./common.js";
import "./what-if.js";

naming.keep = async (variable, name, states) => {
  await ask("POST", `${location.pathname}/names`, { variable, name, states });
  history.replaceState(null, "", "#latents");
  location.reload();
};

if (byId("repeat")) {
  import("./effect.js");
  fill(byId("recipes"), recipes(JSON.parse(byId("recipes").dataset.recipes)));
  byId("reuse").addEventListener("click", async ({ target }) => {
    await ask("POST", `${location.pathname}/settings`);
    location.href = target.dataset.table;
  });
}
