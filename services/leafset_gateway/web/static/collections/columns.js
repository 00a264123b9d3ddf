// Which column of a spreadsheet is read as what: to be checked before the work, and shown after.

import { call } from "../shared/api.js";
import { button, el, redraw } from "../shared/dom.js";
import { attempt, notice, working } from "../shared/notices.js";
import { formOf } from "../shared/upload.js";
import { sentence } from "../shared/wording.js";
import { zipOfEntries } from "../shared/zip.js";
import { BATCHES } from "./progress.js";

const TITLES = {
  path: "Image file",
  plant_id: "Plant's number",
  species: "Name to check",
  epithet: "Species epithet",
  infraspecific: "Subspecies or variety",
  qualifier: "Doubt about the name",
  gbif_id: "GBIF species key",
  coordinates: "Latitude and longitude in one",
  coordinate_uncertainty: "Uncertainty of the place",
  coordinates_obscured: "Whether the place is obscured",
};
const ALWAYS_OFFERED = ["path", "plant_id", "species"];
const OFFERED_ON_REQUEST = ["latitude", "longitude", "coordinates", "date", "observer", "organ"];
const NAME_PARTS = ["genus", "epithet"];
// With the description of a Darwin Core Archive.
const SHEET_ENTRIES = /\.(csv|tsv|tab|txt|xlsx?|ods|xml)$/i;
const PREVIEWED_BYTES = 500_000;
// Well past what the service previews, so that sending it would only make the person wait.
const LARGEST_SENT_BYTES = 5_000_000;
const LINE_FEED = 10;
const NO_SHEET = "There is no spreadsheet, so each image is a plant and no label is checked.";
const UNSEEN =
  "The columns cannot be shown for this file. To check them first, add the spreadsheet beside " +
  "the zip, as CSV. Otherwise the collection's page will say how they were read.";

/** Calls `onChange` whenever `chosen` or `ready` has changed. */
export function columnsPanel(onChange, signal) {
  const table = el("div.stack.slot");
  const state = el("div.stack.slot", { "aria-live": "polite" });
  const panel = { element: el("div.stack.slot", table, state), chosen: {}, ready: true, show };
  let files = {};
  let reading = null;
  let offersMore = false;

  function show(latest) {
    if (latest.manifest === files.manifest && latest.archive === files.archive) return;
    const source = (given) => given.manifest ?? given.archive;
    if (source(latest) !== source(files)) panel.chosen = {};
    files = { ...latest };
    redraw(table);
    preview();
  }

  function choose(field, header) {
    // A column holds one thing, so it is taken from whichever field had it.
    for (const [other, taken] of Object.entries(panel.chosen)) {
      if (header && taken === header) panel.chosen[other] = "";
    }
    panel.chosen[field] = header;
    preview();
  }

  function drawChoices(sheet) {
    if (!sheet?.headers) return redraw(table);
    const read = { ...panel.chosen, ...sheet.field_headers };
    const offered = [...ALWAYS_OFFERED, ...(read.species ? [] : NAME_PARTS)];
    const further = OFFERED_ON_REQUEST.filter((field) => offersMore || field in read);
    const unoffered = OFFERED_ON_REQUEST.find((field) => !further.includes(field));
    const offerMore = () => {
      offersMore = true;
      drawChoices(sheet);
    };
    // With this key, the focus goes on to the first choice that was hidden.
    const attributes = { class: "link", "data-key": unoffered };
    const label = "Choose columns for place, date, observer or organ";
    const others = Object.keys(read).filter((field) => !further.includes(field));
    redraw(
      table,
      columnChoices(sheet, new Set([...offered, ...others, ...further]), read, choose),
      unoffered && el("div", button(label, offerMore, attributes)),
    );
  }

  function preview() {
    reading?.abort();
    reading = new AbortController();
    const stop = AbortSignal.any([signal, reading.signal]);
    const settle = (ready) => {
      if (stop.aborted) return;
      panel.ready = ready;
      onChange();
    };
    attempt(state, "The spreadsheet cannot be read", async () => {
      if (!files.manifest && !files.archive) return settle(true);
      settle(false);
      redraw(state, working("Reading the spreadsheet…"));
      const sheet = await readSheet(files, panel.chosen, stop).catch((error) => {
        // The upload is checked anyway, and says the same if this was no passing fault.
        settle(true);
        throw error;
      });
      stop.throwIfAborted();
      drawChoices(sheet);
      redraw(state, remarks(sheet));
      settle(!sheet?.problem);
    });
  }

  return panel;
}

