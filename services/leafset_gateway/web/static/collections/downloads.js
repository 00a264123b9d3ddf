// A collection's results as files. A plain link cannot send the key, so they are fetched.

import { call, withQuery } from "../shared/api.js";
import { BLIND } from "../shared/blind.js";
import { button, el } from "../shared/dom.js";
import { saveFile } from "../shared/files.js";
import { languageOption } from "../shared/language.js";
import { attempt, working } from "../shared/notices.js";
import { address } from "../shared/router.js";
import { placeFields } from "./places.js";
import { BATCHES } from "./progress.js";

const ABOUT =
  "Every plant that has finished, whatever the filter, with its set and your determination. " +
  "Those that wait in the blind audit are withheld. The training set has the images and names " +
  "of the determined plants, to train a better model.";
const LICENCES = [
  ["", "Not stated"],
  ["CC0", "CC0: no conditions"],
  ["CC-BY", "CC BY: with credit"],
  ["CC-BY-NC", "CC BY-NC: with credit, not for profit"],
];

/** `risk` holds the unknown share and the error rate that are on the screen. */
export function downloads(batch, risk, signal) {
  const state = el("div.slot");
  const dataset = datasetFields();
  const resultsUrl = `${BATCHES}/${batch.id}/results`;
  const places = placeFields(batch, resultsUrl, signal);
  const results = (format, fields) =>
    withQuery(resultsUrl, { format, language: languageOption(), ...BLIND, ...risk, ...fields });
  const archive = () => results("dwca", { ...dataset.given(), ...places.given() });
  const training = withQuery("/v1/training-set", { batch_id: batch.id });
  const files = [
    ["Download for Excel", () => results("xlsx"), "results.xlsx"],
    ["Spreadsheet (CSV)", () => results("csv"), "results.csv"],
    ["Darwin Core Archive", archive, "darwin-core.zip"],
    ["JSON Lines", () => results("jsonl"), "results.jsonl"],
    ["Training set", () => training, "training-set.zip"],
  ];

  const save = (url, ending) =>
    attempt(state, "There is no file to save", async () => {
      state.append(working("Preparing the file…"));
      const file = await call("GET", url(), { asBlob: true });
      saveFile(file, `${batch.filename.replace(/\.zip$/i, "")}-${ending}`, signal);
      state.replaceChildren();
    });

  const buttons = files.map(([label, url, ending]) => button(label, () => save(url, ending)));
  const sheet = { href: address("/determinations", { batch_id: batch.id }) };
  const more = el(
    "div.stack",
    el("p.quiet", ABOUT),
    el("div.row", buttons.slice(1)),
    places.element,
    dataset.element,
    el("p.quiet", "To send a sheet back with names in it: ", el("a", sheet, "Upload determinations")),
  );
  return [buttons[0], el("details", el("summary", "Other downloads"), more), state];
}

function datasetFields() {
  const inputs = {
    title: el("input", { maxlength: 255 }),
    contact: el("input", { maxlength: 255, placeholder: "Name <email address>" }),
    licence: el(
      "select",
      LICENCES.map(([value, label]) => el("option", { value }, label)),
    ),
  };
  const element = el(
    "details",
    el("summary", "To publish the Darwin Core Archive, GBIF needs three more things"),
    el(
      "div.columns",
      el("label.field", "Title", inputs.title),
      el("label.field", "Contact", inputs.contact),
      el("label.field", "Licence", inputs.licence),
    ),
  );
  const given = () =>
    Object.fromEntries(Object.entries(inputs).map(([name, { value }]) => [name, value || null]));
  return { element, given };
}
