// The API key: kept for this tab, or on this device if the person asks.
// A tab works for one client. It starts afresh if it is given another client's key, or if another
// tab forgets or replaces its key, so that nothing that it was doing or showing carries over.

import { forgetChoices } from "./remembered.js";

const NAME = "leafset-key";
// Changes whenever the key is forgotten, so that a tab which was asleep then learns of it too.
const FORGOTTEN = "leafset-key-forgotten";
const dialog = document.querySelector("#key-dialog");
const form = dialog.querySelector("form");
const faultLine = dialog.querySelector("#key-fault");
const forgetButton = document.querySelector("#forget-key");
const signingOut = new AbortController();
let key = storedKey();
let client = null;
let answer = null;

/** Aborts when this tab loses its key, to stop whatever it is sending. */
export const signedOut = signingOut.signal;

export function currentKey() {
  leaveIfChanged();
  return key;
}

/** Says whose records this tab is about to show. */
export function workFor(name) {
  client = name;
}

/** Resolves to whether to go on with a new key. Calls that are refused together ask once. */
export function askForKey(fault) {
  answer ??= new Promise((resolve) => {
    faultLine.textContent = fault ?? "";
    faultLine.hidden = !fault;
    dialog.returnValue = "";
    dialog.onclose = async () => {
      const given = form.elements.key.value.trim();
      form.elements.key.value = "";
      const goesOn =
        dialog.returnValue === "use" && (await take(given, form.elements.remember.checked));
      answer = null;
      resolve(goesOn);
    };
    dialog.showModal();
  });
  return answer;
}

function storedKey() {
  if (sessionStorage.getItem(FORGOTTEN) !== localStorage.getItem(FORGOTTEN)) sessionStorage.clear();
  return sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME);
}

async function take(given, onDevice) {
  const isStranger = client !== null && (await mayBeAnothers(given));
  keep(given, onDevice);
  if (isStranger) {
    forgetChoices();
    startAfresh();
    return false;
  }
  key = given;
  forgetButton.hidden = false;
  dispatchEvent(new Event("keychange"));
  return true;
}

/** A key that the service refuses is nobody's, and can do nothing. */
async function mayBeAnothers(given) {
  // A key has only such characters, and fetch fails on some others.
  if (!/^[ -~]*$/.test(given)) return false;
  try {
    const response = await fetch("/v1/me", { headers: { Authorization: `Bearer ${given}` } });
    return response.status !== 401 && (await response.json()).client !== client;
  } catch {
    return true;
  }
}

function keep(given, onDevice) {
  sessionStorage.clear();
  localStorage.removeItem(NAME);
  (onDevice ? localStorage : sessionStorage).setItem(NAME, given);
  const forgotten = localStorage.getItem(FORGOTTEN);
  if (forgotten) sessionStorage.setItem(FORGOTTEN, forgotten);
}

function leaveIfChanged() {
  if (!signedOut.aborted && storedKey() !== key) startAfresh();
}

function startAfresh() {
  signingOut.abort();
  document.body.replaceChildren();
  // A tab that had a key must not lead the next person to its plant or its search.
  if (key) location.replace(location.pathname);
  else location.reload();
}

forgetButton.hidden = !key;
forgetButton.addEventListener("click", () => {
  localStorage.setItem(FORGOTTEN, Date.now());
  localStorage.removeItem(NAME);
  forgetChoices();
  leaveIfChanged();
});
for (const type of ["storage", "pageshow", "focus"]) addEventListener(type, leaveIfChanged);
