// Giving a grade, a range of grades or a comparison, by button or by key.

import { answer, ifSeen, isRevisiting, notify, state, turn } from "./desk.js";
import { byId, draw, html, say } from "./dom.js";
import { draft, edit } from "./draft.js";

const MANY = 6;
const OUTCOMES = {
  lower: ["←", "Lower", "ArrowLeft <"],
  same: ["=", "Same", "="],
  higher: ["→", "Higher", "ArrowRight >"],
};

const fitting = (start) => state.grades.filter(({ key }) => key.startsWith(start));

function gradeButton({ name, key, description }, rank, { length }) {
  const button = html("button", { "data-rank": rank }, html("span", {}, key !== name && html("kbd", {}, key), name));
  button.style.setProperty("--shade", `${6 + (30 * rank) / (length - 1)}%`);
  return Object.assign(button, { title: description, onclick: () => ifSeen(() => choose(rank)) });
}

function outcomeButton(outcome) {
  const [sign, name, keys] = OUTCOMES[outcome];
  const button = html("button", { "data-keys": keys }, html("span", {}, html("kbd", {}, sign), name));
  return Object.assign(button, { onclick: () => answer({ outcome }) });
}

function choose(rank) {
  if (draft.range?.length === 0) return edit({ range: [rank], typed: "" });
  const ends = [rank, ...(draft.range ?? [])];
  edit({ range: null, typed: "" });
  answer({ low: Math.min(...ends), high: Math.max(...ends) });
}

function finish(typed) {
  const rank = state.grades.findIndex(({ key }) => key === (state.short_keys[typed] ?? typed));
  if (rank >= 0) return choose(rank);
  edit({ typed: "" });
  notify(`Nothing was saved: ${typed} is not one of the keys here.`, true);
}

/** A 1 that may begin a 10 waits for the next key. A clock could only guess which was meant. */
function type(typed) {
  if (fitting(typed).some(({ key }) => key !== typed)) edit({ typed });
  else finish(typed);
}

function hint({ typed, range }) {
  if (!typed) return ["Choose the lowest grade it could be.", "Now the highest."][range?.length];
  const [whole, longer] = [true, false].map((is) => fitting(typed).find(({ key }) => (key === typed) === is));
  return `${typed} is not saved yet. ${whole ? `Press Enter for ${whole.name}, or type` : "Type"} on for ${longer.name}.`;
}

byId("range").onclick = () => edit({ range: draft.range ? null : [] });

export const grades = {
  draw() {
    const { item, reference, outcomes, can_range, given } = turn();
    const isGiven = (rank) => isRevisiting() && !draft.range && given?.low != null && given.low <= rank && rank <= given.high;
    draw("grades", state.grades, (grades) => grades.map(gradeButton));
    draw("outcomes", outcomes, () => outcomes.map(outcomeButton));
    byId("grades").classList.toggle("many", state.grades.length > MANY);
    [...byId("grades").children].forEach((button, rank) => {
      button.ariaPressed = draft.range?.includes(rank) || isGiven(rank) || null;
      button.classList.toggle("typed", Boolean(draft.typed) && state.grades[rank].key.startsWith(draft.typed));
    });
    byId("outcomes").hidden = !reference;
    Object.assign(byId("range"), { hidden: !item || !can_range, ariaPressed: Boolean(draft.range) });
    say("grade-hint", hint(draft) ?? (reference && "Or grade it outright:"));
    byId("grade-hint").classList.toggle("trouble", Boolean(draft.typed));
  },

  key(key) {
    const { typed } = draft;
    if (!turn().item) return false;
    if (fitting(typed + key).length || /^\d$/.test(key) || (!typed && key in state.short_keys)) {
      ifSeen(() => type(typed + key));
    } else if (typed && ["Escape", "Backspace", "u"].includes(key)) {
      edit({ typed: "" });
    } else if (typed && ["Enter", "s"].includes(key)) {
      ifSeen(() => finish(typed));
      // The skip was meant for the next item, which the person will be told they had not seen.
      return key === "Enter" || Boolean(draft.range);
    } else {
      return false;
    }
    return true;
  },

  confirm: () => answer({ keep: true }),
};
