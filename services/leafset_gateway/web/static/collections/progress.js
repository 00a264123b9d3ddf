// How far a collection has got.

import { el } from "../shared/dom.js";
import { isAtWork } from "../shared/follow.js";
import { counted, number } from "../shared/wording.js";

export const BATCHES = "/v1/batches";

export function progressWords(batch) {
  const { status, total, done, failed } = batch;
  const failures = failed ? `, ${number(failed)} failed` : "";
  if (status === "failed" && !total) return "Failed";
  if (isAtWork(batch) && !total) return "Unpacking…";
  if (status === "done") return `Finished: ${counted(total, "plant")}${failures}`;
  const stage = { cancelled: "Cancelled", failed: "Stopped" }[status] ?? "Identifying";
  return `${stage}: ${number(done + failed)} of ${counted(total ?? 0, "plant")}${failures}`;
}

export function progressBar(batch) {
  if (!isAtWork(batch)) return null;
  const extent = batch.total ? { max: batch.total, value: batch.done + batch.failed } : {};
  return el("progress", { "aria-label": "Plants identified", ...extent });
}
