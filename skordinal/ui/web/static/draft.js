// What has been entered for the item on screen and not yet saved. It outlasts a reload.

const MOST_KEPT = 100;

/** `typed` is half of a grade's key, `range` the ends chosen so far, `find` half of a tag. */
export const draft = { note: "", typed: "", range: null, tags: [], find: "" };

let subject = null;
const listeners = [];

export const onDraft = (listener) => listeners.push(listener);

const stored = () => new Map(JSON.parse(sessionStorage.drafts ?? "[]"));

function store(key, value) {
  const drafts = stored();
  drafts.delete(key);
  sessionStorage.drafts = JSON.stringify([...drafts.set(key, value)].slice(-MOST_KEPT));
}

/** Take up the draft of this turn, as it was left or else as the job has it. */
export function openDraft(job, { item, replaces, mode, note, given }) {
  subject = [job, item?.number, replaces, mode === "settling"].join();
  // A question that an undo has reopened brings its answer only this once.
  if (given?.tags && replaces === null) store(subject, { ...stored().get(subject), tags: given.tags });
  const saved = { note, typed: "", range: null, tags: given?.tags ?? [], find: "" };
  Object.assign(draft, saved, stored().get(subject));
  for (const listener of listeners) listener();
}

export function edit(changes) {
  store(subject, { ...stored().get(subject), ...changes });
  Object.assign(draft, changes);
  for (const listener of listeners) listener();
}

/** After a correction is saved, an undo must show the answer that then stands. */
export const forgetChoice = () => store(subject, { note: draft.note });

export function renameInDrafts(old, name) {
  const renamed = (tags) => [...new Set(tags.map((tag) => (tag === old ? name : tag)))];
  for (const [key, value] of stored()) if (value.tags) store(key, { ...value, tags: renamed(value.tags) });
}
