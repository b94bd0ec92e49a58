// Who is answering. The browser keeps a link's secret; each tab keeps whom it takes that to be.

import { byId, say, write } from "./dom.js";

const home = new URL(".", location).pathname;
const STOPS = {
  person: "Someone else is signed in",
  revoked: "This link was revoked",
  unknown: "This job opens from its link",
};

let isRenaming = false;

export const person = {
  storageKey: `secret ${home}`,
  /** The server refuses a request whose claim is not the person whom the secret lets in. */
  claim: () => ("name" in sessionStorage ? { as: sessionStorage.name } : {}),
};

export const secret = () => localStorage.getItem(person.storageKey) ?? "";

/** Sign in with the address's secret, if it has one and `ask(key)` finds it good. */
export async function useLink(ask) {
  const key = location.hash.slice(1);
  if (!key) return;
  const { name, secret } = await ask(key);
  localStorage.setItem(person.storageKey, secret);
  history.replaceState(null, "", home);
  if (name !== sessionStorage.name) become(name);
}

/** Drafts and an open correction were the last person's. */
function become(name) {
  const { seat } = sessionStorage;
  sessionStorage.clear();
  Object.assign(sessionStorage, { seat, name });
}

/** A request that was on its way under the old name is refused, which is no reason to stop. */
export async function rename(send) {
  isRenaming = true;
  try {
    sessionStorage.name = (await send()).name;
  } finally {
    isRenaming = false;
  }
}

export function drawPerson({ annotator, invited }) {
  sessionStorage.name = annotator;
  byId("name").hidden = invited;
  say("member", invited && (annotator || "Owner"));
  if (document.activeElement !== byId("name")) byId("name").value = annotator;
}

/** Put the page away if this refusal is of the person. Says whether it is. */
export function stopFor({ status, reason, message, name }) {
  if (status !== 401) return false;
  if (reason === "person" && (isRenaming || name === sessionStorage.name)) return true;
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  document.body.classList.add("stopped");
  write("stop-title", STOPS[reason]);
  // A later pulse must not hide that an answer was refused.
  if (!byId("stop-text").textContent.endsWith(message)) write("stop-text", message);
  say("go-on", reason === "person" && `Go on ${name ? `as ${name}` : "with no name"}`);
  byId("go-on").onclick = () => (become(name), location.reload());
  return true;
}

export const isStopped = () => document.body.classList.contains("stopped");

addEventListener("hashchange", () => location.hash && location.reload());
