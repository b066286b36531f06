// Builds elements. A string always becomes a text node, so no content can turn into markup.

/**
 * `element("a.row.quiet", {href, onclick}, ...children)`. The attributes may be left out.
 * An attribute or a child that is null, undefined or false is skipped.
 */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (isGiven(value)) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

/** Replaces the children of a node. */
export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity).filter(isGiven)) node.append(child);
  return node;
}

export function button(label, onclick, attributes = {}) {
  return element("button", { type: "button", onclick, ...attributes }, label);
}

export function byId(id) {
  return document.getElementById(id);
}

function isGiven(value) {
  return value !== null && value !== undefined && value !== false;
}
