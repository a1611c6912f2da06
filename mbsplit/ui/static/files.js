// Opening a file, and deleting files and runs.

import { ask, whileBusy } from "./common.js";

const [picker, button, fault] = ["file", "choose-file", "fault"].map(byId);

function open(file) {
  return whileBusy(button, "Opening…", fault, async () => {
    const { like, maxBytes } = picker.dataset;
    if (file.size > maxBytes) throw new Error(`${file.name} is over ${maxBytes / 2 ** 30} GB. Give it to “mbsplit learn” instead.`);
    const query = new URLSearchParams({ name: file.name, ...(like && { like }) });
    location.href = (await ask("POST", `/tables?${query}`, file)).url;
  });
}

button.addEventListener("click", () => picker.click());
picker.addEventListener("change", async () => {
  if (picker.files[0]) await open(picker.files[0]);
  picker.value = "";
});

const drop = byId("drop");
if (drop) {
  for (const kind of ["dragover", "dragleave", "drop"]) {
    addEventListener(kind, (event) => {
      event.preventDefault();
      drop.classList.toggle("over", kind === "dragover");
      if (kind === "drop" && event.dataTransfer.files[0]) open(event.dataTransfer.files[0]);
    });
  }
}

for (const remover of document.querySelectorAll("[data-delete]")) {
  remover.addEventListener("click", () => {
    if (!confirm(remover.dataset.confirm)) return;
    whileBusy(remover, "Deleting…", fault, () => ask("DELETE", remover.dataset.delete).then(() => location.reload()));
  });
}
