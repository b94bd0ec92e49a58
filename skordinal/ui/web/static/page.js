// The person's side of the conversation: keys and clicks in, requests out.

import { byId, html, say } from "./dom.js";
import { drawItems, drawPanels } from "./panels.js";

let state = null; // what the server last sent
let correction = null; // the past answer being corrected, shown in place of the question
let range = null; // the ends of a range chosen so far
let drawn = null; // the token of the turn on show
let busy = false;
let panelRequests = 0; // only the latest one's reply is drawn

const turn = () => correction ?? state.turn;

async function request(path, body) {
  const query = new URLSearchParams({ annotator: state?.annotator ?? "", find: byId("find").value });
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(`/api/${path}?${query}`, body && { ...post, body: JSON.stringify(body) })
    .catch(() => {
      throw new Error("No reply. Is skordinal label --web still running?");
    });
  const reply = await response.json();
  if (!response.ok) throw Object.assign(new Error(reply.error), { stale: response.status === 409 });
  return reply;
}

/** Run one exchange with the server. Input that comes meanwhile is for an item not yet seen. */
async function exchange(work) {
  if (busy) return;
  document.body.ariaBusy = busy = true;
  try {
    await work().catch(async (error) => {
      if (error.stale) accept(await request("state"));
      throw error;
    });
  } catch (error) {
    notify(error.message, true);
  } finally {
    document.body.ariaBusy = busy = false;
  }
}

const send = (path, body) =>
  exchange(async () => accept(await request(path, body && { token: state.turn.token, ...body })));

const answer = (reply) => send("answer", { ...reply, token: turn().token, replaces: turn().replaces });

function accept(reply) {
  if (JSON.stringify(reply.grades) !== JSON.stringify(state?.grades)) drawGrades(reply.grades);
  state = reply;
  correction = range = null;
  document.title = `${state.title} · skordinal`;
  say("title", state.title);
  byId("annotator").value = state.annotator;
  drawTurn();
  notify(state.notice, state.warning);
  refreshPanels();
}

async function refreshPanels() {
  const number = ++panelRequests;
  const panels = await request("panels").catch((error) => notify(error.message, true));
  if (panels && number === panelRequests) drawPanels(panels);
}

function notify(text, trouble) {
  byId("notice").textContent = text;
  byId("notice").classList.toggle("trouble", Boolean(trouble));
}

function drawGrades(grades) {
  const buttons = grades.map(({ name, key }, rank) => {
    const label = key === name ? [name] : [html("kbd", {}, key), name];
    const button = html("button", { "data-rank": rank, "data-keys": key }, ...label);
    button.style.setProperty("--shade", `${6 + (30 * rank) / (grades.length - 1)}%`);
    return button;
  });
  byId("grades").replaceChildren(...buttons);
}

function drawTurn() {
  const { token, question, badge, item, reference, audit } = turn();
  if (token !== drawn) drawItems(turn());
  drawn = token;
  say("question", question);
  say("badge", badge);
  const rangeHint = ["Choose the lowest grade it could be.", "Now the highest."][range?.length];
  say("hint", rangeHint ?? (reference ? "Or grade it outright:" : ""));
  byId("outcomes").hidden = !reference;
  for (const button of byId("grades").children) {
    button.disabled = !item;
    button.ariaPressed = range?.includes(Number(button.dataset.rank)) ? "true" : null;
  }
  byId("range").disabled = !item || audit;
  byId("range").ariaPressed = Boolean(range);
  byId("skip").disabled = !item;
  byId("undo").disabled = Boolean(correction) || !state.can_undo;
  byId("cancel").hidden = !correction && !range;
}

function chooseGrade(rank) {
  if (range?.length === 0) return change(() => range.push(rank));
  const ends = [rank, ...(range ?? [])];
  answer({ low: Math.min(...ends), high: Math.max(...ends) });
}

function change(update) {
  update();
  drawTurn();
}

function correct(id) {
  exchange(async () => {
    const reply = await request(`answers/${id}`);
    change(() => ([correction, range] = [reply, null]));
    notify("");
    window.scrollTo(0, 0);
  });
}

const actions = {
  range: () => change(() => (range = range ? null : [])),
  skip: () => answer({ skip: true }),
  undo: () => send("undo", {}),
  cancel: () => change(() => (range ? (range = null) : (correction = null))),
  "audit-end": () => send("audit", { size: 0 }),
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // Otherwise a later Space or Enter would press this button again.
  if (event.detail) button?.blur();
  // The second click of a double click would land on the next item.
  if (!button || !state?.turn || busy || event.detail > 1) return;
  const { rank, outcome, answer: past } = button.dataset;
  if (rank) chooseGrade(Number(rank));
  else if (outcome) answer({ outcome });
  else if (past) correct(past);
  else actions[button.id]?.();
});

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input")) {
    if (event.key === "Escape" || (event.key === "Enter" && !event.target.form)) event.target.blur();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const button = [...document.querySelectorAll("[data-keys]")].find(
    (candidate) => candidate.dataset.keys.split(" ").includes(key) && candidate.offsetParent,
  );
  if (button || (event.repeat && event.key === "Enter")) event.preventDefault();
  if (!event.repeat) button?.click();
});

byId("audit-form").addEventListener("submit", (event) => {
  event.preventDefault();
  document.activeElement.blur();
  send("audit", { size: byId("audit-size").valueAsNumber });
  window.scrollTo(0, 0);
});

byId("annotator").addEventListener("change", ({ target }) => {
  state.annotator = target.value;
  sessionStorage.setItem("annotator", target.value);
  send("state");
});

byId("find").addEventListener("input", refreshPanels);

// A tab keeps its name through a reload; with none, the server supplies --annotator.
const annotator = sessionStorage.getItem("annotator");
if (annotator) state = { annotator };
send("state");
