// Builds elements. A string always becomes text, never markup.

/** `el("p.quiet", {title: "…"}, "text", child)`. The attributes are optional. */
export function el(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  return fill(element, content);
}

export function svg(tag, ...content) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), content);
}

export function button(label, onclick, attributes = {}) {
  return el("button", { type: "button", onclick, ...attributes }, label);
}

/** Values under their names. Nothing, if none has a value. */
export function factList(facts) {
  const given = Object.entries(facts).filter(([, value]) => value);
  const items = given.map(([name, value]) => el("div", el("dt", name), el("dd", value)));
  return items.length ? el("dl.facts", items) : null;
}

/** Replaces the children, and keeps the focus on the control with the same `data-key`. */
export function redraw(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...present(children));
  if (key) parent.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

function fill(element, content) {
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(content));
  return element;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false);
}