export function columnsRead({ field_headers: headers }) {
  if (!headers) return null;
  const readings = Object.entries(headers).map(
    ([field, header]) => `“${header}” as ${title(field).replace(/^.(?=[a-z])/, lowered)}`,
  );
  return el("p.quiet.columns-read", readings.length ? `Read ${readings.join(", ")}.` : NO_SHEET);
}

/** Null if there is no sheet, and an empty object if it cannot be previewed. */
async function readSheet({ manifest, archive }, chosen, signal) {
  const sheet = manifest && (await firstRows(manifest));
  let zip = null;
  // Beside a sheet that was cut short, most images would seem to have no row.
  if (archive && sheet === manifest) {
    // Only the zip's sheets and its images' names are sent, as the images may take an hour.
    try {
      zip = await zipOfEntries(archive, (name) => !sheet && SHEET_ENTRIES.test(name));
    } catch {
      if (!sheet) return {};
    }
  }
  if (!sheet && !zip) return null;
  if ((sheet ?? zip).size > LARGEST_SENT_BYTES) return {};
  const form = formOf({ manifest: sheet, archive: zip, columns: columnsField(chosen) });
  try {
    return (await call("POST", `${BATCHES}/preview`, { form, signal })).manifest;
  } catch (error) {
    if (error.problem?.code === "too_large_to_preview") return {};
    throw error;
  }
}

/** A long text is cut after a whole line, since the service previews only short ones. */
async function firstRows(file) {
  if (file.size <= PREVIEWED_BYTES || /\.(xlsx?|ods|zip)$/i.test(file.name)) return file;
  const bytes = new Uint8Array(await file.slice(0, PREVIEWED_BYTES).arrayBuffer());
  const end = bytes.lastIndexOf(LINE_FEED, -2) + 1;
  // In the UTF-16 that Excel saves, a zero byte ends the line feed.
  return new File([bytes.subarray(0, end + (end % 2 && bytes[end] === 0 ? 1 : 0))], file.name);
}

export function columnsField(chosen) {
  return Object.keys(chosen).length ? JSON.stringify(chosen) : null;
}

function remarks(sheet) {
  if (!sheet) return notice("caution", null, el("p", NO_SHEET));
  if (!sheet.headers) return el("p.quiet", UNSEEN);
  const lines = (notices) => notices.map(({ message }) => el("p", sentence(message)));
  const isWrong = sheet.problem?.code === "wrong_manifest";
  const remedy = isWrong ? "Is this the right sheet?" : "Choose the columns";
  return [
    sheet.problem && notice("failure", remedy, lines([sheet.problem])),
    sheet.notices.length > 0 && notice("caution", null, lines(sheet.notices)),
  ];
}

function columnChoices({ name, headers, rows }, fields, read, choose) {
  const others = headers.filter((header) => !Object.values(read).includes(header));

  function choice(field) {
    const options = ["", ...headers].map((header) =>
      el("option", { value: header, selected: header === read[field] }, header || "No column"),
    );
    const onchange = ({ target }) => choose(field, target.value);
    const values = rows.map((row) => row[headers.indexOf(read[field])]).filter(Boolean);
    return el(
      "div",
      el("label.field", title(field), el("select", { onchange, "data-key": field }, options)),
      el("p.hint", { title: values.join(", ") }, values.join(", ")),
    );
  }

  return [
    el("h2", `How ${name} will be read`),
    el("div.columns", [...fields].map(choice)),
    others.length > 0 && el("p.quiet", `Only copied to the results: ${others.join(", ")}.`),
  ];
}

function title(field) {
  return TITLES[field] ?? field[0].toUpperCase() + field.slice(1).replaceAll("_", " ");
}

function lowered(letter) {
  return letter.toLowerCase();
}
