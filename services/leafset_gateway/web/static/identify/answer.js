// The right-hand side of a plant: what the service says, and the person's own answer.

import { button, el, redraw } from "../shared/dom.js";
import { isAtWork } from "../shared/follow.js";
import { speciesCards } from "./cards.js";
import { otherAnswers, recordedAnswer } from "./determination.js";
import { needsMarks } from "./standing.js";
import { cautions, methodNote, verdict } from "./verdict.js";

const SLOW_MS = 15_000;

export function answerPanel(model, controls, actions, signal) {
  const headline = el("div.verdict", { "aria-live": "polite" });
  const remarks = el("div.stack.slot");
  const note = el("div.slot");
  const cards = speciesCards(model, actions.determine, signal);
  const recorded = el("div.slot", { "aria-live": "polite" });
  const others = otherAnswers(model, actions.determine);
  const trouble = el("div.slot");
  const element = el(
    "section.stack",
    { "aria-label": "Result" },
    [headline, remarks, controls, note],
    [cards.element, others.element, recorded, trouble],
  );
  let busySince = null;
  let drawn = null;

  function draw(plant) {
    const busy = isAtWork(plant);
    busySince = busy ? (busySince ?? Date.now()) : null;
    const slow = busy && Date.now() - busySince > SLOW_MS;
    // A screen reader would repeat whatever is drawn again.
    const state = JSON.stringify([busy, slow, plant.result, plant.error]);
    if (state !== drawn) redraw(headline, verdict(plant, model, slow));
    drawn = state;

    const unmarked = !busy && !plant.result && plant.leaves.find(needsMarks);
    redraw(
      remarks,
      plant.result && cautions(plant),
      unmarked &&
        el(
          "div.row",
          button("Mark the leaf", () => actions.mark(unmarked), { class: "primary" }),
        ),
    );
    redraw(note, plant.result && methodNote(plant.result));
    cards.draw(plant);
    others.draw(plant);
    redraw(recorded, recordedAnswer(plant));
  }

  return { element, trouble, draw };
}
