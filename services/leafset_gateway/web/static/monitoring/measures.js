// The rates that are charted, and the tables that give the same figures in words.

import { el } from "../shared/dom.js";
import { counted, number, percent } from "../shared/wording.js";
import { monthWords, rateChart } from "./chart.js";

const MEASURES = [
  {
    title: "Coverage",
    about: "Audited sets that held the species. Each bar should reach up to the dashed line.",
    rate: (row) => row.coverage,
    promise: (row) => row.level,
  },
  {
    title: "Wrong among accepted",
    about: "Audited accepted answers that were wrong. Each bar should reach down to the dashed line.",
    rate: (row) => row.accept_error,
    promise: (row) => row.max_error,
  },
  {
    title: "Wrong at any rank",
    about: "The same, with the plants that were accepted only as a genus or a family.",
    rate: (row) => row.taxon_accept_error,
    promise: (row) => row.taxon_max_error,
  },
  {
    title: "Accept rate",
    about: "Of all plants, those whose species was accepted.",
    rate: (row) => row.accept_rate,
  },
  {
    title: "Accepted at any rank",
    about: "Of all plants, those whose species, genus or family was accepted.",
    rate: (row) => row.taxon_accept_rate,
  },
  {
    title: "Estimated unknown share",
    about: "Plants that seem to be species that the model lacks. The dashed line is what was assumed.",
    rate: (row) => ({ share: row.estimated_unknown_share, interval: row.unknown_share_interval }),
    promise: (row) => row.assumed_unknown_share ?? undefined,
  },
];

export function modelName({ model, model_name }) {
  return model_name ?? `${model} (removed)`;
}

export function charts({ months: rows, models }) {
  const months = monthsFrom(rows[0].month, rows.at(-1).month);
  return MEASURES.map(({ title, about, rate, promise }) => {
    const points = rows
      .filter((row) => rate(row).share != null)
      .map((row) => ({
        ...rate(row),
        month: row.month,
        series: models.findIndex(({ model }) => model === row.model),
        promise: promise?.(row),
        words: `${monthWords(row.month)}, ${modelName(row)}: ${rateWords(rate(row)).join(" ")}`,
      }));
    const summary = `${title} by month. Latest: ${points.at(-1)?.words}. The table below has all.`;
    return rateChart({ title, about, summary, months, points });
  });
}

/** `heading(row)` gives the words that a row begins with. */
export function figuresTable(label, firstColumn, rows, heading) {
  const titles = [firstColumn, ...MEASURES.map(({ title }) => title), "Audited plants"];
  const line = (row) =>
    el(
      "tr",
      el("th", { scope: "row" }, heading(row)),
      MEASURES.map((measure) => rateCell(measure, row)),
      auditCell(row),
    );
  const head = titles.map((title) => el("th", { scope: "col" }, title));
  return el(
    "div.figures",
    { role: "region", "aria-label": label, tabindex: 0 },
    el("table", el("thead", el("tr", head)), el("tbody", rows.map(line))),
  );
}

function rateCell({ rate, promise }, row) {
  if (rate(row).share == null) return el("td.quiet", "–");
  const [share, interval] = rateWords(rate(row));
  const { count, of } = rate(row);
  const line = promise?.(row);
  const details = of
    ? [`${number(count)} of ${number(of)}`, promise && `, promised ${percent(line)}`]
    : line !== undefined && `assumed ${tenths(line)}%`;
  return el(
    "td",
    el(
      "span.lines",
      el("span", el("strong", share), ` ${interval}`),
      details && el("small.quiet", details),
    ),
  );
}

function auditCell({ audit, coverage_at_worst: worst }) {
  const others = ["waiting", "skipped", "lost", "corrected"]
    .filter((status) => audit[status])
    .map((status) => `${number(audit[status])} ${status}`);
  const isInDoubt = audit.skipped + audit.lost > 0 && audit.named > 0;
  return el(
    "td",
    el(
      "span.lines",
      el("span", counted(audit.named, "named", "named")),
      audit.above_species > 0 &&
        el("small.quiet", `${number(audit.above_species)} to a genus or family`),
      audit.uncalibrated > 0 && el("small.quiet", `${number(audit.uncalibrated)} not calibrated`),
      el("small.quiet", others.join(", ")),
      isInDoubt && el("small.quiet", `coverage at worst ${tenths(worst)}%`),
    ),
  );
}

function rateWords({ share, interval: [low, high] }) {
  return [`${tenths(share)}%`, `(${tenths(low)}–${tenths(high)})`];
}

function tenths(share) {
  return (100 * share).toFixed(1);
}

function monthsFrom(first, last) {
  const months = [];
  for (const day = new Date(`${first}-01`); months.at(-1) !== last; ) {
    months.push(day.toISOString().slice(0, 7));
    day.setUTCMonth(day.getUTCMonth() + 1);
  }
  return months;
}
