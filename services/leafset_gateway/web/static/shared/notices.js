// The boxes that say that something is under way, needs care or went wrong.

import { button, el } from "./dom.js";
import { askForKey } from "./key.js";

const ACCESS_FAULTS = {
  key_required: "This service needs a valid key.",
  invalid_key: "This service needs a valid key.",
  role_forbidden: "Your key can only identify plants.",
};

/** `tone` is "good", "plain", "caution" or "failure". */
export function notice(tone, title, ...body) {
  return el(`div.notice.${tone}`, title && el("p", el("strong", title)), body);
}

export function working(text) {
  return el("p.working", { role: "status" }, text);
}

/** Offers `retry` only where it could help. */
export function failure(title, error, retry) {
  let remedy = null;
  if (retry && error.problem?.code === "role_forbidden") {
    remedy = button("Use another key", async () => (await askForKey()) && retry());
  } else if (retry && (error.passing || error.status === 401)) {
    remedy = button(error.status === 401 ? "Enter a key" : "Try again", retry);
  }
  const cause = ACCESS_FAULTS[error.problem?.code] ?? error.message;
  const box = notice("failure", title, el("p", cause), remedy);
  box.setAttribute("role", "alert");
  return box;
}

/** Runs `action`. If it fails, `slot` says why and offers to run it again. */
export async function attempt(slot, title, action) {
  slot.replaceChildren();
  try {
    await action();
  } catch (error) {
    if (error.name === "AbortError") return;
    slot.replaceChildren(failure(title, error, () => attempt(slot, title, action)));
    slot.scrollIntoView({ block: "nearest" });
  }
}
