// Which fields a person sees, and in what order. The choice stays in their browser.

import { byId, html, wrappable } from "./dom.js";

const MANY = 12;

let storageKey = null;
let names = [];
let fields = new Map();
let sorts = false; // whether the telling fields come first unasked
let chosen = null; // [[name, shown], …], once the person has made a choice
let telling = { names: [], graded: 0 };
let onChange = () => {};

/** Counts the person's changes, after which the item is drawn again. */
export let arrangement = 0;

export function useFields(state, redraw) {
  [storageKey, onChange] = [`fields-${state.job}`, redraw];
  fields = new Map(state.fields.map((field) => [field.name, field]));
  names = [...fields.keys()];
  sorts = names.length > MANY && !state.fields_are_chosen;
  chosen = JSON.parse(localStorage.getItem(storageKey));
  telling = JSON.parse(localStorage.getItem(`telling-${storageKey}`)) ?? { names: [], graded: 0 };
}

/** Fields that move are hard to read, so the order changes only when the answers have doubled. */
export function noteTelling(columns, graded) {
  if (!columns.length || graded < 2 * telling.graded) return;
  telling = { names: columns, graded };
  localStorage.setItem(`telling-${storageKey}`, JSON.stringify(telling));
  if (byId("fields").open) drawList();
}

const tellingFirst = () => [...new Set([...telling.names, ...names])].map((name) => [name, true]);

function listed() {
  const usual = sorts ? tellingFirst() : names.map((name) => [name, true]);
  const known = new Map([...(chosen ?? []), ...usual.filter(([name]) => !isChosen(name))]);
  return [...known].filter(([name]) => names.includes(name));
}

const isChosen = (name) => chosen?.some(([other]) => other === name);

/** An item's cells as the person wants them. */
export function arranged(cells) {
  const byName = new Map(cells);
  const marked = !chosen && sorts ? telling.names : [];
  return listed()
    .filter(([name, shown]) => shown && byName.has(name))
    .map(([name]) => ({ ...fields.get(name), cell: byName.get(name), isTelling: marked.includes(name) }));
}

function choose(list) {
  chosen = list;
  if (list) localStorage.setItem(storageKey, JSON.stringify(list));
  else localStorage.removeItem(storageKey);
  arrangement += 1;
  onChange();
}

function line([name, shown], place) {
  const box = Object.assign(html("input", { type: "checkbox" }), { checked: shown });
  box.onchange = () => choose(listed().with(place, [name, box.checked]));
  const mover = (sign, words, to) => {
    const button = html("button", { type: "button", "aria-label": `Move ${name} ${words}` }, sign);
    button.onclick = () => {
      const list = listed();
      const target = Math.min(Math.max(to, 0), list.length - 1);
      const column = [...button.parentElement.children].indexOf(button);
      choose(list.toSpliced(place, 1).toSpliced(target, 0, list[place]));
      drawList();
      byId("field-list").children[target].children[column].focus();
    };
    return button;
  };
  const movers = [mover("Top", "to the top", 0), mover("↑", "up", place - 1), mover("↓", "down", place + 1)];
  return html("li", {}, html("label", {}, box, html("span", {}, ...wrappable(fields.get(name).title))), ...movers);
}

const drawList = () => byId("field-list").replaceChildren(...listed().map(line));

const presets = {
  "fields-all": () => listed().map(([name]) => [name, true]),
  "fields-none": () => listed().map(([name]) => [name, false]),
  "fields-reset": () => (sorts ? null : tellingFirst()),
};
for (const [id, list] of Object.entries(presets)) {
  byId(id).onclick = () => {
    choose(list());
    drawList();
  };
}

byId("open-fields").onclick = () => {
  drawList();
  byId("fields").showModal();
};
