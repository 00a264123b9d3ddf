// The plants to go through, as they were listed: one that has been answered keeps its place.

import { BATCHES } from "../collections/progress.js";
import { get } from "../shared/api.js";
import { BLIND } from "../shared/blind.js";
import { riskOf } from "../shared/cut.js";
import { number } from "../shared/wording.js";
import { countIn, readPlants } from "./filters.js";

const PAGE_SIZE = 100;

/** It is read only as far as it is needed. `start` is the position of the plant `firstId`. */
export async function reviewQueue(batchId, place, firstId, signal) {
  const ids = [];
  let [cursor, isWhole] = [null, false];

  async function readOn() {
    const from = cursor;
    const { value } = await readPlants(batchId, { ...place, cursor }, PAGE_SIZE, signal).next();
    // Two readings may have been under way.
    if (from !== cursor || isWhole) return;
    ids.push(...value.items.map(({ id }) => id));
    [cursor, isWhole] = [value.next_cursor, !value.next_cursor];
  }

  const counts = get(`${BATCHES}/${batchId}`, { ...riskOf(place), ...BLIND }, signal);
  const [batch] = await Promise.all([counts, readOn()]);
  while (firstId && !ids.includes(firstId) && !isWhole) await readOn();
  // It has left the list since its address was made.
  if (firstId && !ids.includes(firstId)) ids.unshift(firstId);
  const expected = countIn(batch, place);

  return {
    batch,
    start: Math.max(0, ids.indexOf(firstId)),
    /** Nothing, past the end. */
    async idAt(position) {
      while (position >= ids.length && !isWhole) await readOn();
      return ids[position];
    },
    length: () => (isWhole ? ids.length : Math.max(ids.length, expected)),
    lengthWords() {
      return number(this.length()) + (isWhole || expected !== null ? "" : " or more");
    },
  };
}
