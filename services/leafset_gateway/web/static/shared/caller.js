// Who is signed in, and what their key allows.

import { get } from "./api.js";
import { el, redraw } from "./dom.js";
import { workFor } from "./key.js";

const line = document.querySelector("#caller");
let caller = null;

/** Asks the service once for each key. */
export async function identifyCaller(signal) {
  if (caller) return;
  caller = await get("/v1/me", {}, signal);
  workFor(caller.client);
  const limit = !mayCurate() && ", with a key that can only identify";
  redraw(line, caller.key_id && ["Signed in as ", el("strong", caller.client), limit]);
  for (const link of document.querySelectorAll("[data-curators]")) link.hidden = !mayCurate();
}

/** Whether the key can list, change and determine plants, and see their pictures. */
export function mayCurate() {
  return caller?.role !== "identify";
}

/** Whether the key can train models, and change the active one. */
export function mayAdminister() {
  return caller?.role === "admin";
}

addEventListener("keychange", () => {
  const hadCaller = caller !== null;
  caller = null;
  redraw(line);
  // The first key is asked for by `identifyCaller` itself. A failure shows in the next view.
  if (hadCaller) identifyCaller().catch(() => {});
});
