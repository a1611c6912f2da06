// The chosen variable is the address's #v…, so links and the Back button work.

let chosen = null;

function showChosen() {
  search.value = "";
  if (chosen === null) {
    showMatches();
    showWhole();
  } else {
    showVariable(chosen);
  }
  panel.scrollTop = 0;
}

function follow(event) {
  const i = Number(/^#v(\d+)$/.exec(location.hash)?.[1]);
  if (event && byId(location.hash.slice(1))) return; // A section, to which the browser scrolls.
  chosen = variables[i] ? i : null;
  showChosen();
  if (!event || chosen === null) return;
  if (canvas.getBoundingClientRect().top < 0) byId("network").scrollIntoView();
  if (document.activeElement !== canvas) panel.querySelector("h2").focus({ preventScroll: true });
}

function go(hash) {
  if (location.hash === hash) follow(true);
  else location.hash = hash;
}

canvas.addEventListener("click", (event) => {
  const node = event.target.closest(".node");
  if (node && travelled < CLICK_PIXELS) go(node.id.replace(/\D+/, "#v"));
});
document.addEventListener("click", (event) => {
  if (event.target.closest("a[href^='#v']")?.hash === location.hash) follow(event);
});
byId("show-all").addEventListener("click", () => go("#all"));
addEventListener("hashchange", follow);
addEventListener("DOMContentLoaded", () => follow());

// The menu marks the section that is being read.

function markSection() {
  const entries = [...document.querySelectorAll(".sections a")];
  const current = entries.findLast((entry) => byId(entry.hash.slice(1)).getBoundingClientRect().top < innerHeight / 3);
  for (const entry of entries) entry.ariaCurrent = entry === (current ?? entries[0]) ? "true" : null;
}
addEventListener("scroll", markSection, { passive: true });
markSection();
