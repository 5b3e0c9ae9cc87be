// The page is in one of four states: empty, working, drafted or refused.

import { byId, startAfresh } from "./dom.js";
import { showDraft, showRefusal } from "./draft.js";
import { filesIn } from "./dropped.js";
import * as editor from "./editor.js";
import * as service from "./service.js";
import * as viewer from "./viewer.js";

const TEXT_FIELDS = "textarea, #indication";
const indication = byId("indication"), picker = byId("files");
let study = { files: [], requests: new AbortController() };
let newlyTyped = false; // whether the indication has changed since it was last sent

function enter(state, announcement) {
  document.body.dataset.state = state;
  byId("announcement").textContent = announcement;
}

/** The last study leaves the screen first, and its late answers are dropped: they must not pass for this one's. */
async function read(files) {
  if (!editor.mayDiscard()) return;
  // Unless it was typed since, the indication was the last patient's.
  if (files !== study.files) startAfresh(indication, newlyTyped ? indication.value : "");
  newlyTyped = false;
  study.requests.abort();
  study = { files, requests: new AbortController() };
  const { signal } = study.requests, asked = indication.value.trim();
  const unsendable = refusalOf(files);
  enter("working", "Drafting.");
  byId("redraft").disabled = false;
  editor.open();
  viewer.open(unsendable ? [] : files, signal);
  try {
    if (unsendable) throw unsendable;
    const draft = await service.draft(files, asked, signal);
    if (signal.aborted) return;
    showDraft(draft, asked);
    editor.open(draft);
    enter("drafted", `Unverified draft. ${draft.warnings.join(" ")} ${draft.report}`);
    arriveAt(byId("draft"));
  } catch (refusal) {
    if (signal.aborted) return;
    showRefusal(refusal);
    enter("refused", `No draft. This is not a normal result. ${refusal.message}`);
    arriveAt(byId("refusal"));
  }
}

function refusalOf(files) {
  const { images_per_study: images, request_megabytes: megabytes } = limits;
  if (!files.length) {
    return new service.Refusal("no_image", "The folder holds no image, or cannot be read. Choose the study's files.");
  }
  if (files.length > images) {
    return new service.Refusal("too_many_images", `A study may have ${images} images. Open one study at a time.`);
  }
  if (files.reduce((bytes, file) => bytes + file.size, 0) > megabytes * 1e6) {
    return new service.Refusal("too_large", `The files are over ${megabytes} MB. Open fewer or compressed images.`);
  }
}

function arriveAt(panel) {
  panel.scrollTop = 0;
  if (!newlyTyped) panel.focus({ preventScroll: true });
}

/** A key does what a click would on the control that names it in data-key. */
function pressShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.target.matches(TEXT_FIELDS)) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const controls = [...document.querySelectorAll("[data-key]")].filter(
    (control) => control.dataset.key === event.key.toLowerCase() && control.checkVisibility(),
  );
  const control = controls.find(({ checked }) => checked) ?? controls[0];
  if (!control) return;
  event.preventDefault();
  // A toggle leaves the focus alone, so that the arrow keys go on through the sentences.
  if (control.matches(`${TEXT_FIELDS}, summary, [name=sentence]`)) control.focus();
  control.click();
}

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // or the browser would leave the page to show the file
    document.body.classList.toggle("dropping", type === "dragover");
  });
}

const limits = await service.unlock();

addEventListener("keydown", pressShortcut);
indication.addEventListener("input", () => (newlyTyped = true));
addEventListener("drop", async ({ dataTransfer }) => {
  if (dataTransfer.types.includes("Files")) read(await filesIn(dataTransfer, limits.images_per_study).catch(() => []));
});
picker.addEventListener("change", () => {
  if (picker.files.length) read([...picker.files]);
  picker.value = "";
});
for (const id of ["open", "choose"]) byId(id).addEventListener("click", () => picker.click());
byId("retry").addEventListener("click", () => read(study.files));
byId("request").addEventListener("submit", (event) => {
  event.preventDefault();
  read(study.files);
});
byId("show-keys").addEventListener("click", () => byId("keys").showModal());
byId("lock").addEventListener("click", () => {
  if (!editor.mayDiscard()) return;
  editor.open();
  service.lock();
});
byId("choose").focus();
