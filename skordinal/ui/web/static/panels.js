// The figures beside the item. They follow while the person reads it, and change nothing.

import { state } from "./desk.js";
import { byId, say, write } from "./dom.js";
import { feed } from "./feed.js";
import { noteTelling } from "./fields.js";
import { refreshLists } from "./lists.js";

/** The figures are the report's, made by the server's templates, which escape all text. */
function drawFigures({ figures }) {
  for (const [name, markup] of Object.entries(figures)) {
    const element = document.querySelector(`[data-figure=${name}]`);
    element.innerHTML = markup;
    (element.closest("details") ?? element).hidden = !markup;
  }
}

function drawProgress(progress) {
  const { tally, tone, counts, spent, budget, awaiting_audit: left } = progress;
  write("tally", tally);
  byId("tally").dataset.tone = tone;
  say("counts", counts);
  Object.assign(byId("budget"), { hidden: !budget, max: budget || 1, value: spent });
  drawFigures(progress);
  say("audit-left", left > 0 && `${left} to go. The result stays hidden until the end.`);
  byId("audit-form").hidden = left > 0;
  byId("audit-end").hidden = left === 0;
}

function drawInsights(insights) {
  drawFigures(insights);
  noteTelling(insights.telling, insights.graded);
}

const feeds = [
  feed("progress", drawProgress),
  refreshLists,
  feed("team", drawFigures, { rest: 10 }),
  feed("insights", drawInsights, { rest: 20 }),
];

export const refreshPanels = () => state && feeds.forEach((refresh) => refresh());
