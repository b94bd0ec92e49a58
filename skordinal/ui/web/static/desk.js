// Which turn is on screen, and what the person's actions ask of the server.

import { randomId, request } from "./connection.js";
import { byId, write } from "./dom.js";
import { draft, forgetChoice } from "./draft.js";
import { stopFor } from "./person.js";
import { GLANCE, isSeen, look, SURPRISE, whileLeaving } from "./sight.js";

/** Asking for the state keeps the item on show from going to someone else. */
const RENEW_AFTER = 60 * 1000;
const UNSEEN = "A press that came before you had seen this item was not used.";

export let state = null; // what the server last sent
let heard = 0; // and when
export let version = null; // the job's latest, which an idle tab's state may lag behind
let revisited = null; // a past answer or a disagreement, shown in place of the question
let redraw = null;
let queue = Promise.resolve();
let queued = 0;
let undoId = randomId(); // stays until it is answered, so that a retry withdraws no second answer

export const turn = () => revisited ?? state.turn;
export const isRevisiting = () => Boolean(revisited);

const pathOf = ({ mode, item, replaces }) =>
  mode === "settling" ? `settlements/${item.number}` : `answers/${replaces}`;

export function notify(text, trouble = false) {
  write("notice", text);
  byId("notice").classList.toggle("trouble", Boolean(trouble));
}

/** Do one thing with the server, after all that was asked for before it. */
export function enqueue(work) {
  document.body.ariaBusy = ++queued > 0;
  queue = queue
    .then(work)
    .catch(async (error) => {
      if (stopFor(error)) return;
      if (error.status === 409) await catchUp().catch(() => {});
      notify(error.message, true);
    })
    .then(() => (document.body.ariaBusy = --queued > 0));
}

/** What the person goes by. A turn that differs only in its token needs no second look. */
const face = ({ item, reference, mode, replaces, given, question }) =>
  JSON.stringify([item, reference, mode, replaces, given?.low, given?.high, question]);

/** `wait` is how long the turn takes to be seen, or null if it is the one on screen. */
function show(reply, other, wait = GLANCE) {
  if (reply !== state) [heard, version] = [Date.now(), reply.version];
  [state, revisited] = [reply, other];
  sessionStorage[`revisited ${state.job}`] = other ? pathOf(other) : "";
  redraw(wait);
}

function accept(reply) {
  show(reply, reply.revisited);
  notify(reply.notice, reply.warning);
  write("announcement", reply.announcement);
}

/** Take in others' work and new settings. The turn on screen stays unless the job refuses it. */
export async function catchUp() {
  const before = turn();
  const reply = await request("state", { query: before.item ? { token: before.token } : {} });
  if (reply.job !== state.job) return location.reload();
  const kept = reply.turn.token === before.token ? reply.turn : { ...before, given: null };
  if (before.item && !reply.stale) return show(revisited ? reply : { ...reply, turn: kept }, revisited, null);
  const other = revisited && (await request(pathOf(revisited)).catch(() => null));
  const isSame = face(other ?? reply.turn) === face(before);
  show(reply, other, isSame ? null : before.item ? SURPRISE : GLANCE);
  if (reply.stale && !isSame) notify(reply.stale, true);
}

const tooSoon = () => notify(`${byId("notice").textContent.replace(UNSEEN, "").trim()} ${UNSEEN}`.trim(), true);

/** Run `action` if the person has seen the item, and tell them if they have not. */
export const ifSeen = (action) => (isSeen() ? action() : enqueue(tooSoon));

/** Queue work on the item on screen. If another is there when its time comes, it is not done. */
function aboutThisItem(work) {
  const meant = look;
  ifSeen(() => enqueue(() => (look === meant ? work(turn().token) : tooSoon())));
}

export function answer(reply) {
  const { note } = draft;
  aboutThisItem(async (token) => {
    const next = await whileLeaving(request("answer", { body: { ...reply, token, note } }));
    if (revisited) forgetChoice();
    accept(next);
  });
}

/** On a past answer, undo is about that item. Otherwise it withdraws the person's latest. */
export function undo() {
  const number = revisited?.item.number;
  (revisited ? aboutThisItem : enqueue)(async () => {
    // A second press must not reach through the past answer that the first one brought up.
    if (revisited && !number) return tooSoon();
    const next = await whileLeaving(request("undo", { body: { request: undoId, number } }));
    undoId = randomId();
    accept(next);
  });
}

export const act = (path, body) => enqueue(async () => accept(await request(path, { body })));

export function revisit(path) {
  enqueue(async () => {
    show(state, path && (await request(path)));
    notify("");
  });
}

/** Send a dialog's change. The dialog shows what is thrown, and the item on screen stays. */
export async function change(path, body) {
  try {
    const reply = await request(path, { body });
    enqueue(catchUp);
    return reply;
  } catch (error) {
    stopFor(error);
    throw error;
  }
}

export async function start(draw) {
  redraw = draw;
  const reply = await request("state");
  const path = sessionStorage[`revisited ${reply.job}`];
  show(reply, path ? await request(path).catch(() => null) : null);
}

export function onPulse(pulse) {
  version = pulse.version;
  const isCurrent = version === state.version && !pulse.wasLost && Date.now() - heard < RENEW_AFTER;
  if (!queued && !pulse.isAway && !(isCurrent && turn().end !== "waiting")) enqueue(catchUp);
}
