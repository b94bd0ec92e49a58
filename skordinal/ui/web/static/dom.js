// Elements are built here, where a string becomes a text node and never markup.

export const byId = (id) => document.getElementById(id);

export const all = (selector) => [...document.querySelectorAll(selector)];

/** Make an element. Children that are null, false or empty are left out. */
export function html(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

/** A name such as total_debit_limit, as children that wrap between its words. */
export const wrappable = (name) => name.split(/(?<=[_.])(?=\p{L})/u).flatMap((word) => [word, html("wbr")]);

/** Set an element's text. The same text is left alone, or a screen reader would say it again. */
export function write(id, text) {
  if (byId(id).textContent !== (text ?? "")) byId(id).textContent = text ?? "";
}

/** Set an element's text, and hide the element while it has none. */
export function say(id, text) {
  write(id, text);
  byId(id).hidden = !text;
}

const drawn = new WeakMap();

/** Fill an element with `build(data)`, unless it already shows these data and may hold the focus. */
export function draw(id, data, build) {
  const [element, key] = [byId(id), JSON.stringify(data)];
  if (drawn.get(element) === key) return false;
  drawn.set(element, key);
  element.replaceChildren(...build(data));
  return true;
}

/** Take the focus out of any field, so that the keys work again. */
export const backToItem = () => byId(byId("items").hidden ? "end" : "items").focus({ preventScroll: true });

/** Run a dialog's `work`, and show in the element `id` what it returns or throws. */
export async function tell(id, work) {
  const outcome = await work().catch((error) => error);
  write(id, outcome?.message ?? outcome);
  byId(id).classList.toggle("trouble", outcome instanceof Error);
}
