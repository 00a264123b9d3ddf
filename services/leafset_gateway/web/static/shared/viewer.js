// Pictures at full size, the plant's own beside those to compare with, each with its own zoom.

import { button, el, redraw } from "./dom.js";
import { attempt } from "./notices.js";
import { loadPicture } from "./pictures.js";

const MOST_ZOOM = 8;
const STEP = 1.5;

/**
 * Each side is a list of `{url, caption}`, and opens at its first. A picture's `sharper` is the
 * address of its original, which is fetched on zooming.
 */
export function openViewer(own, others, signal) {
  const close = () => dialog.close();
  const panes = [own, others].filter((side) => side.length).map((side) => pane(side, signal));
  const dialog = el(
    "dialog.viewer",
    { "aria-labelledby": "viewer-title", onclose: () => dialog.remove() },
    el(
      "div.titlebar",
      el("h2", { id: "viewer-title" }, panes.length > 1 ? "Side by side" : "A closer look"),
      button("Close", close),
    ),
    el("div.panes", panes),
  );
  document.querySelector("main").append(dialog);
  dialog.showModal();
}

/** `pictures` from the one at `first` on, and then round again. */
export function startingAt(pictures, first) {
  return [...pictures.slice(first), ...pictures.slice(0, first)];
}

function pane(pictures, signal) {
  const [caption, trouble] = [el("figcaption", { "aria-live": "polite" }), el("div.slot")];
  const frame = el("div.frame", {
    tabindex: 0,
    role: "img",
    ondblclick: () => zoomTo(zoom > 1 ? 1 : STEP ** 2),
    onwheel: (event) => {
      event.preventDefault();
      zoomTo(zoom * STEP ** (-event.deltaY / 200));
    },
    // A finger scrolls by itself.
    onpointermove: ({ pointerType, buttons, movementX, movementY }) =>
      pointerType === "mouse" && buttons === 1 && frame.scrollBy(-movementX, -movementY),
  });
  let [position, zoom, sharper] = [0, 1, null];

  async function put(url) {
    const wanted = position;
    const image = await loadPicture(url, "", signal);
    if (wanted === position) redraw(frame, image);
  }

  function show(next) {
    position = (next + pictures.length) % pictures.length;
    const picture = pictures[position];
    const place = pictures.length > 1 && el("small.quiet", ` ${position + 1} of ${pictures.length}`);
    redraw(caption, picture.caption, place);
    frame.ariaLabel = caption.textContent;
    zoomTo(1);
    sharper = picture.sharper;
    attempt(trouble, "The picture could not be shown", () => put(picture.url));
  }

  function zoomTo(wanted) {
    const [x, y] = [frame.clientWidth / 2, frame.clientHeight / 2];
    const [left, top] = [(frame.scrollLeft + x) / zoom, (frame.scrollTop + y) / zoom];
    zoom = Math.min(MOST_ZOOM, Math.max(1, wanted));
    frame.style.setProperty("--zoom", zoom);
    frame.scrollTo(left * zoom - x, top * zoom - y);
    // A browser cannot show every format, and the thumbnail then stays.
    if (zoom > 1 && sharper) put(sharper).catch(() => {});
    sharper = zoom > 1 ? null : sharper;
  }

  const control = (sign, label, act) => button(sign, act, { "aria-label": label });
  const controls = el(
    "div.row",
    pictures.length > 1 && [
      control("‹", "Previous picture", () => show(position - 1)),
      control("›", "Next picture", () => show(position + 1)),
    ],
    control("−", "Zoom out", () => zoomTo(zoom / STEP)),
    control("+", "Zoom in", () => zoomTo(zoom * STEP)),
  );
  show(0);
  return el("figure.pane", frame, trouble, controls, caption);
}
