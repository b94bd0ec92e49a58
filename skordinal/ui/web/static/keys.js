// The keyboard. A key presses a button that is on show, so keys and clicks cannot differ.

import { all, byId } from "./dom.js";

export const keyOf = ({ key }) => (key.length === 1 ? key.toLowerCase() : key);

export const backToItem = () => byId(byId("items").hidden ? "end" : "items").focus();

function find() {
  byId("search").closest("details").open = true;
  byId("find").focus();
}

function press(key) {
  const button = all("[data-keys]").find(
    ({ dataset, offsetParent }) => offsetParent && dataset.keys.split(" ").includes(key),
  );
  const action = button ? () => button.click() : { "/": find, Escape: backToItem }[key];
  action?.();
  return Boolean(action);
}

/** Listen to the keyboard. `first(event)` may take a key, and says whether it did. */
export function listen(first) {
  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (document.querySelector("dialog[open]") || event.isComposing) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches("input, select, textarea")) {
      if (key === "Escape" || (key === "Enter" && !target.form)) backToItem();
    } else if (event.repeat) {
      // A held key would answer for items that nobody has seen.
      if (key === "Enter") event.preventDefault();
    } else if (first(event) || press(keyOf(event))) {
      event.preventDefault();
    }
  });
}
