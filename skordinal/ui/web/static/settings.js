// The owner's dialog of settings.

import { change, notify, state } from "./desk.js";
import { byId, html, tell, write } from "./dom.js";

const form = byId("settings-form");
const { elements } = form;

export function openSettings() {
  const [settings, grades] = [state.settings, [...state.grades, ...state.tags]];
  elements.instructions.value = state.instructions;
  elements.budget.value = settings.budget || "";
  elements.target_error.value = settings.target_error || "";
  elements.overlap.value = Number((100 * settings.overlap).toPrecision(6)) || "";
  const inputs = grades.map(({ description }) => html("input", { value: description, maxlength: 500 }));
  byId("meanings").replaceChildren(
    ...grades.map(({ name }, rank) => html("label", {}, html("span", {}, name), inputs[rank])),
  );
  write("settings-outcome", "");

  const values = () => ({
    instructions: elements.instructions.value.trim(),
    descriptions: Object.fromEntries(
      grades.map(({ name }, rank) => [name, inputs[rank].value.trim()]).filter(([, text]) => text),
    ),
    budget: Number(elements.budget.value),
    target_error: Number(elements.target_error.value),
    overlap: Number(elements.overlap.value) / 100,
  });
  const before = values();

  form.onsubmit = (event) => {
    event.preventDefault();
    // Only what was changed is sent, so that another owner's changes since are kept.
    const isChanged = ([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]);
    tell("settings-outcome", async () => {
      await change("settings", Object.fromEntries(Object.entries(values()).filter(isChanged)));
      byId("settings").close();
      notify("The settings are saved.");
    });
  };
  byId("settings").showModal();
}
