// Strings reach the page only as text nodes. The content security policy forbids any other way.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Leaving the page for a moment ends the field's undo history, which would bring the last patient's text back. */
export function startAfresh(field, text) {
  const place = new Comment();
  field.replaceWith(place);
  field.value = text;
  place.replaceWith(field);
}

export const capitalised = (words) => words[0].toUpperCase() + words.slice(1).toLowerCase();

const NOT_SAID_IN_REPORTS = {
  Edema: "Pulmonary edema",
  "Enlarged Cardiomediastinum": "Mediastinal widening",
  "Pleural Other": "Pleural thickening",
};

/** A finding's label, in the words of a report. */
export const nameOf = (finding) => NOT_SAID_IN_REPORTS[finding] ?? capitalised(finding);
