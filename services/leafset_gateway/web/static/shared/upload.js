// Sends files, with a progress bar that can cancel them and a warning before the tab is closed.

import { call } from "./api.js";
import { button, el } from "./dom.js";
import { signedOut } from "./key.js";

export function formOf(fields) {
  const form = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) if (value != null) form.append(name, value);
  }
  return form;
}

/** With this header, sending again after a lost answer makes no second record. */
export function idempotencyHeader() {
  return { "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
}

/** Shows its progress in `slot`. It goes on if the person moves to another view. */
export async function upload(slot, { url, form, headers, sending, sent }) {
  for (const value of form.values()) if (value instanceof File) await checkReadable(value);
  const cancellation = new AbortController();
  const bar = el("progress", { max: 1, value: 0, "aria-label": "Upload" });
  const words = el("span", { role: "status" }, sending);
  const cancel = button("Cancel", () => cancellation.abort(), { class: "link" });
  const panel = slot.appendChild(el("div.upload", el("p", words, cancel), bar));
  const onProgress = (fraction) => {
    bar.value = fraction;
    if (fraction < 1) return;
    bar.removeAttribute("value");
    words.textContent = sent;
    // The service has it all, and would carry on regardless.
    cancel.remove();
  };
  const holdPage = (event) => event.preventDefault();
  addEventListener("beforeunload", holdPage, { signal: signedOut });
  try {
    return await call("POST", url, { form, headers, onProgress, signal: cancellation.signal });
  } finally {
    removeEventListener("beforeunload", holdPage);
    panel.remove();
  }
}

/** Or a dropped folder, or a file that has since moved, would look like a lost connection. */
async function checkReadable(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Error(
      `${file.name} cannot be read: it is a folder, or it has been moved or changed.`,
    );
  }
}
