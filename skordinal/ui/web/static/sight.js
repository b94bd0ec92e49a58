// Whether the person can have seen the item on screen. Until then, no key or click answers it.

/** Nobody reads an item and answers it in less. A doubled key or click comes sooner. */
export const GLANCE = 300;
/** An item that was swapped unasked needs longer: a key meant for the old one may be on its way. */
export const SURPRISE = 1500;

/** Counts the items that have been put on screen. */
export let look = 0;

export const isSeen = () => document.body.dataset.seen === "true";

/** A new item is drawn. It counts as seen `wait` ms after its pictures, `loaded`, are there. */
export async function beginLook(loaded, wait) {
  const mine = ++look;
  document.body.dataset.seen = false;
  await loaded;
  await new Promise((resolve) => setTimeout(resolve, wait));
  if (mine === look) document.body.dataset.seen = true;
}

/** While an answer is on its way, a press is meant for the next item. If it fails, this one stays. */
export async function whileLeaving(saving) {
  const wasSeen = isSeen();
  if (wasSeen) document.body.dataset.seen = false;
  try {
    return await saving;
  } catch (error) {
    if (wasSeen) document.body.dataset.seen = true;
    throw error;
  }
}
