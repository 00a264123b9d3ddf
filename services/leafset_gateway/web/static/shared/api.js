// Calls to the service. When it wants a key, the person is asked and the call is made again.

import { askForKey, currentKey, signedOut } from "./key.js";
import { wantedLanguages } from "./language.js";

export class ApiError extends Error {
  /** `status` is 0 when no answer came. */
  constructor(status, problem) {
    // A detail may begin with the name of an API field, which means nothing on the page.
    super(problem.detail.replace(/^[a-z_]+: /, ""));
    this.status = status;
    this.problem = problem;
  }

  /** Whether the same call may succeed later. */
  get passing() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

export function withQuery(path, query) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export function get(path, query = {}, signal) {
  return call("GET", withQuery(path, query), { signal });
}

/** A search through very many plants may give empty pages before it ends. */
export async function getPage(path, query, signal) {
  const page = await get(path, query, signal);
  if (page.items.length || !page.next_cursor) return page;
  return getPage(path, { ...query, cursor: page.next_cursor }, signal);
}

/** Options: `json` or `form` as the body, `headers`, `signal`, `onProgress`, and `asBlob`. */
export async function call(method, url, options = {}) {
  const signal = AbortSignal.any([signedOut, options.signal].filter(Boolean));
  for (;;) {
    const key = currentKey();
    const { status, response } = await send(method, url, key, { ...options, signal });
    if (status >= 200 && status < 300) {
      if (options.asBlob) return response;
      return status === 204 ? null : JSON.parse(await response.text());
    }
    const error = new ApiError(status, await problemIn(status, response));
    if (status !== 401) throw error;
    const fault = key && "That key is unknown or has been revoked.";
    if (key === currentKey() && !(await askForKey(fault))) throw error;
  }
}

// Not fetch, which cannot tell how far an upload has got.
function send(method, url, key, { json, form, headers = {}, signal, onProgress }) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    request.open(method, url);
    request.responseType = "blob";
    if (key) request.setRequestHeader("Authorization", `Bearer ${key}`);
    request.setRequestHeader("Accept-Language", wantedLanguages().join(","));
    if (json) request.setRequestHeader("Content-Type", "application/json");
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    if (onProgress) request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    signal.addEventListener("abort", abort);
    request.onloadend = () => {
      signal.removeEventListener("abort", abort);
      if (signal.aborted) reject(signal.reason);
      else resolve(request);
    };
    request.send(json ? JSON.stringify(json) : form);
  });
}

async function problemIn(status, response) {
  if (response?.type === "application/problem+json") return JSON.parse(await response.text());
  return {
    detail: status
      ? `Something between you and the service answered with status ${status}.`
      : "The service did not answer. Check your connection.",
  };
}
