// Giving an item its tags: toggled by button or by key, found by typing, or made anew.

import { byId, draw, html, say } from "./dom.js";
import { backToItem } from "./keys.js";

const KEYS = "1234567890";
const MOST_SHOWN = 40;

const fold = (text) => text.normalize("NFKC").trim().replace(/\s+/g, " ").toLowerCase();

/** Fill `container` with the controls. `send` gets each reply. */
export function tagPicker(container, send, { complain }) {
  let turn = null;
  let chosen = new Set();
  let added = []; // new tags, until they are saved

  const find = html("input", {
    id: "find-tag",
    type: "search",
    maxlength: 100,
    autocomplete: "off",
    placeholder: "Find or add a tag ( / )",
    "aria-label": "Find or add a tag",
  });
  const none = html("button", { id: "no-tags", "data-keys": "-" }, html("kbd", {}, "-"), "No tags");
  const save = html("button", { id: "save-tags", class: "primary" }, html("kbd", {}, "Enter"), "Save");
  container.append(
    html("div", { id: "tags", role: "group", "aria-label": "Tags" }),
    html("p", { id: "hint", "aria-live": "polite" }),
    html("div", { class: "actions" }, find, none, save),
  );

  const known = () => [...new Set([...(turn.choices?.tags ?? []), ...added])];

  /** The tags on show. While searching, the best match is first and a new name last. */
  function offered() {
    const [tags, wanted] = [known(), fold(find.value)];
    if (!wanted) return tags.filter((tag, at) => at < MOST_SHOWN || chosen.has(tag));
    const closeness = (tag) => (fold(tag) === wanted) + fold(tag).startsWith(wanted);
    const found = tags.filter((tag) => fold(tag).includes(wanted)).sort((a, b) => closeness(b) - closeness(a));
    const isKnown = found.length > 0 && fold(found[0]) === wanted;
    return [...found.slice(0, MOST_SHOWN), ...(isKnown ? [] : [find.value.trim()])];
  }

  function tagButton([tag, at]) {
    const key = !find.value && KEYS[at];
    const button = html("button", { "data-tag": tag }, key && html("kbd", {}, key), at < 0 ? `Add “${tag}”` : tag);
    button.classList.toggle("new", at < 0);
    return Object.assign(button, { onclick: () => toggle(tag) });
  }

  function redraw() {
    const [tags, shown] = [known(), offered()];
    const places = shown.map((tag) => [tag, tags.indexOf(tag)]);
    draw("tags", [places, Boolean(find.value)], () => places.map(tagButton));
    for (const button of byId("tags").children) button.ariaPressed = chosen.has(button.dataset.tag);
    const more = tags.length - shown.length;
    const rest = !find.value && more > 0 ? ` Type to find ${more.toLocaleString("en")} more.` : "";
    say("hint", (chosen.size ? `Chosen: ${[...chosen].join("; ")}.` : "Choose every tag that applies.") + rest);
    byId("tags").classList.toggle("searching", Boolean(find.value));
  }

  function toggle(tag) {
    if (!known().includes(tag)) added.push(tag);
    if (!chosen.delete(tag)) chosen.add(tag);
    find.value = "";
    redraw();
  }

  // A second Enter must not say that the next item has no tags, so that has a key of its own.
  save.onclick = () => (chosen.size ? send({ tags: [...chosen] }) : complain("Choose some tags, or No tags."));
  none.onclick = () => send({ tags: [] });
  find.oninput = redraw;
  find.onkeydown = (event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    const isNew = event.shiftKey && fold(find.value) && !known().some((tag) => fold(tag) === fold(find.value));
    if (event.key === "Enter" && fold(find.value)) toggle(isNew ? find.value.trim() : offered()[0]);
    find.value = "";
    redraw();
    backToItem();
  };

  return {
    show(next) {
      const same = ["replaces", "settles"].every((name) => next[name] === turn?.[name]);
      if (!same || next.item?.number !== turn?.item?.number) {
        [chosen, added, find.value] = [new Set(next.choices?.chosen), [], ""];
      }
      turn = next;
      container.hidden = !turn.item;
      redraw();
    },

    key({ key, target }) {
      if (!turn?.item) return false;
      const tag = key.length === 1 && known()[KEYS.indexOf(key)];
      if (tag) toggle(tag);
      else if (key === "/") find.focus();
      else if (key === "Enter" && !target.closest("button, a, summary")) save.click();
      else return false;
      return true;
    },

    cancel: () => false,
  };
}
