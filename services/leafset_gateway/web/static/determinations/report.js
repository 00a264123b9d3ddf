// What a sheet of determinations would do, or did, row by row.

import { button, el } from "../shared/dom.js";
import { address } from "../shared/router.js";
import { counted, number, sentence, taxon } from "../shared/wording.js";

const SHOWN_AT_FIRST = 50;
// What needs a look comes first.
const STATUSES = ["failed", "replaced", "recorded", "skipped", "unchanged"];

export function isChange({ status }) {
  return status === "recorded" || status === "replaced";
}

export function tally({ recorded, replaced, unchanged, failed, skipped }) {
  const parts = [
    recorded && `${number(recorded)} new`,
    replaced && `${number(replaced)} in place of another name`,
    unchanged && `${number(unchanged)} already on record`,
    skipped && `${number(skipped)} skipped`,
    failed && `${counted(failed, "row")} that cannot be used`,
  ];
  return `${parts.filter(Boolean).join(", ")}.`;
}

export function newNames(rows) {
  const doubtful = rows.filter((row) => row.warning?.code === "new_name");
  const names = [...new Set(doubtful.map((row) => row.species))].sort();
  const items = names.map((name) => el("li", taxon(name)));
  const advice = "Check the spelling of these names, which the model lacks:";
  return names.length > 0 && [el("p", advice), el("ul.names", items)];
}

/** `control(row)` gives what is offered beside a row's outcome. */
export function rowsTable({ rows: judged, skipped_rows }, control) {
  const rows = [...judged, ...skipped_rows.map((row) => ({ ...row, status: "skipped" }))];
  const rank = (row) => 2 * STATUSES.indexOf(row.status) + (row.warning ? 0 : 1);
  const sorted = rows.toSorted((one, other) => rank(one) - rank(other));
  const lines = (from, to) => sorted.slice(from, to).map((row) => line(row, control));
  const body = el("tbody", lines(0, SHOWN_AT_FIRST));
  const reveal = ({ target }) => {
    body.append(...lines(SHOWN_AT_FIRST));
    target.parentNode.remove();
  };
  const head = ["Row", "Plant", "Name", "Outcome"].map((title) => el("th", { scope: "col" }, title));
  return [
    el("table.row-report", el("thead", el("tr", head)), body),
    rows.length > SHOWN_AT_FIRST && el("div", button(`Show all ${number(rows.length)}`, reveal)),
  ];
}

function line(row, control) {
  const href = row.identification_id && address(`/plants/${row.identification_id}`);
  const isNameless = (row.error || row.reason) && !row.species;
  return el(
    "tr",
    el("th", { scope: "row" }, String(row.row)),
    el("td", href ? el("a", { href }, row.plant) : row.plant),
    el("td", isNameless ? row.taxon_id : nameWords(row.species)),
    el(row.error ? "td.refused" : "td", outcomeWords(row), warningLine(row), control?.(row)),
  );
}

function outcomeWords({ status, error, reason, previous_species }) {
  if (error) return sentence(error.message.replace(/^[a-z_]+: /, ""));
  if (reason) return `Skipped: ${reason.message}.`;
  if (status === "replaced") return ["In place of ", nameWords(previous_species)];
  return status === "recorded" ? "New" : "Already on record";
}

function warningLine({ warning }) {
  return warning && el("small.quiet.lines", sentence(warning.message));
}

function nameWords(species) {
  return species ? taxon(species) : "none of these";
}
