// The ways to narrow a collection. The service filters and pages, so size does not matter.

import { PLANTS } from "../identify/requests.js";
import { REASONS } from "../review-reasons.js";
import { getPage } from "../shared/api.js";
import { riskOf } from "../shared/cut.js";
import { address } from "../shared/router.js";

/** After `all`, no two share a plant. `count` takes a batch that was read blind. */
export const FILTERS = {
  all: { label: "All", query: {}, count: ({ total, review }) => total - review.audit_pending },
  needs_review: {
    label: "To review",
    query: { needs_review: true, status: "done", order: "label_rank" },
    count: ({ review }) => review.needs_review - review.failed,
  },
  settled: {
    label: "Need no review",
    query: { needs_review: false, determined: false, status: "done" },
    count: ({ done, failed, review }) =>
      done + failed - review.audit_pending - review.needs_review - review.determined,
  },
  determined: {
    label: "Named",
    query: { determined: true },
    count: ({ review }) => review.determined,
  },
  failed: {
    label: "Failed",
    query: { determined: false, status: "failed" },
    count: ({ review }) => review.failed,
  },
};

/** Those by which the plants to review can be narrowed. */
export const NARROWING = Object.values(REASONS).filter(
  ({ name, is_public, suffices }) => is_public && suffices && name !== "failed",
);

/** The filter, what narrows it further, and the options, from an address. */
export function placeIn(query) {
  const { reason, group, status, q } = query;
  const show = Object.hasOwn(FILTERS, query.show) ? query.show : "all";
  return { show, reason, group, status, q, ...riskOf(query) };
}

/** Null for what the batch does not count. */
export function countIn(batch, { show, reason, group, status, q }) {
  if (q || group || status) return null;
  return Math.max(0, reason ? batch.review[reason] : FILTERS[show].count(batch));
}

export function gridAddress(batchId, { group, ...place }) {
  return address(`/collections/${batchId}`, { ...place, status: null, at: group && `group-${group}` });
}

/** With no `plant`, the review starts at the first. */
export function reviewAddress(batchId, place, plant) {
  return address(`/collections/${batchId}/review`, { ...place, plant });
}

export function readPlants(batchId, { show, ...rest }, limit, signal) {
  // In the collection's order, its neighbours' labels would give away a plant of the blind audit.
  const paging = { order: rest.group ? "group" : "oldest", limit, audit_pending: false };
  return pages(PLANTS, { batch_id: batchId, ...paging, ...rest, ...FILTERS[show].query }, signal);
}

/** `first` changes the query of the first page only. */
export async function* pages(url, query, signal, first) {
  let page = await getPage(url, { ...query, ...first }, signal);
  yield page;
  while (page.next_cursor) {
    page = await getPage(url, { ...query, cursor: page.next_cursor }, signal);
    yield page;
  }
}
