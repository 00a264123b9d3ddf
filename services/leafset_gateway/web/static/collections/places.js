// What a Darwin Core Archive says of where plants grow, and what it withholds.

import { get } from "../shared/api.js";
import { el, redraw } from "../shared/dom.js";
import { attempt, notice, working } from "../shared/notices.js";
import { counted, number } from "../shared/wording.js";

const ABOUT =
  "The Darwin Core Archive rounds every place to 0.1 degrees, and withholds localities, remarks, " +
  "your other columns, and a photo’s own place and date. The other files keep everything.";
const REPEATED_IDS = "with another’s id will get a suffix, as GBIF refuses a repeated occurrenceID.";
const NO_FLAG =
  "No plant is marked as sensitive. If a column says which are, choose it before you publish.";

/** `url` is that of the results. */
export function placeFields(batch, url, signal) {
  const summary = el("div.slot");
  const exact = el("input", { type: "checkbox", onchange: preview });
  const column = el(
    "select",
    { onchange: preview },
    el("option", { value: "" }, "Only those that are recognised"),
    batch.columns.map((header) => el("option", { value: header }, header)),
  );
  const given = () => ({
    exact_places: exact.checked || null,
    sensitive_column: column.value || null,
  });
  let asking = new AbortController();

  function preview() {
    asking.abort();
    asking = new AbortController();
    const stop = AbortSignal.any([signal, asking.signal]);
    return attempt(summary, "What is withheld could not be counted", async () => {
      summary.append(working("Counting what is withheld…"));
      const query = { format: "dwca", dry_run: true, ...given() };
      redraw(summary, describe(await get(url, query, stop), exact.checked));
    });
  }

  const element = el(
    "div.stack",
    el("p.quiet", ABOUT),
    el("label.check", exact, "Publish exact places in the archive"),
    batch.columns.length > 0 && el("label.field", "Column that marks sensitive plants", column),
    summary,
  );
  return { element, given };
}

function describe(counts, isExact) {
  const { places, flag_columns, withheld_columns, withheld_from_photos, repeated_ids } = counts;
  const inColumns = (plants) =>
    Object.entries(plants)
      .map(([header, count]) => `${header} (${counted(count, "plant")})`)
      .join(", ");
  const [flags, withheld] = [inColumns(flag_columns), inColumns(withheld_columns)];
  const kinds = ["exact", "generalised", "withheld"];
  return notice(
    isExact ? "caution" : "plain",
    `Places: ${kinds.map((kind) => `${number(places[kind])} ${kind}`).join(", ")}`,
    flags ? el("p", `Marked as sensitive by: ${flags}.`) : isExact && el("p", NO_FLAG),
    withheld && el("p", `Withheld columns: ${withheld}.`),
    withheld_from_photos > 0 &&
      el("p", `Withheld for ${counted(withheld_from_photos, "plant")}: the place or date in its photo.`),
    repeated_ids > 0 && el("p", `${counted(repeated_ids, "plant")} ${REPEATED_IDS}`),
  );
}
