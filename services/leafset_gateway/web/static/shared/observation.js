// Where, when and by whom a plant was seen, and the licence of its photos. The service reads what
// is typed, in any usual notation.

import { button, el } from "./dom.js";
import { attempt } from "./notices.js";
import { number } from "./wording.js";

const LABELS = {
  latitude: "Latitude",
  longitude: "Longitude",
  uncertainty: "Uncertainty (m)",
  date: "Date",
  observer: "Observer",
  licence: "Licence of the photos",
};
const EXAMPLES = {
  latitude: "43.6112",
  longitude: "3.8767",
  date: "2024-05-31",
  licence: "CC BY 4.0",
};
const LICENCES = ["CC0", "CC BY 4.0", "CC BY-SA 4.0", "CC BY-NC 4.0", "All rights reserved"];
const PHOTO_HINT = "Without a place or date, the photo’s own is used, and kept private.";
const LICENCE_HINT =
  "Under an open licence, a trained model may show a photo to everyone, with the observer’s name.";
// As maps copy a place. With decimal points, the comma can only be a separator.
const COORDINATE_PAIR = /^\s*(-?\d+\.\d+)\s*[,;\s]\s*(-?\d+\.\d+)\s*$/;
const DECIMALS = 5;
const POSITION_TIMEOUT_MS = 20_000;
const DATE_PARTS = [{ year: "numeric" }, { month: "short" }, { day: "numeric" }];

/** `values()` gives the fields as typed, and null for blank ones. */
export function observationFields(given, onChange = () => {}) {
  const inputs = Object.fromEntries(
    Object.keys(LABELS).map((name) => [name, input(name, given[name])]),
  );
  inputs.licence.setAttribute("list", "licences");
  const licences = LICENCES.map((value) => el("option", { value }));
  const trouble = el("div.slot");
  const locate = button("Use my position", takePosition, { class: "link" });
  const today = button("Today", () => set({ date: localDate() }), { class: "link" });

  function input(name, value) {
    const example = EXAMPLES[name] && `e.g. ${EXAMPLES[name]}`;
    const attributes = { value, placeholder: example, maxlength: 255, autocomplete: "off" };
    return el("input", { ...attributes, oninput: () => set({}), onpaste: splitPair });
  }

  function set(values) {
    for (const [name, value] of Object.entries(values)) inputs[name].value = value;
    for (const each of Object.values(inputs)) each.ariaInvalid = null;
    onChange();
  }

  function splitPair(event) {
    const pair = event.clipboardData.getData("text/plain").match(COORDINATE_PAIR);
    if (!pair || ![inputs.latitude, inputs.longitude].includes(event.target)) return;
    event.preventDefault();
    set({ latitude: pair[1], longitude: pair[2] });
  }

  function takePosition() {
    attempt(trouble, "Your position is not known", async () => {
      const { latitude, longitude, accuracy } = await position();
      set({
        latitude: latitude.toFixed(DECIMALS),
        longitude: longitude.toFixed(DECIMALS),
        uncertainty: Math.ceil(accuracy),
      });
    });
  }

  function values() {
    const entries = Object.entries(inputs).map(([name, { value }]) => [name, value.trim() || null]);
    return Object.fromEntries(entries);
  }

  /** Takes the person to the field that the service refused. False if it refused none of these. */
  function showFault(error) {
    const faulty = inputs[error.problem?.code?.match(/^invalid_(\w+)/)?.[1]];
    if (!faulty) return false;
    faulty.closest("details")?.setAttribute("open", "");
    faulty.ariaInvalid = "true";
    faulty.focus({ preventScroll: true });
    return true;
  }

  const fields = Object.entries(inputs).map(([name, each]) =>
    el("label.field", LABELS[name], each),
  );
  const element = el(
    "div.stack.close",
    el("div.observation-fields", fields),
    el("datalist", { id: "licences" }, licences),
    el("p.hint", PHOTO_HINT, " ", LICENCE_HINT),
    // Browsers give a position only to a page on HTTPS or on this machine.
    el("div.row", isSecureContext && locate, today),
    trouble,
  );
  return { element, values, showFault };
}

/** Folded away under one line, which lists whatever is filled in so that none is sent unseen. */
export function foldedObservation(title, hint, given, onChange) {
  const filled = el("span.quiet");
  const fields = observationFields(given, () => {
    draw();
    onChange();
  });
  function draw() {
    const typed = Object.values({ ...fields.values(), uncertainty: null }).filter(Boolean);
    filled.textContent = typed.length ? `: ${typed.join(", ")}` : " (optional)";
  }
  draw();
  const summary = el("summary", title, filled);
  return {
    ...fields,
    element: el("details", summary, el("div.stack.close", hint, fields.element)),
  };
}

/** What a record has of them, in words, by heading. */
export function observationFacts(record) {
  const { latitude, longitude, uncertainty, date, observer, licence } = record;
  const source = (context) =>
    record.from_photo?.includes(context) && el("small.quiet", " (from the photo; private)");
  const margin = uncertainty ? ` (± ${number(Math.ceil(uncertainty))}\u00a0m)` : "";
  return {
    Place: latitude != null && [
      `${degrees(latitude, "NS")}, ${degrees(longitude, "EW")}${margin}`,
      source("place"),
    ],
    Date: date && [el("time", { datetime: date }, dateWords(date)), source("date")],
    Observer: observer,
    Licence: licence,
  };
}

function degrees(value, sides) {
  return `${Number(Math.abs(value).toFixed(DECIMALS))}°\u00a0${sides[value < 0 ? 1 : 0]}`;
}

/** A date may be only a year, or a year and a month. */
function dateWords(date) {
  const parts = Object.assign({}, ...DATE_PARTS.slice(0, date.split("-").length));
  return new Date(date).toLocaleDateString(undefined, { ...parts, timeZone: "UTC" });
}

function localDate() {
  const now = new Date();
  const parts = [now.getFullYear(), now.getMonth() + 1, now.getDate()];
  return parts.map((part) => String(part).padStart(2, "0")).join("-");
}

function position() {
  return new Promise((resolve, reject) => {
    const fail = ({ code, PERMISSION_DENIED }) => {
      const cause = code === PERMISSION_DENIED ? "may not tell it" : "could not find it";
      reject(new Error(`The browser ${cause}. Type the coordinates, or paste them from a map.`));
    };
    const options = { enableHighAccuracy: true, timeout: POSITION_TIMEOUT_MS };
    navigator.geolocation.getCurrentPosition(({ coords }) => resolve(coords), fail, options);
  });
}
