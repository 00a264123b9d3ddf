// The levels that a model's held-out plants support, by the number of leaves.

import { LEVELS } from "../shared/cut.js";
import { el } from "../shared/dom.js";
import { notice } from "../shared/notices.js";
import { number, percent } from "../shared/wording.js";

const MEANING =
  "A level is calibrated when enough plants were held out of training to check it. Any level " +
  "can be asked for, but a set above the highest is marked as not calibrated.";

export function supportedLevels(model) {
  const { calibration } = model;
  const lone = calibration.checked ? 0 : model.single_plant_species;
  const caveat = `Not checked for ${number(lone)} species with only one training plant.`;
  return el(
    "section.stack",
    el("h2", "Levels that it supports"),
    calibration.highest_level
      ? [el("p.quiet", MEANING), table(calibration.by_leaves), lone > 0 && el("p.quiet", caveat)]
      : uncalibrated(model),
  );
}

function table(groups) {
  const headings = ["Leaves", "Plants held out", ...LEVELS.map(percent), "Highest"];
  const rows = groups.map(({ leaves, plants, highest_level }, index) =>
    el(
      "tr",
      el("th", { scope: "row" }, range(leaves, groups[index + 1]?.leaves)),
      el("td", number(plants)),
      LEVELS.map((level) => (level <= highest_level ? el("td.yes", "yes") : el("td.quiet", "no"))),
      el("td", highest_level ? percent(highest_level) : "none"),
    ),
  );
  return el(
    "table.levels",
    el(
      "thead",
      el(
        "tr",
        headings.map((heading) => el("th", { scope: "col" }, heading)),
      ),
    ),
    el("tbody", rows),
  );
}

function range(fewest, nextFewest) {
  if (!nextFewest) return `${fewest}+`;
  return nextFewest === fewest + 1 ? `${fewest}` : `${fewest}–${nextFewest - 1}`;
}

function uncalibrated({ recipe, species }) {
  const byName = species.some(({ leaves }) => leaves === 0);
  let reason = "Its training data had no plant ids, or too few plants to hold any out.";
  if (recipe === "paper") reason = "The paper recipe takes its own probabilities at their word.";
  if (byName) reason = "It knows species by name, and needs about a hundred checked plants.";
  return notice(
    "caution",
    "No level is calibrated",
    el("p", `${reason} Its sets may hold the true species less often than their level says.`),
  );
}
