// The one answer for a plant: its name, how far to trust it, and what to do next.

import { REASONS } from "../review-reasons.js";
import { mayCurate } from "../shared/caller.js";
import { el } from "../shared/dom.js";
import { isAtWork } from "../shared/follow.js";
import { knownSpeciesLink } from "../shared/models.js";
import { knowsOtherOrgans, nouns, withNouns } from "../shared/organs.js";
import { address } from "../shared/router.js";
import { chance, frequency, speciesNames, taxon } from "../shared/wording.js";
import { needsMarks } from "./marks-advice.js";

// The list of candidates says as much.
const PLAIN_TO_SEE = ["several_species", "not_accepted", "other_species"];

export function verdict(plant, model, slow) {
  if (isAtWork(plant)) {
    const reassurance = "The service is busy. Your images are stored, so you can come back later.";
    return [el("h2.working", "Identifying…"), slow && el("p.advice", reassurance)];
  }
  const judge = plant.determination ? byPerson : plant.result ? byModel : withoutResult;
  const { tone, standing, name, advice } = judge(plant, model);
  return [el(`p.tag.${tone}`, standing), el("h2", name), el("p.advice", advice)];
}

function byPerson({ determination, result }, model) {
  const { species: name, determined_by } = determination;
  const standing = `${name ? "Named" : "Checked"} by ${determined_by ?? "a person"}`;
  if (!name) {
    const advice = "No candidate is right. Name it yourself if you can.";
    return { tone: "plain", standing, name: "None of these", advice };
  }
  const known =
    result?.confidence_set.find(({ species }) => species === name) ??
    model.species.find((species) => species.name === name);
  const advice = "This name replaces the model’s answer.";
  return { tone: "good", standing, name: speciesNames({ ...known, name }), advice };
}

function byModel(plant, model) {
  const { result } = plant;
  const { one } = nouns(model);
  const [first] = result.confidence_set;
  const name = candidateNames(first);
  const pick = mayCurate() ? "compare the pictures and pick one" : "compare the pictures";
  const next = `${pick}, or ${mayCurate() ? "add another" : "try again with a second"} ${one}.`;
  const doubt = doubtAbout(plant, model);
  const unsure = (standing, name, advice) => ({ tone: "caution", standing, name, advice });

  if (result.unfamiliar) return unfamiliar(model);
  if (result.unlisted_species) {
    const advice = "It may be new to the area, or planted: compare the pictures to be sure.";
    return unsure("Not on the checklist", candidateNames(result.unlisted_species), advice);
  }
  if (result.decision === "accept") {
    const odds = `At most ${frequency(result.max_error)} answers like this are wrong`;
    if (doubt) return unsure("Needs a look", name, [doubt, `, so ${pick}.`]);
    if (!plant.needs_review) {
      return { tone: "good", standing: "Confident", name, advice: `${odds}, so you can use it.` };
    }
    const advice = `${odds}, but look-alikes are not ruled out: ${pick}.`;
    return { tone: "good", standing: "Very likely", name, advice };
  }
  if (result.accepted_taxon) {
    const { rank } = result.accepted_taxon;
    const odds = `The ${rank} is right ${frequency(1 - result.max_error)} times or more`;
    const advice = [doubt ?? `${odds}, but the species is open`, `: ${next}`];
    const standing = doubt ? "Needs a look" : `Sure of the ${rank}`;
    const name = higherNames(result.accepted_taxon, model);
    return { tone: doubt ? "caution" : "good", standing, name, advice };
  }
  if (result.other_species?.probability > 0.5) {
    const lacking = result.checklist ? "the checklist or the model" : "the model";
    const advice = `It is more likely a species that ${lacking} lacks: look it up in a flora.`;
    return unsure("Only a look-alike", name, advice);
  }
  const mayBeOther = result.review_reasons.some(({ code }) => code === "other_species");
  const rival = mayBeOther ? "a species that the model lacks" : "a look-alike";
  const trust = result.calibrated
    ? `Its chance is ${chance(first.probability)}, but it could be ${rival}`
    : "How often such a guess is right has not been checked";
  return unsure("Best guess", name, [doubt ?? trust, `: ${next}`]);
}

function candidateNames(candidate) {
  return speciesNames({ ...candidate, name: candidate.species });
}

/** A genus is "Oak" if most of the model's species in it are called some kind of oak. */
function higherNames({ rank, name }, model) {
  if (rank === "family") return name;
  const own = model.species.filter((species) => species.name.startsWith(`${name} `));
  // In other languages, the last word need not be the noun.
  const english = own.filter((species) => /^en\b/.test(species.common_name_language ?? "en"));
  const lastWords = english.map(({ common_name }) => common_name?.toLowerCase().split(" ").at(-1));
  const isUsual = (word) => 2 * lastWords.filter((each) => each === word).length > own.length;
  const word = own.length > 1 && lastWords.find((each) => each !== "tree" && isUsual(each));
  return speciesNames({ name, common_name: word || null });
}

/** What speaks against the answer besides the model's own doubt, or null. */
function doubtAbout({ needs_review, reasons, name_check, result }, model) {
  if (!needs_review) return null;
  if (reasons.includes("label_disagrees")) return ["Its label says ", taxon(name_check.label)];
  const [reason] = reasons.filter((each) => !PLAIN_TO_SEE.includes(each));
  const isLabelUnknown = result.decision === "accept" && name_check?.status === "unknown_to_model";
  const { clause } = REASONS[reason ?? (isLabelUnknown && "label_unknown")] ?? {};
  return clause ? withNouns(clause[0].toUpperCase() + clause.slice(1), model) : null;
}

function unfamiliar(model) {
  const remedy = knowsOtherOrgans(model)
    ? "photograph one part of the plant, close and sharp"
    : "photograph one whole leaf, flat on plain paper";
  const checklist = mayCurate() ? el("a", { href: address("/checklists") }, "checklist") : "checklist";
  const advice = [
    ["It is unlike ", knownSpeciesLink(model), `: ${remedy}, or look it up in a flora.`],
    model.is_starter && [
      " The starter model knows only leaves of France’s trees and shrubs. For other plants, an ",
      ["admin can make a model from a ", checklist, ", with no photos."],
    ],
  ];
  return { tone: "failure", standing: "No answer", name: "Not recognised", advice };
}

function withoutResult(plant, model) {
  const none = (name, advice) => ({ tone: "failure", standing: "No answer", name, advice });
  if (plant.status === "cancelled") {
    return none("Cancelled", "Its collection was stopped before this plant’s turn.");
  }
  if (plant.leaves.some(needsMarks)) {
    return none("Show where the leaf is", [
      "On this background the model needs three marks: the base, the apex and an edge.",
      !mayCurate() && " Your key cannot give marks, so try the leaf on plain paper.",
    ]);
  }
  const next = mayCurate() ? "Add another image, or start a new plant." : "Try another image.";
  const cause = plant.error.message.replace(/\.?$/, ". ");
  return none(`No ${nouns(model).one} could be read`, [cause, next]);
}
