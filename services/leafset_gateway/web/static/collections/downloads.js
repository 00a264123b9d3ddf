// A collection's results as files. A plain link cannot send the key, so they are fetched.

import { call, withQuery } from "../shared/api.js";
import { button, el } from "../shared/dom.js";
import { attempt, working } from "../shared/notices.js";
import { BATCHES } from "./progress.js";

const FORMATS = [
  { format: "csv", label: "Spreadsheet (CSV)", suffix: ".csv" },
  { format: "dwca", label: "Darwin Core Archive", suffix: ".zip" },
  { format: "jsonl", label: "JSON Lines", suffix: ".jsonl" },
];

export function downloads(batch, signal) {
  const state = el("div.slot");

  const download = ({ format, suffix }) =>
    attempt(state, "The download failed", async () => {
      state.append(working("Preparing the file…"));
      const url = withQuery(`${BATCHES}/${batch.id}/results`, { format });
      const href = URL.createObjectURL(await call("GET", url, { asBlob: true }));
      el("a", {
        href,
        download: `${batch.filename.replace(/\.zip$/i, "")}-results${suffix}`,
      }).click();
      signal.addEventListener("abort", () => URL.revokeObjectURL(href));
      state.replaceChildren();
    });

  return el(
    "section.stack",
    el("h2", "Download"),
    el("p.quiet", "Every plant as it stands now, whatever the filter."),
    el(
      "div.row",
      FORMATS.map((each) => button(each.label, () => download(each))),
    ),
    state,
  );
}
