// Joins the parts of the page, and starts it.

import { drawCard, drawGuide } from "./card.js";
import { request, watch } from "./connection.js";
import { act, answer, catchUp, enqueue, isRevisiting, onPulse, revisit, start, state, turn, undo } from "./desk.js";
import { all, backToItem, byId, write } from "./dom.js";
import { download } from "./download.js";
import { draft, edit, onDraft, openDraft } from "./draft.js";
import { useFields } from "./fields.js";
import { grades } from "./grades.js";
import { listen } from "./keys.js";
import { search } from "./lists.js";
import { refreshPanels } from "./panels.js";
import { openPeople } from "./people.js";
import { drawPerson, isStopped, rename, stopFor, useLink } from "./person.js";
import { openSettings } from "./settings.js";
import { openTagNames } from "./tag-names.js";
import { tags } from "./tags.js";

const picker = () => (state.task === "tags" ? tags : grades);

function draw(wait) {
  document.title = `${state.title} · skordinal`;
  write("title", state.title);
  Object.assign(document.body.dataset, { task: state.task, role: state.owner ? "owner" : "guest" });
  drawPerson(state);
  useFields(state, () => drawCard(turn()));
  drawGuide(state);
  drawCard(turn(), wait);
  openDraft(state.job, turn());
  refreshPanels();
}

/** Each mode has its own actions, and the job says which. */
function drawControls() {
  const { item, mode, given, can_skip, undoable } = turn();
  const withdraws = isRevisiting() ? undoable : state.undoable;
  picker().draw();
  byId("skip").hidden = !item || !can_skip;
  byId("add-note").hidden = !item;
  byId("add-note").dataset.keys = state.note_key;
  for (const key of all(".note-key")) key.textContent = state.note_key;
  byId("keep").hidden = !isRevisiting() || !given || given.skip;
  Object.assign(byId("undo"), { disabled: !withdraws, title: withdraws ? `Withdraw ${withdraws}` : "" });
  byId("cancel").hidden = !isRevisiting() && !draft.range;
  byId("work").dataset.mode = item ? mode : "";
  if (byId("note").value !== draft.note) byId("note").value = draft.note;
  byId("note").hidden = !item || (!draft.note && document.activeElement !== byId("note"));
}

const actions = {
  skip: () => answer({ skip: true }),
  undo,
  keep: () => picker().confirm(),
  cancel: () => (draft.range ? edit({ range: null, typed: "" }) : revisit(null)),
  "add-note": () => Object.assign(byId("note"), { hidden: false }).focus(),
  "to-skipped": () => (search("skipped"), revisit("skipped")),
  "audit-end": () => act("audit", { size: 0 }),
  "open-settings": openSettings,
  "open-people": openPeople,
  "open-tag-names": openTagNames,
};

function guardClicks(event) {
  const button = event.target.closest("button");
  // The second click of a slow double click would land on the next item.
  if (event.detail > 1 && button?.closest("#controls") && button.id !== "undo") event.stopPropagation();
  // A name that is being typed is taken before the answer that this click gives.
  if (button?.closest("#controls") && document.activeElement.matches("input:not(#find-tag)")) backToItem();
  // Otherwise a later Space or Enter would press this button again.
  if (event.detail && !button?.closest("dialog")) button?.blur();
}

document.addEventListener("click", guardClicks, { capture: true });

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button || !state) return;
  const { open, file, scroll } = button.dataset;
  if (open) revisit(open);
  if (file) download(button);
  if (scroll) Object.assign(byId(scroll), { open: true }).scrollIntoView();
  if ("close" in button.dataset) button.closest("dialog").close();
  actions[button.id]?.();
});

// A field keeps the focus while a button is pressed, or its closing would move the button away.
byId("controls").addEventListener("mousedown", (event) => {
  if (event.target.closest("button")) event.preventDefault();
});

byId("note").oninput = ({ target }) => edit({ note: target.value });

byId("audit-form").onsubmit = (event) => {
  event.preventDefault();
  act("audit", { size: byId("audit-size").valueAsNumber });
  backToItem();
};

byId("name").onchange = ({ target: { value } }) => {
  enqueue(async () => {
    await rename(() => request("name", { body: { name: value } }));
    await catchUp();
  });
};

function follow(pulse) {
  if (isStopped()) return location.reload(); // The person is let in again.
  if (!state) return enqueue(() => state ?? start(draw));
  onPulse(pulse);
  if (!document.hidden) refreshPanels();
}

onDraft(drawControls);
listen(() => state && picker());
enqueue(async () => {
  await useLink((key) => request("person", { key }));
  watch(follow, stopFor);
  await start(draw);
});
