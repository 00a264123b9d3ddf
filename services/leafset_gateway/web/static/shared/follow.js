// Reads a record again and again until the service has finished with it.

import { el } from "./dom.js";
import { notice } from "./notices.js";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 2000;
// The end of a job then shows at most a seventh late.
const GROWTH = 1.15;

export function isAtWork(record) {
  return record.status === "queued" || record.status === "running";
}

/** `read` fetches, draws and gives the record. An outage is waited out, and shown in `slot`. */
export async function follow(read, slot, signal) {
  let outage = null;
  try {
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(GROWTH * pause, LONGEST_PAUSE_MS)) {
      try {
        const record = await read();
        outage?.remove();
        outage = null;
        if (!isAtWork(record)) return;
      } catch (error) {
        if (!error.passing) throw error;
        outage ??= slot.appendChild(outageNotice(error));
      }
      await new Promise((resolve) => setTimeout(resolve, pause));
      signal.throwIfAborted();
    }
  } finally {
    outage?.remove();
  }
}

function outageNotice(error) {
  const box = notice("caution", "Waiting for the service", el("p", error.message));
  box.setAttribute("role", "status");
  return box;
}
