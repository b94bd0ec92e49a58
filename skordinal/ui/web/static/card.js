// Draws the item to be graded, the instructions, and the end of the job.

import { request } from "./connection.js";
import { backToItem, byId, draw, html, say, wrappable, write } from "./dom.js";
import { arranged, arrangement } from "./fields.js";
import { load } from "./pictures.js";
import { beginLook } from "./sight.js";
import { openZoom } from "./zoom.js";

const LONG_CELL = 40;
const FEW_CELLS = 10;
const MODES = { answering: "Answering", auditing: "Auditing", correcting: "Correcting", settling: "Settling" };
const ENDS = {
  done: "Thank you. Every answer is saved.",
  budget: "Every answer is saved. To go on, the job's owner can raise the budget under Settings.",
  waiting: "If one of them leaves an item unanswered, it will appear here.",
};

export function drawGuide({ job, instructions, grades, tags }) {
  const described = [...grades, ...tags].filter(({ description }) => description);
  say("instructions", instructions);
  draw("descriptions", described, () =>
    described.flatMap(({ name, description }) => [html("dt", {}, name), html("dd", {}, description)]),
  );
  const [guide, key] = [byId("guide"), `folded-${job}`];
  guide.hidden = byId("to-guide").hidden = !instructions && !described.length;
  if (!guide.ontoggle) guide.open = !localStorage.getItem(key);
  guide.ontoggle = () => localStorage.setItem(key, guide.open ? "" : "yes");
}

/** With a `wait`, the turn is a new one, which counts as seen after so many ms. */
export function drawCard(turn, wait) {
  const { item, reference, mode, replaces, others, skipped } = turn;
  write("question", turn.question);
  say("mode", item && (turn.remark ?? MODES[mode]));
  byId("mode").classList.toggle("plain", !turn.remark);
  byId("items").hidden = byId("picker").hidden = !item;
  byId("end").hidden = Boolean(item);
  write("end-text", ENDS[turn.end]);
  say("to-skipped", skipped > 0 && `Go back to the ${skipped === 1 ? "item" : `${skipped} items`} you skipped`);

  // The cells are arranged once an item, so that they do not move while they are being read.
  const loading = [];
  draw("items", [item, reference, mode, replaces, others, arrangement], () => {
    if (!item) return [];
    if (!reference) return [article(item, loading, past(turn))];
    return [
      article(item, loading, html("h3", {}, `Item ${item.number}, to be judged`), past(turn)),
      article(reference, loading, html("h3", {}, `Item ${reference.number}, graded ${reference.grade}`)),
    ];
  });
  if (!wait) return;
  beginLook(Promise.all(loading), wait);
  byId("items").scrollTop = 0;
  if (byId("items").getBoundingClientRect().top < 0) scrollTo(0, 0);
  // The arrow keys scroll a long item. Whoever is typing, or tabbing among the buttons, stays put.
  if (!document.activeElement.matches("input, select, textarea, #controls button:enabled, dialog *")) backToItem();
}

function article(item, loading, ...heads) {
  const cells = arranged(item.cells).map(({ title, cell, width, isTelling }) =>
    html(
      "div",
      { class: `${width > LONG_CELL ? "long" : ""} ${isTelling ? "telling" : ""}` },
      html("dt", {}, ...wrappable(title)),
      html("dd", {}, cell),
    ),
  );
  const list = cells.length > 0 && html("dl", { class: cells.length > FEW_CELLS ? "crowded" : "" }, ...cells);
  const body = html("div", { class: item.picture ? "with-picture" : "" }, picture(item, loading), list);
  return html("article", {}, ...heads, body);
}

function picture({ picture: path, picture_problem: problem, number }, loading) {
  const complaint = (text) => html("p", { class: "no-picture" }, text);
  if (problem) return complaint(problem);
  if (!path) return null;
  const image = html("img", { alt: `Picture of item ${number}` });
  const label = html("span", {}, html("kbd", {}, "Z"), " Zoom");
  const button = html("button", { class: "picture", "data-keys": "z" }, image, label);
  loading.push(load(image, path).catch(({ message }) => button.replaceWith(complaint(message))));
  return Object.assign(button, { onclick: () => openZoom(image) });
}

/** For an item that has been answered: what others said, and on request what the model sees in it. */
function past({ item, mode, others, given }) {
  if (!["correcting", "settling"].includes(mode) || given?.skip) return null;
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
