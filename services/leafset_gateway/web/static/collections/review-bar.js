// On the page of a collection's plant: the ways back to the grid, and to the review by keys.

import { gridAddress, placeIn, reviewAddress } from "../review/filters.js";
import { el } from "../shared/dom.js";

export function reviewBar({ id, batch_id }, query) {
  const place = placeIn(query);
  return el(
    "nav.titlebar.review-bar",
    { "aria-label": "Review" },
    el("a.button", { href: gridAddress(batch_id, place) }, "← Collection"),
    el("a.button", { href: reviewAddress(batch_id, place, id) }, "Review from here →"),
  );
}
