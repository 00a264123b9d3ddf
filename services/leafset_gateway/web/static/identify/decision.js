// Whether the first species, its genus or its family can be taken without a person's look, and if not, why.

import { REASONS } from "../review-reasons.js";
import { el } from "../shared/dom.js";
import { notice } from "../shared/notices.js";
import { withNouns } from "../shared/organs.js";
import { chance, frequency, rankedTaxon } from "../shared/wording.js";

const OWN_WORDS = { not_calibrated: "Its level is not calibrated." };

export function decision(plant, model) {
  // The verdict of an unfamiliar plant says all there is to say.
  if (!plant.result || plant.result.unfamiliar) return null;
  const box = plant.result.decision === "accept" ? accepted(plant, model) : notAccepted(plant);
  box.classList.add("decision");
  return box;
}

function accepted(plant, model) {
  const { confidence_set: set, accepted_taxon, other_species, max_error } = plant.result;
  const causes = plant.reasons.map((name) => REASONS[name]).filter(({ suffices }) => suffices);
  const clauses = causes.map(({ clause }) => withNouns(clause, model));
  const cause = new Intl.ListFormat("en").format(clauses) || REASONS.label_unknown.clause;
  return notice(
    plant.needs_review ? "plain" : "good",
    ["Accepted as ", rankedTaxon(accepted_taxon)],
    el(
      "p",
      `Of the answers that are accepted, at most ${frequency(max_error)} name the wrong species.`,
      (set.length > 1 || other_species.in_set) &&
        " Only the first name is accepted: the set holds more, to keep its level.",
      plant.needs_review && ` The plant is still listed for review, as ${cause}.`,
    ),
  );
}

function notAccepted({ result, determination }) {
  const reasons = result.review_reasons.map(({ code, message }) => OWN_WORDS[code] ?? message);
  if (result.accepted_taxon) {
    return notice(
      "plain",
      ["Accepted as ", rankedTaxon(result.accepted_taxon)],
      el(
        "p",
        `That has a chance of ${chance(result.accepted_taxon.probability)}. Of the answers that `,
        `are accepted at any rank, at most ${frequency(result.max_error)} are wrong.`,
      ),
      el("p", "The species needs a person. ", reasons.join(" ")),
    );
  }
  return notice(
    "plain",
    determination ? "Not accepted without a person" : "Review: a person should check this",
    el("p", reasons.join(" ")),
  );
}
