// The levels that a model's held-out plants support, by the number of leaves.

import { LEVELS } from "../shared/cut.js";
import { el } from "../shared/dom.js";
import { notice } from "../shared/notices.js";
import { number, percent } from "../shared/wording.js";

const MEANING =
  "A level is calibrated when enough plants were held out of training to check it. Any level " +
  "can be asked for, but a set above the highest is marked as not calibrated.";

export function supportedLevels({ calibration, recipe, species }) {
  const lone = calibration.checked ? 0 : species.filter(({ plants }) => plants === 1).length;
  const caveat = `Not checked for ${number(lone)} species with only one training plant.`;
  return el(
    "section.stack",
    el("h2", "Levels that it supports"),
    calibration.highest_level
      ? [el("p.quiet", MEANING), table(calibration.by_leaves), lone > 0 && el("p.quiet", caveat)]
      : uncalibrated(recipe),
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

function uncalibrated(recipe) {
  const reason =
    recipe === "paper"
      ? "The paper recipe takes its own probabilities at their word."
      : "Its training data had no plant ids, or too few plants to hold any out.";
  return notice(
    "caution",
    "No level is calibrated",
    el("p", `${reason} Its sets may hold the true species less often than their level says.`),
  );
}
