// A collection's results as files. A plain link cannot send the key, so they are fetched.

import { call, withQuery } from "../shared/api.js";
import { button, el } from "../shared/dom.js";
import { attempt, working } from "../shared/notices.js";
import { BATCHES } from "./progress.js";

const ABOUT =
  "Every plant that has finished, whatever the filter, with its set and your determination. " +
  "The training set has the images and names " +
  "of the determined plants, to train a better model.";

export function downloads(batch, signal) {
  const state = el("div.slot");
  const results = (format) => withQuery(`${BATCHES}/${batch.id}/results`, { format });
  const files = [
    ["Spreadsheet (CSV)", results("csv"), "results.csv"],
    ["Darwin Core Archive", results("dwca"), "darwin-core.zip"],
    ["JSON Lines", results("jsonl"), "results.jsonl"],
    ["Training set", withQuery("/v1/training-set", { batch_id: batch.id }), "training-set.zip"],
  ];

  const save = (url, ending) =>
    attempt(state, "There is no file to save", async () => {
      state.append(working("Preparing the file…"));
      const href = URL.createObjectURL(await call("GET", url, { asBlob: true }));
      el("a", { href, download: `${batch.filename.replace(/\.zip$/i, "")}-${ending}` }).click();
      signal.addEventListener("abort", () => URL.revokeObjectURL(href));
      state.replaceChildren();
    });

  const buttons = files.map(([label, url, ending]) => button(label, () => save(url, ending)));
  return el(
    "section.stack",
    el("h2", "Download"),
    el("p.quiet", ABOUT),
    el("div.row", buttons),
    state,
  );
}
