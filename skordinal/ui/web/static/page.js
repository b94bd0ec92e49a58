// The person's side of the conversation: keys and clicks in, requests out.

import { drawCard, drawGuide } from "./card.js";
import { asker, randomId, request, watch } from "./connection.js";
import { byId, say, write } from "./dom.js";
import { useFields } from "./fields.js";
import { gradePicker } from "./grades.js";
import { backToItem, listen } from "./keys.js";
import { graded, refreshPanels, usePanels } from "./panels.js";
import { openSettings } from "./settings.js";
import { tagPicker } from "./tags.js";

/** Asking for the state keeps the item on show from going to someone else. */
const RENEW_AFTER = 60 * 1000;

let state = null; // what the server last sent
let heard = 0; // and when
let revisited = null; // a past answer or a disagreement, shown in place of the question
let shown = null; // the subject of the turn that was last drawn
let picker = null;
let isPicking = false; // whether the picker has something to cancel
let fieldsVersion = 0;
let queue = Promise.resolve();
let queued = 0;
const unanswered = new Map(); // the ids of requests that got no reply, for their retries

const turn = () => revisited ?? state.turn;
const subject = ({ item, reference, replaces, settles }) =>
  JSON.stringify([state.job, item?.number, reference?.number, replaces, settles]);

/** Do one thing with the server, after all that was asked for before it. */
function enqueue(work) {
  document.body.ariaBusy = ++queued > 0;
  queue = queue
    .then(work)
    .catch(async (error) => {
      if (error.status === 409) await request("state").then(accept, () => {});
      notify(error.message, true);
    })
    .then(() => (document.body.ariaBusy = --queued > 0));
}

/** POST under an id that a retry repeats, so that the server can tell it from a new request. */
async function post(path, body) {
  const what = path + turn().token;
  if (!unanswered.has(what)) unanswered.set(what, randomId());
  const reply = await request(path, { body: { ...body, request: unanswered.get(what) } });
  unanswered.clear();
  return reply;
}

function answer(reply) {
  const [seen, note] = [subject(turn()), byId("note").value];
  enqueue(async () => {
    // It waited behind another answer, and so was given before this item could be seen.
    if (subject(turn()) !== seen) return notify(`${state.notice} A second press was ignored.`);
    const { token, settles, item } = turn();
    accept(await post(settles ? `disagreements/${item.number}` : "answer", { ...reply, token, note }));
  });
}

function accept(reply) {
  use(reply);
  show(reply.revisited);
  notify(reply.notice, reply.warning);
  write("announcement", reply.announcement);
}

/** Take in all that the server sent but the turn. */
function use(reply) {
  [state, heard] = [reply, Date.now()];
  asker.csrf = state.csrf;
  document.title = `${state.title} · skordinal`;
  write("title", state.title);
  byId("name").hidden = state.shared;
  say("member", state.shared && state.annotator);
  if (document.activeElement !== byId("annotator")) byId("annotator").value = state.annotator;
  document.body.dataset.task = state.task;
  picker ??= (state.task === "tags" ? tagPicker : gradePicker)(byId("picker"), answer, {
    changed: (picking) => ((isPicking = picking), drawActions()),
    complain: (text) => notify(text, true),
  });
  useFields(state, () => drawCard({ ...turn(), fieldsVersion: ++fieldsVersion }));
  drawGuide(state);
  usePanels(state);
  refreshPanels();
}

function show(other) {
  revisited = other;
  if (shown !== subject(turn())) Object.assign(byId("note"), { value: turn().note, hidden: !turn().note });
  shown = subject(turn());
  drawCard({ ...turn(), fieldsVersion });
  picker.show(turn(), state);
  drawActions();
}

function drawActions() {
  const { item, replaces, settles } = turn();
  byId("skip").hidden = byId("add-note").hidden = !item || settles;
  byId("keep").hidden = replaces === null;
  byId("undo").disabled = !state.can_undo;
  byId("cancel").hidden = !revisited && !isPicking;
}

function notify(text, trouble) {
  write("notice", text);
  byId("notice").classList.toggle("trouble", Boolean(trouble));
}

const act = (path, body) => enqueue(async () => accept(await post(path, body)));

const actions = {
  skip: () => answer({ skip: true }),
  undo: () => act("undo", {}),
  keep: () => act(`answers/${turn().replaces}`, { note: byId("note").value }),
  cancel: () => picker.cancel() || (show(null), backToItem()),
  "add-note": () => Object.assign(byId("note"), { hidden: false }).focus(),
  "audit-end": () => act("audit", { size: 0 }),
  "open-settings": () => openSettings(state, async (body) => accept(await request("settings", { body }))),
};

function revisit(path) {
  enqueue(async () => {
    show(await request(path));
    notify("");
    backToItem();
    scrollTo(0, 0);
  });
}

function guardClicks(event) {
  const button = event.target.closest("button");
  // The second click of a double click would land on the next item. Undo may well be repeated.
  if (event.detail > 1 && button?.closest("#controls") && button.id !== "undo") event.stopPropagation();
  // Otherwise a later Space or Enter would press this button again.
  if (event.detail && !button?.closest("dialog")) button?.blur();
}

document.addEventListener("click", guardClicks, { capture: true });

document.addEventListener("click", (event) => {
  const target = event.target.closest("button, a[download]");
  if (!target || !state) return;
  if (target.matches("a") && graded === 0) {
    event.preventDefault();
    notify("There is nothing to download yet. Answer for a few items first.", true);
    byId("notice").scrollIntoView({ block: "nearest" });
  }
  if (target.dataset.open) revisit(target.dataset.open);
  if ("close" in target.dataset) target.closest("dialog").close();
  actions[target.id]?.();
});

byId("audit-form").addEventListener("submit", (event) => {
  event.preventDefault();
  act("audit", { size: byId("audit-size").valueAsNumber });
  backToItem();
  scrollTo(0, 0);
});

byId("annotator").addEventListener("change", ({ target }) => {
  const name = target.value;
  enqueue(async () => {
    const unnamed = asker.unnamed || (!state.annotator && name ? "1" : "");
    const reply = await request("state", { query: { annotator: name, unnamed } });
    Object.assign(asker, { annotator: name, unnamed });
    Object.assign(sessionStorage, { annotator: name, unnamed });
    // The item on show stays, so that a click which is on its way still finds it.
    use(state.turn.item ? { ...reply, turn: state.turn } : reply);
    show(revisited);
  });
});

/** Hear of others' work and of new settings. The item on show is never swapped under a key. */
function onPulse({ version }, wasLost) {
  const isCurrent = version === state?.version && !wasLost && Date.now() - heard < RENEW_AFTER;
  if (queued || (isCurrent && turn().end !== "waiting")) return;
  enqueue(async () => {
    const reply = await request("state");
    if (reply.job !== state?.job || !turn().item) return accept({ ...reply, notice: state?.notice });
    use({ ...reply, turn: state.turn, notice: state.notice });
    show(revisited);
  });
}

listen((event) => picker?.key(event));
enqueue(async () => accept(await request("state")));
watch(onPulse);
