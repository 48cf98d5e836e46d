// Building elements. Text always goes in as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function html(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** A class attribute from the names whose values are true. */
export const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");
