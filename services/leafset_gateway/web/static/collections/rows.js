// One plant as a row of the review table.

import { needsMarks } from "../identify/marks-advice.js";
import { el } from "../shared/dom.js";
import { isAtWork } from "../shared/follow.js";
import { nouns } from "../shared/organs.js";
import { thumbnail } from "../shared/pictures.js";
import { shareWords, shares, total } from "../shared/shares.js";
import { chance, counted, plantName, rankedTaxon, taxon } from "../shared/wording.js";
import { filterLabel } from "./filters.js";

export const HEADINGS = ["Plant", "Candidates", "Label", "Review"];

const CANDIDATES_SHOWN = 3;
// The row has better words for these reasons than their titles.
const TOLD_IN_DETAIL = [
  ...["several_species", "unfamiliar", "label_disagrees", "not_accepted", "other_species"],
  ...["leaf_failed", "unlisted_species", "reopened"],
];

export function plantRow(plant, model, href, signal) {
  const { leaves } = plant;
  const pictured = leaves.find((leaf) => !leaf.error || needsMarks(leaf));
  const picture =
    pictured && !isAtWork(plant)
      ? thumbnail(pictured.thumbnail_url, "", signal)
      : el("span.thumbnail");
  const name = el(
    "span.lines",
    el("a", { href }, plantName(plant)),
    el("small.quiet", imageCount(leaves, model)),
  );
  return el(
    "tr",
    el("th", { scope: "row" }, el("span.pictured", picture, name)),
    el("td", candidates(plant)),
    el("td.label", label(plant)),
    el("td", el("span.tags", tags(plant, model))),
  );
}

function imageCount(leaves, model) {
  if (!leaves.some((leaf) => leaf.part_count)) return nouns(model).count(leaves.length);
  const found = leaves.reduce((sum, leaf) => sum + (leaf.part_count || 1), 0);
  const omitted = leaves.flatMap((leaf) => leaf.left_out).length;
  const where = leaves.length > 1 ? `in ${leaves.length} images` : "on a page";
  return `${counted(found, "leaf", "leaves")} ${where}${omitted ? `, ${omitted} left out` : ""}`;
}

function candidates({ result, error }) {
  if (!result) return error && el("small.quiet", error.message);
  const { listed } = shares(result);
  const shown = listed.filter(({ species }, rank) => rank < CANDIDATES_SHOWN || !species);
  const [more, rest] = [listed.length - shown.length, 100 - total(shown)];
  return el(
    result.unfamiliar ? "span.lines.quiet" : "span.lines",
    shown.map(({ species, percentage }) =>
      el(
        "span",
        species ? taxon(species) : "Another species",
        el("small.quiet", ` ${shareWords(percentage)}`),
      ),
    ),
    (more > 0 || rest > 0) &&
      el("small.quiet", more > 0 && `${more} more and `, `all others ${shareWords(rest)}`),
  );
}

function label({ label: name, name_check: check }) {
  const outside = check?.status === "outside_set";
  return name && [taxon(name), outside && el("small.quiet", ` ${chance(check.probability)}`)];
}

function tags(plant, model) {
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
  const [accepted, higher] = [result.decision === "accept", result.accepted_taxon];
  return [
    result.unlisted_species &&
      tag("caution", "Like ", taxon(result.unlisted_species.species), ", not listed"),
    plant.previous_determination && tag("caution", "Reopened"),
    accepted && tag(plant.needs_review ? "plain" : "good", "Accepted"),
    !accepted &&
      result.calibrated &&
      tag("plain", higher ? ["Accepted as ", rankedTaxon(higher)] : "Not accepted"),
    result.unfamiliar && tag("failure", "Unfamiliar"),
    result.confidence_set.length > 1 && tag("plain", `${result.confidence_set.length} species`),
    name_check?.status === "outside_set" && tag("caution", "Label outside the set"),
    name_check?.status === "unknown_to_model" &&
      tag(name_check.consistent ? "plain" : "caution", "Label unknown to the model"),
    plant.reasons
      .filter((name) => !TOLD_IN_DETAIL.includes(name))
      .map((name) => tag("caution", filterLabel(name, model))),
    failures > 0 && tag("caution", `${nouns(model).count(failures)} failed`),
    !result.unfamiliar && !result.calibrated && tag("caution", "Not calibrated"),
  ];
}
