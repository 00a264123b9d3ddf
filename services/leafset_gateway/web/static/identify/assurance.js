// "How sure is this?": the promise behind an answer, and the options that cut it again.

import { assumption, levelControls, riskControls } from "../shared/cut.js";
import { el, redraw } from "../shared/dom.js";
import { isAtWork } from "../shared/follow.js";
import { notice } from "../shared/notices.js";
import { nouns } from "../shared/organs.js";
import { address } from "../shared/router.js";
import { chance, counted, frequency, percent, rankedTaxon, sentence } from "../shared/wording.js";
import { marksCostTheLevel } from "./marks-advice.js";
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

/** `recut(change)` is given each option that the person changes. */
export function assurancePanel(model, recut, open) {
  const [words, controls] = [el("div.stack.close"), el("div.stack.close")];
  const body = el("div.stack.panel", controls, words);
  const element = el("details.assurance", { open }, el("summary", "How sure is this?"), body);

  function draw(plant) {
    const { result, unknown_share_basis: basis } = plant;
    element.hidden = !result && !(isAtWork(plant) && controls.hasChildNodes());
    if (!result) return redraw(words);
    if (!controls.hasChildNodes()) {
      const risk = result.other_species && riskControls(result, basis, recut);
      redraw(controls, levelControls(result, recut), risk);
    }
    const tree = el("a", { href: address(`/model/${model.id}`, { at: "tree" }) }, "look-alikes");
    const used = result.context_used;
    redraw(
      words,
      result.unfamiliar
        ? el("p", "The names below are only its nearest guesses, and the level does not apply.")
        : [(result.calibrated ? promise : uncalibrated)(plant, model), acceptance(result)],
      result.other_species && el("p.quiet", assumption(result.unknown_share, basis)),
      used.length > 0 && el("p.quiet", `The ${used.join(" and ")} had a say in this set.`),
      result.method === "tree" && el("p.quiet", "This set is a branch of the tree of ", tree, "."),
    );
  }

  return { element, draw };
}

/** The warnings that nothing else on the screen gives. */
export function cautions({ result }) {
  const said = [...SAID_ELSEWHERE, ...CALIBRATION_CODES, ...result.review_reasons.map(codeOf)];
  const warnings = result.warnings.filter((warning) => !said.includes(codeOf(warning)));
  const lines = warnings.map(({ message }) => el("p", sentence(message)));
  return lines.length > 0 && notice("caution", null, lines);
}

function codeOf({ code }) {
  return code;
}

function promise({ result, leaves }, model) {
  const { confidence, leaves_used, other_species, unknown_share } = result;
  const among = eligibleSpecies(result, model);
  const scope =
    other_species && unknown_share > 0
      ? [". For a plant outside ", among, ", the right answer is “another species”."]
      : [" of ", among, ". For any other species it is wrong, however sure it looks."];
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

function acceptance({ decision, accepted_taxon: accepted, review_reasons, max_error }) {
  const reasons = review_reasons.filter(({ code }) => code !== "not_calibrated");
  return el(
    "p.decision",
    accepted && [
      ["Accepted as ", rankedTaxon(accepted), `, with a chance of ${chance(accepted.probability)}. `],
      `Of the accepted answers, at most ${frequency(max_error)} are wrong. `,
    ],
    decision !== "accept" && "The species needs a person. ",
    reasons.map(({ message }) => message).join(" "),
  );
}
