// The keyboard. A key presses a button that is on show, so keys and clicks cannot differ.

import { notify } from "./desk.js";
import { all, backToItem, byId } from "./dom.js";
import { isStopped } from "./person.js";

/** Letters that follow one another within this time are a word, and no shortcuts. */
export const TYPING = 400;

export const isLetter = (key) => /^\p{L}$/u.test(key);

export const buttonFor = (key) =>
  all("[data-keys]").find(({ dataset, offsetParent }) => offsetParent && dataset.keys.split(" ").includes(key));

function find() {
  byId("search").closest("details").open = true;
  byId("search").focus();
}

function press(key) {
  const button = buttonFor(key);
  const action = button ? () => button.click() : { "/": find, Escape: backToItem }[key];
  action?.();
  return Boolean(action);
}

/** Listen to the keyboard. The `picker()`'s `key` may take a key first, and says whether it did. */
export function listen(picker) {
  let strayAt = -Infinity; // when a letter last came that meant nothing
  document.addEventListener("keydown", (event) => {
    const key = event.key?.length === 1 ? event.key.toLowerCase() : event.key;
    if (!picker() || isStopped() || document.querySelector("dialog[open]") || event.isComposing) return;
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    if (event.target.matches("input, select, textarea")) {
      if (key === "Escape" || (key === "Enter" && event.target.matches("#note, #name"))) backToItem();
    } else if (event.repeat) {
      // A held key would answer for items that nobody has seen.
      if (key === "Enter") event.preventDefault();
    } else if (event.key?.length === 1 && event.timeStamp - strayAt < TYPING) {
      strayAt = event.timeStamp;
      notify("Those keys looked like typing, and were not used. For a note, press Note first.", true);
    } else if (picker().key(key, event) || press(key)) {
      event.preventDefault();
    } else if (isLetter(key)) {
      strayAt = event.timeStamp;
      notify(`${key.toUpperCase()} is not a key here, so nothing has changed.`, true);
    }
  });
}
