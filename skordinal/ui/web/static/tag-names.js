// The owner's dialog for renaming a tag, or merging it into another.

import { change, state } from "./desk.js";
import { byId, html, tell, write } from "./dom.js";
import { renameInDrafts } from "./draft.js";

const form = byId("tag-names-form");
const { old, name } = form.elements;

const options = (tags) => tags.map((tag) => html("option", { value: tag }, tag));

function drawTags(tags) {
  old.replaceChildren(...options(tags));
  byId("tag-list").replaceChildren(...options(tags));
  name.value = "";
  drawVerb();
}

/** A merger cannot be taken apart again, so the button says which of the two it is. */
function drawVerb() {
  const same = (tag) => tag.toLowerCase() === name.value.trim().toLowerCase() && tag !== old.value;
  const into = [...old.options].map(({ value }) => value).find(same);
  write("rename", into ? `Merge into “${into}” for good` : "Rename");
}

form.oninput = drawVerb;
form.onsubmit = (event) => {
  event.preventDefault();
  const body = { old: old.value, new: name.value };
  tell("tag-names-outcome", async () => {
    const { notice, tags } = await change("tags/rename", body);
    renameInDrafts(body.old, tags.find((tag) => tag.toLowerCase() === body.new.trim().toLowerCase()) ?? body.new);
    drawTags(tags);
    return notice;
  });
};

export function openTagNames() {
  drawTags(state.tags.map((tag) => tag.name));
  write("tag-names-outcome", "");
  byId("tag-names").showModal();
}
