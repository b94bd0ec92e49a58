// Draws what the server sent. Nothing here changes the job.

import { drawCurve } from "./curve.js";
import { byId, html, say } from "./dom.js";

const LONG_CELL = 40;
const FEW_CELLS = 10;

export function drawItems(turn) {
  const articles = [];
  if (turn.reference) {
    articles.push(article(turn.item, html("h3", {}, `Item ${turn.item.number}, to be judged`)));
    const title = `Item ${turn.reference.number}, graded ${turn.reference.grade}`;
    articles.push(article(turn.reference, html("h3", {}, title)));
  } else if (turn.item) {
    articles.push(article(turn.item));
  }
  byId("items").replaceChildren(...articles);
  byId("items").scrollTop = 0;
  byId("items").focus({ preventScroll: true }); // so that the keys scroll a long item
}

function article(item, ...parts) {
  if (item.picture) {
    const picture = html("img", { src: item.picture, alt: `Picture of item ${item.number}` });
    const note = "This picture is missing, or is not a picture under the table's folder.";
    const link = html("a", { href: item.picture, target: "_blank", title: "Full size" }, picture);
    picture.onerror = () => link.replaceWith(html("p", { class: "quiet" }, note));
    parts.push(link);
  }
  const cells = item.cells.map(([name, cell, longest]) =>
    html("div", longest > LONG_CELL ? { class: "long" } : {}, html("dt", {}, name), html("dd", {}, cell)),
  );
  const crowded = item.picture || cells.length > FEW_CELLS;
  return html("article", {}, ...parts, html("dl", { class: crowded ? "crowded" : "" }, ...cells));
}

export function drawPanels(panels) {
  drawProgress(panels);
  drawPast(panels.past);
  drawAnswers("slips", panels.slips);
  byId("review").hidden = panels.slips.length === 0;
}

function drawProgress({ progress, budget, target_error: target }) {
  const { mae, accuracy } = progress;
  say("graded", progress.graded.toLocaleString("en"));
  say("accuracy", mae === null ? "–" : `${Math.round(100 * accuracy)}%`);
  say("mae", mae?.toFixed(2) ?? "–");
  say("counts", progress.counts);
  say("advice", progress.advice);
  Object.assign(byId("budget"), { hidden: !budget, max: budget || 1, value: progress.spent });
  drawCurve(byId("curve"), progress.curve, target);
  say(
    "audit-text",
    progress.audit ??
      "The estimates above are the model's own. Grade some random items, which it does not " +
        "learn from, for figures that do not rest on it.",
  );
  byId("audit-form").hidden = progress.awaiting_audit > 0;
  byId("audit-end").hidden = progress.awaiting_audit === 0;
}

function drawAnswers(id, answers) {
  const line = (answer) =>
    html(
      "button",
      { "data-answer": answer.id, title: `Correct this answer${answer.by ? ` by ${answer.by}` : ""}` },
      html("span", { class: "number" }, answer.number),
      html("span", { class: "summary" }, answer.summary),
      html("b", {}, answer.text),
    );
  byId(id).replaceChildren(...answers.map((answer) => html("li", {}, line(answer))));
}

function drawPast({ answers, total }) {
  drawAnswers("past", answers);
  const some = total > answers.length ? `The latest ${answers.length} of ${total}. ` : "";
  say("past-text", total ? `${some}Choose one to correct it.` : "None.");
}
