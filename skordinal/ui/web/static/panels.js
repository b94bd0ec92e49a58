// The figures beside the item. They follow while the person reads it, and change nothing.

import { byId, say, write } from "./dom.js";
import { feed } from "./feed.js";
import { noteTelling } from "./fields.js";
import { drawReview, refreshPast } from "./lists.js";

let latest = { graded: 0, behind: false };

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
  latest = progress;
  refreshReview();
}

function drawInsights(insights) {
  drawFigures(insights);
  noteTelling(insights.telling, latest.graded);
}

// The doubtful answers are the model's, so they are fetched again when it has caught up.
const refreshReview = feed("review", drawReview, { query: () => ({ behind: latest.behind }), pause: 700 });

const feeds = [
  feed("progress", drawProgress, { pause: 700 }),
  refreshPast,
  refreshReview,
  feed("team", drawFigures, { pause: 2000 }),
  feed("insights", drawInsights, { pause: 2000 }),
];

export const refreshPanels = () => feeds.forEach((refresh) => refresh());
