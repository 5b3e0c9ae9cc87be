// Shows a draft, or the reason why there is none.

import { byId, capitalised, element, nameOf } from "./dom.js";
import * as editor from "./editor.js";
import * as viewer from "./viewer.js";

const DOUBTFUL_UNDER = 0.5;
let chosen;

export function showDraft(draft, indication) {
  const { model, sentences, warnings, not_assessed: notAssessed } = draft;
  chosen = undefined;
  byId("model").textContent = `${model.name}, version ${model.version}`;
  byId("notice").textContent = `${draft.notice} Draft\u00a0${draft.id}`;
  byId("asked").hidden = !indication;
  byId("asked-text").textContent = indication;
  byId("warnings").replaceChildren(...warnings.map((warning) => element("li", {}, warning)));
  byId("nothing-said").hidden = sentences.length > 0;
  byId("sentences").hidden = byId("heat-switch").hidden = !sentences.length;
  byId("sentences").replaceChildren(...sentences.flatMap(sentenceRows));
  byId("not-assessed-list").replaceChildren(
    ...[...notAssessed.map(nameOf), "Anything not named"].map((name) => element("li", {}, name)),
  );
  showFindings(draft.findings);
  showVariants(draft);
  viewer.name(draft.images.map((image) => image.view));
}

export function showRefusal({ message, code = "page_fault", id }) {
  byId("reason").textContent = message;
  byId("reason-code").textContent = [code, id].filter(Boolean).join(" · ");
}

function sentenceRows(sentence, index, sentences) {
  const input = element("input", { type: "radio", name: "sentence", onclick: () => choose(sentence) });
  input.dataset.key = "s";
  const confidence = chance(sentence.confidence);
  confidence.classList.toggle("low", sentence.confidence < DOUBTFUL_UNDER);
  const row = element("label", { className: "sentence" }, input, text(sentence.text), confidence);
  if (sentence.section === sentences[index - 1]?.section) return [row];
  const column = element("span", { className: "small" }, index ? "" : "confidence");
  return [element("h3", {}, capitalised(sentence.section), column), row];
}

function choose(sentence) {
  chosen = sentence;
  viewer.showHeat(byId("heat").checked ? sentence : undefined);
}

function showFindings(findings) {
  const likeliestFirst = Object.entries(findings).sort(
    ([, one], [, other]) => other.present - one.present || other.probability - one.probability,
  );
  const rows = likeliestFirst.map(([name, { present, probability, side }]) => {
    const found = probability < DOUBTFUL_UNDER ? "possible" : "found";
    const decision = present ? [found, side].filter(Boolean).join(", ") : "not found";
    const className = present ? "present" : "";
    return element("li", { className }, text(nameOf(name)), element("span", {}, decision), chance(probability));
  });
  byId("assessed").hidden = !rows.length;
  byId("findings").replaceChildren(...rows);
}

function showVariants({ report, variants = [] }) {
  const others = [...new Set(variants)].filter((variant) => variant !== report);
  const rows = others.map((variant) => {
    const use = element("button", { type: "button", onclick: () => editor.replace(variant) }, "Use this wording");
    return element("li", {}, variant.replace(/\nNot assessed:.*/, ""), use);
  });
  byId("other-wordings").hidden = !rows.length;
  byId("variant-count").textContent = rows.length;
  byId("variants").replaceChildren(...rows);
}

const text = (words) => element("span", { className: "text" }, words);

/** No model is sure, so rounding never shows 0% or 100%. */
const percent = (share) => (share < 0.01 ? "<1%" : share > 0.99 ? ">99%" : `${Math.round(share * 100)}%`);

function chance(share) {
  const bar = element("span", { className: "bar" });
  bar.style.setProperty("--share", `${share * 100}%`);
  return element("span", { className: "chance" }, bar, element("span", { className: "figure" }, percent(share)));
}

byId("heat").addEventListener("change", () => choose(chosen));
