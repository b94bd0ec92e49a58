// Pictures are fetched like everything else, since an <img> cannot send the link's secret.

import { call } from "./connection.js";

const MOST_THUMBNAILS = 200;
const thumbnails = new Map(); // A list is drawn again after every answer.
const leftovers = new FinalizationRegistry(URL.revokeObjectURL);

/** Show the picture at `path` in `image`. What is thrown says why it cannot be shown. */
export async function load(image, path) {
  const content = thumbnails.get(path) ?? (await call(path)).content;
  if (thumbnails.size > MOST_THUMBNAILS) thumbnails.clear();
  if (path.startsWith("thumbnails/")) thumbnails.set(path, content);
  image.src = URL.createObjectURL(content);
  leftovers.register(image, image.src);
  await new Promise((resolve, reject) => {
    image.onload = resolve;
    image.onerror = () => reject(new Error("This browser cannot show the picture."));
  });
}
