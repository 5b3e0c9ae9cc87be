// Calls to the gateway. The key travels in a header alone, and lasts as long as the tab.

import { byId } from "./dom.js";

const VARIANTS = 3;
const gate = byId("gate");
let key = sessionStorage.getItem("key");

export class Refusal extends Error {
  constructor(code, message, id) {
    super(message);
    Object.assign(this, { code, id });
  }
}

/** Gives the body of a 200, read as "json" or "blob". Anything else at all is thrown as a Refusal. */
async function call(path, form, { headers, ...options } = {}) {
  let reply, body;
  try {
    reply = await fetch(path, { ...options, headers: { ...headers, Authorization: `Bearer ${key}` } });
    body = await (reply.ok ? reply[form]() : reply.json());
  } catch {
    throw new Refusal("no_answer", "The service did not answer, or a file could not be read.");
  }
  if (reply.ok) return body;
  if (reply.status === 401 && !gate.open) gate.showModal();
  const reason = body?.reason ?? { code: "no_answer", message: `The answer was HTTP ${reply.status}.` };
  throw new Refusal(reason.code, reason.message, body?.id);
}

export function draft(files, indication, signal) {
  const body = new FormData();
  for (const file of files) body.append("image", file, "image"); // a file's own name may be a patient's
  body.append("indication", indication);
  const path = `predictions/cxreport?heat_maps=true&variants=${VARIANTS}`;
  return call(path, "json", { method: "POST", body, signal });
}

export const preview = (file, signal) => call("previews", "blob", { method: "POST", body: file, signal });

export function feedback(id, report) {
  const headers = { "Content-Type": "application/json" };
  return call(`feedback/${id}`, "json", { method: "POST", headers, body: JSON.stringify({ report }) });
}

/** Gives the service's limits, once it has accepted a key. A key that is revoked later is asked for again. */
export function unlock() {
  return new Promise((resolve) => {
    async function tryKey() {
      try {
        resolve(await call("limits", "json"));
        sessionStorage.setItem("key", key);
        byId("key").value = byId("key-problem").textContent = "";
        gate.close();
      } catch ({ code, message }) {
        byId("key-problem").textContent = code === "unauthorized" ? "That key is wrong, or was revoked." : message;
        if (!gate.open) gate.showModal();
        byId("key").select();
      }
    }
    byId("unlock").addEventListener("submit", (event) => {
      event.preventDefault();
      key = byId("key").value.trim();
      tryKey();
    });
    if (key) tryKey();
    else gate.showModal();
  });
}

export function lock() {
  sessionStorage.removeItem("key");
  location.reload();
}
