// The API key: kept for this tab, or on this device if the person asks.

const NAME = "leafset-key";
const dialog = document.querySelector("#key-dialog");
const form = dialog.querySelector("form");
const faultLine = dialog.querySelector("#key-fault");
const forgetButton = document.querySelector("#forget-key");
let answer = null;

export function storedKey() {
  return sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME);
}

/** Resolves to whether a key was given. Calls that are refused together share one question. */
export function askForKey(fault) {
  answer ??= new Promise((resolve) => {
    faultLine.textContent = fault ?? "";
    faultLine.hidden = !fault;
    dialog.returnValue = "";
    dialog.onclose = () => {
      const given = dialog.returnValue === "use";
      if (given) keep(form.elements.key.value.trim(), form.elements.remember.checked);
      form.elements.key.value = "";
      answer = null;
      resolve(given);
    };
    dialog.showModal();
  });
  return answer;
}

function keep(key, onDevice) {
  forget();
  (onDevice ? localStorage : sessionStorage).setItem(NAME, key);
  forgetButton.hidden = false;
}

function forget() {
  sessionStorage.removeItem(NAME);
  localStorage.removeItem(NAME);
}

forgetButton.hidden = !storedKey();
forgetButton.addEventListener("click", () => {
  forget();
  location.reload();
});
