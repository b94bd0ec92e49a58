// The side panels. They follow while the person reads the next item, and change nothing.

import { request } from "./connection.js";
import { all, byId, draw, html, say, write } from "./dom.js";
import { noteTelling } from "./fields.js";

const AGAIN_IF_BEHIND = 700;
const ANSWERS_PER_INSIGHT = 5;
/** The slow panels rest this many times as long as they took, so a busy server is asked less. */
const REST = 10;
const AUDIT =
  "The estimates are the model's own. For figures that do not rest on it, " +
  "answer for some random items that it does not learn from.";

let owner = false;
let me = "";
let offset = 0;
let pageSize = 0;
let drawnFor = { moment: null, counts: null };
let restsUntil = 0;
let fetching = false;
let wanted = false;
let timer = null;

/** The number of graded items, as last heard. */
export let graded = null;

export function usePanels(state) {
  [owner, me] = [state.owner, state.annotator];
  for (const element of all("[data-owner]")) element.hidden = !owner;
  byId("find-grade").hidden = !state.grades.length;
  draw("find-grade", state.grades.map(({ name }) => name), (names) => [
    html("option", { value: "" }, "Any grade"),
    ...names.map((name, rank) => html("option", { value: rank }, name)),
  ]);
}

/** Fetch and draw. Calls that come during a fetch make one more, so a fast typist adds no load. */
export async function refreshPanels() {
  wanted = true;
  if (fetching) return;
  fetching = true;
  clearTimeout(timer);
  try {
    while (wanted) {
      wanted = false;
      const query = { ...Object.fromEntries(new FormData(byId("search"))), offset };
      const panels = await request("panels", { query });
      drawPanels(panels);
      if (panels.progress.behind) timer = setTimeout(refreshPanels, AGAIN_IF_BEHIND);
      if (!wanted) await refreshSlowPanels(panels.progress);
    }
  } catch (error) {
    // A lost connection has its own banner, and the panels are fetched again when it is back.
    if (error.status) write("past-text", error.message);
  } finally {
    fetching = false;
  }
}

/** These cost the server more and change little with one answer, so they are asked for seldom. */
async function refreshSlowPanels({ verdict, mae, people }) {
  const moment = JSON.stringify([Math.floor(graded / ANSWERS_PER_INSIGHT), verdict, mae === null]);
  const counts = Object.keys(people).length > 1 ? JSON.stringify(people) : null;
  if (moment === drawnFor.moment && counts === drawnFor.counts) return;
  if (Date.now() < restsUntil) {
    clearTimeout(timer);
    timer = setTimeout(refreshPanels, Math.min(restsUntil - Date.now(), 2 * AGAIN_IF_BEHIND));
    return;
  }
  const start = Date.now();
  if (counts !== drawnFor.counts) drawFigures((await request("team")).figures);
  if (moment !== drawnFor.moment) {
    const { figures, telling } = await request("insights");
    drawFigures(figures);
    noteTelling(telling, graded);
  }
  drawnFor = { moment, counts };
  restsUntil = Date.now() + REST * (Date.now() - start);
}

/** The figures are the report's, made by the server's templates, which escape all text. */
function drawFigures(figures) {
  for (const [name, markup] of Object.entries(figures)) {
    const element = document.querySelector(`[data-figure=${name}]`);
    element.innerHTML = markup;
    (element.closest("details") ?? element).hidden = !markup;
  }
}

function drawPanels({ progress, budget, figures, past, slips, disagreements }) {
  graded = progress.graded;
  write("tally", [`${graded.toLocaleString("en")} ${document.body.dataset.task === "tags" ? "tagged" : "graded"}`, progress.headline].filter(Boolean).join(" · "));
  say("counts", progress.counts);
  say("advice", progress.advice);
  byId("advice").className = byId("tally").className = progress.verdict ?? "";
  Object.assign(byId("budget"), { hidden: !budget, max: budget || 1, value: progress.spent });
  drawFigures(figures);

  const left = progress.awaiting_audit;
  say("audit-text", left ? `${left} to go. The result stays hidden until the end.` : (progress.audit ?? AUDIT));
  byId("audit-form").hidden = !owner || left > 0;
  byId("audit-end").hidden = !owner || left === 0;

  drawPast(past);
  draw("slips", slips, () => slips.map(answerLine));
  byId("review").hidden = slips.length === 0;
  draw("disagreements", disagreements, ({ items }) => items.map(disagreementLine));
  write("disputes-count", disagreements.total);
  byId("disputes").hidden = disagreements.total === 0;
}

function line(attributes, { number, summary, thumbnail }, verdict, ...details) {
  const image = thumbnail && html("img", { src: thumbnail, alt: "", loading: "lazy" });
  if (image) image.onerror = () => image.remove();
  const first = html(
    "span",
    { class: "line" },
    html("span", { class: "number" }, number),
    html("span", { class: "summary" }, summary),
    verdict && html("b", {}, verdict),
  );
  const more = details.filter(Boolean).map((text) => html("small", {}, text));
  return html("li", {}, html("button", attributes, image, html("span", {}, first, ...more)));
}

function answerLine(answer) {
  const { id, text, by, note, reason } = answer;
  const aside = [by && by !== me && `by ${by}`, note && `“${note}”`].filter(Boolean).join(" ");
  return line({ "data-open": `answers/${id}` }, answer, text, aside, reason);
}

function disagreementLine(item) {
  const said = item.answers.map(({ by, text }) => `${by || "no name"}: ${text}`).join(" · ");
  return line({ "data-open": `disagreements/${item.number}` }, item, null, said);
}

function drawPast({ answers, total, page_size }) {
  pageSize = page_size;
  if (offset > 0 && answers.length === 0) return turnTo(0);
  draw("past", answers, () => answers.map(answerLine));
  const some = total > answers.length ? `${offset + 1} to ${offset + answers.length} of ${total}.` : "";
  write("past-text", total ? some || `${total} found. Choose one to correct it.` : "None.");
  byId("newer").hidden = byId("older").hidden = !some;
  byId("newer").disabled = offset === 0;
  byId("older").disabled = offset + answers.length >= total;
}

function turnTo(first) {
  offset = Math.max(first, 0);
  byId("past").scrollTop = 0;
  refreshPanels();
}

byId("newer").onclick = () => turnTo(offset - pageSize);
byId("older").onclick = () => turnTo(offset + pageSize);
byId("search").oninput = () => turnTo(0);
byId("search").onsubmit = (event) => event.preventDefault();
