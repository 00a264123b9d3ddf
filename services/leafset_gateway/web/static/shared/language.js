// The language of common names: the browser's, unless the person has chosen another.

import { el, redraw } from "./dom.js";
import { remember, remembered } from "./remembered.js";

const CHOICE = "language";
const MOST_ASKED = 7;
const TAG = /^[a-z]{2,3}(-[a-z0-9]{2,8}){0,3}$/i;
const picker = document.querySelector("#language");

/** The best first. */
export function wantedLanguages() {
  const tags = [remembered(CHOICE), ...navigator.languages].filter((tag) => TAG.test(tag ?? ""));
  return [...new Set(tags)].slice(0, MOST_ASKED);
}

/** For downloads, which do not follow Accept-Language. They get the names that the page shows. */
export function languageOption() {
  return [...wantedLanguages(), "*"].join(",");
}

/** The choice is shown once there are names in a stated language. */
export function offerLanguages(tags) {
  const chosen = remembered(CHOICE);
  const offered = [...new Set(["en", ...tags, chosen].filter(Boolean))]
    .map((tag) => [tag, ownName(tag)])
    .sort(([, one], [, other]) => one.localeCompare(other))
    .map(([value, name]) => el("option", { value, lang: value, selected: value === chosen }, name));
  redraw(picker, el("option", { value: "" }, "As in the browser"), offered);
  picker.parentNode.hidden = offered.length < 2;
}

export function onLanguageChange(action) {
  picker.addEventListener("change", () => {
    remember(CHOICE, picker.value);
    action();
  });
}

/** What its speakers call it, as they are the ones who look for it. */
function ownName(tag) {
  try {
    return new Intl.DisplayNames([tag, "en"], { type: "language" }).of(tag);
  } catch {
    return tag;
  }
}
