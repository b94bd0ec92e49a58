// Saving the result or the report as a file, with a word on anything that it lacks.

import { call } from "./connection.js";
import { html, tell, write } from "./dom.js";

const TO_SAVE_IT = 60 * 1000;

export function download(button) {
  const outcome = button.closest("[data-outcome]").dataset.outcome;
  write(outcome, "Making the file…");
  tell(outcome, async () => {
    const { content, headers } = await call(button.dataset.file);
    const { name, caveat } = JSON.parse(headers.get("Skordinal-File"));
    const href = URL.createObjectURL(content);
    html("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), TO_SAVE_IT);
    return caveat ? new Error(caveat) : `Downloaded ${name}.`;
  });
}
