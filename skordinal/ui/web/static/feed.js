// Keeps a part of the page up with the job, and marks it as old while it is not.

import { request } from "./connection.js";
import { state, version } from "./desk.js";
import { all } from "./dom.js";

/**
 * Returns a function that fetches `api/name` and draws it, unless it is up to date. Calls that come
 * during a fetch make one more, so a fast typist adds no load. Fetches are `pause` ms apart at least.
 */
export function feed(name, draw, { query = () => ({}), pause = 0 } = {}) {
  const wanted = () => JSON.stringify([version, state.annotator, query()]);
  let drawn = null;
  let isFetching = false;

  function mark() {
    for (const part of all(`[data-feed=${name}]`)) part.classList.toggle("old", drawn !== wanted());
  }

  return async function refresh() {
    mark();
    if (isFetching) return;
    isFetching = true;
    // A failure leaves the part marked as old, and the next pulse tries again.
    while (drawn !== wanted()) {
      const asked = wanted();
      const reply = await request(name, { query: query() }).catch(() => null);
      if (!reply) break;
      drawn = reply.behind ? null : asked;
      draw(reply);
      mark();
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
    isFetching = false;
  };
}
