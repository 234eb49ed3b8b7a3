// Builds and updates elements. Strings only ever become text nodes, so no item's text is read as markup.

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Makes these the target's content. */
export function fill(target, ...children) {
  target.replaceChildren(...html("div", {}, ...children).childNodes);
}

/** Like `fill`, for content with no listeners. It edits in place, so that a refresh keeps focus and scroll. */
export function show(target, ...children) {
  patchChildren(target, html("div", {}, ...children));
}

/** An attribute that is a function listens to the event of its name. One that is null or false is left out. */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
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
  if (present instanceof HTMLDetailsElement) wanted.open = present.open; // that is the reader's choice
  for (const name of present.getAttributeNames()) if (!wanted.hasAttribute(name)) present.removeAttribute(name);
  for (const { name, value } of wanted.attributes) present.setAttribute(name, value);
  patchChildren(present, wanted);
}
