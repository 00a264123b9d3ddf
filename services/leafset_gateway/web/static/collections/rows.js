// One plant as a row of the review table.

import { needsMarks } from "../identify/standing.js";
import { el } from "../shared/dom.js";
import { isAtWork } from "../shared/follow.js";
import { thumbnail } from "../shared/pictures.js";
import { chance, counted, plantName, taxon } from "../shared/wording.js";

export const HEADINGS = ["Plant", "Candidates", "Label", "Review"];

const CANDIDATES_SHOWN = 3;

export function plantRow(plant, href, signal) {
  const { leaves, name_check } = plant;
  const pictured = leaves.find((leaf) => !leaf.error || needsMarks(leaf));
  const picture =
    pictured && !isAtWork(plant)
      ? thumbnail(pictured.thumbnail_url, "", signal)
      : el("span.thumbnail");
  const name = el(
    "span.lines",
    el("a", { href }, plantName(plant)),
    el("small.quiet", counted(leaves.length, "leaf", "leaves")),
  );
  return el(
    "tr",
    el("th", { scope: "row" }, el("span.pictured", picture, name)),
    el("td", candidates(plant)),
    el("td.label", name_check && label(name_check)),
    el("td", el("span.tags", tags(plant))),
  );
}

function candidates({ result, error }) {
  if (!result) return error && el("small.quiet", error.message);
  const set = result.confidence_set;
  const rest = set.length - CANDIDATES_SHOWN;
  return el(
    result.unfamiliar ? "span.lines.quiet" : "span.lines",
    set
      .slice(0, CANDIDATES_SHOWN)
      .map((each) =>
        el("span", taxon(each.species), el("small.quiet", ` ${chance(each.probability)}`)),
      ),
    rest > 0 && el("small.quiet", `and ${rest} more`),
  );
}

function label({ label: name, status, probability }) {
  return [taxon(name), status === "outside_set" && el("small.quiet", ` ${chance(probability)}`)];
}

function tags(plant) {
  const { determination, result, name_check } = plant;
  const tag = (tone, ...words) => el(`span.tag.${tone}`, words);
  if (determination) {
    return tag(
      "good",
      "✓ ",
      determination.species ? taxon(determination.species) : "None of these",
    );
  }
  if (isAtWork(plant)) return tag("plain", "Waiting");
  if (plant.status === "cancelled") return tag("plain", "Cancelled");
  if (!result) return tag("failure", plant.leaves.some(needsMarks) ? "Needs marks" : "Failed");
  const failures = plant.leaves.filter((leaf) => leaf.error).length;
  return [
    result.unfamiliar && tag("failure", "Unfamiliar"),
    result.confidence_set.length > 1 && tag("plain", `${result.confidence_set.length} species`),
    name_check?.status === "outside_set" && tag("caution", "Label outside the set"),
    name_check?.status === "unknown_to_model" && tag("caution", "Label unknown to the model"),
    failures > 0 && tag("caution", `${counted(failures, "leaf", "leaves")} failed`),
    !result.unfamiliar && !result.calibrated && tag("caution", "Not calibrated"),
  ];
}
