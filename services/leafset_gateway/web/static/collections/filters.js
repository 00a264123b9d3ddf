// The ways to narrow a collection. The service filters and pages, so size does not matter.

import { PLANTS } from "../identify/requests.js";
import { REASONS } from "../review-reasons.js";
import { get } from "../shared/api.js";
import { riskOf } from "../shared/cut.js";
import { withNouns } from "../shared/organs.js";

export const PAGE_SIZE = 25;

const byReason = Object.values(REASONS)
  .filter(({ is_public }) => is_public)
  .map(({ name, title, is_common }) => {
    const order = name === "label_disagrees" ? { order: "label_probability" } : {};
    const query = { determined: false, reason: name, ...order };
    return [name, { label: title, query, occasional: !is_common }];
  });

const higher = (rank) => ({ decision: "review", accepted_rank: rank });

/** Named as a batch's counts. An `occasional` one is offered only when it has plants. */
export const FILTERS = {
  needs_review: { label: "To review", query: { needs_review: true } },
  ...Object.fromEntries(byReason),
  accepted: { label: "Accepted", query: { decision: "accept" }, occasional: true },
  accepted_genus: { label: "Accepted as a genus", query: higher("genus"), occasional: true },
  accepted_family: { label: "Accepted as a family", query: higher("family"), occasional: true },
  determined: { label: "Determined", query: { determined: true } },
  all: { label: "All", query: {} },
};

export function filterLabel(show, model) {
  return withNouns(FILTERS[show].label, model);
}

/** The filter, the search, the page's cursor and the options, from an address. */
export function placeIn(query) {
  const { show, q, after } = query;
  return { show: Object.hasOwn(FILTERS, show) ? show : "needs_review", q, after, ...riskOf(query) };
}

export function readPage(batchId, { show, after, ...rest }, signal) {
  // In the collection's order, its neighbours' labels would give away a plant of the blind audit.
  const paging = { order: "oldest", limit: PAGE_SIZE, cursor: after, audit_pending: false };
  return get(PLANTS, { batch_id: batchId, ...paging, ...FILTERS[show].query, ...rest }, signal);
}

/** Whether `plant` is listed after `other`, or would be if `other` were still in the list. */
export function comesAfter(plant, other, { show }) {
  const byLabel = FILTERS[show].query.order === "label_probability";
  const rank = ({ name_check }) => (byLabel ? (name_check?.probability ?? Infinity) : 0);
  // Ids rise with time.
  return rank(plant) === rank(other) ? plant.id > other.id : rank(plant) > rank(other);
}
