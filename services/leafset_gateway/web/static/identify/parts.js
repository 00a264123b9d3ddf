// The leaves of one page, each with its own set, to be left out or taken back.

import { mayCurate } from "../shared/caller.js";
import { button, el } from "../shared/dom.js";
import { notice } from "../shared/notices.js";
import { ownSet } from "./own-set.js";

/** `point(position)` lights up a leaf on the picture, and `point(null)` none. */
export function partList(leaf, plant, leaveOut, point) {
  const kept = leaf.parts.filter((part) => !part.left_out).length;

  function row(part, position) {
    const verb = part.left_out ? "Take back" : "Leave out";
    const [light, dim] = [() => point(position), () => point(null)];
    return el(
      part.left_out ? "li.left-out" : "li",
      { onpointerenter: light, onpointerleave: dim, onfocusin: light, onfocusout: dim },
      el("span.number", el("span.unseen", "Leaf "), position + 1),
      el(
        "div.lines",
        ownSet(part.result),
        standing(part, leaf, plant),
        differs(part, plant) && el("span.tag.caution", "Differs"),
      ),
      mayCurate() &&
        (part.left_out || kept > 1) &&
        button(verb, () => leaveOut(position, !part.left_out), {
          class: "link",
          "aria-label": `${verb} leaf ${position + 1} of ${leaf.filename}`,
          "data-key": `part-${position}`,
        }),
    );
  }

  const advice = mayCurate() ? "leave it out" : "send the page again without it";
  return [
    el("ol.parts", { "aria-label": `The leaves in ${leaf.filename}` }, leaf.parts.map(row)),
    leaf.parts.some((part) => differs(part, plant)) &&
      notice("caution", "The leaves disagree", el("p", `If one is of another plant, ${advice}.`)),
  ];
}

/** Whether the plant's leaves disagree, and this image, or this leaf of a page, is the cause. */
export function differs({ used, result }, plant) {
  if (!used || !result || !plant.reasons.includes("leaves_disagree")) return false;
  const first = likeliest(plant.result);
  const allowed = result.unlisted_species ? [result.unlisted_species] : result.confidence_set;
  return !allowed.some(({ species }) => species === first);
}

/** Under a checklist, a stray leaf's set may start with the plant's species for want of its own. */
function likeliest(result) {
  return (result?.unlisted_species ?? result?.confidence_set[0])?.species;
}

function standing({ used, left_out }, leaf, plant) {
  if (left_out) return el("small.quiet", "Left out");
  // If the whole image is not used, its caption says why.
  if (used || !plant.result || !leaf.used) return null;
  return el("small.quiet", "Not used");
}
