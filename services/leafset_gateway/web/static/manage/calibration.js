// Fitting a model's guarantees on the blind audit: the offer, and what it changed.

import { call, get } from "../shared/api.js";
import { button, el, redraw } from "../shared/dom.js";
import { attempt, notice } from "../shared/notices.js";
import { address } from "../shared/router.js";
import { counted, number } from "../shared/wording.js";

const CALIBRATION = "/v1/trainings/calibration";
const ABOUT =
  "Calibrating makes a copy of this model whose level and error rate hold for your own plants.";
const MEANING = "For “Now”, each plant was answered by a calibration on the others.";
const RATES = {
  coverage: "Set holds the species",
  open_coverage: "…with “another species”",
  accept_rate: "Accepted",
  accept_error: "Wrong among the accepted",
  taxon_accept_rate: "Accepted at some rank",
  taxon_accept_error: "Wrong among those",
};

export function calibrationForm(model, onStarted, signal) {
  const [needs, trouble] = [el("p"), el("div.slot")];
  const start = () =>
    attempt(trouble, "The calibration did not start", async () => {
      calibrate.disabled = true;
      const started = call("POST", CALIBRATION, { json: { base: model.id } });
      onStarted(await started.finally(() => (calibrate.disabled = false)));
    });
  const calibrate = button("Calibrate", start, { disabled: true });
  attempt(trouble, "The audited plants could not be counted", async () => {
    const counts = await get(CALIBRATION, { base: model.id }, signal);
    calibrate.disabled = counts.more_needed > 0;
    redraw(needs, needsWords(counts), el("a", { href: address("/audit") }, "Open the audit"));
  });
  return el("div.stack", el("p", ABOUT), needs, el("div.row", calibrate), trouble);
}

function needsWords({ plants, more_needed: needed, more_advised: advised }) {
  const has = `The audit has ${counted(plants, "plant")} of this model’s species that it has not learned. `;
  if (needed) return `${has}It needs ${number(needed)} more, and ${number(advised)} for a steady level. `;
  return advised ? `${has}That is enough, and ${number(advised)} more would steady the level. ` : has;
}

export function calibrationView({ summary, changes }) {
  const lines = summary.map((line) => el("p", line));
  return el(
    "div.stack.comparison",
    notice("plain", "What calibrating changed", lines),
    changes.map(table),
    el("p.quiet", MEANING),
  );
}

function table({ items, before, after }) {
  const row = (heading, cell) =>
    el("tr", el("th", { scope: "row" }, heading), el("td", cell(before)), el("td", cell(after)));
  const share = (value) => (value === null ? "–" : `${(100 * value).toFixed(1)}%`);
  const headings = [`On ${items}`, "Before", "Now"].map((text) => el("th", { scope: "col" }, text));
  return el(
    "table",
    el("thead", el("tr", headings)),
    el(
      "tbody",
      Object.entries(RATES).map(([name, heading]) => row(heading, (each) => share(each[name]))),
      row("Species in a set, on average", ({ mean_size }) => mean_size?.toFixed(1) ?? "–"),
    ),
  );
}
