// A collection's unknown share and error rate, beside the share that its images suggest.

import { assumption, riskControls } from "../shared/cut.js";
import { el, redraw } from "../shared/dom.js";
import { notice } from "../shared/notices.js";
import { counted, number, percent } from "../shared/wording.js";

export const SHARE_TOO_LOW = "unknown_share_too_low";

const CANNOT_TELL =
  "This collection's model cannot tell a species that it does not know, so no answer is accepted.";
const MAY_NOT_HOLD = " So the level and the error rate may not hold.";

/** `recut` is given the changed option. `warning` belongs where it is always seen. */
export function unknownSharePanel(first, model, recut) {
  const warning = el("div.slot");
  if (!model.tells_unknown_species) {
    return { element: el("p.quiet", CANNOT_TELL), warning, draw() {} };
  }
  const controls = riskControls(first, first.unknown_share_basis, recut);
  const tally = el("p.acceptance");
  const estimate = el("p.quiet.estimate");

  function draw(batch) {
    const warns = batch.warnings.some(({ code }) => code === SHARE_TOO_LOW);
    const shown = batch.done - batch.review.audit_pending;
    tally.textContent =
      `${number(batch.accepted)} of ${counted(shown, "answer")} accepted. The first ` +
      `species of an accepted answer is wrong at most ${percent(batch.max_error)} of the time.`;
    tally.hidden = shown < 1 || batch.unknown_share_basis === "provisional";
    const words = [assumption(batch.unknown_share, batch.unknown_share_basis), estimateWords(batch)];
    const title = "More unknown species than assumed";
    redraw(estimate, words);
    redraw(warning, warns && notice("caution", title, el("p", estimateWords(batch), MAY_NOT_HOLD)));
  }

  return { element: el("div.stack", tally, estimate, controls), warning, draw };
}

function estimateWords(batch) {
  if (batch.estimated_unknown_share === null) return null;
  const figures = [batch.estimated_unknown_share, ...batch.unknown_share_interval];
  const [share, low, high] = figures.map((figure) => percent(hundredths(figure)));
  return (
    ` From their images, about ${share} of these plants (likely ${low} to ${high}) are species ` +
    "that the model does not know."
  );
}

function hundredths(share) {
  return Math.round(100 * share) / 100;
}
