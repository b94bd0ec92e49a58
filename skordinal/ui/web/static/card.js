// Draws the item to be graded, and the end of the job.

import { request } from "./connection.js";
import { byId, draw, html, say, write } from "./dom.js";
import { arranged } from "./fields.js";
import { openZoom } from "./zoom.js";

const LONG_CELL = 40;
const FEW_CELLS = 10;
const ENDS = {
  done: "Thank you. Every answer is saved.",
  budget: "Every answer is saved. To go on, the job's owner can raise the budget under Settings.",
  waiting: "If one of them leaves an item unanswered, it will appear here.",
};

export function drawGuide({ instructions, grades, tags }) {
  const described = [...grades, ...tags].filter(({ description }) => description);
  say("instructions", instructions);
  draw("descriptions", described, () =>
    described.flatMap(({ name, description }) => [html("dt", {}, name), html("dd", {}, description)]),
  );
  byId("guide").hidden = !instructions && !described.length;
}

export function drawCard(turn) {
  const { item, reference, others, replaces } = turn;
  write("question", turn.question);
  say("badge", turn.badge);
  byId("items").hidden = !item;
  byId("end").hidden = Boolean(item);
  byId("picker").hidden = !item;
  write("end-text", ENDS[turn.end]);

  // The cells are arranged once an item, so that they do not move while they are being read.
  const isNew = draw("items", [item, reference, others, replaces, turn.fieldsVersion], () => {
    if (!item) return [];
    if (!reference) return [article(item, past(turn))];
    return [
      article(item, html("h3", {}, `Item ${item.number}, to be judged`), past(turn)),
      article(reference, html("h3", {}, `Item ${reference.number}, graded ${reference.grade}`)),
    ];
  });
  if (!isNew) return;
  byId("items").scrollTop = 0;
  // The arrow keys scroll a long item. Whoever is typing, or tabbing among the buttons, stays put.
  if (!document.activeElement.matches("input, select, textarea, #controls button:enabled")) {
    byId(item ? "items" : "end").focus({ preventScroll: true });
  }
}

function article(item, ...parts) {
  const cells = arranged(item.cells).map(([title, cell, longest, isTelling]) =>
    html(
      "div",
      { class: `${longest > LONG_CELL ? "long" : ""} ${isTelling ? "telling" : ""}` },
      html("dt", {}, title),
      html("dd", {}, cell),
    ),
  );
  const crowded = item.picture || cells.length > FEW_CELLS;
  const list = cells.length > 0 && html("dl", { class: crowded ? "crowded" : "" }, ...cells);
  return html("article", {}, ...parts, picture(item), list);
}

function picture({ picture: source, picture_name: name, picture_problem: problem, number }) {
  const complaint = (text) => html("p", { class: "no-picture" }, text);
  if (problem) return complaint(problem);
  if (!source) return null;
  const image = html("img", { src: source, alt: `Picture of item ${number}` });
  const label = html("span", {}, html("kbd", {}, "Z"), " Zoom");
  const button = html("button", { class: "picture", "data-keys": "z" }, image, label);
  image.onerror = () => button.replaceWith(complaint(`The picture '${name}' cannot be shown.`));
  return Object.assign(button, { onclick: () => openZoom(image) });
}

/** For an item that has been answered: what others said, and on request what the model sees in it. */
function past({ item, others, replaces, settles }) {
  if (replaces === null && !settles) return null;
  const list = (lines) => html("ul", {}, ...lines.map((line) => html("li", {}, line)));
  const why = html("details", { id: "why" }, html("summary", {}, "What the model sees in this item"));
  why.addEventListener("toggle", async () => {
    if (!why.open) return;
    const lines = await request(`reasons/${item.number}`).then(
      ({ reasons }) => (reasons.length ? reasons : ["It has too few answers to say."]),
      (error) => [error.message],
    );
    why.replaceChildren(why.firstChild, list(lines));
  });
  return html("div", { class: "past" }, others.length > 0 && list(others), why);
}
