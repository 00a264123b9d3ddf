// Where a plant stands, in a few words.

import { isBlind } from "../shared/blind.js";
import { isAtWork } from "../shared/follow.js";
import { taxon } from "../shared/wording.js";
import { needsMarks } from "./marks-advice.js";

export function standing(plant) {
  const { determination, result } = plant;
  if (determination) {
    return determination.species ? ["✓ ", taxon(determination.species)] : "✓ None of these";
  }
  if (isAtWork(plant)) return "In progress";
  if (isBlind(plant)) return "In the blind audit";
  if (plant.status === "cancelled") return "Cancelled";
  if (plant.previous_determination) return "Reopened";
  if (!result) return plant.leaves.some(needsMarks) ? "Needs marks" : "Failed";
  if (result.unlisted_species)
    return ["Like ", taxon(result.unlisted_species.species), ", not listed"];
  if (result.unfamiliar) return "Not recognised";
  if (result.accepted_taxon) return taxon(result.accepted_taxon.name);
  if (result.other_species?.probability > 0.5) return "Another species?";
  return [taxon(result.confidence_set[0].species), "?"];
}
