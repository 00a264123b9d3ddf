// On a plant of a collection: the way back to the table, and on to the next plant in it.

import { el } from "../shared/dom.js";
import { attempt } from "../shared/notices.js";
import { address } from "../shared/router.js";
import { comesAfter, placeIn, readPage } from "./filters.js";

export function reviewBar(plant, query, signal) {
  const path = `/collections/${plant.batch_id}`;
  const place = placeIn(query);
  const onward = el("div.slot");
  attempt(onward, "The next plant could not be found", async () => {
    const next = await plantAfter(plant, place, signal);
    const href = next && address(`${path}/plants/${next.id}`, next.place);
    onward.append(
      next ? el("a.button", { href }, "Next plant →") : el("p.quiet", "Last in the list"),
    );
  });
  return el(
    "nav.titlebar.review-bar",
    { "aria-label": "Review" },
    el("a.button", { href: address(path, place) }, "← Collection"),
    onward,
  );
}

async function plantAfter(plant, place, signal) {
  const { items, next_cursor } = await readPage(plant.batch_id, place, signal);
  const position = items.findIndex(({ id }) => id === plant.id);
  // A plant that has been determined may have left the list.
  const next =
    position < 0 ? items.find((each) => comesAfter(each, plant, place)) : items[position + 1];
  if (next) return { id: next.id, place };
  return next_cursor && plantAfter(plant, { ...place, after: next_cursor }, signal);
}
