// A picture over the whole window, to be enlarged and moved about.

import { byId } from "./dom.js";

const STEP = 1.5;
const MOST = 12;
const [dialog, view, picture] = ["zoom", "zoom-view", "zoom-picture"].map(byId);

let factor = 1; // of the size that fits the window

export function openZoom(source) {
  Object.assign(picture, { src: source.src, alt: source.alt });
  dialog.showModal();
  picture.decode().then(() => zoomTo(1), () => dialog.close());
}

/** Resize the picture, and keep in place what lies at the window's point (x, y). */
function zoomTo(wanted, x = view.clientWidth / 2, y = view.clientHeight / 2) {
  const before = picture.getBoundingClientRect();
  const fit = Math.min(view.offsetWidth / picture.naturalWidth, view.offsetHeight / picture.naturalHeight);
  factor = Math.min(Math.max(wanted, 1), Math.max(MOST, 2 / fit));
  picture.style.width = `${Math.floor(picture.naturalWidth * fit * factor)}px`;
  const after = picture.getBoundingClientRect();
  view.scrollBy(
    after.left + ((x - before.left) * after.width) / before.width - x,
    after.top + ((y - before.top) * after.height) / before.height - y,
  );
  byId("zoom-level").value = `${Math.round(100 * fit * factor)}%`;
}

const zoomIn = () => zoomTo(factor * STEP);
const zoomOut = () => zoomTo(factor / STEP);
byId("zoom-in").onclick = zoomIn;
byId("zoom-out").onclick = zoomOut;

dialog.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const actions = { "+": zoomIn, "=": zoomIn, "-": zoomOut, z: () => dialog.close() };
  actions[event.key.toLowerCase()]?.();
  event.stopPropagation();
});

view.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoomTo(factor * STEP ** (-event.deltaY / 200), event.clientX, event.clientY);
});

view.addEventListener("dblclick", ({ clientX, clientY }) => zoomTo(factor > 1 ? 1 : 3, clientX, clientY));

view.addEventListener("pointermove", ({ pointerType, buttons, movementX, movementY }) => {
  if (pointerType === "mouse" && buttons === 1) view.scrollBy(-movementX, -movementY);
});
