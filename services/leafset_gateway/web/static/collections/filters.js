// The ways to narrow a collection. The service filters and pages, so size does not matter.

import { PLANTS } from "../identify/requests.js";
import { get } from "../shared/api.js";

export const PAGE_SIZE = 25;

const because = (reason) => ({ needs_review: true, reason });

/** Named as the counts in a batch's `review`. */
export const FILTERS = {
  needs_review: { label: "To review", query: { needs_review: true } },
  several_species: { label: "Several species", query: because("several_species") },
  unfamiliar: { label: "Unfamiliar", query: because("unfamiliar") },
  label_disagrees: {
    label: "Label disagrees",
    query: { ...because("label_disagrees"), order: "label_probability" },
  },
  failed: { label: "Failed", query: because("failed") },
  determined: { label: "Determined", query: { determined: true } },
  all: { label: "All", query: {} },
};

/** The filter and the page's cursor, from an address. */
export function placeIn({ show, after }) {
  return { show: Object.hasOwn(FILTERS, show) ? show : "needs_review", after };
}

export function readPage(batchId, { show, after }, signal) {
  const paging = { order: "oldest", limit: PAGE_SIZE, cursor: after };
  return get(PLANTS, { batch_id: batchId, ...paging, ...FILTERS[show].query }, signal);
}
