// Giving an item its tags: toggled by button or by key, found by typing, or made anew.

import { answer, ifSeen, isRevisiting, notify, state, turn } from "./desk.js";
import { backToItem, byId, draw, html, write } from "./dom.js";
import { draft, edit } from "./draft.js";
import { buttonFor, isLetter, TYPING } from "./keys.js";
import { look } from "./sight.js";

const KEYS = "1234567890";
const MOST_SHOWN = 40;
const box = byId("find-tag");

let held = null; // a shortcut's letter, until it is clear that no word begins with it

const fold = (text) => text.normalize("NFKC").trim().replace(/\s+/g, " ").toLowerCase();
const known = () => [...new Set([...state.tags.map(({ name }) => name), ...draft.tags])];
const named = (text) => known().find((tag) => fold(tag) === fold(text));

/** What is in the box, as one name or several. A known tag may have a comma of its own. */
const parts = () => (named(draft.find) ? [draft.find] : draft.find.split(/[,;]/)).filter(fold);

/** The tags that hold the text, the closest first, and last the text itself if it is new. */
function matches(text) {
  const wanted = fold(text);
  const closeness = (tag) => (fold(tag) === wanted) + fold(tag).startsWith(wanted);
  const found = known().filter((tag) => fold(tag).includes(wanted));
  found.sort((a, b) => closeness(b) - closeness(a));
  return [...found.slice(0, MOST_SHOWN), ...(named(text) ? [] : [text.trim()])];
}

const asTyped = (text) => named(text) ?? text.trim();

const choose = (tags) => edit({ tags: [...new Set([...draft.tags, ...tags])], find: "" });

/** A tag that was searched for is wanted, so only a tag in the plain list is ever dropped. */
function toggle(tag) {
  if (parts().length) choose([...parts().slice(0, -1).map((part) => matches(part)[0]), tag]);
  else if (draft.tags.includes(tag)) edit({ tags: draft.tags.filter((each) => each !== tag) });
  else choose([tag]);
}

function tagButton([tag, key, isNew]) {
  const label = isNew && !draft.tags.includes(tag) ? `Add “${tag}”` : tag;
  const button = html("button", { "data-tag": tag, class: isNew ? "new" : "" }, key && html("kbd", {}, key), label);
  return Object.assign(button, { onclick: () => ifSeen(() => toggle(tag)) });
}

/** Save the draft. A name left in the box counts if it is a tag, and is asked about if not. */
function save({ orNone }) {
  const unknown = parts().find((part) => !named(part));
  if (unknown) {
    box.focus();
    return notify(`Not saved yet: “${unknown.trim()}” is still in the box. Choose a tag for it, or clear it.`, true);
  }
  choose(parts().map(named));
  // A second Enter must not say that the next item has no tags, so that has a key of its own.
  if (draft.tags.length || orNone) answer({ tags: draft.tags });
  else notify("Choose some tags, or No tags.", true);
}

byId("save-tags").onclick = () => ifSeen(() => save({ orNone: false }));
byId("no-tags").onclick = () => answer({ tags: [] });
box.oninput = () => edit({ find: box.value });
box.onkeydown = (event) => {
  if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
  event.preventDefault();
  if (event.repeat) return;
  if (event.key === "Escape") (edit({ find: "" }), backToItem());
  else if (!parts().length) byId("save-tags").click();
  else ifSeen(() => choose(parts().map((part) => (event.shiftKey ? asTyped(part) : matches(part)[0]))));
};

function typeInBox(text) {
  edit({ find: draft.find + text });
  box.focus();
}

/** "sad" begins with Skip's key, so a shortcut waits to see whether a word follows. */
function hold(letter, button) {
  const meant = look;
  const release = () => (clearTimeout(timer), (held = null), delete document.body.dataset.holding);
  const fire = () => (release(), (look === meant || button.id === "undo") && button.click());
  const timer = setTimeout(fire, TYPING);
  held = { letter, release, fire };
  document.body.dataset.holding = "";
}

function letter(key, typed) {
  const [first, button] = [held, buttonFor(key)];
  if (first?.letter.toLowerCase() === key) first.fire();
  else if (first) return first.release(), typeInBox(first.letter + typed);
  if (button) hold(typed, button);
  else typeInBox(typed);
}

addEventListener("pointerdown", () => held?.fire(), { capture: true });

export const tags = {
  draw() {
    const [all, listed, searched] = [known(), new Set(state.tags.map(({ name }) => name)), parts().at(-1)];
    const shown = searched ? matches(searched) : all.filter((tag, at) => at < MOST_SHOWN || draft.tags.includes(tag));
    const buttons = shown.map((tag) => [tag, !searched && KEYS[all.indexOf(tag)], !listed.has(tag)]);
    draw("tags", buttons, () => buttons.map(tagButton));
    for (const button of byId("tags").children) button.ariaPressed = draft.tags.includes(button.dataset.tag);
    byId("tags").classList.toggle("searching", Boolean(searched));
    byId("tags").classList.toggle("many", all.length > KEYS.length);
    if (box.value !== draft.find) box.value = draft.find;

    const saved = turn().given?.tags ?? [];
    const isChanged = isRevisiting() && saved.toSorted().join("\n") !== draft.tags.toSorted().join("\n");
    const chosen = `Chosen${isChanged ? ", not saved yet" : ""}: ${draft.tags.join("; ") || "none"}.`;
    const more = !searched && all.length > shown.length ? ` Type to find ${all.length - shown.length} more.` : "";
    write("tag-hint", (draft.tags.length || isChanged ? chosen : "Choose every tag that applies.") + more);
  },

  key(key, event) {
    if (!turn().item || key === "Shift") return false;
    if (isLetter(key)) return letter(key, event.key), true;
    held?.fire();
    const tag = key.length === 1 && known()[KEYS.indexOf(key)];
    if (tag) ifSeen(() => toggle(tag));
    else if (key === "/") box.focus();
    // Space toggles the tag that has the focus, so that Enter can always save.
    else if (key === "Enter" && !event.target.closest("button:not([data-tag]), a, summary")) byId("save-tags").click();
    else return false;
    return true;
  },

  confirm: () => ifSeen(() => save({ orNone: true })),
};
