// Builds and updates elements. Strings only ever become text nodes, so no item's text is read as markup.

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const note = (...children) => html("p", { class: "note" }, ...children);

export const empty = (...children) => html("p", { class: "empty" }, ...children);

/** Makes these the target's content. It edits in place, so a refresh disturbs no click, focus, selection or scroll. */
export function show(target, ...children) {
  patchChildren(target, html("div", {}, ...children));
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

function patchChildren(target, wanted) {
  const children = [...wanted.childNodes];
  while (target.childNodes.length > children.length) target.lastChild.remove();
  children.forEach((child, place) => {
    const present = target.childNodes[place];
    if (!present) target.append(child);
    else if (!present.isEqualNode(child)) patch(present, child);
  });
}

function patch(present, wanted) {
  if (present.nodeName !== wanted.nodeName || !(wanted instanceof Element)) return present.replaceWith(wanted);
  for (const name of present.getAttributeNames()) if (!wanted.hasAttribute(name)) present.removeAttribute(name);
  for (const { name, value } of wanted.attributes) present.setAttribute(name, value);
  patchChildren(present, wanted);
}
