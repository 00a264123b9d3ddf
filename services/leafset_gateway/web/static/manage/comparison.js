// The old model and the new one, on plants that neither was fitted on.

import { el } from "../shared/dom.js";
import { notice } from "../shared/notices.js";
import { counted, number, taxon } from "../shared/wording.js";

const RECOMMENDATIONS = {
  better: ["good", "Use the new model: it is better"],
  worse: ["failure", "Keep the old model: the new one is worse"],
  gains: ["good", "Use the new model: it knows more species"],
  unclear: ["plain", "Keep the old model for now: there is no clear difference"],
  untested: ["caution", "Try the new model on a few plants first: the two were not compared"],
};
const RATES = {
  first_choice: "First species right",
  first_choice_old_species: "…for species that the old model knows",
  coverage: "Set holds the answer",
  accepted: "Accepted",
  accepted_wrong: "Wrong among the accepted",
};
const MEANING =
  "In brackets are 95% intervals. People mostly determine doubtful plants, so these figures " +
  "compare the two models and are no test of the level. Species without such plants are untested.";
const LISTED_AT_ONCE = 12;

/** `offer(isAdvised)` gives what goes under the recommendation. */
export function comparisonView(comparison, offer) {
  const { verdict, species_gained: gained, species_lost: lost, plants } = comparison;
  const onlyGains = verdict === "unclear" && gained.length > 0 && lost.length === 0;
  const [tone, title] = RECOMMENDATIONS[onlyGains ? "gains" : verdict];
  return el(
    "div.stack.comparison",
    notice(tone, title, el("p", comparison.summary), offer(tone === "good")),
    speciesList("Gained", gained),
    speciesList("Lost", lost),
    plants > 0 &&
      el("details", el("summary", "The figures"), table(comparison), el("p.quiet", MEANING)),
  );
}

export function speciesList(title, names) {
  const heading = `${title}: ${names.length ? counted(names.length, "species", "species") : "none"}`;
  if (!names.length) return el("p", heading);
  const items = names.map((name) => el("li", taxon(name)));
  const open = names.length <= LISTED_AT_ONCE;
  return el("details", { open }, el("summary", heading), el("ul.names", items));
}

function table({ plants, old, new: fresh }) {
  const row = (heading, cell) =>
    el("tr", el("th", { scope: "row" }, heading), el("td", cell(old)), el("td", cell(fresh)));
  const headings = [`On ${counted(plants, "plant")}`, "Old model", "New model"];
  return el(
    "table",
    el(
      "thead",
      el(
        "tr",
        headings.map((heading) => el("th", { scope: "col" }, heading)),
      ),
    ),
    el(
      "tbody",
      Object.entries(RATES).map(([name, heading]) => row(heading, (scores) => rate(scores[name]))),
      row("Species in a set, on average", ({ mean_size }) => mean_size?.toFixed(1) ?? "none"),
    ),
  );
}

function rate({ count, of, share, interval }) {
  if (!of) return el("span.quiet", "no plants");
  const [middle, low, high] = [share, ...interval].map((each) => Math.round(100 * each));
  return el(
    "span.lines",
    `${number(count)} of ${number(of)}`,
    el("small.quiet", `${middle}% `, el("span.whole", `(${low}–${high})`)),
  );
}
