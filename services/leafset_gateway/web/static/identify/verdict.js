// What a result means, in plain words.

import { el } from "../shared/dom.js";
import { isAtWork } from "../shared/follow.js";
import { notice } from "../shared/notices.js";
import { address } from "../shared/router.js";
import { chance, counted, frequency, percent, taxon } from "../shared/wording.js";
import { needsMarks } from "./standing.js";

const CALIBRATION_CODES = [
  "not_calibrated",
  "no_plant_ids",
  "too_few_plants",
  "untried_kind_of_image",
];
// The verdict or the leaf's own caption says these.
const SAID_ELSEWHERE = ["unfamiliar", "repeated_leaf", "unfamiliar_leaf"];

export function verdict(plant, model, slow) {
  const { result } = plant;
  if (isAtWork(plant)) return waiting(slow);
  if (!result) return withoutResult(plant);
  if (result.unfamiliar) return unfamiliar(model);
  return [
    el("h2", headline(result)),
    result.calibrated ? promise(result, model) : uncalibrated(result),
  ];
}

export function cautions({ result, name_check }) {
  const said = [...SAID_ELSEWHERE, ...(result.calibrated ? [] : CALIBRATION_CODES)];
  const warnings = result.warnings.filter(({ code }) => !said.includes(code));
  const lines = warnings.map(({ code, message }) =>
    // The message of a failed leaf starts with its file's name, whose case must stay.
    el("p", code === "leaf_failed" ? `Left out: ${message}` : sentence(message)),
  );
  return [name_check && labelCheck(name_check), lines.length > 0 && notice("caution", null, lines)];
}

export function methodNote({ method, model }) {
  const tree = el("a", { href: address(`/model/${model}`) }, "tree of look-alikes");
  return method === "tree" && el("p.quiet", "This set is one whole branch of the ", tree, ".");
}

function waiting(slow) {
  const reassurance = "The service is busy. Your leaves are stored, so you can come back later.";
  return [el("h2.working", "Identifying…"), slow && el("p.quiet", reassurance)];
}

function withoutResult(plant) {
  if (plant.status === "cancelled") {
    return [el("h2", "Cancelled"), el("p", "Its collection was stopped before this plant's turn.")];
  }
  if (plant.leaves.some(needsMarks)) {
    return [
      el("h2", "Show where the leaf is"),
      el("p", "On this background the model needs three marks: the base, the apex and an edge."),
    ];
  }
  return alarm(
    "failure",
    "No leaf could be read",
    plant.error.message,
    "Add another image of this plant, or start a new one.",
  );
}

function unfamiliar(model) {
  return alarm(
    "failure",
    "Unfamiliar",
    `This is unlike the ${counted(model.species_count, "species", "species")} that the model ` +
      "knows: it may be another species, or no leaf.",
    "The names below are only its nearest guesses, and the level does not apply.",
  );
}

function alarm(tone, title, ...lines) {
  return notice(
    tone,
    null,
    el("h2", title),
    lines.map((line) => el("p", line)),
  );
}

function headline({ confidence_set: set, common_taxon: shared }) {
  if (set.length === 1) return ["One candidate: ", taxon(set[0].species)];
  const name = shared?.rank === "genus" ? taxon(shared.name) : shared?.name;
  return [`${set.length} candidates`, name && [", all ", name]];
}

function promise({ confidence, leaves_used }, model) {
  return el(
    "p.meaning",
    `At the ${percent(confidence)} level, a set from ${counted(leaves_used, "leaf", "leaves")} ` +
      `holds the true species for about ${frequency(confidence)} plants of the ` +
      `${model.species_count} species that the model knows.`,
  );
}

function uncalibrated({ confidence, warnings }) {
  const reasons = warnings.filter(({ code }) => CALIBRATION_CODES.includes(code));
  return notice(
    "caution",
    "Not calibrated",
    el(
      "p.meaning",
      `This set may hold the true species less often than the ${percent(confidence)} asked for.`,
    ),
    reasons.map(({ message }) => el("p", message)),
  );
}

function labelCheck({ label, status, probability }) {
  const labelled = ["Labelled ", taxon(label)];
  if (status === "in_set") return el("p.quiet", labelled, ", which is in the set.");
  const finding =
    status === "outside_set"
      ? `, which is outside the set (${chance(probability)}).`
      : ", which the model does not know.";
  return notice("caution", null, el("p", labelled, finding));
}

function sentence(message) {
  return message[0].toUpperCase() + message.slice(1).replace(/\.?$/, ".");
}
