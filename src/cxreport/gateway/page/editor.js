// The reader's own text: edit, copy and submit.

import { byId, nameOf, startAfresh } from "./dom.js";
import { feedback } from "./service.js";

const report = byId("report"), submit = byId("submit");
let draft;
let safeToLose = ""; // the text as it was last given or copied. Submit keeps no text, so it saves nothing

export function open(newDraft) {
  draft = newDraft;
  give(draft?.report ?? "");
  submit.disabled = false;
  tell("Submit only measures your edits. To file the report, copy it.");
}

export const mayDiscard = () => report.value === safeToLose || confirm("Your edits to the report have not been copied. Discard them?");

export function replace(text) {
  if (!mayDiscard()) return;
  give(text);
  report.focus();
}

function give(text) {
  startAfresh(report, text);
  safeToLose = text;
}

function tell(message, kind = "") {
  Object.assign(byId("outcome"), { textContent: message, className: `small ${kind}` });
}

function summary({ edit_rate: rate, added, removed }) {
  const parts = [`${Math.ceil(rate * 100)}% of the words changed`];
  if (added.length) parts.push(`added ${added.map(nameOf).join(", ")}`);
  if (removed.length) parts.push(`removed ${removed.map(nameOf).join(", ")}`);
  return `Recorded: ${parts.join("; ")}. The text is not kept, so copy it to your reporting system.`;
}

byId("restore").addEventListener("click", () => replace(draft.report));

byId("copy").addEventListener("click", async () => {
  const text = report.value;
  try {
    await navigator.clipboard.writeText(text);
    safeToLose = text;
    tell("Copied.", "done");
  } catch {
    report.select();
    tell("Not copied: the browser did not allow it. The text is selected, so press Ctrl+C.", "failed");
  }
});

byId("editor").addEventListener("submit", async (event) => {
  event.preventDefault();
  const sent = draft;
  submit.disabled = true;
  try {
    const recorded = await feedback(sent.id, report.value);
    if (sent !== draft) return;
    tell(summary(recorded), "done");
    byId("copy").focus();
  } catch ({ message }) {
    if (sent !== draft) return;
    tell(`Not submitted. ${message}`, "failed");
    submit.disabled = false;
    submit.focus();
  }
});

// Where the browser has no clipboard for the button, as over plain HTTP, the reader copies it all by hand.
report.addEventListener("copy", () => {
  if (report.selectionEnd - report.selectionStart === report.value.length) safeToLose = report.value;
});

addEventListener("beforeunload", (event) => {
  if (report.value !== safeToLose) event.preventDefault();
});
