// Where a plant stands, in a few words.

import { isAtWork } from "../shared/follow.js";
import { taxon } from "../shared/wording.js";

export function needsMarks(leaf) {
  return leaf.error?.code === "marks_needed";
}

export function standing(plant) {
  const { determination, result } = plant;
  if (determination) {
    return determination.species ? ["✓ ", taxon(determination.species)] : "✓ None of these";
  }
  if (isAtWork(plant)) return "In progress";
  if (plant.status === "cancelled") return "Cancelled";
  if (!result) return plant.leaves.some(needsMarks) ? "Needs marks" : "Failed";
  if (result.unfamiliar) return "Unfamiliar";
  const [first, ...others] = result.confidence_set;
  return [taxon(first.species), others.length > 0 && ` or ${others.length} more`];
}
