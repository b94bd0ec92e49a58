// The lists of past answers, of doubtful ones and of disagreements, and the search box.

import { state } from "./desk.js";
import { byId, draw, html, write } from "./dom.js";
import { feed } from "./feed.js";
import { load } from "./pictures.js";

const box = byId("search");
let offset = 0;
let pageSize = 0;

/** A thumbnail is fetched when it comes into view. */
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    watcher.unobserve(target);
    load(target, target.dataset.path).catch(() => target.remove());
  }
});

function line(open, { number, cells, summary, thumbnail }, verdict, ...details) {
  const values = Object.values(cells);
  const image = thumbnail && html("img", { "data-path": thumbnail, alt: "" });
  if (image) watcher.observe(image);
  const first = html(
    "span",
    { class: "line" },
    html("span", { class: "number" }, number),
    html("span", { class: "summary" }, values.length === 1 ? values[0] : summary),
    verdict && html("b", {}, verdict),
  );
  const more = details.filter(Boolean).map((text) => html("small", {}, text));
  return html("li", {}, html("button", { "data-open": open }, image, html("span", {}, first, ...more)));
}

function answerLine(answer) {
  const { id, kind, text, by, note, reason, disputed } = answer;
  const aside = [
    kind === "settlement" && "settled",
    disputed && "disputed",
    by && by !== state.annotator && `by ${by}`,
    note && `“${note}”`,
  ];
  return line(`answers/${id}`, answer, text, aside.filter(Boolean).join(" · "), reason);
}

function disagreementLine(item) {
  const said = item.answers.map(({ by, text }) => `${by || "no name"}: ${text}`).join(" · ");
  return line(`settlements/${item.number}`, item, null, said);
}

const drawList = (id, { items }, build) => draw(id, [items, state.annotator], () => items.map(build));

function drawPast(past) {
  const { items, total } = past;
  pageSize = past.page_size;
  if (offset > 0 && items.length === 0) return turnTo(0);
  drawList("past", past, answerLine);
  const some = total > items.length ? `${offset + 1} to ${offset + items.length} of ${total}.` : "";
  const none = box.value.trim() ? "No answer matches." : "None yet.";
  write("past-text", total ? some || `${total} found. Choose one to correct it.` : none);
  byId("newer").hidden = byId("older").hidden = !some;
  byId("newer").disabled = offset === 0;
  byId("older").disabled = offset + items.length >= total;
  if (document.activeElement === box) box.closest("details").scrollIntoView({ block: "nearest" });
}

export function drawReview({ doubts, disagreements }) {
  drawList("slips", doubts, answerLine);
  byId("review").hidden = doubts.items.length === 0;
  drawList("disagreements", disagreements, disagreementLine);
  write("disputes-count", disagreements.total);
  byId("disputes").hidden = disagreements.total === 0;
}

export const refreshPast = feed("past", drawPast, { query: () => ({ text: box.value, offset }) });

function turnTo(first) {
  offset = Math.max(first, 0);
  byId("past").scrollTop = 0;
  refreshPast();
}

export function search(text) {
  box.value = text;
  turnTo(0);
}

byId("newer").onclick = () => turnTo(offset - pageSize);
byId("older").onclick = () => turnTo(offset + pageSize);
box.oninput = () => turnTo(0);
