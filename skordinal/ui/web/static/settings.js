// The owner's dialog of settings.

import { byId, html, write } from "./dom.js";

const form = byId("settings-form");
const { elements } = form;

/** Open the dialog. `save` gets the settings that were changed, and throws if they are refused. */
export function openSettings(state, save) {
  const [settings, grades] = [state.settings, [...state.grades, ...state.tags]];
  elements.instructions.value = settings.instructions;
  elements.budget.value = settings.budget || "";
  elements.target_error.value = settings.target_error || "";
  elements.overlap.value = Number((100 * settings.overlap).toPrecision(6)) || "";
  const inputs = grades.map(({ description }) => html("input", { value: description, maxlength: 500 }));
  byId("meanings").replaceChildren(
    ...grades.map(({ name }, rank) => html("label", {}, html("span", {}, name), inputs[rank])),
  );
  write("settings-error", "");

  form.onsubmit = async (event) => {
    event.preventDefault();
    const described = grades.map(({ name }, rank) => [name, inputs[rank].value.trim()]);
    try {
      await save({
        instructions: elements.instructions.value.trim(),
        descriptions: Object.fromEntries(described.filter(([, text]) => text)),
        budget: Number(elements.budget.value),
        target_error: Number(elements.target_error.value),
        overlap: Number(elements.overlap.value) / 100,
      });
      byId("settings").close();
    } catch (error) {
      write("settings-error", error.message);
    }
  };
  byId("settings").showModal();
}
