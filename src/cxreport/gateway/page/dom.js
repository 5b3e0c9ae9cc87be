// Strings reach the page only as text nodes. The content security policy forbids any other way.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const capitalised = (word) => word[0].toUpperCase() + word.slice(1);
