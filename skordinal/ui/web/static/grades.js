// Giving a grade, a range of grades or a comparison, by button or by key.

import { byId, draw, html, say } from "./dom.js";
import { keyOf } from "./keys.js";

/** How long a 1 waits for the 0 of a 10. */
const NEXT_DIGIT = 900;
const OUTCOMES = {
  lower: ["←", "Lower", "ArrowLeft <"],
  same: ["=", "Same", "="],
  higher: ["→", "Higher", "ArrowRight >"],
};

/** Fill `container` with the buttons. `send` gets each reply; `changed` hears of a range begun. */
export function gradePicker(container, send, { changed, complain }) {
  let turn = null;
  let range = null; // the ends of a range chosen so far
  let typed = "";
  let shortKeys = {};
  let timer = null;

  container.append(
    html("div", { id: "outcomes", class: "choices", role: "group", "aria-label": "Comparison" }),
    html("p", { id: "hint", "aria-live": "polite" }),
    html("div", { id: "grades", class: "choices", role: "group", "aria-label": "Grades" }),
  );
  const buttons = () => [...byId("grades").children];
  const fitting = (start) => buttons().filter(({ dataset }) => dataset.key.startsWith(start));

  function gradeButton({ name, key, description }, rank, grades) {
    const label = html("span", {}, key !== name && html("kbd", {}, key), name);
    const button = html("button", { "data-rank": rank, "data-key": key }, label);
    button.style.setProperty("--shade", `${6 + (30 * rank) / (grades.length - 1)}%`);
    return Object.assign(button, { title: description, onclick: () => choose(rank) });
  }

  function outcomeButton(outcome) {
    const [sign, name, keys] = OUTCOMES[outcome];
    const button = html("button", { "data-keys": keys }, html("span", {}, html("kbd", {}, sign), name));
    return Object.assign(button, { onclick: () => send({ outcome }) });
  }

  function choose(rank) {
    if (range?.length === 0) return setRange([rank]);
    const ends = [rank, ...(range ?? [])];
    setRange(null);
    send({ low: Math.min(...ends), high: Math.max(...ends) });
  }

  function setRange(ends) {
    range = ends;
    setTyped("");
    const hint = ["Choose the lowest grade it could be.", "Now the highest."][range?.length];
    say("hint", hint ?? (turn.reference ? "Or grade it outright:" : ""));
    buttons().forEach((button, rank) => (button.ariaPressed = range?.includes(rank) || null));
    byId("range").ariaPressed = Boolean(range);
    changed(Boolean(range));
  }

  function setTyped(text) {
    clearTimeout(timer);
    typed = text;
    const marked = text ? fitting(text) : [];
    for (const button of buttons()) button.classList.toggle("typed", marked.includes(button));
  }

  function finishTyping() {
    const text = shortKeys[typed] ?? typed;
    setTyped("");
    const rank = buttons().findIndex(({ dataset }) => dataset.key === text);
    if (rank >= 0) choose(rank);
    else complain(`Nothing was saved: ${text} is not one of the keys here.`);
  }

  byId("range").onclick = () => setRange(range ? null : []);

  return {
    show(next, { grades, short_keys }) {
      const same = next.item?.number === turn?.item?.number && next.replaces === turn?.replaces;
      [turn, shortKeys] = [next, short_keys];
      draw("grades", grades, (grades) => grades.map(gradeButton));
      byId("grades").classList.toggle("many", grades.length > 6);
      draw("outcomes", turn.outcomes, (outcomes) => outcomes.map(outcomeButton));
      byId("outcomes").hidden = !turn.reference;
      byId("range").hidden = !turn.item || turn.settles;
      byId("range").disabled = turn.audit;
      if (!same || !typed) setRange(same ? range : null);
    },

    key(event) {
      const key = keyOf(event);
      if (!turn?.item) return false;
      if (typed && key === "Enter") {
        finishTyping();
      } else if (fitting(typed + key).length || /^\d$/.test(key)) {
        setTyped(typed + key);
        const canGrow = fitting(typed).some(({ dataset }) => dataset.key !== typed);
        if (canGrow) timer = setTimeout(finishTyping, NEXT_DIGIT);
        else finishTyping();
      } else {
        // Any other key takes back a half-typed number. Shift is how some keyboards type digits.
        const takesBack = typed && ["Escape", "Backspace", "u"].includes(key);
        if (key !== "Shift") setTyped("");
        return Boolean(takesBack);
      }
      return true;
    },

    cancel() {
      const had = Boolean(range);
      setRange(null);
      return had;
    },
  };
}
