// A plant's images.

import { mayCurate } from "../shared/caller.js";
import { el, redraw } from "../shared/dom.js";
import { nouns } from "../shared/organs.js";
import { leafCard } from "./leaf-card.js";
import { MARKS_COST, marksCostTheLevel, marksMayHelp } from "./marks-advice.js";

export function leavesPanel(model, actions, signal) {
  const { one, many } = nouns(model);
  const cards = new Map();
  const heading = el("h2.unseen", { id: "leaves-title", tabindex: -1 }, `Its ${many}`);
  const list = el("ul.leaves");
  const progress = el("div.slot");
  const advice = el("p.quiet.marks-advice.slot");

  function draw(plant) {
    for (const [id, card] of cards) {
      if (plant.leaves.some((leaf) => leaf.id === id)) continue;
      card.element.remove();
      cards.delete(id);
    }
    for (const leaf of plant.leaves) {
      if (!cards.has(leaf.id)) {
        cards.set(leaf.id, leafCard(leaf, model, actions, signal));
        list.append(cards.get(leaf.id).element);
      }
      cards.get(leaf.id).draw(leaf, plant);
    }
    const photo = mayCurate() && plant.leaves.find((leaf) => marksMayHelp(leaf, plant));
    redraw(
      advice,
      photo && [
        `The list is long. Another ${one} may shorten it, and so may marks that show where a leaf is. `,
        marksCostTheLevel(photo, model) && MARKS_COST,
      ],
    );
  }

  const attributes = { "aria-labelledby": "leaves-title" };
  const element = el("section.stack", attributes, heading, list, advice, progress);
  return { element, progress, draw, focus: () => heading.focus({ preventScroll: true }) };
}
