// Whether the answers keep their promises: warnings, charts, and the names that the model lacks.

import { get } from "../shared/api.js";
import { el } from "../shared/dom.js";
import { notice } from "../shared/notices.js";
import { address } from "../shared/router.js";
import { counted, percent, taxon, when } from "../shared/wording.js";
import { auditMisses, auditProgress } from "./audit.js";
import { monthWords, seriesMark } from "./chart.js";
import { charts, figuresTable, modelName } from "./measures.js";

const TITLES = {
  coverage: "The level is not being met",
  accept_error: "Too many accepted answers are wrong",
  taxon_accept_error: "Too many accepted genera or families are wrong",
};
const ADVICE =
  "Look at the names that the model lacks, below. If they explain it, train the model on them, " +
  "and send no unknown share of your own. If people use other names for known species, add a " +
  "taxonomy. If many answers are not calibrated, the images differ from the model’s: train it on yours.";

export async function showMonitoring({ query, signal }) {
  const figures = await get("/v1/monitoring", { months: query.months }, signal);
  const span = query.months
    ? el("a", { href: address("/monitoring") }, "Show the last 12 months")
    : el("a", { href: address("/monitoring", { months: 120 }) }, "Show earlier months too");
  return el(
    "div.stack.roomy",
    el(
      "div.stack",
      el("h1", "Monitoring"),
      figures.warnings.map(warning),
      auditProgress(figures),
      figures.models.toReversed().map(findings),
    ),
    await auditMisses(signal),
    figures.months.length
      ? byMonth(figures, span)
      : el("p", "No plant has been identified in this time. ", span),
    missingNames(figures.missing_names),
  );
}

function warning({ promise, message, since }) {
  return notice(
    "failure",
    TITLES[promise],
    el("p", message, " This warning began on ", when(since), "."),
    el("p", ADVICE),
  );
}

function findings(model) {
  const verdicts = model.findings.map(({ verdict }) => verdict);
  if (!verdicts.length) return null;
  const isKept = verdicts.every((verdict) => verdict === "kept");
  const { skipped, lost } = model.audit;
  return notice(
    verdicts.includes("broken") ? "caution" : isKept ? "good" : "plain",
    `What the audit shows of ${modelName(model)}`,
    model.findings.map(({ message }) => el("p", message)),
    skipped + lost > 0 &&
      el(
        "p",
        `This leaves out ${counted(skipped + lost, "skipped or lost plant")}. `,
        `If the set missed each, coverage is ${percent(model.coverage_at_worst)}.`,
      ),
  );
}

function byMonth(figures, span) {
  const { models, months } = figures;
  const key = (row) => [
    seriesMark(models.findIndex(({ model }) => model === row.model)),
    ` ${modelName(row)}`,
  ];
  const dated = (row) =>
    el("span.lines", el("span", monthWords(row.month)), el("small.quiet", modelName(row)));
  return [
    el(
      "section.stack",
      el("h2", "By month"),
      el(
        "ul.row.legend",
        { "aria-label": "Models" },
        models.map((model) => el("li", key(model))),
      ),
      el("div.charts", charts(figures)),
      el("p.quiet", "Bars and brackets are 95% intervals. ", span),
      el(
        "details",
        el("summary", "The same figures as a table"),
        figuresTable("Figures by month", "Month", months.toReversed(), dated),
      ),
    ),
    el("section.stack", el("h2", "By model"), figuresTable("Figures by model", "Model", models, key)),
  ];
}

function missingNames(names) {
  const line = ({ name, plants }) =>
    el(
      "li",
      el("a", { href: address("/history", { q: name }) }, taxon(name)),
      el("span.quiet", ` ${counted(plants, "plant")}`),
    );
  const model = el("a", { href: address("/manage") }, "Train the model");
  return el(
    "section.stack",
    el("h2", "Names that the model lacks"),
    names.length
      ? [
          el("p.quiet", "People gave these most often. ", model, " to add them."),
          el("ol.names", names.map(line)),
        ]
      : el("p.quiet", "Nobody has named a species that the active model lacks."),
  );
}
