// Pictures from the service. An <img> cannot send the key, so they are fetched first.

import { call } from "./api.js";
import { el } from "./dom.js";

// A thumbnail is made on demand, and slow ones must not take all of the browser's connections.
const MOST_AT_ONCE = 3;
const waiting = [];
let fetching = 0;

/** Resolves to a loaded <img>. A file can stand in for `url`. */
export async function loadPicture(url, alt, signal) {
  const blob = url instanceof Blob ? url : await download(url, signal);
  const image = el("img", { alt, src: URL.createObjectURL(blob), draggable: "false" });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  return image;
}

/** A box of fixed size that fetches its picture once it is nearly in view. */
export function thumbnail(url, alt, signal) {
  const box = el("span.thumbnail");
  const watcher = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      watcher.disconnect();
      // A file that is no image has no picture, and its box stays empty.
      loadPicture(url, alt, signal).then(
        (image) => box.append(image),
        () => {},
      );
    },
    { rootMargin: "200px" },
  );
  watcher.observe(box);
  signal.addEventListener("abort", () => watcher.disconnect());
  return box;
}

async function download(url, signal) {
  if (fetching < MOST_AT_ONCE) fetching += 1;
  else await new Promise((resolve) => waiting.push(resolve));
  return call("GET", url, { asBlob: true, signal }).finally(passTurn);
}

function passTurn() {
  if (waiting.length) waiting.shift()();
  else fetching -= 1;
}
