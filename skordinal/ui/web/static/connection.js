// Requests to the server, and whether it is there.

import { byId, write } from "./dom.js";

const PATIENCE = { pulse: 3000, usual: 30000 };
const PULSE = 2000;
const BACK_FOR = 4000;
/** A tab that nobody has touched for this long stops holding on to its item. */
const AWAY_AFTER = 5 * 60 * 1000;
const UNSURE = "No reply, so this may not be saved. Try again: it will not count twice.";

export const randomId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

/** Who is asking. A tab keeps its seat, and so its item, and its name through a reload. */
export const asker = {
  seat: (sessionStorage.seat ??= randomId()),
  annotator: sessionStorage.annotator ?? "",
  unnamed: sessionStorage.unnamed ?? "", // whether it answered before it had a name
  csrf: "",
};

function address(path, query) {
  const { seat, annotator, unnamed } = asker;
  return `api/${path}?${new URLSearchParams({ seat, annotator, unnamed, ...query })}`;
}

class NoReply extends Error {}

let waiting = new AbortController(); // ends the open requests when the server is found gone

/** GET `api/path`, or POST `body` to it. A refusal is thrown as an Error with a `status`. */
export async function request(path, { body, query, patience = PATIENCE.usual } = {}) {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": asker.csrf };
  const signal = AbortSignal.any([waiting.signal, AbortSignal.timeout(patience)]);
  const post = body && { method: "POST", body: JSON.stringify(body) };
  let response, reply;
  try {
    response = await fetch(address(path, query), { headers, signal, ...post });
    reply = await response.json(); // A proxy's own error page is not JSON.
  } catch {
    throw new NoReply(body ? UNSURE : "No reply from the server.");
  }
  if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status });
  return reply;
}

function show(kind, text) {
  byId("connection").className = kind;
  write("connection", text);
}

/** Call the server every two seconds. `onPulse` gets each reply, and whether one was missed. */
export async function watch(onPulse) {
  let troubled = false;
  let backSince = 0;
  let touched = Date.now();
  for (const kind of ["keydown", "pointerdown", "pointermove", "wheel"]) {
    addEventListener(kind, () => (touched = Date.now()), { capture: true, passive: true });
  }
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, PULSE));
    try {
      const pulse = await request("pulse", { patience: PATIENCE.pulse });
      if (troubled) {
        show("back", "Connected again.");
        backSince = Date.now();
      } else if (Date.now() - backSince > BACK_FOR) {
        show("", "");
      }
      if (Date.now() - touched < AWAY_AFTER) onPulse(pulse, troubled);
      troubled = false;
    } catch (error) {
      // One slow reply from a busy server is no reason to give up on an answer.
      if (error instanceof NoReply && troubled) {
        waiting.abort();
        waiting = new AbortController();
      }
      troubled = true;
      const lost = "Connection lost. Your earlier answers are saved. Trying again…";
      show("lost", error instanceof NoReply ? lost : error.message);
    }
  }
}

// A closed tab frees its item for others.
addEventListener("pagehide", ({ persisted }) => {
  if (persisted) return;
  const headers = { "X-CSRFToken": asker.csrf };
  fetch(address("leave"), { method: "POST", headers, keepalive: true }).catch(() => {});
});
