// What a result means, in plain words.

import { mayCurate } from "../shared/caller.js";
import { el } from "../shared/dom.js";
import { isAtWork } from "../shared/follow.js";
import { knownSpeciesLink } from "../shared/models.js";
import { notice } from "../shared/notices.js";
import { knowsOtherOrgans, nouns } from "../shared/organs.js";
import { address } from "../shared/router.js";
import {
  chance,
  counted,
  frequency,
  percent,
  rankedTaxon,
  sentence,
  taxon,
} from "../shared/wording.js";
import { marksCostTheLevel, needsMarks } from "./marks-advice.js";
import { eligibleSpecies } from "./species.js";

const CALIBRATION_CODES = [
  "not_calibrated",
  "no_plant_ids",
  "too_few_plants",
  "untried_kind_of_image",
  "untried_organ",
];
// The verdict or the leaf's own caption says these.
const SAID_ELSEWHERE = ["unfamiliar", "repeated_leaf", "unfamiliar_leaf", "unlisted_species"];
const MARKED =
  "This is because of your marks: the model's level was not checked on marked photos. " +
  "Clear the marks, or add a leaf on plain paper.";

export function verdict(plant, model, slow) {
  const { result } = plant;
  if (isAtWork(plant)) return waiting(slow);
  if (!result) return withoutResult(plant, model);
  if (result.unfamiliar) return unfamiliar(model);
  return [
    el("h2", headline(result)),
    result.calibrated ? promise(plant, model) : uncalibrated(plant, model),
    contextNote(result),
  ];
}

export function cautions({ result, name_check }) {
  const said = [...SAID_ELSEWHERE, ...(result.calibrated ? [] : CALIBRATION_CODES)];
  if (!result.unfamiliar) said.push(...result.review_reasons.map(({ code }) => code));
  const warnings = result.warnings.filter(({ code }) => !said.includes(code));
  const lines = warnings.map(({ message }) => el("p", sentence(message)));
  return [name_check && labelCheck(name_check), lines.length > 0 && notice("caution", null, lines)];
}

export function methodNote({ method, model }) {
  const tree = el("a", { href: address(`/model/${model}`) }, "tree of look-alikes");
  return method === "tree" && el("p.quiet", "This set is one whole branch of the ", tree, ".");
}

function waiting(slow) {
  const reassurance = "The service is busy. Your images are stored, so you can come back later.";
  return [el("h2.working", "Identifying…"), slow && el("p.quiet", reassurance)];
}

function withoutResult(plant, model) {
  if (plant.status === "cancelled") {
    return [el("h2", "Cancelled"), el("p", "Its collection was stopped before this plant's turn.")];
  }
  if (plant.leaves.some(needsMarks)) {
    return [
      el("h2", "Show where the leaf is"),
      el("p", "On this background the model needs three marks: the base, the apex and an edge."),
      !mayCurate() && el("p", "Your key cannot give marks, so try the leaf on plain paper."),
    ];
  }
  return alarm(
    "failure",
    `No ${nouns(model).one} could be read`,
    plant.error.message,
    mayCurate() ? "Add another image of this plant, or start a new one." : "Try another image.",
  );
}

function unfamiliar(model) {
  const [suspicion, remedy] = knowsOtherOrgans(model)
    ? ["no plant", "photograph one part of the plant, close and sharp"]
    : ["no leaf", "photograph one whole leaf, flat on plain paper"];
  return alarm(
    "failure",
    "Unfamiliar",
    ["This is unlike ", knownSpeciesLink(model), `: it may be another species, or ${suspicion}.`],
    "The names below are only its nearest guesses. None is accepted, and the level does not apply.",
    [
      el("b", "Next: "),
      `${remedy}. If that is unfamiliar too, look the plant `,
      mayCurate() ? "up in a flora and name it yourself." : "up in a flora.",
    ],
    ...(model.is_starter ? [beyondTheStarter()] : []),
  );
}

function beyondTheStarter() {
  const link = el("a", { href: address("/checklists") }, "checklist");
  return [
    "The starter model knows only the leaves of 71 trees and shrubs of France. For other plants " +
      "or organs, an admin can make a model from a ",
    mayCurate() ? link : "checklist",
    " of your species, with one button and no photos.",
  ];
}

function alarm(tone, title, ...lines) {
  return notice(
    tone,
    null,
    el("h2", title),
    lines.map((line) => el("p", line)),
  );
}

function headline(result) {
  const { confidence_set: set, common_taxon: shared, other_species: other, checklist } = result;
  if (result.decision !== "accept" && result.accepted_taxon) {
    return ["A species of ", rankedTaxon(result.accepted_taxon)];
  }
  if (other?.in_set && other.probability > 0.5) {
    return checklist ? "Probably another species" : "Probably a species that the model lacks";
  }
  const alternative = other?.in_set && ", or another species";
  if (set.length === 1) {
    return [!alternative && "One candidate: ", taxon(set[0].species), alternative];
  }
  const name = shared?.rank === "genus" ? taxon(shared.name) : shared?.name;
  return [`${set.length} candidates`, name && [", all ", name], alternative];
}

function promise({ result, leaves }, model) {
  const { confidence, leaves_used, other_species, unknown_share } = result;
  const scope =
    other_species && unknown_share > 0
      ? [
          `, if about ${percent(unknown_share)} of your plants are outside `,
          eligibleSpecies(result, model),
          ". For those, the right answer is “another species”.",
        ]
      : [
          " of ",
          eligibleSpecies(result, model),
          ". For any other species it is wrong, however sure it looks.",
        ];
  const lone = model.single_plant_species;
  const onPages = leaves.every(({ used, parts }) => !used || parts.length > 0);
  const seen = onPages ? counted(leaves_used, "leaf", "leaves") : nouns(model).count(leaves_used);
  return el(
    "p.meaning",
    `At the ${percent(confidence)} level, a set from ${seen} `,
    `(the list below) holds the right answer for about ${frequency(confidence)} plants`,
    scope,
    lone > 0 &&
      ` The promise leaves out ${counted(lone, "species", "species")} with only one training plant.`,
  );
}

function contextNote({ context_used: used }) {
  return used.length > 0 && el("p.quiet", `The ${used.join(" and ")} had a say in this set.`);
}

function uncalibrated({ result, leaves }, model) {
  const marked = leaves.some((leaf) => leaf.used && leaf.marks && marksCostTheLevel(leaf, model));
  const reasons = result.warnings
    .filter(({ code }) => CALIBRATION_CODES.includes(code))
    .map(({ code, message }) => (marked && code === "untried_kind_of_image" ? MARKED : message));
  const level = percent(result.confidence);
  return notice(
    "caution",
    "Not calibrated",
    el("p.meaning", `This set may hold the true species less often than the ${level} asked for.`),
    reasons.map((reason) => el("p", reason)),
  );
}

function labelCheck({ label, status, probability, consistent }) {
  const finding = {
    in_set: "which is in the set.",
    outside_set: `which is outside the set (${chance(probability)}).`,
    unknown_to_model: consistent
      ? "which the model does not know. That fits, as “another species” is in the set."
      : "which the model does not know.",
  };
  const words = ["Labelled ", taxon(label), `, ${finding[status]}`];
  return consistent ? el("p.quiet", words) : notice("caution", null, el("p", words));
}
