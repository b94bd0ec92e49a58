// Requests to the server, and whether it is there.

import { write } from "./dom.js";
import { person, secret } from "./person.js";

const PATIENCE = { pulse: 3000, usual: 30000 };
const PULSE = 2000;
/** A tab that nobody has touched for this long stops holding on to its item. */
const AWAY_AFTER = 5 * 60 * 1000;
const UNSURE = "No reply, so this may not be saved. Try again: it will not count twice.";
const LOST = "Connection lost. Your earlier answers are saved. Trying again…";

export const randomId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

/** A tab keeps its seat, and so its item, through a reload. */
const seat = (sessionStorage.seat ??= randomId());

let waiting = new AbortController(); // ends the open requests when the server is found gone

/** GET `path`, or POST `body` to it. A refusal is thrown with the server's `status` and `reason`. */
export async function call(path, { body, query, patience, key = secret(), ...options } = {}) {
  const signals = [waiting.signal, ...(patience ? [AbortSignal.timeout(patience)] : [])];
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${key}` };
  const post = body && { method: "POST", body: JSON.stringify(body) };
  const address = `${path}?${new URLSearchParams({ seat, ...person.claim(), ...query })}`;
  let response, refusal;
  try {
    response = await fetch(address, { headers, signal: AbortSignal.any(signals), ...post, ...options });
    if (response.ok) return { content: await response.blob(), headers: response.headers };
    refusal = await response.json(); // A proxy's own error page is not JSON.
  } catch {
    throw new Error(body ? UNSURE : "No reply from the server.");
  }
  throw Object.assign(new Error(refusal.error), refusal, { status: response.status });
}

export async function request(path, options) {
  const { content } = await call(`api/${path}`, { patience: PATIENCE.usual, ...options });
  return JSON.parse(await content.text());
}

/** Call the server every two seconds. `onPulse` gets each reply, and `onRefusal` each refusal. */
export function watch(onPulse, onRefusal) {
  let missed = false;
  let touched = Date.now();
  for (const kind of ["keydown", "pointerdown", "pointermove", "wheel"]) {
    addEventListener(kind, () => (touched = Date.now()), { capture: true, passive: true });
  }

  async function pulse() {
    try {
      const { version } = await request("pulse", { patience: PATIENCE.pulse });
      write("connection", "");
      onPulse({ version, wasLost: missed, isAway: Date.now() - touched > AWAY_AFTER });
      missed = false;
    } catch (error) {
      // One slow reply from a busy server is no reason to give up on an answer.
      if (!error.status && missed) {
        waiting.abort();
        waiting = new AbortController();
      }
      missed = true;
      write("connection", !error.status ? LOST : onRefusal(error) ? "" : error.message);
    }
  }

  const again = () => setTimeout(() => pulse().then(again), PULSE);
  again();
  addEventListener("storage", ({ key }) => key === person.storageKey && pulse());
}

// A closed tab frees its item for others.
addEventListener("pagehide", ({ persisted }) => {
  if (!persisted) call("api/leave", { body: {}, keepalive: true, signal: null }).catch(() => {});
});
