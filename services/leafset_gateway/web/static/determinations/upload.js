// Many determinations from a spreadsheet: first what it would do, then the doing, and the undoing.

import { call, get, withQuery } from "../shared/api.js";
import { determiner, determinerField } from "../shared/determiner.js";
import { button, el, redraw } from "../shared/dom.js";
import { acceptDrops, fileButton } from "../shared/files.js";
import { attempt, notice } from "../shared/notices.js";
import { address } from "../shared/router.js";
import { formOf, upload } from "../shared/upload.js";
import { counted, when } from "../shared/wording.js";
import { isChange, newNames, rowsTable, tally } from "./report.js";

const UPLOADS = "/v1/determinations/uploads";
const UPLOADS_SHOWN = 10;
const FORMAT =
  "An Excel or CSV file with a row for each plant: its plant_id, identification_id or path, and " +
  "a species or a taxon_id. Or download a collection’s results, and fill in determined_species.";

/** A named group and confirmed labels are uploads too. */
export function undoUpload(id) {
  return call("POST", `${UPLOADS}/${id}/undo`);
}

export async function showDeterminations({ query, signal }) {
  const { batch_id } = query;
  const batch = batch_id && (await get(`/v1/batches/${encodeURIComponent(batch_id)}`, {}, signal));
  const progress = el("div.slot");
  const report = el("section.stack.slot", { tabindex: -1, "aria-label": "Report" });
  const earlier = el("section.stack.slot");

  function send(file, choices) {
    const { dry_run, name_column } = choices;
    const check = (column) => send(file, { dry_run: true, name_column: column });
    const record = (skip_rows) => send(file, { dry_run: false, name_column, skip_rows });
    attempt(progress, dry_run ? "The sheet could not be read" : "It was not recorded", async () => {
      redraw(report);
      const answer = await upload(progress, {
        url: withQuery("/v1/determinations", { batch_id, determined_by: determiner(), ...choices }),
        form: formOf({ file }),
        sending: `Sending ${file.name}…`,
        sent: dry_run ? "Checking its rows…" : "Recording…",
      }).catch((error) => {
        if (error.problem?.columns) redraw(report, columnChoice(error.problem, check));
        throw error;
      });
      if (dry_run) redraw(report, columnChoice(answer, check), proposal(answer, record));
      else redraw(report, receipt(answer, undo), rowsTable(answer));
      report.focus();
      if (!dry_run) await drawEarlier();
    });
  }

  const undo = (id) =>
    attempt(progress, "The upload was not undone", async () => {
      redraw(report, undone(await undoUpload(id)));
      report.focus();
      await drawEarlier();
    });

  async function drawEarlier() {
    const { items } = await get(UPLOADS, { limit: UPLOADS_SHOWN }, signal);
    const lines = items.map((each) => uploadLine(each, undo));
    redraw(earlier, items.length > 0 && [el("h2", "Your uploads"), el("ul.stack.close", lines)]);
  }

  await drawEarlier();
  const check = ([file]) => send(file, { dry_run: true });
  const zone = el(
    "div.dropzone",
    el("p.invitation", "Drop a spreadsheet of names here"),
    el("div.row", fileButton("Choose a spreadsheet", {}, check)),
    el("p.quiet", FORMAT),
    progress,
  );
  acceptDrops(zone, check, signal);
  const collection = batch && el("a", { href: address(`/collections/${batch.id}`) }, batch.filename);
  return el(
    "div.stack.narrow",
    el("h1", "Upload determinations"),
    el("p.lead", collection ? ["For the plants of ", collection, "."] : "For any of your plants."),
    zone,
    determinerField(),
    report,
    earlier,
  );
}

/** The column that was read may be none of the headers, as when genus and epithet stand apart. */
function columnChoice({ columns, name_column: read }, choose) {
  if (!columns.length) return null;
  const other = !columns.includes(read) && el("option", { value: "" }, read ?? "Choose a column");
  const options = columns.map((each) => el("option", { value: each, selected: each === read }, each));
  const onchange = ({ target }) => choose(target.value || null);
  return el("label.field", "Column of names", el("select", { onchange }, other, options));
}

function proposal(answer, record) {
  const changes = answer.rows.filter(isChange);
  const doubtful = changes.filter((row) => row.warning);
  // A plant may have several rows, and would be recorded by any of them.
  const skipped = new Set();
  const boxes = new Map();
  const skippedRows = () => answer.rows.filter((row) => skipped.has(row.identification_id));
  const numbers = () => skippedRows().map(({ row }) => row);
  const go = button("", () => record(numbers().join(",") || null), { class: "primary" });

  function skip(rows, wanted) {
    for (const { identification_id: id } of rows) skipped[wanted ? "add" : "delete"](id);
    for (const [id, box] of boxes) box.checked = skipped.has(id);
    go.textContent = `Record ${counted(changes.length - skipped.size, "determination")}`;
    go.disabled = skipped.size === changes.length;
  }

  const skipBox = (rows, attributes) =>
    el("input", { type: "checkbox", onchange: (x) => skip(rows, x.target.checked), ...attributes });

  function rowControl(row) {
    if (!isChange(row)) return null;
    const id = row.identification_id;
    boxes.set(id, skipBox([row], { checked: skipped.has(id), "aria-label": `Skip row ${row.row}` }));
    return el("label.check", boxes.get(id), "Skip");
  }

  skip([], false);
  const allDoubtful = `Skip ${counted(doubtful.length, "row")} with a new or doubted name`;
  return [
    notice(
      answer.failed || answer.replaced || doubtful.length ? "caution" : "plain",
      changes.length ? "Nothing is recorded yet" : "There is nothing to record",
      el("p", tally(answer)),
      newNames(answer.rows),
      doubtful.length > 0 && el("label.check", skipBox(doubtful), allDoubtful),
      changes.length > 0 && go,
    ),
    rowsTable(answer, rowControl),
  ];
}

function receipt(answer, undo) {
  return notice(
    answer.failed ? "caution" : "good",
    `Recorded ${counted(answer.recorded + answer.replaced, "determination")}`,
    el("p", tally(answer)),
    answer.failed > 0 && el("p", "Mend those rows and send the whole sheet again."),
    answer.upload_id && button("Undo this upload", () => undo(answer.upload_id)),
  );
}

function undone({ restored, kept }) {
  return notice(
    "good",
    "The upload is undone",
    el("p", `${counted(restored, "plant is", "plants are")} as before.`),
    kept > 0 && el("p", `${counted(kept, "plant keeps", "plants keep")} a later answer.`),
  );
}

function uploadLine({ id, name, plants, created_at }, undo) {
  const ask = () => confirm(`Undo ${counted(plants, "determination")} of ${name}?`) && undo(id);
  return el(
    "li.row",
    el("span", name, el("small.quiet", ` ${counted(plants, "plant")}, `, when(created_at))),
    button("Undo", ask, { class: "link", "aria-label": `Undo ${name}` }),
  );
}
