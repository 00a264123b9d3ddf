// Fields that ask the service as one types.

import { el } from "./dom.js";

const PAUSE_MS = 200;

/** Calls `search(text, signal)` after a pause in typing. Typing on aborts the earlier search. */
export function asOneTypes(input, search, signal) {
  let latest = null;
  input.addEventListener("input", () => {
    latest?.abort();
    latest = new AbortController();
    const stop = AbortSignal.any([signal, latest.signal]);
    setTimeout(() => stop.aborted || search(input.value.trim(), stop), PAUSE_MS);
  });
}

export function searchField(label, text, search, signal) {
  const input = el("input", { type: "search", value: text, maxlength: 200, spellcheck: "false" });
  asOneTypes(input, search, signal);
  return { input, element: el("label.field", label, input) };
}
